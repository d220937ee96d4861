#ifndef DQUOB_QUERY_OPERATORS_LOSS_REPORT_H_
#define DQUOB_QUERY_OPERATORS_LOSS_REPORT_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "dquob/item.h"
#include "query/operators/row_sink.h"
#include "query/state/grid.h"

namespace dquob {

enum class Loss : uint8_t {
  kLate,
  kLateStep,
  kMemory,
  kResized,
  kStraddled,
  kAbandoned,
  kCutShort
};

inline Loss LateBy(RowClock clock) { return clock.steps ? Loss::kLateStep : Loss::kLate; }

// Sums an operator's losses, so that steady loss gives a Gap for every so many rows.
class LossReport {
 public:
  // How its Gaps speak of the operator and of what it holds: "an aggregate", "groups".
  struct Words {
    const char* actor;
    const char* holdings;
  };

  explicit LossReport(Words words) : words_(words) {}

  // Does nothing if `count` is 0.
  void Add(Loss loss, uint64_t count, std::optional<Progress> until = std::nullopt);
  // For a change that makes later results differ, although no row is lost.
  void AddUncounted(Loss loss) { Pend(loss); }

  // Called after each row. The first loss is reported at once.
  void CountRow(RowSink& next, Emitter& out) {
    if (++rows_since_gap_ >= kRowsPerGap) Flush(next, out);
  }
  // Called before results, before progress and at ticks.
  void Flush(RowSink& next, Emitter& out) {
    if (any_) Report(next, out);
  }

 private:
  static constexpr uint64_t kRowsPerGap = 1024;

  struct Pending {
    uint64_t count = 0;
    std::optional<Progress> until;
  };

  Gap GapFor(Loss loss, uint64_t count, std::optional<Progress> until) const;
  Pending& Pend(Loss loss);
  void Report(RowSink& next, Emitter& out);
  std::string Explain(Loss loss) const;

  Words words_;
  std::array<std::optional<Pending>, static_cast<size_t>(Loss::kCutShort) + 1> pending_;
  bool any_ = false;
  uint64_t rows_since_gap_ = kRowsPerGap;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_LOSS_REPORT_H_
