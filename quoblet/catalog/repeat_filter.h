#ifndef DQUOB_QUOBLET_CATALOG_REPEAT_FILTER_H_
#define DQUOB_QUOBLET_CATALOG_REPEAT_FILTER_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_map.h"

namespace dquob {

// A producer that pushes to a hub also offers its channel itself, so a reader that merges the two
// is sent each event twice. This passes the copy that comes first. It leaves no hole, because each
// route keeps the producer's order and reports its own losses. Not thread-safe.
class RepeatFilter {
 public:
  enum class Route : uint8_t { kDirect, kThroughHub };

  // It remembers at least this many of the producers that it last heard, and at most twice that.
  static constexpr size_t kProducersRemembered = 4096;

  // Whether the event is to be passed on. Several taps may share a filter: each gets the same
  // answer for the same event by the same route.
  bool Admits(Route route, uint64_t epoch, uint64_t sequence);

 private:
  // The route that is ahead, and the sequence numbers that it has brought since it took the lead.
  struct Lead {
    Route route = Route::kDirect;
    uint64_t first = 0;
    uint64_t last = 0;
  };

  Lead& LeadOf(Route route, uint64_t epoch);

  // By epoch.
  absl::flat_hash_map<uint64_t, Lead> recent_;
  absl::flat_hash_map<uint64_t, Lead> older_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_REPEAT_FILTER_H_
