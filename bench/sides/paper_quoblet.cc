// The 2000 paper's experiments on where a quoblet's time goes. All is in memory, on one thread.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/harness/events.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "channels/filter.h"
#include "dquob/extension.h"
#include "dquob/node.h"
#include "query/compiler.h"
#include "query/registry.h"
#include "query/script.h"

namespace dquob::bench {
namespace {

// Times `handle` on each of `events`. It adds what comes out to `tally`, and `digests` are of what
// should in one cycle.
template <typename Events, typename Handle>
Numbers TimeEach(const Settings& settings, const Events& events,
                 const std::vector<uint64_t>& digests, Tally& tally, Handle handle) {
  Numbers figures;
  for (const double seconds : Phases(settings)) {
    tally = {};
    const double start = NowSeconds();
    const uint64_t cycles = CycleUntil(start + seconds, events, handle);
    figures = Rates(cycles * events.size(), settings["bytes"], NowSeconds() - start);
    Tally expected;
    expected.AddRepeated(digests, cycles);
    tally.MustEqual(expected);
  }
  return figures;
}

Numbers EmptyQuoblet(const Settings& settings) {
  const Pool pool = Pool::ForStream(settings["bytes"]);
  std::vector<uint64_t> digests(pool.events.size());
  std::ranges::transform(pool.events, digests.begin(),
                         [](const Buffer& event) { return Digest(BlockOf(event)); });

  Node node = Must(Node::Create({.workers = 0}));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  Subscription queue = Must(node.Subscribe("SELECT * FROM blocks"));
  const bool copy = settings["copy"] != 0;
  Tally tally;
  return TimeEach(settings, pool.events, digests, tally, [&](const Buffer& event) {
    Must(copy ? blocks.Publish(event.bytes()) : blocks.Publish(event));
    tally.Add(Digest(*MustBeEvent(queue.Next()).As<Block>()));
  });
}

// The paper's action: parts per million to parts per billion.
Record InPartsPerBillion(const Record& record) {
  const Block& in = *record.As<Block>();
  flatbuffers::FlatBufferBuilder builder(record.bytes().size() + 256);
  float* scaled = nullptr;
  const auto values = builder.CreateUninitializedVector(in.values()->size(), &scaled);
  std::ranges::transform(ValuesOf(in), scaled, [](float ppm) { return ppm * 1000; });
  builder.Finish(CreateBlock(builder, in.timestep(), in.ticket(), in.species(), in.level_min(),
                             in.level_max(), in.lat_min(), in.lat_max(), in.lon_min(), in.lon_max(),
                             in.quality(), values));
  return Must(Record::Share(record.schema(), Buffer::Own(builder.Release())));
}

CompiledRule CompileWithAction(std::string_view sql, bool optimise) {
  const auto run = [](const Event& event, std::vector<Record>& out) {
    out.push_back(InPartsPerBillion(event.record));
    return absl::OkStatus();
  };
  const auto bind = [run](const Schema&, std::span<const Parameter>) {
    return Action::Bound{.run = run};
  };
  Registry registry;
  Must(registry.Add(Action{.name = "ppm2ppb", .bind = bind}));
  const auto find = [](std::string_view name) {
    return ChannelType{.name = std::string(name), .schema = BlockSchema()};
  };
  const CompileOptions options{.find_channel = find, .registry = &registry, .optimise = optimise};
  return std::move(Must(Compile(Must(Script::Parse(sql, "rule")), options))[0]);
}

struct TallyingEmitter final : Emitter {
  void Emit(Item item) override { tally.Add(Digest(*MustBeEvent(item).As<Block>())); }
  void Switch(std::string_view /*rule*/, bool /*enabled*/) override {}

  Tally tally;
};

// Times a compiled rule, which must give `result` for the `pass` percent of events that it passes.
Numbers TimeRule(const Settings& settings, CompiledRule rule, int pass,
                 Record (*result)(const Record& event)) {
  const Schema schema = BlockSchema();
  std::vector<Event> events;
  std::vector<uint64_t> digests;
  for (const Buffer& buffer : Pool(settings["bytes"], 100).events) {
    events.push_back({.record = Must(Record::Share(schema, buffer))});
    if (!Passes(BlockOf(buffer), pass)) continue;
    digests.push_back(Digest(*result(events.back().record).As<Block>()));
  }

  Predicate* predicate = rule.inputs[0].predicate.get();
  TallyingEmitter out;
  return TimeEach(settings, events, digests, out.tally, [&](const Event& event) {
    if (predicate != nullptr && !predicate->Accepts(event.record.bytes().data(), event.envelope)) {
      return;
    }
    if (rule.filter == nullptr) return out.tally.Add(Digest(*event.As<Block>()));
    rule.filter->Consume(0, event, out);
  });
}

// Every event meets all the terms but the last, so this is their worst order.
Numbers QueryAlone(const Settings& settings) {
  const std::string terms =
      Cat(settings["scan"] != 0 ? "array_max(values) > 1 AND " : "",
          "lat_min >= -90 AND lat_max <= 90 AND lon_min >= -180 AND lon_max <= 180 AND "
          "level_min >= 0 AND ticket < ",
          settings["pass"]);
  const bool optimise = settings["optimise"] != 0;
  // Even with the optimiser off, the cheap terms of a plain conjunction would be taken out first.
  const std::string sql =
      Cat("SELECT * FROM blocks WHERE ", optimise ? terms : Cat("(", terms, ") IS TRUE"));
  return TimeRule(settings, CompileWithAction(sql, optimise), settings["pass"],
                  [](const Record& event) { return event; });
}

Numbers ActionAlone(const Settings& settings) {
  constexpr std::string_view kRule = "CREATE RULE ppb IF SELECT * FROM blocks THEN FUNC ppm2ppb";
  return TimeRule(settings, CompileWithAction(kRule, /*optimise=*/true), 100, InPartsPerBillion);
}

const Registration kEmptyQuoblet({"quoblet_overhead",
                                  "An event into a node with no rules, through a queue and out",
                                  {{"bytes", kSmallBytes}, {"copy", 0}},
                                  EmptyQuoblet});
const Registration kQueryAlone(
    {"quoblet_query",
     "Six tests of scalars, written in their worst order; with `scan`, after one of the array",
     {{"bytes", kSmallBytes}, {"pass", 10}, {"scan", 0}, {"optimise", 1}},
     QueryAlone});
const Registration kActionAlone({"quoblet_action",
                                 "The action ppm2ppb, on every event",
                                 {{"bytes", kSmallBytes}},
                                 ActionAlone});

}  // namespace
}  // namespace dquob::bench
