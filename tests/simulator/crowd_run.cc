// The nodes of a crowd, and the budgets that they must keep to at every moment.
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/status.h"
#include "dquob/record_builder.h"
#include "quoblet/api/create_node.h"
#include "tests/simulator/crowd.h"
#include "tests/simulator/env/simulated_env.h"

namespace dquob::sim {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int64_t kPrices = 200;
constexpr int64_t kEventsPerLook = 16;

class CrowdRun {
 public:
  CrowdRun(uint64_t seed, const Crowd& crowd, std::ostream* trace) : world_(seed), crowd_(crowd) {
    world_.trace.PrintTo(trace);
    history_.readers.resize(crowd.readers.size());
  }

  CrowdHistory Run() {
    world_.processes.Spawn("origin", [this] { Produce(); });
    for (size_t i = 0; i < crowd_.readers.size(); ++i) {
      world_.processes.Spawn(crowd_.readers[i].name, [this, i] { Read(i); });
    }
    world_.timeline.RunUntil([this] { return has_published_ && AllHaveFinished(); },
                             4 * Crowd::kBadSpell);
    world_.timeline.RunFor(seconds(1));
    must_stop_ = true;
    world_.processes.Recheck();
    if (!world_.timeline.RunUntil([this] { return world_.processes.AllHaveFinished(); },
                                  Crowd::kBadSpell)) {
      Misused("a node of the crowd does not stop");
    }
    return std::move(history_);
  }

 private:
  struct Machine {
    std::shared_ptr<SimulatedEnv> env;
    Node node;
  };

  bool AllHaveFinished() const {
    for (size_t i = 0; i < crowd_.readers.size(); ++i) {
      if (crowd_.readers[i].results() > 0 && history_.readers[i].finished == Nanos::max())
        return false;
    }
    return true;
  }

  void Sleep(Nanos time) {
    world_.processes.Sleep(time, [this] { return must_stop_; });
  }

  Machine Boot(const std::string& name, bool listens, std::vector<std::string> upstreams = {}) {
    NodeOptions options{.name = name,
                        .upstreams = std::move(upstreams),
                        .accept_channels = listens,
                        .workers = 0,
                        .queue_bytes = Crowd::kQueueBytes,
                        .join_memory_bytes = Crowd::kJoinMemoryBytes};
    options.memory_bytes = Crowd::kMemoryBytes;
    if (listens) options.listen = {EndpointOf(name)};
    options.on_warning = [this, name](std::string_view text) {
      world_.trace.Note(name, Cat("warns: ", text));
      history_.warnings.emplace(name, text);
    };
    auto env = std::make_shared<SimulatedEnv>(world_, SimulatedEnv::Options{name});
    return {env, CreateNode(options, {.reoptimise = false}, env).value()};
  }

  void Find(std::string text) {
    if (history_.findings.empty()) history_.findings.push_back({"budget", std::move(text)});
  }

  // An empty queue admits one event, and a count is a little out of date.
  void CheckBudgets(Node& node) {
    const NodeStats stats = node.Stats().value();
    const size_t slack = (3 * crowd_.readers.size() + 8) * crowd_.event_bytes;
    history_.most_memory = std::max<size_t>(history_.most_memory, stats.memory_bytes);
    if (stats.memory_bytes > Crowd::kMemoryBytes + slack)
      Find(Cat(stats.name, " counts ", stats.memory_bytes, " bytes"));
    uint64_t largest = 0;
    for (const SubscriberStats& subscriber : stats.subscribers)
      largest = std::max(largest, subscriber.counters.queued_bytes);
    if (largest > Crowd::kQueueBytes + 4 * crowd_.event_bytes)
      Find(Cat(stats.name, " queues ", largest, " bytes for one subscriber"));
    if (largest > stats.memory_bytes + slack) Find(Cat(stats.name, " queues more than it counts"));
    if (stats.join_memory_bytes > 2 * Crowd::kJoinMemoryBytes)
      Find(Cat(stats.name, " holds ", stats.join_memory_bytes, " bytes for joins"));
    for (const WindowStats& window : stats.windows) {
      if (window.rule_name == "priced" && window.evicted > 0)
        Find("a small lookup table has lost rows");
    }
  }

  Record Event(int64_t n, size_t pad_bytes) const {
    return RecordBuilder(schema_)
        .Set("n", n)
        .Set("pad", std::vector<uint8_t>(pad_bytes))
        .Finish()
        .value();
  }

