// What a node says about itself. Later versions may add fields at the end of each struct.
#ifndef DQUOB_REPORT_H_
#define DQUOB_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dquob/schema.h"

namespace dquob {

struct ChannelInfo {
  std::string name;
  Schema schema;
  std::string origin;  // The name of the node where its events enter.
  uint32_t hops = 0;   // The relays between that node and the one asked, which counts as one.
  bool allow_blocking = false;
  bool is_rule = false;
};

// The counters of one channel, rule or subscriber, since it began.
struct Counters {
  uint64_t events_in = 0;
  uint64_t bytes_in = 0;
  uint64_t events_out = 0;  // For a channel: summed over its readers.
  uint64_t bytes_out = 0;
  double pass_probability = 0;  // Results for each event in; for a channel, the share wanted.
  uint64_t query_ns = 0;        // Estimated from a sample of the events.
  uint64_t action_ns = 0;       // Likewise.
  double mean_service_ns = 0;   // From an event's arrival at the node until a rule is done with it.
  uint64_t queued_events = 0;
  uint64_t queued_bytes = 0;
  uint64_t lost = 0;      // Dropped from queues here.
  uint64_t errors = 0;    // Malformed records refused, and failures of actions and functions.
  uint64_t deferred = 0;  // Events in that a worker took on, because of an inline limit.
};

// The terms of the cost model for one rule or subscriber, in nanoseconds. The first three are means
// since it began, and the rest recent means. Those that cannot be known yet are empty.
struct Costs {
  double query_ns = 0;              // For each event in.
  double action_ns = 0;             // For each result.
  double overhead_ns = 0;           // Waiting for a worker, for each event that needs one.
  std::optional<double> source_ns;  // From an event's publication until it reaches this node.
  std::optional<double> sink_ns;    // From a result's being made until its subscriber has it.
  // Effective real time: from publication to delivery.
  std::optional<double> predicted_ert_ns;
  std::optional<double> measured_ert_ns;
};

struct ChannelStats {
  std::string name;
  uint64_t readers = 0;
  bool ended = false;
  Counters counters;
  double inline_ns = 0;  // What its readers have lately taken of each Publish.
  std::optional<int64_t> inline_limit_ns;
};

struct RuleStats {
  std::string name;
  std::string text;
  bool enabled = true;
  Counters counters;
  std::string waiting;  // Why it is not running; empty if it is.
  Costs costs;
};

struct SubscriberStats {
  std::string peer;  // The subscribing node's name.
  std::string text;
  std::string on_slow;
  Counters counters;
  Costs costs;
  uint64_t id = 0;    // `id` in `sys.subscribers`.
  std::string moved;  // If `auto` has moved it: where it runs now, and why.
};

// The connection with one other node, whichever of the two made it.
struct LinkStats {
  uint64_t id = 0;       // `id` in `sys.links`.
  std::string peer;      // The other node's name.
  std::string endpoint;  // Empty if the other node connected to this one.
  uint64_t streams = 0;
  uint64_t bytes_in = 0;
  uint64_t bytes_out = 0;      // Those that the peer is known to have received.
  uint64_t backlog_bytes = 0;  // Waiting to be sent, or on their way.
  uint64_t lost = 0;           // Events dropped from that backlog.
  double rate_in = 0;          // Bytes a second, lately.
  double rate_out = 0;
  std::optional<double> capacity;  // Bytes a second to the peer, once the link has been full.
  std::optional<double> round_trip_ns;
  std::optional<double> latency_ns;       // From this node's queue until the peer has an event.
  std::optional<double> clock_offset_ns;  // How far the peer's wall clock is ahead of this one's.
  bool shared_memory = false;  // Whether events cross in shared memory, and not on the socket.
};

// One input of one join. The counts run from the start of the rule.
struct WindowStats {
  uint64_t id = 0;        // `window_id` in the housekeeping channels.
  std::string rule_name;  // In a subscription it begins with "subscription" and a number.
  std::string channel;
  std::string alias;
  std::string kind;  // "default", "auto", "rows", "range" or "latest".
  std::optional<int64_t> horizon_ns;
  double rate = 0;               // Events a second, lately.
  std::optional<uint64_t> size;  // Rows allowed, once that is known.
  uint64_t held = 0;             // Rows.
  uint64_t bytes = 0;
  uint64_t received = 0;
  uint64_t matched = 0;                // Rows that have been part of a match.
  uint64_t unmatched = 0;              // Rows that are done with and never were.
  uint64_t late = 0;                   // Events that came too late to count.
  uint64_t evicted = 0;                // Rows given up while they could still have matched.
  std::optional<int64_t> progress_ns;  // No later event of the input has an earlier timestamp.
  bool ended = false;
  // Whether it is the input furthest behind, and the join keeps rows on its account.
  bool holds_back = false;
  // The estimated chance that a row is gone by the time that its match arrives.
  double miss_probability = 0;
  std::string warning;  // Empty unless its horizon is likely to miss matches.
};

struct NodeStats {
  std::string name;
  uint64_t malformed_frames = 0;
  std::vector<ChannelStats> channels;
  std::vector<RuleStats> rules;
  std::vector<SubscriberStats> subscribers;
  std::vector<WindowStats> windows;
  uint64_t join_memory_bytes = 0;  // In use by joins and aggregates.
  uint64_t join_memory_limit = 0;
  std::vector<LinkStats> links;
  uint64_t memory_bytes = 0;  // In use by queues.
  uint64_t memory_limit = 0;
};

// How a query would run: a graph, with each step after those that feed it.
struct Plan {
  struct Step {
    std::string node;  // The name of the node that runs it.
    std::string role;  // "source", "relay" or "sink"; "here" if nothing crosses a link.
    std::string text;
    std::vector<uint32_t> inputs;  // Positions in `steps`.
  };

  std::vector<Step> steps;
  std::vector<std::string> warnings;
  Schema schema;                   // Of the results.
  std::vector<std::string> notes;  // Why it is placed so, and what it would cost.

  std::string ToText() const;
  std::string ToDot() const;
};

}  // namespace dquob

#endif  // DQUOB_REPORT_H_
