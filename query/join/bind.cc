#include "query/join/bind.h"

#include <algorithm>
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
#include "query/script.h"

namespace dquob::join {
namespace {

using Kind = WindowInfo::Kind;

// Planning takes time that grows with the fourth power of this.
constexpr size_t kMaxJoinInputs = 32;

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
  expr::Scope own = scope;
  own.inputs.resize(input + 1);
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

// Time passes for a [RANGE] window even while its own input is silent.
absl::Status ImplyRanges(const expr::Scope& scope, std::vector<BoundInput>& inputs) {
  for (size_t ranged = 0; ranged < inputs.size(); ++ranged) {
    if (inputs[ranged].window.info.kind != Kind::kRange) continue;
    for (size_t other = 0; other < inputs.size(); ++other) {
      const auto [earlier, later] = std::minmax(ranged, other);
      if (other == ranged || inputs[other].window.standing() || inputs[earlier].left) continue;
      DQUOB_ASSIGN_OR_RETURN(
          inputs[later].implied.emplace_back(),
          RangeTerm(scope, ranged, other, inputs[ranged].window.extent, inputs[ranged].span));
    }
  }
  return absl::OkStatus();
}

// The first input since the last comma that is not a standing request, or else the first of all.
size_t ReferenceFor(const std::vector<BoundInput>& before) {
  size_t group = before.size() - 1;
  while (before[group].join != ast::Join::kCross) --group;
  for (size_t i = 0; i < before.size(); ++i) {
    const size_t input = (group + i) % before.size();
    if (!before[input].window.standing()) return input;
  }
  return 0;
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
    if (names.insert(name.text).second) continue;
    return source.Error(name.span, "two inputs are called '", name.text,
                        "'; give each an alias of its own, as in FROM ",
                        QuoteName(input.channel.text), " x, ", QuoteName(input.channel.text), " y");
  }
  return absl::OkStatus();
}

absl::StatusOr<BoundJoin> BindJoin(const ast::Select& select, const expr::Scope& scope,
                                   const CompileOptions& options) {
  BoundJoin join{.memory = options.memory, .max_wait = options.max_wait};
  // An ON can read only the inputs up to its own.
  expr::Scope visible = scope;
  visible.optimise = false;
  visible.inputs.clear();
  for (const ast::Input& syntax : select.inputs) {
    const size_t index = join.inputs.size();
    visible.inputs.push_back(scope.inputs[index]);
    BoundInput input{.join = syntax.join, .left = syntax.left, .span = syntax.span};
    DQUOB_ASSIGN_OR_RETURN(input.window, BindWindow(syntax.window, scope, index, options));
    if (input.window.standing() && input.join >= ast::Join::kAsOf) {
      return scope.source->Error(syntax.span, "ASOF and NEAREST choose by time, and [LATEST] by ",
                                 "arrival; leave out one or the other");
    }
    if (syntax.on) {
      DQUOB_ASSIGN_OR_RETURN(input.on, expr::BindTerms(*syntax.on, visible));
    }
    if (syntax.within) {
      input.reference = ReferenceFor(join.inputs);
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
  DQUOB_RETURN_IF_ERROR(ImplyRanges(scope, join.inputs));
  if (select.where) {
    DQUOB_ASSIGN_OR_RETURN(join.where, expr::BindTerms(*select.where, visible));
  }
  return join;
}

}  // namespace dquob::join
