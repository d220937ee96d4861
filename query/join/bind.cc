#include "query/join/bind.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "query/expr/arithmetic.h"
#include "query/expr/comparison.h"
#include "query/expr/names.h"
#include "query/expr/paths.h"
#include "query/join/explain.h"
#include "query/join/using.h"
#include "query/script.h"

namespace dquob::join {
namespace {

using Kind = WindowInfo::Kind;

absl::StatusOr<int64_t> BindSize(const ast::Expr& syntax, const expr::Scope& scope, expr::Kind kind,
                                 int64_t least, std::string_view requirement,
                                 bool takes_steps = false) {
  DQUOB_ASSIGN_OR_RETURN(const Parameter value, kind == expr::Kind::kDuration
                                                    ? expr::BindLength(syntax, scope, takes_steps)
                                                    : expr::BindConstant(syntax, scope, kind));
  const int64_t* size = std::get_if<int64_t>(&value);
  if (size == nullptr || *size < least) return scope.source->Error(syntax.span, requirement);
  return *size;
}

absl::Status BindStandingKeys(const ast::Window& window, const expr::Scope& scope, size_t input,
                              expr::Nodes& keys) {
  // A name there means a field of this input, whatever the others have.
  expr::Scope own = expr::ScopeUpTo(scope, input);
  own.intercept = [&](const ast::Expr& syntax) -> absl::StatusOr<expr::NodePtr> {
    if (syntax.kind != ast::Kind::kName || expr::WholeInput(own, syntax)) return nullptr;
    return expr::BindInInput(own, input, syntax);
  };
  for (const ast::Expr& syntax : window.keys) {
    DQUOB_ASSIGN_OR_RETURN(expr::NodePtr key, expr::BindValue(syntax, own));
    if (!IsComparable(key->kind())) {
      return scope.source->Error(syntax.span, key->type.Describe(),
                                 " cannot be a key; use a field or element of it");
    }
    if ((key->facts.inputs & ~(uint64_t{1} << input)) != 0) {
      return scope.source->Error(syntax.span, "LATEST BY can use only the fields of ",
                                 scope.inputs[input].alias);
    }
    keys.push_back(std::move(key));
  }
  return absl::OkStatus();
}

absl::StatusOr<WindowPlan> BindWindow(const std::optional<ast::Window>& window,
                                      const expr::Scope& scope, size_t input,
                                      const CompileOptions& options) {
  WindowPlan plan{.info = {.input = input,
                           .channel = scope.inputs[input].channel.name,
                           .alias = scope.inputs[input].alias}};
  WindowInfo& info = plan.info;
  if (!window) {
    info.horizon = options.window_horizon;
  } else if (window->kind == ast::Window::Kind::kLatest) {
    info.kind = Kind::kLatest;
    DQUOB_RETURN_IF_ERROR(BindStandingKeys(*window, scope, input, plan.keys));
  } else if (window->kind == ast::Window::Kind::kRows) {
    info.kind = Kind::kRows;
    DQUOB_ASSIGN_OR_RETURN(plan.extent, BindSize(*window->size, scope, expr::Kind::kInt, 1,
                                                 "a window must hold at least one row"));
  } else if (window->kind == ast::Window::Kind::kRange) {
    info.kind = Kind::kRange;
    DQUOB_ASSIGN_OR_RETURN(plan.extent, BindSize(*window->size, scope, expr::Kind::kDuration, 0,
                                                 "a range must be a duration of zero or more"));
  } else {
    info.kind = Kind::kAuto;
    DQUOB_ASSIGN_OR_RETURN(const int64_t horizon,
                           BindSize(*window->size, scope, expr::Kind::kDuration, 1,
                                    "a horizon must be a duration greater than zero"));
    info.horizon = Nanos(horizon);
  }
  info.enforced = info.horizon.has_value();
  return plan;
}

// `other` is no later than the range of `ranged` allows.
absl::StatusOr<expr::Term> RangeTerm(const expr::Scope& scope, size_t ranged, size_t other,
                                     int64_t range_ns, Span span) {
  const auto time = [&](size_t input) {
    return expr::MakeEnvelope(expr::Op::kTime, input, scope.inputs[input].optional, span);
  };
  DQUOB_ASSIGN_OR_RETURN(expr::NodePtr age,
                         expr::BindArithmetic({scope.source}, expr::Arithmetic::kSubtract,
                                              time(other), time(ranged), span));
  expr::NodePtr range =
      expr::MakeConstant(expr::ValueType::Of(expr::Kind::kDuration), expr::Value::Int(range_ns));
  return expr::Term{.condition = expr::MakeComparison(expr::Comparison::kLessEqual, std::move(age),
                                                      std::move(range), span),
                    .text = Cat(NameOf({other}, scope), " - ", NameOf({ranged}, scope),
                                " <= ", SpellDuration(range_ns))};
}

// Whether a tuple of the inputs before `end` can lack `input`.
bool MayLack(const ast::Select& select, size_t input, size_t end) {
  const ast::Input& own = select.inputs[input];
  const auto later = std::span(select.inputs).first(end).subspan(input + 1);
  return own.left || own.join == ast::Join::kSemi || own.join == ast::Join::kAnti ||
         std::ranges::any_of(later, &ast::Input::right);
}

// An ON reads only the inputs up to its own, before any later join has left them absent.
expr::Scope ScopeOfOn(const ast::Select& select, const expr::Scope& scope, size_t input) {
  expr::Scope visible = expr::ScopeUpTo(scope, input);
  visible.optimise = false;
  for (size_t i = 0; i <= input; ++i) {
    visible.inputs[i].optional = i < input && MayLack(select, i, input);
  }
  return visible;
}

// Time passes for a [RANGE] window even while its own input is silent.
absl::Status ImplyRanges(const ast::Select& select, const expr::Scope& scope,
                         std::vector<BoundInput>& inputs) {
  for (size_t ranged = 0; ranged < inputs.size(); ++ranged) {
    if (inputs[ranged].window.info.kind != Kind::kRange) continue;
    for (size_t other = 0; other < inputs.size(); ++other) {
      const auto [earlier, later] = std::minmax(ranged, other);
      if (other == ranged || inputs[other].window.standing() || MayLack(select, earlier, later))
        continue;
      DQUOB_ASSIGN_OR_RETURN(
          inputs[later].implied.emplace_back(),
          RangeTerm(scope, ranged, other, inputs[ranged].window.extent, inputs[ranged].span));
    }
  }
  return absl::OkStatus();
}

// The first input since the last comma or RIGHT JOIN that is not a standing request, or else the
// first of all.
size_t ReferenceFor(const std::vector<BoundInput>& before) {
  size_t group = before.size() - 1;
  while (before[group].join != ast::Join::kCross && !(before[group].right && !before[group].left))
    --group;
  for (size_t i = 0; i < before.size(); ++i) {
    const size_t input = (group + i) % before.size();
    if (!before[input].window.standing() && !before[input].semi()) return input;
  }
  return 0;
}

// Refuses a way to join `input` to those `before` that has no meaning.
absl::Status CheckKind(const ast::Select& select, const BoundInput& input,
                       std::span<const BoundInput> before, const Source& source) {
  if (input.window.standing() && input.picks()) {
    return source.Error(input.span, "ASOF and NEAREST choose by time, and [LATEST] by ",
                        "arrival; leave out one or the other");
  }
  if (input.window.standing() && input.right) {
    return source.Error(input.span, "a [LATEST] input triggers no results, so a RIGHT or FULL ",
                        "JOIN cannot keep its rows; use LEFT JOIN, or leave out [LATEST]");
  }
  // In SQL the two differ here, and the syntax tree does not say which was written.
  if (input.right && std::ranges::count(before, ast::Join::kCross, &BoundInput::join) > 1) {
    return source.Error(input.span, "a RIGHT or FULL JOIN cannot follow a comma or CROSS JOIN; ",
                        "write that as JOIN ... ON, or move it after this join");
  }
  if (input.join == ast::Join::kNearest && MayLack(select, input.reference, before.size()) &&
      std::ranges::any_of(before, &BoundInput::right)) {
    return source.Error(input.span, "NEAREST measures from an input that a FULL JOIN may leave ",
                        "absent; put the FULL JOIN in a view, whose rows all have a time");
  }
  const auto slides = [](const BoundInput& each) {
    return !each.window.info.sized() && !each.window.standing();
  };
  if (input.one_to_one && (slides(input) || std::ranges::any_of(before, slides))) {
    return source.Error(input.span, "ONE TO ONE holds each row until its pair is certain, so its ",
                        "inputs cannot have [ROWS] or [RANGE]; WITHIN already bounds them");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckInputs(const ast::Select& select, const Source& source) {
  if (select.inputs.size() > kMaxJoinInputs) {
    return source.At(select.inputs[kMaxJoinInputs].span,
                     absl::ResourceExhaustedError(Cat("this passes the limit of ", kMaxJoinInputs,
                                                      " inputs to a join; join some in a view")));
  }
  absl::flat_hash_set<std::string> names;
  for (const ast::Input& input : select.inputs) {
    const ast::Name& name = input.alias ? *input.alias : input.channel;
    if (name.text.empty() || names.insert(name.text).second) continue;
    return source.Error(name.span, "two inputs are called '", name.text,
                        "'; give each an alias of its own, as in FROM ",
                        QuoteName(input.channel.text), " x, ", QuoteName(input.channel.text), " y");
  }
  return absl::OkStatus();
}

absl::Status ApplyJoins(const ast::Select& select, expr::Scope& scope) {
  for (size_t i = 0; i < select.inputs.size(); ++i) {
    const ast::Input& syntax = select.inputs[i];
    expr::ScopeInput& input = scope.inputs[i];
    input.optional = MayLack(select, i, select.inputs.size());
    input.hidden = syntax.join == ast::Join::kSemi || syntax.join == ast::Join::kAnti;
    if (input.hidden || syntax.using_fields.empty()) continue;
    DQUOB_ASSIGN_OR_RETURN(input.shared, ShareColumns(select, expr::ScopeUpTo(scope, i)));
  }
  return absl::OkStatus();
}

absl::StatusOr<BoundJoin> BindJoin(const ast::Select& select, const expr::Scope& scope,
                                   const CompileOptions& options) {
  BoundJoin join{
      .memory = options.memory, .max_wait = options.max_wait, .closes_early = options.closes_early};
  for (const ast::Input& syntax : select.inputs) {
    const size_t index = join.inputs.size();
    const expr::Scope visible = ScopeOfOn(select, scope, index);
    BoundInput input{.join = syntax.join,
                     .left = syntax.left,
                     .right = syntax.right,
                     .one_to_one = syntax.one_to_one,
                     .span = syntax.span};
    DQUOB_ASSIGN_OR_RETURN(input.window, BindWindow(syntax.window, scope, index, options));
    if (syntax.within) input.reference = ReferenceFor(join.inputs);
    DQUOB_RETURN_IF_ERROR(CheckKind(select, input, join.inputs, *scope.source));
    if (syntax.on) {
      DQUOB_ASSIGN_OR_RETURN(input.on, expr::BindTerms(*syntax.on, visible));
    } else {
      DQUOB_ASSIGN_OR_RETURN(input.on, BindUsing(select, visible));
    }
    if (syntax.within) {
      input.by_steps = syntax.within_steps;
      DQUOB_ASSIGN_OR_RETURN(
          input.within, input.by_steps ? BindSize(*syntax.within, scope, expr::Kind::kInt, 0,
                                                  "WITHIN needs zero or more steps")
                                       : BindSize(*syntax.within, scope, expr::Kind::kDuration, 0,
                                                  "WITHIN needs a duration of zero or more",
                                                  /*takes_steps=*/true));
    }
    join.inputs.push_back(std::move(input));
  }
  DQUOB_RETURN_IF_ERROR(ImplyRanges(select, scope, join.inputs));
  if (select.where) {
    expr::Scope whole = scope;
    whole.optimise = false;
    DQUOB_ASSIGN_OR_RETURN(join.where, expr::BindTerms(*select.where, whole));
  }
  return join;
}

}  // namespace dquob::join
