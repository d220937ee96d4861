// The papers' experiments on end-to-end latency: a source and a sink, with a shaped link between.
// An event's latency runs from when it was due to be published, so that a wait in Publish counts.
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/link/shaper.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"

namespace dquob::bench {
namespace {

// In a pool of this many, each ticket comes once.
constexpr size_t kEveryTicket = 100;

struct Delivery {
  double seconds = 0;  // 0 if the event never came.
  uint64_t digest = 0;
};

// A source that publishes `blocks` on a schedule, and a process that subscribes across a link.
class LinkTrial {
 public:
  LinkTrial(const Settings& settings, size_t events, const std::string& sql, Placement placement)
      : deliveries_(SharedDeliveries(events)),
        sink_(Peer::In::kProcess, [&](const Link& link) { RunSink(link, sql, placement); }),
        pool_(settings["bytes"], kEveryTicket),
        node_(Must(Node::Create(OnTcp()))),
        blocks_(AdvertiseBlocks(node_, "blocks")),
        shaper_(Must(Shaper::Start(node_.endpoints().front(),
                                   {.shape = {static_cast<double>(settings["mbit"]),
                                              static_cast<double>(settings["delay_ms"])}}))) {}

  Node& node() { return node_; }
  const Block& block(size_t event) const { return BlockOf(pool_.events[event % kEveryTicket]); }
  double link_bytes() const { return static_cast<double>(shaper_->bytes().from_target); }

  // Publishes each event when it is `due`, in seconds from the start. `before` is called first.
  void Publish(const std::function<double(size_t event)>& due,
               const std::function<void(size_t event)>& before) {
    sink_.link().Send(shaper_->endpoint());
    sink_.link().Receive();
    const double start = NowSeconds();
    for (size_t event = 0; event < deliveries_.size(); ++event) {
      due_.push_back(start + due(event));
      std::this_thread::sleep_for(std::chrono::duration<double>(due_.back() - NowSeconds()));
      before(event);
      Must(blocks_.Publish(pool_.events[event % kEveryTicket]));
    }
    Must(blocks_.Close());
  }

  // Waits for the sink, and gives the latency in ms of each event that it got. Those must include
  // all that are `owed`, and only those that are `allowed`.
  std::map<size_t, double> Finish(const std::function<bool(size_t event)>& owed,
                                  const std::function<bool(size_t event)>& allowed) {
    sink_.Join();
    std::map<size_t, double> latencies;
    for (size_t event = 0; event < deliveries_.size(); ++event) {
      const Delivery& delivery = deliveries_[event];
      const bool came = delivery.seconds > 0;
      if (came ? !allowed(event) || delivery.digest != Digest(block(event)) : owed(event)) {
        Fail(Cat("wrong results: event ", event, came ? " is wrong or unwanted" : " never came"));
      }
      if (came) latencies[event] = (delivery.seconds - due_[event]) * 1e3;
    }
    return latencies;
  }

