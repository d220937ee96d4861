#include "query/join/pending_gaps.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "base/option_names.h"
#include "base/status.h"
#include "query/state/until.h"

namespace dquob::join {
namespace {

std::string Explain(Loss loss, const WindowInfo& window) {
  const std::string name =
      window.alias == window.channel ? window.channel : Cat(window.channel, " ", window.alias);
  switch (loss) {
    case Loss::kLate:
      return Cat("a join dropped late events of ", name, "; allow for more ",
                 OptionName(OptionId::kLateness));
    case Loss::kLateStep:
      return Cat("a join dropped events of ", name, " whose steps were late; allow for more ",
                 OptionName(OptionId::kStepLateness));
    case Loss::kOverdue:
      return Cat("events of ", name, " came too late for results that had stopped waiting; raise ",
                 OptionName(OptionId::kMaxWait));
    case Loss::kMemory:
      return Cat("join memory is spent, and evicted rows of ", name,
                 " could still have matched; bound the join in time, or raise ",
                 OptionName(OptionId::kJoinMemory), " (and any ", LimitName("query_memory"), ")");
    case Loss::kHorizon:
      return Cat("the window of ", name, " is sized for a horizon of ",
                 absl::FormatDuration(absl::FromChrono(window.horizon.value_or(Nanos()))),
                 ", and evicted rows could still have matched; state a longer horizon");
    case Loss::kWithheld:
      return Cat("rows of ", name, " have no result, as an evicted row may have been their match");
    case Loss::kAbandoned:
      return Cat("the rule was replaced or dropped while rows of ", name, " could still match");
  }
  return "";
}

}  // namespace

[[gnu::noinline]] void PendingGaps::Add(Loss loss, size_t input, WindowGauge& gauge, uint64_t count,
                                        std::optional<Progress> until) {
  const bool late = loss == Loss::kLate || loss == Loss::kLateStep || loss == Loss::kOverdue;
  if (loss != Loss::kAbandoned) (late ? gauge.cells().late : gauge.cells().evicted).Add(count);
  const auto same = std::ranges::find_if(
      pending_, [&](const Pending& other) { return other.loss == loss && other.input == input; });
  if (same != pending_.end()) {
    same->gap.count = same->gap.count.value_or(0) + count;
    if (until) Extend(same->gap.until, *until);
    return;
  }
  const Gap::Reason reason = late ? Gap::Reason::kLate : Gap::Reason::kEvicted;
  pending_.push_back({loss, input, {reason, count, Explain(loss, gauge.info()), until}});
}

std::vector<Gap> PendingGaps::Take() {
  std::vector<Gap> gaps;
  gaps.reserve(pending_.size());
  for (Pending& pending : pending_) gaps.push_back(std::move(pending.gap));
  pending_.clear();
  return gaps;
}

}  // namespace dquob::join
