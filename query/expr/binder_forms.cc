// The forms that the binder spells out in terms of simpler ones.
#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "query/expr/arithmetic.h"
#include "query/expr/array/hooks.h"
#include "query/expr/binder.h"
#include "query/expr/comparison.h"
#include "query/expr/constants.h"
#include "query/expr/functions/functions.h"
#include "query/expr/names.h"
#include "query/expr/paths.h"

namespace dquob::expr {
namespace {

bool AnySequence(const Nodes& nodes) {
  return std::ranges::any_of(nodes, [](const NodePtr& n) { return IsSequence(n->kind()); });
}

// Whether `choice` may go in the set in which `tested` is looked up.
bool CanJoinSet(const Node& tested, const Node& choice) {
  if (!choice.literal && choice.op != Op::kParameter) return false;
  const Kind kind = choice.literal ? choice.kind() : NaturalKind(choice);
  // A comparison with NULL makes a whole array NULL.
  if (kind == Kind::kNull) return !IsSequence(tested.kind());
  // A number of days is one thing beside 2, and another beside 2d.
  const ValueType type = IsSequence(tested.kind()) ? tested.type.element() : tested.type;
  return !type.is_days() || IsNumber(kind);
}

// The AND of two comparisons.
Bound Both(const Context& context, const Bound& first, const Bound& second, Span span) {
  DQUOB_RETURN_IF_ERROR(first.status());
  DQUOB_RETURN_IF_ERROR(second.status());
  return BindJunction(context, Op::kAnd, {*first, *second}, span);
}

Bound BindCoalesce(const Context& context, Nodes values, std::string_view who, Span span) {
  const auto is_elementwise = [](const NodePtr& n) {
    return IsSequence(n->kind()) && IsScalar(n->type.stored.element);
  };
  if (std::ranges::any_of(values, is_elementwise)) {
    return BindArrayCoalesce(context, std::move(values), who, span);
  }
  const Nodes written = values;
  DQUOB_ASSIGN_OR_RETURN(const ValueType type, Unify(context, values, who));
  const auto may_not_fit = [&](const NodePtr& n) { return MayNotFit(*n, type); };
  if (std::none_of(written.begin(), written.end() - 1, may_not_fit)) {
    return Make({.op = Op::kCoalesce, .type = type, .children = std::move(values), .span = span});
  }
  // A value that does not fit makes the result NULL, and must not pass for a missing one.
  Nodes choices;
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    const NodePtr& tested = may_not_fit(written[i]) ? written[i] : values[i];
    if (!tested->facts.pure) {
      return context.Error(tested->span, who, " would call an impure function twice to mix ",
                           "signed with unsigned integers; use CAST to give them one type");
    }
    choices.push_back(MakeLogic(Op::kNot, {MakeLogic(Op::kIsNull, {tested}, span)}, span));
    choices.push_back(values[i]);
  }
  choices.push_back(values.back());
  return Make({.op = Op::kCase, .type = type, .children = std::move(choices), .span = span});
}

}  // namespace

Bound BindNot(const Context& context, const NodePtr& term, Span span) {
  if (IsSequence(term->kind())) return BindArrayUnary(context, Op::kNot, term, span);
  DQUOB_ASSIGN_OR_RETURN(NodePtr condition, Expect(context, term, Kind::kBool, "NOT"));
  return MakeLogic(Op::kNot, {std::move(condition)}, span);
}

Bound BindJunction(const Context& context, Op op, Nodes terms, Span span) {
  if (AnySequence(terms)) return BindArrayLogic(context, op, terms, span);
  for (NodePtr& term : terms) {
    DQUOB_ASSIGN_OR_RETURN(term, Expect(context, term, Kind::kBool, op == Op::kAnd ? "AND" : "OR"));
  }
  return MakeLogic(op, std::move(terms), span);
}

