// The latency of queries that are subscribed to a running stream, by where they are placed.
//
// The source has one core and the subscribers another, as if they were two hosts. Every node has
// the function that the queries call.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/link/shaper.h"
#include "dquob/extension.h"
#include "dquob/node.h"
#include "quoblet/subscriptions/placement_name.h"

namespace dquob::bench {
namespace {

constexpr size_t kPlacementPoolEvents = 10;
// Between the last subscription and the first timed event.
constexpr double kSettlingSeconds = 0.2;

// Keeps this thread, and those that it starts, to the first of its cores or to the last.
void KeepToOneCore(const cpu_set_t& allowed, bool first) {
  std::vector<size_t> cores;
  for (size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  if (cores.size() < 2) Fail("this side needs two cores");
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(first ? cores.front() : cores.back(), &one);
  MustCall(sched_setaffinity(0, sizeof(one), &one), "sched_setaffinity");
}

// Each step waits for the one before. The seed keeps subscribers from sharing their work.
int64_t Grind(std::span<const float> values, int64_t seed, int64_t passes) {
  uint64_t hash = seed;
  for (int64_t pass = 0; pass < passes; ++pass) {
    for (const float value : values) hash = (hash ^ Bits(value)) * 0x100000001B3;
  }
  return static_cast<int64_t>(hash >> 1);
}

Node GrindingNode(const NodeOptions& options) {
  using Type = Function::Type;
  Node node = Must(Node::Create(options));
  Must(node.Register(Function{.name = "grind",
                              .arguments = {Type::kFloatArray, Type::kInteger, Type::kInteger},
                              .result = Type::kInteger,
                              .pure = true,
                              .call = [](std::span<const Function::Argument> given) {
                                return Function::Result(Grind(
                                    std::get<std::span<const float>>(given[0]),
                                    std::get<int64_t>(given[1]), std::get<int64_t>(given[2])));
                              }}));
  return node;
}

int64_t TimedEvents(const Settings& settings) {
  return std::max<int64_t>(
      1, std::llround(settings.seconds() * static_cast<double>(settings["rate"])));
}

// Publishes on a schedule, each event stamped with the time at which it was due. The step is 0
// until the subscribers are in place, and then counts the timed events from 1.
void RunSource(const Settings& settings, const Pool& pool, const Link& sink) {
  std::vector<std::jthread> hogs;
  for (size_t i = 0; i < settings["hogs"]; ++i) {
    hogs.emplace_back([](const std::stop_token& stop) {
      while (!stop.stop_requested()) Clobber(&stop);
    });
  }
  Node node = GrindingNode(OnTcp({.workers = 1}));
  Publisher blocks =
      Must(node.Advertise("blocks", BlockSchema(), {.allow_blocking = true, .own_clock = true}));
  std::atomic<double> timed_from = 1e300;
  const std::jthread listener([&] {
    sink.Receive();
    timed_from = NowSeconds() + kSettlingSeconds;
  });

  const double start = NowSeconds();
  for (int64_t sent = 0, step = 0; step < TimedEvents(settings); ++sent) {
    const double due = start + static_cast<double>(sent) / static_cast<double>(settings["rate"]);
    std::this_thread::sleep_for(std::chrono::duration<double>(due - NowSeconds()));
    step += due >= timed_from ? 1 : 0;
    Must(blocks.Publish(pool.events[step % pool.events.size()],
                        {.time_ns = std::llround(due * 1e9), .step = step}));
    if (sent == 0) sink.Send(node.endpoints()[0]);
  }
  Must(blocks.Close());
  Must(node.Shutdown());
}

void RunRelay(const Link& sink) {
  Node node = GrindingNode(OnTcp({.upstreams = {sink.Receive()}, .workers = 1}));
  sink.Send(node.endpoints()[0]);
  sink.Receive();
}

// One subscription, and the thread that reads it and checks its results.
class Viewer {
 public:
  Viewer(Node& node, const std::string& endpoint, const Settings& settings, const Tally& expected,
         size_t seed)
      : results_(Must(node.Subscribe(
            Cat("SELECT timestep, grind(values, ", seed, ", ", settings["passes"],
                ") AS hash, values[", seed, ":", seed + settings["kept"], "] AS part FROM blocks"),
            {.from = {endpoint}, .placement = static_cast<Placement>(settings["at"])}))),
        reader_([this, expected] { Read(expected); }) {}

  const PlacementChoice& choice() const { return results_.placement(); }

  double TotalLatency() {
    reader_.join();
    return total_latency_;
  }

 private:
  void Read(const Tally& expected) {
    Tally tally;
    while (tally.count < expected.count) {
      const absl::StatusOr<Item> item = results_.Next();
      const Event& event = MustBeEvent(item);
      if (event.envelope.step == 0) continue;
      total_latency_ += NowSeconds() - static_cast<double>(event.envelope.time_ns) * 1e-9;
      const Record& record = event.record;
      tally.Add(Must(record["timestep"].Get<uint64_t>()) + Must(record["hash"].Get<uint64_t>()) +
                Digest(Must(record["part"].Get<std::span<const float>>())));
    }
    tally.MustEqual(expected);
    MustEnd(results_);
  }

  Subscription results_;
  double total_latency_ = 0;
  std::thread reader_;
};

Tally ExpectedOfViewer(const Settings& settings, const Pool& pool, size_t seed) {
  std::vector<uint64_t> digests;
  for (const Buffer& event : pool.events) {
    const std::span<const float> values = ValuesOf(BlockOf(event));
    digests.push_back(
        BlockOf(event).timestep() +
        Grind(values, static_cast<int64_t>(seed), static_cast<int64_t>(settings["passes"])) +
        Digest(values.subspan(seed, settings["kept"])));
  }
  Tally tally;
  for (int64_t step = 1; step <= TimedEvents(settings); ++step) {
    tally.Add(digests[step % digests.size()]);
  }
  return tally;
}

Numbers RunPlaced(const Settings& settings) {
  if (settings["at"] > static_cast<size_t>(Placement::kSink)) Fail("at must be from 0 to 3");
  const Pool pool(settings["bytes"], kPlacementPoolEvents);
  const size_t subscribers = settings["subscribers"];
  if (settings["kept"] == 0 ||
      subscribers + settings["kept"] > ValuesOf(BlockOf(pool.last)).size()) {
    Fail("kept must be at least 1, and fit in the array");
  }
  std::vector<Tally> expected;
  for (size_t seed = 0; seed < subscribers; ++seed) {
    expected.push_back(ExpectedOfViewer(settings, pool, seed));
  }
  cpu_set_t allowed;
  MustCall(sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");
  KeepToOneCore(allowed, /*first=*/true);
  Peer source(Peer::In::kProcess, [&](const Link& sink) { RunSource(settings, pool, sink); });
  KeepToOneCore(allowed, /*first=*/false);
  std::optional<Peer> relay;
  if (settings["relay"] > 0) relay.emplace(Peer::In::kProcess, RunRelay);

  std::string endpoint = source.link().Receive();
  std::unique_ptr<Shaper> link;
  if (settings["mbit"] > 0) {
    const LinkShape shape{.mbit_per_s = static_cast<double>(settings["mbit"]), .delay_ms = 5};
    link = Must(Shaper::Start(endpoint, {.shape = shape}));
    endpoint = link->endpoint();
  }
  if (relay) {
    relay->link().Send(endpoint);
    endpoint = relay->link().Receive();
  }

  Node node = GrindingNode({.workers = 1});
  std::vector<std::unique_ptr<Viewer>> viewers;
  const double began = NowSeconds();
  for (size_t seed = 0; seed < subscribers; ++seed) {
    viewers.push_back(std::make_unique<Viewer>(node, endpoint, settings, expected[seed], seed));
  }
  Numbers figures = {{"subscribing_s", NowSeconds() - began}};
  source.link().Send("go");
  const auto results = static_cast<double>(subscribers * TimedEvents(settings));
  for (const std::unique_ptr<Viewer>& viewer : viewers) {
    figures["mean_ns"] += viewer->TotalLatency() * 1e9 / results;
    ++figures[Cat("at_", NameOf(viewer->choice().placement))];
    if (settings["why"] > 0) std::cerr << Describe(viewer->choice()) << '\n';
  }
  source.Join();
  if (relay) relay->link().Send("stop");
  return figures;
}

const Registration kPlaced(
    {"dquob_placed",
     "Mean latency with queries at 0 auto, 1 the source, 2 a relay or 3 the sink",
     {{"at", 0},
      {"bytes", kSmallBytes},
      {"rate", 40},
      {"passes", 1},
      {"kept", 1},
      {"subscribers", 1},
      {"hogs", 0},
      {"mbit", 0},
      {"relay", 0},
      {"why", 0}},
     RunPlaced});

}  // namespace
}  // namespace dquob::bench
