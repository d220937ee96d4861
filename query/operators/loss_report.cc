#include "query/operators/loss_report.h"

#include <utility>

#include "base/option_names.h"
#include "base/status.h"
#include "query/state/until.h"
#include "schemas/limit_table.h"

namespace dquob {

LossReport::Pending& LossReport::Pend(Loss loss) {
  any_ = true;
  std::optional<Pending>& pending = pending_[static_cast<size_t>(loss)];
  return pending ? *pending : pending.emplace(Pending{0, std::nullopt});
}

void LossReport::Add(Loss loss, uint64_t count, std::optional<Progress> until) {
  if (count == 0) return;
  Pending& pending = Pend(loss);
  pending.count += count;
  if (until) Extend(pending.until, *until);
}

void LossReport::Report(RowSink& next, Emitter& out) {
  any_ = false;
  rows_since_gap_ = 0;
  for (size_t i = 0; i < pending_.size(); ++i) {
    const std::optional<Pending> pending = std::exchange(pending_[i], std::nullopt);
    if (pending) next.TakeMark(GapFor(static_cast<Loss>(i), pending->count, pending->until), out);
  }
}

Gap LossReport::GapFor(Loss loss, uint64_t count, std::optional<Progress> until) const {
  return {.reason = loss <= Loss::kLateStep ? Gap::Reason::kLate : Gap::Reason::kEvicted,
          .count = count > 0 ? std::optional(count) : std::nullopt,
          .detail = Explain(loss),
          .until = until};
}

std::string LossReport::Explain(Loss loss) const {
  const auto [actor, holdings] = words_;
  switch (loss) {
    case Loss::kLate:
      return Cat(actor, " dropped late events; allow for more ", OptionName(OptionId::kLateness));
    case Loss::kLateStep:
      return Cat(actor, " dropped events whose steps were late; allow for more ",
                 OptionName(OptionId::kStepLateness));
    case Loss::kMemory:
      return Cat("memory is spent, and the ", holdings,
                 " of these rows have no result; use shorter windows or fewer keys, or raise ",
                 OptionName(OptionId::kJoinMemory), " (and any ", LimitName("query_memory"), ")");
    case Loss::kResized:
      return Cat("a parameter changed the windows of ", actor, " that had open ", holdings);
    case Loss::kStraddled:
      return "these rows are in windows that began before a parameter changed them, and have no "
             "result";
    case Loss::kAbandoned:
      return Cat("the rule was replaced or dropped while ", holdings, " were open");
    case Loss::kCutShort:
      break;
  }
  return Cat("an input failed while ", holdings, " were open");
}

}  // namespace dquob