Bound BindCase(const Context& context, Nodes children, Span span, std::string_view function) {
  const std::string_view who = function.empty() ? "CASE" : function;
  Nodes results;
  for (size_t i = 0; i + 1 < children.size(); i += 2) {
    if (IsMask(*children[i])) return BindArrayCase(context, children, who, span);
  }
  for (size_t i = 0; i + 1 < children.size(); i += 2) {
    DQUOB_ASSIGN_OR_RETURN(children[i], Expect(context, children[i], Kind::kBool,
                                               function.empty() ? "WHEN" : function));
    results.push_back(children[i + 1]);
  }
  results.push_back(children.back());
  DQUOB_ASSIGN_OR_RETURN(const ValueType type, Unify(context, results, who));
  for (size_t i = 0; i + 1 < results.size(); ++i) children[2 * i + 1] = results[i];
  children.back() = results.back();
  return Make({.op = Op::kCase, .type = type, .children = std::move(children), .span = span});
}

Bound Binder::Share(const Context& context, const NodePtr& value, const Body& body) {
  if (MayRepeat(*value)) return body(value);
  DQUOB_ASSIGN_OR_RETURN(NodePtr settled, Settle(context, value));
  const size_t index = locals_++;
  DQUOB_ASSIGN_OR_RETURN(
      NodePtr result,
      body(Make({.op = Op::kLocal, .type = settled->type, .span = value->span, .index = index})));
  return Make({.op = Op::kLet,
               .type = result->type,
               .children = {std::move(settled), result},
               .span = result->span,
               .index = index});
}

Bound Binder::BindBetween(const Context& context, const Nodes& children, Span span) {
  return Share(context, children[0], [&](const NodePtr& value) {
    return Both(context,
                BindComparison(context, Comparison::kGreaterEqual, value, children[1], span),
                BindComparison(context, Comparison::kLessEqual, value, children[2], span), span);
  });
}

Bound Binder::BindIn(const Context& context, const Nodes& children, Span span) {
  const NodePtr& tested = children[0];
  const bool is_array = IsSequence(tested->kind());
  if (children.size() == 1) {
    if (is_array) return BindArrayInSet(context, tested, {}, span);
    // Nothing is in an empty list, not even NULL. The term must still read what it does for any
    // other list, since where it runs may not depend on a parameter's value.
    DQUOB_ASSIGN_OR_RETURN(NodePtr unknown,
                           BindIn(context, {tested, MakeLiteral(Kind::kNull, {}, span)}, span));
    return MakeLogic(Op::kAnd, {unknown, MakeLiteral(Kind::kBool, Value::Bool(false), span)}, span);
  }
  // Up to here, comparing whole blocks of an array is quicker than a look-up for each element.
  constexpr size_t kMostComparisons = 32;
  const bool has_set = tested->op != Op::kParameter && tested->op != Op::kConstant &&
                       (!is_array || children.size() > kMostComparisons);
  Nodes constants;
  Nodes others;
  for (const NodePtr& choice : std::span(children).subspan(1)) {
    (has_set && CanJoinSet(*tested, *choice) ? constants : others).push_back(choice);
  }
  const auto test = [&](const NodePtr& value) -> Bound {
    Nodes terms;
    if (!constants.empty()) {
      DQUOB_ASSIGN_OR_RETURN(terms.emplace_back(), (is_array ? BindArrayInSet : BindInSet)(
                                                       context, value, constants, span));
    }
    for (const NodePtr& choice : others) {
      DQUOB_ASSIGN_OR_RETURN(terms.emplace_back(),
                             BindComparison(context, Comparison::kEqual, value, choice, span));
    }
    return BindJunction(context, Op::kOr, std::move(terms), span);
  };
  return others.empty() ? test(tested) : Share(context, tested, test);
}

Bound Binder::BindCaseOf(const Context& context, const Nodes& children, Span span) {
  return Share(context, children[0], [&](const NodePtr& value) -> Bound {
    Nodes searched(children.begin() + 1, children.end());
    for (size_t i = 0; i + 1 < searched.size(); i += 2) {
      DQUOB_ASSIGN_OR_RETURN(searched[i], BindComparison(context, Comparison::kEqual, value,
                                                         searched[i], searched[i]->span));
    }
    return BindCase(context, std::move(searched), span);
  });
}

