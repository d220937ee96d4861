#ifndef DQUOB_LIMITS_H_
#define DQUOB_LIMITS_H_

#include <cstdint>

namespace dquob {

// What a node allows its peers and its own callers. A request that passes a limit is refused with
// ResourceExhausted, and an event that does becomes a Gap. Either names the limit.
struct Limits {
  uint64_t event_bytes = uint64_t{1} << 30;
  // Of a query's text. From a peer, the values of its parameters count too.
  uint64_t query_bytes = uint64_t{4} << 20;
  // Of brackets, calls, CASE and prefix operators.
  uint64_t query_depth = 256;
  // Of a channel's schema: its size as a .bfbs, and how far from the root a type may first appear.
  uint64_t schema_bytes = uint64_t{16} << 20;
  uint64_t schema_depth = 100;

  // Nodes that are connected to this one.
  uint64_t peers = 10'000;
  // For each of them: the statements of its subscriptions, plus the streams that it pushes.
  uint64_t subscriptions = 100'000;
  // The largest queue that one may ask for.
  uint64_t queue_bytes = uint64_t{1} << 30;
  // Deployed rules and pushed channels outlive a connection, so these count for each key. Peers
  // without keys count as one.
  uint64_t rules = 100'000;
  uint64_t channels = 10'000;

  // What the joins and aggregates of one query may take of NodeOptions::join_memory_bytes.
  uint64_t query_memory = UINT64_MAX;

  // For one event in one rule: the steps of work, each about a byte or an element looked at; the
  // bytes of computed text, of computed arrays and of a join's results; and a join's matches.
  uint64_t work = uint64_t{1} << 31;
  uint64_t work_memory = uint64_t{1} << 30;
  uint64_t fan_out = 10'000'000;
};

}  // namespace dquob

#endif  // DQUOB_LIMITS_H_
