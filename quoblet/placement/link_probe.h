#ifndef DQUOB_QUOBLET_PLACEMENT_LINK_PROBE_H_
#define DQUOB_QUOBLET_PLACEMENT_LINK_PROBE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "introspect/cost_model.h"
#include "quoblet/client/upstream.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// The most padding that a node sends in answer to a Survey.
inline constexpr uint32_t kMostPadding = 256 << 10;

// Knows the links on which events reach this node. It finds the capacity of one by timing a few
// padded replies, which is the only way to learn it before the link is full. For the loop's thread
// only, and it must last until the loop stops.
class LinkProbe {
 public:
  explicit LinkProbe(const TimeSource& clock) : clock_(clock) {}

  // With no capacity, unless that has been measured lately. `looks_ahead` adds the traffic that
  // Expect has announced, some of which may have been measured too.
  Hop HopFrom(const std::shared_ptr<Upstream>& node, bool looks_ahead);

  // Measures the capacity, unless that has been done lately.
  void Measure(const std::shared_ptr<Upstream>& node, const Done<>& done);

  // Counts bytes a second that are about to flow, until the pings have had time to show them.
  void Expect(const std::shared_ptr<Upstream>& node, double traffic);

 private:
  struct Known {
    double capacity = 0;
    Instant lapses;
    std::vector<Done<>> waiting;
    std::deque<std::pair<Instant, double>> expected;
    double expected_total = 0;
  };
  struct Attempt {
    uint32_t padding = 0;
    double round_trip = 0;  // The least that any reply or ping has taken, in seconds.
    double earlier = 0;     // The capacity that this padding showed, if it is being tried again.
  };

  Known& Find(const std::shared_ptr<Upstream>& node);
  void Try(const std::shared_ptr<Upstream>& node, Attempt attempt);

  const TimeSource& clock_;
  std::map<std::weak_ptr<Upstream>, Known, std::owner_less<>> known_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_LINK_PROBE_H_
