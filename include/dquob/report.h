// What a node says about itself. Later versions may add fields at the end of each struct.
#ifndef DQUOB_REPORT_H_
#define DQUOB_REPORT_H_

#include <cstdint>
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
  uint64_t lost = 0;    // Dropped from queues here.
  uint64_t errors = 0;  // Malformed records refused, and failures of actions and functions.
};

struct ChannelStats {
  std::string name;
  uint64_t readers = 0;
  bool ended = false;
  Counters counters;
};

struct RuleStats {
  std::string name;
  std::string text;
  bool enabled = true;
  Counters counters;
};

struct SubscriberStats {
  std::string peer;  // The subscribing node's name.
  std::string text;
  std::string on_slow;
  Counters counters;
};

struct NodeStats {
  std::string name;
  uint64_t malformed_frames = 0;
  std::vector<ChannelStats> channels;
  std::vector<RuleStats> rules;
  std::vector<SubscriberStats> subscribers;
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
  Schema schema;  // Of the results.

  std::string ToText() const;
  std::string ToDot() const;
};

}  // namespace dquob

#endif  // DQUOB_REPORT_H_
