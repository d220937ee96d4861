// Several CPU-heavy rules on one channel.
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/extension.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

// Each step waits for the one before, so its speed is the core's and not the memory's. The seed
// keeps rules from sharing their work.
int64_t Churn(std::span<const float> values, int64_t seed) {
  uint64_t hash = seed;
  for (const float value : values) hash = (hash ^ Bits(value)) * 0x100000001B3;
  return static_cast<int64_t>(hash >> 1);
}

Function ChurnFunction() {
  return {.name = "churn",
          .arguments = {Function::Type::kFloatArray, Function::Type::kInteger},
          .result = Function::Type::kInteger,
          .pure = true,
          .call = [](std::span<const Function::Argument> arguments) {
            return Function::Result(Churn(std::get<std::span<const float>>(arguments[0]),
                                          std::get<int64_t>(arguments[1])));
          }};
}

struct HeavyRule {
  HeavyRule(Node& node, const Pool& pool, int64_t seed) : results(Start(node, seed)) {
    for (const Buffer& event : pool.events) {
      due.push_back(BlockOf(event).timestep() + Churn(ValuesOf(BlockOf(event)), seed));
    }
  }

  static Subscription Start(Node& node, int64_t seed) {
    Must(node.Deploy(Cat("CREATE RULE heavy_", seed, " IF SELECT timestep, churn(values, ", seed,
                         ") AS hash FROM blocks")));
    return Must(node.Subscribe(Cat("SELECT * FROM heavy_", seed)));
  }

  // Takes and checks the results of so many cycles through the pool.
  void Drain(uint64_t cycles) {
    Tally expected;
    expected.AddRepeated(due, cycles);
    Tally tally;
    while (tally.count < expected.count) {
      const absl::StatusOr<Item> item = results.Next();
      const Record& record = MustBeEvent(item).record;
      tally.Add(Must(record["timestep"].Get<uint64_t>()) + Must(record["hash"].Get<uint64_t>()));
    }
    tally.MustEqual(expected);
  }

  Subscription results;
  std::vector<uint64_t> due;
};

// One thread publishes and then reads, so that no third one competes with the workers. The results
// are a few bytes each, and wait in their queues.
Numbers Run(const Settings& settings) {
  const Pool pool(kMediumBytes, 10);
  Node node = Must(Node::Create({.workers = settings["workers"]}));
  Must(node.Register(ChurnFunction()));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  std::vector<HeavyRule> rules;
  for (size_t seed = 0; seed < settings["rules"]; ++seed) rules.emplace_back(node, pool, seed);

  Numbers figures;
  for (const double seconds : Phases(settings)) {
    const double start = NowSeconds();
    const uint64_t cycles = CycleUntil(start + seconds, pool.events,
                                       [&](const Buffer& event) { Must(blocks.Publish(event)); });
    for (HeavyRule& rule : rules) rule.Drain(cycles);
    figures = Rates(cycles * pool.events.size(), pool.event_bytes(), NowSeconds() - start);
  }
  Must(blocks.Close());
  for (HeavyRule& rule : rules) MustEnd(rule.results);
  return figures;
}

const Registration kWorkers({"dquob_workers",
                             "Rules that each hash the whole array of every medium event",
                             {{"workers", 2}, {"rules", 8}},
                             Run});

}  // namespace
}  // namespace dquob::bench
