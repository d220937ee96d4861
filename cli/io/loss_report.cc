#include "cli/io/loss_report.h"

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "cli/io/format.h"
#include "dquob/item.h"

namespace dquob::cli {

void LossReport::Add(const Gap& gap) {
  ++gaps_;
  (gap.reason == Gap::Reason::kLate ? late_ : lost_) += gap.count.value_or(0);
  // For these two the detail is one of a few, and gives the cause and the remedy.
  const bool by_detail = gap.reason == Gap::Reason::kLate || gap.reason == Gap::Reason::kEvicted;
  Merged& merged = unreported_[{gap.reason, by_detail ? gap.detail : ""}];
  if (merged.gaps++ == 0) {
    merged.gap = gap;
  } else if (merged.gap.count && gap.count) {
    *merged.gap.count += *gap.count;
  } else {
    merged.gap.count = std::nullopt;
  }
}

std::vector<std::string> LossReport::TakeWarnings() {
  std::vector<std::string> warnings;
  for (const auto& [cause, merged] : unreported_) {
    warnings.push_back(merged.gap.ToString());
    if (merged.gaps > 1) warnings.back() += Cat(" (in ", Counted(merged.gaps, "gap"), ")");
  }
  unreported_.clear();
  return warnings;
}

}  // namespace dquob::cli
