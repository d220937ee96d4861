#include "query/plan/no_time.h"

#include <bit>
#include <span>
#include <string>
#include <string_view>

#include "base/status.h"

namespace dquob {
namespace {

absl::Status RequireTime(const expr::Scope& scope, size_t input, Span span, std::string_view what) {
  const std::string& no_time = scope.inputs[input].channel.no_time;
  if (no_time.empty()) return absl::OkStatus();
  return scope.source->Error(span, what, " goes by time, but ", no_time);
}

// Requires a time of each input whose time `node` reads, as `_time` or as a column that holds it.
absl::Status RequireTimesIn(const expr::Scope& scope, const expr::Node& node,
                            std::string_view what) {
  if (std::has_single_bit(node.facts.inputs)) {
    const auto input = static_cast<size_t>(std::countr_zero(node.facts.inputs));
    const ChannelType& channel = scope.inputs[input].channel;
    if (channel.no_time.empty()) return absl::OkStatus();
    if (node.op == expr::Op::kTime ||
        (!channel.time_field.empty() && expr::PathOf(node) == channel.time_field)) {
      return RequireTime(scope, input, node.span, what);
    }
  }
  for (const expr::NodePtr& child : node.children) {
    DQUOB_RETURN_IF_ERROR(RequireTimesIn(scope, *child, what));
  }
  return absl::OkStatus();
}

absl::Status RequireTimesIn(const expr::Scope& scope, std::span<const expr::Term> terms) {
  for (const expr::Term& term : terms) {
    if (std::popcount(term.facts().inputs) < 2) continue;
    DQUOB_RETURN_IF_ERROR(RequireTimesIn(scope, *term.condition, "this join"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckJoinHasTime(const BoundSelect& select) {
  if (!select.join) return absl::OkStatus();
  const expr::Scope& scope = select.scope;
  for (size_t i = 0; i < select.join->inputs.size(); ++i) {
    const join::BoundInput& input = select.join->inputs[i];
    if (input.window.info.kind == WindowInfo::Kind::kRange) {
      DQUOB_RETURN_IF_ERROR(RequireTime(scope, i, input.span, "this window"));
    }
    if (input.join == ast::Join::kNearest && !input.by_steps) {
      DQUOB_RETURN_IF_ERROR(RequireTime(scope, input.reference, input.span, "this join"));
      DQUOB_RETURN_IF_ERROR(RequireTime(scope, i, input.span, "this join"));
    }
    DQUOB_RETURN_IF_ERROR(RequireTimesIn(scope, input.on));
    DQUOB_RETURN_IF_ERROR(RequireTimesIn(scope, input.implied));
  }
  return RequireTimesIn(scope, select.join->where);
}

absl::Status CheckGroupsHaveTime(const BoundSelect& select, size_t lead) {
  if (!select.aggregate) return absl::OkStatus();
  if (const auto& window = select.syntax->group_window; window && !window->steps) {
    DQUOB_RETURN_IF_ERROR(RequireTime(select.scope, lead, window->span, "this window"));
  }
  for (const expr::NodePtr& key : select.aggregate->plan.keys) {
    DQUOB_RETURN_IF_ERROR(RequireTimesIn(select.scope, *key, "this key"));
  }
  return absl::OkStatus();
}

}  // namespace dquob