  void Produce() {
    Machine origin = Boot("origin", /*listens=*/true);
    std::optional<Machine> middle;
    if (crowd_.middle == Crowd::Middle::kRelay)
      middle = Boot("middle", /*listens=*/true, {EndpointOf("origin")});
    if (crowd_.middle == Crowd::Middle::kHub) middle = Boot("middle", /*listens=*/true);
    const std::string hub = crowd_.middle == Crowd::Middle::kHub ? EndpointOf("middle") : "";
    Publisher feed =
        origin.node
            .Advertise("feed", schema_, {.allow_blocking = crowd_.allows_blocking, .to = hub})
            .value();
    Publisher echo = origin.node.Advertise("echo", schema_, {.to = hub}).value();
    Publisher prices = origin.node.Advertise("prices", schema_).value();
    const Publisher orders = origin.node.Advertise("orders", schema_).value();
    if (!origin.node
             .Deploy("CREATE VIEW priced AS SELECT o.n FROM orders o JOIN prices p ON o.n = p.n")
             .ok())
      Find("the lookup was refused");
    world_.processes.WaitUntil(
        [this] { return must_stop_ || subscribed_ == crowd_.readers.size(); });

    for (int64_t n = 0; n < crowd_.events && !must_stop_; ++n) {
      if (n < kPrices) prices.Publish(Event(n, 0)).IgnoreError();
      const Record event = Event(n, crowd_.event_bytes);
      while (!must_stop_ && !feed.Publish(event, {.timeout = absl::ZeroDuration()}).ok())
        Sleep(milliseconds(50));
      echo.Publish(Event(n, 0)).IgnoreError();
      if (n % 4 == 0) Sleep(milliseconds(2));
      if (n % kEventsPerLook > 0) continue;
      CheckBudgets(origin.node);
      if (middle) CheckBudgets(middle->node);
    }
    has_published_ = true;
    world_.processes.WaitUntil([this] { return must_stop_; });
  }

  // False if there was nothing to take.
  bool Take(Subscription& subscription, size_t reader) {
    CrowdHistory::Reader& history = history_.readers[reader];
    const absl::StatusOr<Item> item = subscription.Next(absl::ZeroDuration());
    if (!item.ok() || item->end() != nullptr) return false;
    if (const Gap* gap = item->gap(); gap != nullptr && !std::exchange(history.has_gap, true)) {
      world_.trace.Note(crowd_.readers[reader].name, gap->ToString());
    }
    if (item->event() == nullptr) return true;
    const int64_t n = item->event()->record["n"].Get<int64_t>().value();
    history.is_in_order &= n >= std::exchange(history.last, n);
    ++history.results;
    if (n == crowd_.events - 1) history.finished = world_.now();
    return true;
  }

  void Read(size_t reader) {
    const Crowd::Reader& plan = crowd_.readers[reader];
    Machine machine = Boot(plan.name, /*listens=*/false);
    const std::string from = EndpointOf(plan.reads_the_middle ? "middle" : "origin");
    world_.trace.Note(plan.name,
                      Cat(plan.Text().substr(0, 50), " from ", from, "; habit ",
                          static_cast<int>(plan.habit), ", policy ", static_cast<int>(plan.on_slow),
                          ", placement ", static_cast<int>(plan.placement)));
    Subscription subscription = machine.node
                                    .Subscribe(plan.Text(), {.from = {from},
                                                             .placement = plan.placement,
                                                             .on_slow = plan.on_slow,
                                                             .queue_bytes = Crowd::kQueueBytes})
                                    .value();
    ++subscribed_;
    while (plan.habit != Crowd::Reader::Habit::kPrompt && world_.now() < Crowd::kBadSpell) {
      if (plan.habit == Crowd::Reader::Habit::kSlow) Take(subscription, reader);
      CheckBudgets(machine.node);
      Sleep(seconds(1));
    }
    const auto take_all = [&] {
      while (!must_stop_ && Take(subscription, reader)) continue;
    };
    take_all();
    machine.env->loop().Observe(take_all);
    world_.processes.WaitUntil([this] { return must_stop_; });
    machine.env->loop().Observe(nullptr);
  }

  World world_;
  const Crowd& crowd_;
  const Schema schema_ = Schema::FromText("table Heavy { n: long; pad: [ubyte]; }").value();
  CrowdHistory history_;
  size_t subscribed_ = 0;
  bool has_published_ = false;
  bool must_stop_ = false;
};

}  // namespace

CrowdHistory SimulateCrowd(uint64_t seed, const Crowd& crowd, std::ostream* trace) {
  return CrowdRun(seed, crowd, trace).Run();
}

}  // namespace dquob::sim
