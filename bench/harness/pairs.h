// What the sides that join two streams of Blocks have in common.
#ifndef DQUOB_BENCH_HARNESS_PAIRS_H_
#define DQUOB_BENCH_HARNESS_PAIRS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bench/harness/events.h"
#include "bench/harness/product.h"
#include "bench/pair_generated.h"
#include "channels/filter.h"
#include "dquob/node.h"
#include "query/compiler.h"
#include "query/script.h"

namespace dquob::bench {

// Makes a Pair of the inputs `a` and `b`.
inline constexpr std::string_view kSelectPair =
    "SELECT a.ticket, a.timestep, b.timestep, a.quality, b.quality, a.values[0], b.values[-1]";

// The same by hand. It is valid until the builder is next used.
inline const Pair& BuildPair(flatbuffers::FlatBufferBuilder& builder, const Block& a,
                             const Block& b) {
  builder.Clear();
  builder.Finish(CreatePair(builder, a.ticket(), a.timestep(), b.timestep(), a.quality(),
                            b.quality(), ValuesOf(a).front(), ValuesOf(b).back()));
  return *GetPair(builder.GetBufferPointer());
}

// Leaves the checksum independent of the order, which a join does not promise.
inline void AddPair(const Pair& pair, Tally& tally) {
  const uint64_t left = pair.a_timestep() + 3 * Bits(pair.a_quality()) + 5 * Bits(pair.a_first());
  const uint64_t right = pair.b_timestep() + 7 * Bits(pair.b_quality()) + 9 * Bits(pair.b_last());
  ++tally.count;
  // A product, so that it matters which event is paired with which.
  tally.checksum += left * right + pair.ticket();
}

// Adds results until the stream ends, or none comes within `timeout`.
inline void ReadPairs(Subscription& results, absl::Duration timeout, Tally& tally) {
  while (true) {
    const absl::StatusOr<Item> item = results.Next(timeout);
    if (absl::IsDeadlineExceeded(item.status())) return;
    if (item.ok() && item->end() != nullptr) return Must(item->end()->status);
    AddPair(*MustBeEvent(item).As<Pair>(), tally);
  }
}

// The filter of a select whose inputs are all Blocks, and which has no terms for a predicate.
inline std::unique_ptr<Filter> CompileOverBlocks(std::string_view sql) {
  const auto find = [](std::string_view name) {
    return ChannelType{.name = std::string(name), .schema = BlockSchema()};
  };
  const Script script = Must(Script::Parse(sql, "query"));
  return std::move(Must(Compile(script, {.find_channel = find}))[0].filter);
}

// A channel whose timestamps are given with its events.
inline Publisher AdvertiseTimed(Node& node, std::string_view channel) {
  return Must(node.Advertise(channel, BlockSchema(), {.allow_blocking = true, .own_clock = true}));
}

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_PAIRS_H_