 private:
  // Both processes see them. They last as long as the program, which runs one trial.
  static std::span<Delivery> SharedDeliveries(size_t count) {
    void* memory = mmap(nullptr, count * sizeof(Delivery), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MustCall(memory == MAP_FAILED ? -1 : 0, "mmap");
    return {static_cast<Delivery*>(memory), count};
  }

  void RunSink(const Link& source, const std::string& sql, Placement placement) {
    Node node = Must(Node::Create());
    Subscription results =
        Must(node.Subscribe(sql, {.from = {source.Receive()}, .placement = placement}));
    source.Send("subscribed");
    absl::StatusOr<Item> item;
    while ((item = results.Next()).ok() && item->end() == nullptr) {
      const Event& event = MustBeEvent(item);
      const uint64_t number = event.envelope.sequence;
      if (number >= deliveries_.size() || deliveries_[number].seconds > 0) {
        Fail(Cat("wrong results: event ", number, " came twice, or was never published"));
      }
      deliveries_[number] = {NowSeconds(), Digest(*event.As<Block>())};
    }
    MustEnd(results);
    Must(node.Shutdown());
  }

  const std::span<Delivery> deliveries_;
  Peer sink_;
  const Pool pool_;
  Node node_;
  Publisher blocks_;
  const std::unique_ptr<Shaper> shaper_;
  std::vector<double> due_;
};

// The mean latency of the events from `first` to before `end`, if any came, as the figure `name`.
void AddMeanLatency(const std::map<size_t, double>& latencies, size_t first, size_t end,
                    const std::string& name, Numbers& figures) {
  double sum = 0;
  int count = 0;
  for (auto at = latencies.lower_bound(first); at != latencies.lower_bound(end); ++at, ++count) {
    sum += at->second;
  }
  if (count > 0) figures[name] = sum / count;
}

// These experiments have a set number of events. A run of under a second takes that share of them.
size_t ShareOfEvents(const Settings& settings, size_t multiple) {
  const double wanted = static_cast<double>(settings["events"]) * std::min(settings.seconds(), 1.0);
  return multiple * std::max<size_t>(1, std::llround(wanted / static_cast<double>(multiple)));
}

Numbers Overload(const Settings& settings) {
  if (settings["mbit"] == 0 || settings["load"] == 0) Fail("mbit and load are at least 1");
  const size_t events = ShareOfEvents(settings, kEveryTicket);
  const size_t pass = settings["pass"];
  LinkTrial trial(settings, events, SelectPassing("blocks", pass), Placement::kSource);

  const double interval = 8e-6 * static_cast<double>(settings["bytes"]) /
                          static_cast<double>(settings["mbit"] * settings["load"]);
  trial.Publish([&](size_t event) { return static_cast<double>(event) * interval; }, [](size_t) {});
  const auto passes = [&](size_t event) { return Passes(trial.block(event), pass); };
  const std::map<size_t, double> latencies = trial.Finish(passes, passes);

  Numbers figures = {{"events", events}, {"delivered", latencies.size()}};
  AddMeanLatency(latencies, 0, events, "mean_ms", figures);
  figures["link_bytes"] = trial.link_bytes();
  return figures;
}

// The filter is weak while `extra` is enabled, and strong while it is not.
constexpr std::string_view kAdaptiveRules = R"(
    CREATE RULE congested IF SELECT * FROM network WHERE busy THEN DISABLE RULE extra;
    CREATE RULE clear IF SELECT * FROM network WHERE NOT busy THEN ENABLE RULE extra;
    CREATE RULE extra IF SELECT * FROM blocks WHERE ticket >= 10 AND ticket < 50;
    SELECT * FROM extra UNION ALL SELECT * FROM blocks WHERE ticket < 10)";
constexpr int kStrongPercent = 10;
constexpr int kWeakPercent = 50;
constexpr size_t kEventsInStep = 10;
constexpr double kStepSeconds = 0.2;

Numbers Adapt(const Settings& settings) {
  const size_t events = ShareOfEvents(settings, kEventsInStep);
  const size_t congested_at = events * 200 / 540;
  const size_t clear_at = events * 400 / 540;
  const bool at_sink = settings["at_sink"] != 0;
  LinkTrial trial(settings, events, std::string(kAdaptiveRules),
                  at_sink ? Placement::kSink : Placement::kSource);
  const Schema reports = Must(Schema::FromText("table Report { busy: bool; }"));
  Publisher network = Must(trial.node().Advertise("network", reports, {.allow_blocking = true}));

  const auto due = [](size_t event) {
    const size_t step = event / kEventsInStep;
    return static_cast<double>(step) * kStepSeconds;
  };
  trial.Publish(due, [&](size_t event) {
    if (event != congested_at && event != clear_at) return;
    Must(network.Publish(Must(RecordBuilder(reports).Set("busy", event == congested_at).Finish())));
  });
  Must(network.Close());

  // At the sink a report can overtake the blocks that queue for the link, and switch early.
  const auto passes = [&](size_t event, int percent_at_sink) {
    const int percent = event >= congested_at && event < clear_at ? kStrongPercent : kWeakPercent;
    return Passes(trial.block(event), at_sink ? percent_at_sink : percent);
  };
  const std::map<size_t, double> latencies =
      trial.Finish([&](size_t event) { return passes(event, kStrongPercent); },
                   [&](size_t event) { return passes(event, kWeakPercent); });

  Numbers figures = {{"events", events}, {"delivered", latencies.size()}};
  figures["link_bytes"] = trial.link_bytes();
  AddMeanLatency(latencies, 0, events, "mean_ms", figures);
  AddMeanLatency(latencies, 0, congested_at, "weak_ms", figures);
  AddMeanLatency(latencies, congested_at, clear_at, "strong_ms", figures);
  AddMeanLatency(latencies, clear_at, events, "weak_again_ms", figures);
  for (size_t first = 0; first < events; first += kEventsInStep) {
    AddMeanLatency(latencies, first, first + kEventsInStep, Cat("from_", first), figures);
  }
  return figures;
}

const Registration kOverload({"ert_overload",
                              "Latency through a filter at the source, offered `load` times the "
                              "link's rate",
                              {{"bytes", kSmallBytes},
                               {"events", 30'000},
                               {"pass", 100},
                               {"load", 10},
                               {"mbit", 100},
                               {"delay_ms", 0}},
                              Overload});
const Registration kAdapt(
    {"ert_switching",
     "Latency through three rules that switch a filter from weak to strong and back",
     {{"bytes", 75'000}, {"events", 540}, {"at_sink", 0}, {"mbit", 100}, {"delay_ms", 0}},
     Adapt});

}  // namespace
}  // namespace dquob::bench