Bound Binder::BindNullIf(const Context& context, const Nodes& arguments, Span span) {
  NodePtr first = arguments[0];
  if (first->kind() == Kind::kOpen) {
    DQUOB_ASSIGN_OR_RETURN(first, Beside(context, first, arguments[1]->type));
  }
  return Share(context, first, [&](const NodePtr& value) -> Bound {
    DQUOB_ASSIGN_OR_RETURN(NodePtr equal,
                           BindComparison(context, Comparison::kEqual, value, arguments[1], span));
    return BindCase(context, {std::move(equal), MakeLiteral(Kind::kNull, {}, span), value}, span);
  });
}

Bound Binder::BindCall(const ast::Expr& syntax, const Context& context, Nodes& arguments) {
  const std::string name = absl::AsciiStrToLower(syntax.text);
  const Span span = syntax.span;
  if (name == "coalesce" && !arguments.empty()) {
    return BindCoalesce(context, std::move(arguments), "coalesce()", span);
  }
  if (name == "ifnull" && arguments.size() == 2) {
    return BindCoalesce(context, std::move(arguments), "ifnull()", span);
  }
  if (name == "if" && arguments.size() == 3)
    return BindCase(context, std::move(arguments), span, "if()");
  if (name == "nullif" && arguments.size() == 2 && !AnySequence(arguments)) {
    return BindNullIf(context, arguments, span);
  }
  return BindFunction(scope_, context, name, std::move(arguments), span);
}

Bound Binder::BindInputRelation(const ast::Expr& syntax, const Context& context) {
  const Span span = syntax.span;
  const bool meets = syntax.kind == ast::Kind::kMeets;
  const Op clock = meets || syntax.integer != 0 ? Op::kStep : Op::kTime;
  Nodes at;
  for (const ast::Expr& name : std::span(syntax.children).first(2)) {
    const std::optional<size_t> input = FindInput(scope_, name.text);
    if (!input) return NoSuchInput(scope_, name);
    at.push_back(MakeEnvelope(clock, *input, scope_.inputs[*input].optional, name.span));
  }
  if (meets) {
    const NodePtr one = MakeLiteral(Kind::kInt, Value::Int(1), span);
    DQUOB_ASSIGN_OR_RETURN(NodePtr next,
                           BindArithmetic(context, Arithmetic::kAdd, at[0], one, span));
    return MakeComparison(Comparison::kEqual, std::move(next), at[1], span);
  }
  NodePtr before = MakeComparison(Comparison::kLess, at[0], at[1], span);
  if (syntax.children.size() == 2) return before;
  DQUOB_ASSIGN_OR_RETURN(NodePtr within, Bind(syntax.children[2], context));
  DQUOB_ASSIGN_OR_RETURN(
      within, clock == Op::kStep ? Expect(context, within, Kind::kInt, "WITHIN ... STEPS")
                                 : ExpectLength(context, within, "WITHIN", /*takes_steps=*/true));
  DQUOB_ASSIGN_OR_RETURN(NodePtr latest,
                         BindArithmetic(context, Arithmetic::kAdd, at[0], within, span));
  return MakeLogic(Op::kAnd, {before, MakeComparison(Comparison::kLessEqual, at[1], latest, span)},
                   span);
}

Bound Binder::BindPeriodRelation(const ast::Expr& syntax, const Context& context) {
  enum End : uint8_t { kStart, kEnd, kOtherStart, kOtherEnd };
  Nodes ends;
  for (const ast::Expr& period : syntax.children) {
    for (const ast::Expr& end : period.children) {
      DQUOB_ASSIGN_OR_RETURN(ends.emplace_back(), Bind(end, context));
    }
  }
  const auto compare = [&](End a, Comparison comparison, End b) {
    return BindComparison(context, comparison, ends[a], ends[b], syntax.span);
  };
  switch (syntax.kind) {
    case ast::Kind::kPrecedes:
      return compare(kEnd, Comparison::kLessEqual, kOtherStart);
    case ast::Kind::kMeets:
      return compare(kEnd, Comparison::kEqual, kOtherStart);
    case ast::Kind::kOverlaps:
      return Both(context, compare(kStart, Comparison::kLess, kOtherEnd),
                  compare(kOtherStart, Comparison::kLess, kEnd), syntax.span);
    default:
      return Both(context, compare(kStart, Comparison::kLessEqual, kOtherStart),
                  compare(kOtherEnd, Comparison::kLessEqual, kEnd), syntax.span);
  }
}

}  // namespace dquob::expr
