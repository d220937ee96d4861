#include "query/logical/no_time.h"

#include <algorithm>
#include <bit>
#include <span>
#include <string>
#include <string_view>

#include "base/status.h"

namespace dquob::logical {
namespace {

absl::Status RequireTime(const expr::Scope& scope, size_t input, Span span, std::string_view what) {
  const std::string& no_time = scope.inputs[input].channel.no_time;
  if (no_time.empty()) return absl::OkStatus();
  return scope.source->Error(span, what, " goes by time, but ", no_time);
}

absl::Status RequireTime(const Rows& rows, Span span, std::string_view what) {
  for (const size_t input : rows.envelopes) {
    DQUOB_RETURN_IF_ERROR(RequireTime(rows.scope, input, span, what));
  }
  return absl::OkStatus();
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

absl::Status CheckJoinHasTime(const Rows& select) {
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

}  // namespace

absl::Status CheckHasTime(const Node& node) {
  const Rows& rows = *node.Source().As<Rows>();
  if (node.As<Rows>() != nullptr) return rows.join ? CheckJoinHasTime(rows) : absl::OkStatus();
  expr::Nodes keys;
  if (const auto* groups = node.As<Aggregate>()) {
    if (const auto& window = rows.syntax->group_window; window && !window->steps) {
      DQUOB_RETURN_IF_ERROR(RequireTime(rows, window->span, "this window"));
    }
    keys = groups->plan.keys;
  } else if (const auto* window = node.As<Over>(); window != nullptr && !window->plan.distinct) {
    if (std::ranges::count(window->plan.calls, over::Function::kThrottle, &over::Call::function) >
        0) {
      DQUOB_RETURN_IF_ERROR(RequireTime(rows, node.span, "throttle()"));
    }
    keys = ValuesOf(window->plan.order);
    keys.insert(keys.end(), window->plan.keys.begin(), window->plan.keys.end());
  }
  for (const expr::NodePtr& key : keys) {
    DQUOB_RETURN_IF_ERROR(RequireTimesIn(rows.scope, *key, "this key"));
  }
  return absl::OkStatus();
}

}  // namespace dquob::logical
