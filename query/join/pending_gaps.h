#ifndef DQUOB_QUERY_JOIN_PENDING_GAPS_H_
#define DQUOB_QUERY_JOIN_PENDING_GAPS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "dquob/item.h"
#include "query/state/window_gauge.h"

namespace dquob::join {

enum class Loss : uint8_t {
  kLate,       // The event was behind its channel's progress in time.
  kLateStep,   // Or in steps.
  kOverdue,    // It came after ASOF or NEAREST had stopped waiting for it.
  kMemory,     // The row was evicted, as the budget was spent.
  kHorizon,    // It was evicted to keep to an enforced size.
  kWithheld,   // An evicted row might have been its match, so its result is not known.
  kAbandoned,  // Its rule was replaced or dropped while it could still match.
};

// Losses that have not been reported yet, summed for each input and kind.
class PendingGaps {
 public:
  bool empty() const { return pending_.empty(); }

  // Counts them in the gauge too, if they are late or evicted.
  void Add(Loss loss, size_t input, WindowGauge& gauge, uint64_t count,
           std::optional<Progress> until);

  std::vector<Gap> Take();

 private:
  struct Pending {
    Loss loss;
    size_t input;
    Gap gap;
  };

  std::vector<Pending> pending_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_PENDING_GAPS_H_
