#include "query/join/explain.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "query/script.h"

namespace dquob::join {
namespace {

using Kind = WindowInfo::Kind;

std::string Digits(Wide n) { return absl::StrFormat("%d", absl::int128(n)); }

std::string NamesOf(std::span<const size_t> inputs, const expr::Scope& scope) {
  std::string names;
  for (const size_t input : inputs) {
    names += Cat(names.empty() ? "" : ", ", QuoteName(scope.inputs[input].alias));
  }
  return inputs.size() > 1 ? Cat("(", names, ")") : names;
}

std::string DescribeBand(const Band& band, const expr::Scope& scope) {
  const auto spell = [&](Wide n) { return band.right.step ? Digits(n) : SpellDuration(n); };
  const std::string distance = Cat(NameOf(band.right, scope), " - ", NameOf(band.left, scope));
  if (band.low == band.high) return Cat(distance, " = ", spell(band.low));
  if (!band.has_low()) return Cat(distance, " <= ", spell(band.high));
  if (!band.has_high()) return Cat(distance, " >= ", spell(band.low));
  return Cat(distance, " from ", spell(band.low), " to ", spell(band.high));
}

// `own` lists the inputs whose values give the bound.
std::string DescribeDeadline(const Deadline& deadline, std::span<const size_t> own,
                             const expr::Scope& scope) {
  if (!deadline.exists()) return "";
  std::string clocks;
  for (const Clock clock : deadline.clocks) {
    clocks += Cat(clocks.empty() ? "" : " or ", NameOf(clock, scope));
  }
  const expr::Nodes& values = deadline.sums[0].values;
  const std::string path =
      deadline.sums.size() == 1 && values.size() == 1 ? expr::PathOf(*values[0]) : "";
  if (path.empty()) return Cat("; bound ", clocks, " by the values of ", NamesOf(own, scope));
  const auto input = static_cast<size_t>(std::countr_zero(values[0]->facts.inputs));
  return Cat("; bound ", clocks, " by ", NamesOf({&input, 1}, scope), ".", path);
}

std::string KindOf(const StagePlan& plan) {
  constexpr std::string_view kPicks[] = {"", "as-of ", "forward as-of ", "nearest ",
                                         "one-to-one nearest "};
  if (plan.semi) return plan.outer ? "anti " : "semi ";
  if (plan.right_outer) return plan.outer ? "full " : "right ";
  return Cat(kPicks[static_cast<size_t>(plan.pick)], plan.outer ? "left " : "");
}

}  // namespace

std::string NameOf(Clock clock, const expr::Scope& scope) {
  return Cat(QuoteName(scope.inputs[clock.input].alias), clock.step ? "._step" : "._time");
}

std::string SpellDuration(Wide nanoseconds) {
  constexpr int64_t kSecond = 1'000'000'000;
  constexpr std::pair<int64_t, std::string_view> kUnits[] = {
      {86'400 * kSecond, "d"}, {3600 * kSecond, "h"}, {60 * kSecond, "m"},
      {kSecond, "s"},          {1'000'000, "ms"},     {1000, "us"}};
  if (nanoseconds == 0) return "0s";
  for (const auto& [length, unit] : kUnits) {
    if (nanoseconds % length == 0) return Cat(Digits(nanoseconds / length), unit);
  }
  return Cat(Digits(nanoseconds), "ns");
}

std::string DescribeWindow(const WindowPlan& window) {
  const WindowInfo& info = window.info;
  const std::string hold = Cat("window ", QuoteName(info.alias), ": ");
  if (info.kind == Kind::kRows) return Cat(hold, "the last ", window.extent, " rows");
  if (info.kind == Kind::kRange) return Cat(hold, "the last ", SpellDuration(window.extent));
  if (window.standing()) {
    return Cat(hold, "the latest row", window.keys.empty() ? "" : " of each key");
  }
  if (!info.horizon) return "";
  return Cat(hold, "sized for a horizon of ", SpellDuration(info.horizon->count()), ", enforced");
}

std::string DescribeStage(const PlannedStage& stage, std::span<const size_t> left,
                          const expr::Scope& scope) {
  const StagePlan& plan = stage.plan;
  std::string text =
      Cat(KindOf(plan), "join ", NamesOf(left, scope), " with ", NamesOf({&plan.input, 1}, scope));
  if (!stage.keys.empty()) text += Cat("; key ", stage.keys);
  for (const Band* band : {&plan.index, &plan.left_expiry, &plan.right_expiry}) {
    const bool repeats =
        band != &plan.index && band->left == plan.index.left && band->right == plan.index.right;
    if (repeats || !band->has_end()) continue;
    text += Cat("; bound ", DescribeBand(*band, scope));
  }
  text += DescribeDeadline(plan.left_deadline, left, scope);
  text += DescribeDeadline(plan.right_deadline, {&plan.input, 1}, scope);
  if (!stage.tests.empty()) text += Cat("; test ", stage.tests);
  return text;
}

std::string WarnOfGrowth(const StagePlan& stage, std::span<const size_t> left,
                         std::span<const InputPlan> inputs, const expr::Scope& scope) {
  if (stage.standing) return "";
  const auto bounds_itself = [&](size_t input) {
    const WindowInfo& info = inputs[input].window.info;
    return info.kind != Kind::kLatest && (info.kind != Kind::kDefault || info.enforced);
  };
  // A forward ASOF lets go of a tuple once it has found its match.
  const bool left_grows = !stage.left_expiry.has_high() && !stage.left_deadline.exists() &&
                          stage.pick == Pick::kAll && std::ranges::none_of(left, bounds_itself);
  const bool right_grows = !stage.right_expiry.has_low() && !stage.right_deadline.exists() &&
                           !stage.supersedes && !bounds_itself(stage.input);
  if (!left_grows && !right_grows) return "";
  const std::string lefts = NamesOf(left, scope);
  const std::string right = NamesOf({&stage.input, 1}, scope);
  std::string stays = "rows of each stay until the other ends";
  if (!right_grows) stays = Cat("rows of ", lefts, " stay until ", right, " ends");
  if (!left_grows) stays = Cat("rows of ", right, " stay until ", lefts, " ends");
  return Cat("the join of ", lefts, " with ", right, " has no time bound",
             left_grows && right_grows ? "" : " one way", ", so ", stays,
             " or join memory is spent; add one, such as abs(", NameOf({left[0]}, scope), " - ",
             NameOf({stage.input}, scope), ") <= 1s, or a window such as [LATEST]");
}

}  // namespace dquob::join
