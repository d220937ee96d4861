// The walk over the syntax, and the forms that are one operator each. The rest are in
// binder_forms.cc.
#include "query/expr/binder.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/names.h"
#include "query/expr/arithmetic.h"
#include "query/expr/array/hooks.h"
#include "query/expr/call_names.h"
#include "query/expr/casts.h"
#include "query/expr/comparison.h"
#include "query/expr/constants.h"
#include "query/expr/cuts.h"
#include "query/expr/functions/functions.h"
#include "query/expr/like.h"
#include "query/expr/names.h"
#include "query/expr/paths.h"
#include "query/expr/spelling.h"
#include "query/list_parameters.h"
#include "query/syntax/literals.h"

namespace dquob::expr {
namespace {

using Syntax = ast::Kind;

std::optional<Arithmetic> ArithmeticOf(Syntax kind) {
  constexpr std::pair<Syntax, Arithmetic> kOperators[] = {
      {Syntax::kAdd, Arithmetic::kAdd},
      {Syntax::kSubtract, Arithmetic::kSubtract},
      {Syntax::kMultiply, Arithmetic::kMultiply},
      {Syntax::kDivide, Arithmetic::kDivide},
      {Syntax::kIntegerDivide, Arithmetic::kIntegerDivide},
      {Syntax::kModulo, Arithmetic::kModulo},
      {Syntax::kBitAnd, Arithmetic::kBitAnd},
      {Syntax::kBitOr, Arithmetic::kBitOr},
      {Syntax::kShiftLeft, Arithmetic::kShiftLeft},
      {Syntax::kShiftRight, Arithmetic::kShiftRight},
  };
  for (const auto& [syntax, op] : kOperators) {
    if (syntax == kind) return op;
  }
  return std::nullopt;
}

std::optional<Comparison> ComparisonOf(Syntax kind) {
  constexpr std::pair<Syntax, Comparison> kComparisons[] = {
      {Syntax::kEqual, Comparison::kEqual},     {Syntax::kNotEqual, Comparison::kNotEqual},
      {Syntax::kLess, Comparison::kLess},       {Syntax::kLessEqual, Comparison::kLessEqual},
      {Syntax::kGreater, Comparison::kGreater}, {Syntax::kGreaterEqual, Comparison::kGreaterEqual},
  };
  for (const auto& [syntax, comparison] : kComparisons) {
    if (syntax == kind) return comparison;
  }
  return std::nullopt;
}

// The kinds that take `negated`.
bool IsTest(Syntax kind) { return kind >= Syntax::kBetween && kind <= Syntax::kIsDistinct; }

// Whether its type is the same whatever those of its children are.
bool HasFixedType(Syntax kind) {
  return IsTest(kind) || ComparisonOf(kind) || kind == Syntax::kCast || kind == Syntax::kNot ||
         kind == Syntax::kAnd || kind == Syntax::kOr;
}

// Whether it is bound for each member of a union by itself, which converts no element.
bool TakesEachMember(const ast::Expr& syntax) {
  if (syntax.kind != Syntax::kCall) {
    return syntax.kind == Syntax::kField || syntax.kind == Syntax::kCast ||
           syntax.kind == Syntax::kIsNull;
  }
  return FunctionTakesEachMember(absl::AsciiStrToLower(syntax.text));
}

// Turns a field that is a vector in every member of a union into the vector that is present.
absl::Status SettleVectors(const ast::Expr& syntax, const Context& context, Nodes& children) {
  for (NodePtr& child : children) {
    if (child->op != Op::kAnyMember || TakesEachMember(syntax)) continue;
    if (!std::ranges::all_of(child->children, IsSequence, &Node::kind)) continue;
    DQUOB_ASSIGN_OR_RETURN(child, Settle(context, child));
  }
  return absl::OkStatus();
}

Bound BindLiteral(const ast::Expr& syntax, const Context& context) {
  const Span span = syntax.span;
  switch (syntax.kind) {
    case Syntax::kBool:
      return MakeLiteral(Kind::kBool, Value::Bool(syntax.integer != 0), span);
    case Syntax::kInteger:
    case Syntax::kReal: {
      const std::optional<Number> number = ParseNumber(syntax.text);
      if (!number) return context.Error(span, "this number is too large for a double");
      return MakeLiteral(number->kind, number->value, span, syntax.text);
    }
    case Syntax::kString:
      return MakeLiteral(Kind::kText, Value::Text(syntax.text), span);
    case Syntax::kTimestamp:
    case Syntax::kDate:
      return MakeTimeLiteral(context, syntax.text, syntax.kind == Syntax::kDate, span);
    case Syntax::kDuration:
      return MakeLiteral(Kind::kDuration, Value::Int(syntax.integer), span);
    default:
      return MakeLiteral(Kind::kNull, Value(), span);
  }
}

Bound BindCast(const ast::Expr& syntax, const Context& context, const NodePtr& operand) {
  const absl::StatusOr<Kind> kind = KindOfTypeName(syntax.text);
  if (!kind.ok()) return context.source->At(syntax.token, kind.status());
  return ForEachMember(operand, [&](NodePtr value) -> Bound {
    if (value->op == Op::kParameter) {
      // One that cannot be read as the type is cast as text, and so gives NULL.
      Bound read = Beside(context.Freed(), value, ValueType::Of(*kind));
      DQUOB_ASSIGN_OR_RETURN(value, read.ok() ? read : Settle({context.source}, value));
    }
    if (IsSequence(value->kind())) {
      return BindArrayCast(context, value, syntax.text, syntax.span);
    }
    if (*kind == Kind::kDuration && value->literal && value->kind() == Kind::kText) {
      DQUOB_RETURN_IF_ERROR(context.source->At(value->span, CheckUnits(value->constant.text())));
    }
    if (CanConvert(value->kind(), *kind)) return MakeCast(value, syntax.text, syntax.span);
    const bool from_seconds = IsFloating(value->kind()) && *kind == Kind::kTimestamp;
    return context.Error(syntax.span, "cannot cast ", value->type.Describe(), " to ", syntax.text,
                         from_seconds ? "; use to_timestamp(seconds)" : "");
  });
}

Bound BindIsNull(const Context& context, const NodePtr& operand, Span span) {
  if (operand->op != Op::kAnyMember) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr value, Settle(context, operand));
    return MakeLogic(Op::kIsNull, {std::move(value)}, span);
  }
  Nodes tests;
  for (const NodePtr& member : operand->children) {
    tests.push_back(MakeLogic(Op::kIsNull, {member}, span));
  }
  return MakeLogic(Op::kAnd, std::move(tests), span);
}

Bound BindSubscripts(const Context& context, const NodePtr& base,
                     const std::vector<Subscript>& subscripts, Span span) {
  if (!IsSequence(base->kind())) {
    return context.Error(span, base->type.Describe(), " has no elements",
                         base->kind() == Kind::kText ? "; use substring(text, start, length)" : "");
  }
  const NodePtr& first = subscripts[0].value;
  if (base->kind() != Kind::kVector || subscripts.size() > 1 || first == nullptr ||
      IsSequence(first->kind())) {
    return BindArraySubscript(context, base, subscripts, span);
  }
  DQUOB_ASSIGN_OR_RETURN(NodePtr position, Expect(context, first, Kind::kInt, "an index"));
  return MakeElement(base, std::move(position), span);
}

// Whether it gives an array, or takes one.
bool HasArray(const Node& node) {
  return node.kind() == Kind::kArray ||
         std::ranges::count(node.children, Kind::kArray, &Node::kind) > 0;
}

std::vector<std::string> NamesOf(const Parameters* parameters) {
  std::vector<std::string> names;
  if (parameters == nullptr) return names;
  for (const auto& entry : *parameters) names.push_back(entry.first);
  return names;
}

}  // namespace

Bound Binder::BindValue(const ast::Expr& syntax) {
  const Context context{scope_.source};
  ++depth_;
  Bound value = Bind(syntax, context);
  --depth_;
  if (value.ok()) value = Counted(Settle(context, *value));
  if (value.ok() && scope_.cuts && MayBeCut(syntax, **value))
    cuttable_.emplace_back(*value, &syntax);
  return WithCuts(std::move(value));
}

Bound Binder::BindCondition(const ast::Expr& syntax) {
  const Context context{scope_.source, true};
  DQUOB_ASSIGN_OR_RETURN(const NodePtr value, Bind(syntax, context));
  return Counted(Expect(context, value, Kind::kBool, "this clause"));
}

Bound Binder::Bind(const ast::Expr& syntax, const Context& context) {
  if (!scope_.cuts) return BindPart(syntax, context);
  ++depth_;
  Bound node = BindPart(syntax, context);
  --depth_;
  if (node.ok() && MayBeCut(syntax, **node)) cuttable_.emplace_back(*node, &syntax);
  return WithCuts(std::move(node));
}

Bound Binder::WithCuts(Bound node) {
  if (!scope_.cuts || depth_ > 0) return node;
  if (node.ok()) node = scope_.cuts->Place(*node, scope_, cuttable_);
  cuttable_.clear();
  return node;
}

// Kept small, as it is on the stack once for each level of the syntax.
Bound Binder::BindPart(const ast::Expr& syntax, const Context& context) {
  if (++visited_ > most_nodes_) return TooLarge(syntax.span);
  Bound result = BindSpecial(syntax, context);
  if (result.ok() && *result == nullptr) {
    Nodes children;
    children.reserve(syntax.children.size());
    const Context inner = HasFixedType(syntax.kind) ? context.Freed() : context;
    for (const ast::Expr& child : syntax.children) {
      result = Bind(child, inner);
      if (!result.ok()) return result;
      children.push_back(*std::move(result));
    }
    result = Combine(syntax, context, children);
  }
  if (!result.ok()) return result;
  if (!*scope_.has_arrays && HasArray(**result)) *scope_.has_arrays = true;
  const uint64_t nodes = (*result)->facts.nodes;
  if ((*result)->kind() == Kind::kOpen) visited_ += nodes;
  // A costly call counts at once, and not only when all its siblings have been bound.
  if (syntax.kind == Syntax::kCall) visited_ += (*result)->own_facts.nodes - 1;
  if (nodes > most_nodes_) return TooLarge(syntax.span);
  return result;
}

Bound Binder::BindSpecial(const ast::Expr& syntax, const Context& context) {
  if (scope_.intercept) {
    Bound replaced = scope_.intercept(syntax);
    if (!replaced.ok() || *replaced != nullptr) return replaced;
  }
  switch (syntax.kind) {
    case Syntax::kField:
      if (const auto input = Qualifier(scope_, syntax)) return BindInInput(scope_, *input, syntax);
      break;
    case Syntax::kIndex:
      return BindIndex(syntax, context);
    case Syntax::kIn:
      return BindChoices(syntax, context);
    case Syntax::kCall:
      DQUOB_RETURN_IF_ERROR(CheckFunctionName(scope_, syntax));
      if (std::ranges::count(syntax.children, Syntax::kNamed, &ast::Expr::kind) > 0) {
        return BindNamedCall(syntax, context);
      }
      break;
    case Syntax::kNamed:
      return context.Error(syntax.token, "this function takes no argument by name");
    case Syntax::kOver:
      return context.Error(syntax.span,
                           "a window function can only be in the select list, QUALIFY ",
                           "or ORDER BY, outside other such calls and aggregates; elsewhere, ",
                           "compute it in a subquery");
    case Syntax::kOrdered:
    case Syntax::kFilter:
      DQUOB_RETURN_IF_ERROR(CheckFunctionName(scope_, BareCall(syntax)));
      return context.Error(syntax.token, "only an aggregate takes FILTER or ORDER BY");
    case Syntax::kPrecedes:
    case Syntax::kMeets:
    case Syntax::kOverlaps:
    case Syntax::kContains:
      return syntax.children[0].kind == Syntax::kPeriod
                 ? BindPeriodRelation(syntax, context.Freed())
                 : BindInputRelation(syntax, context.Freed());
    case Syntax::kStar:
      return context.Error(syntax.span, "'*' can only be a whole column");
    default:
      break;
  }
  return NodePtr();
}

Bound Binder::Combine(const ast::Expr& syntax, const Context& context, Nodes& children) {
  const Span span = syntax.span;
  if (syntax.kind <= Syntax::kDuration) return BindLiteral(syntax, context);
  DQUOB_RETURN_IF_ERROR(SettleVectors(syntax, context, children));
  // These bind an open value afresh for each choice.
  if ((syntax.kind == Syntax::kIn || syntax.kind == Syntax::kCaseOf) &&
      children[0]->kind() == Kind::kOpen) {
    visited_ += children[0]->facts.nodes * children.size();
    if (visited_ > most_nodes_) return TooLarge(span);
  }
  if (const auto op = ArithmeticOf(syntax.kind)) {
    return BindArithmetic(context, *op, children[0], children[1], span);
  }
  if (const auto comparison = ComparisonOf(syntax.kind)) {
    return BindComparison(context, *comparison, children[0], children[1], span);
  }
  if (IsTest(syntax.kind)) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr test, CombineTest(syntax, context.Freed(), children));
    return syntax.negated ? BindNot(context, test, span) : test;
  }
  switch (syntax.kind) {
    case Syntax::kParameter:
      return BindParameter(syntax);
    case Syntax::kList:
      return BindArrayList(context, children, span);
    case Syntax::kName:
      return BindName(scope_, syntax);
    case Syntax::kField:
      return BindField(context, children[0], syntax);
    case Syntax::kCall:
      return BindCall(syntax, context, children);
    case Syntax::kCast:
      return BindCast(syntax, context, children[0]);
    case Syntax::kNegate:
      return BindNegate(context, children[0], span);
    case Syntax::kBitNot:
      return BindBitNot(context, children[0], span);
    case Syntax::kNot:
      return BindNot(context, children[0], span);
    case Syntax::kAnd:
      return BindJunction(context, Op::kAnd, std::move(children), span);
    case Syntax::kOr:
      return BindJunction(context, Op::kOr, std::move(children), span);
    case Syntax::kConcat:
      return BindConcatenation(context, children, span);
    case Syntax::kCase:
      return BindCase(context, std::move(children), span);
    case Syntax::kCaseOf:
      return BindCaseOf(context, children, span);
    default:
      return context.Error(span, "this is not a value");
  }
}

Bound Binder::CombineTest(const ast::Expr& syntax, const Context& context, Nodes& children) {
  const Span span = syntax.span;
  switch (syntax.kind) {
    case Syntax::kBetween:
      return BindBetween(context, children, span);
    case Syntax::kIn:
      return BindIn(context, children, span);
    case Syntax::kLike:
    case Syntax::kIlike:
      return BindLike(context, std::move(children), syntax.kind == Syntax::kIlike, span);
    case Syntax::kIsNull:
      return BindIsNull(context, children[0], span);
    case Syntax::kIsDistinct:
      return BindDistinct(context, children[0], children[1], span);
    default: {
      const bool truth = syntax.kind == Syntax::kIsTrue;
      DQUOB_ASSIGN_OR_RETURN(
          NodePtr term, Expect(context, children[0], Kind::kBool, truth ? "IS TRUE" : "IS FALSE"));
      return MakeLogic(Op::kIsTrue, {truth ? term : MakeLogic(Op::kNot, {term}, span)}, span);
    }
  }
}

const Parameters::value_type* Binder::FindParameter(const ast::Expr& syntax) const {
  if (syntax.kind != Syntax::kParameter || scope_.parameters == nullptr) return nullptr;
  const auto found = scope_.parameters->find(syntax.text);
  if (found != scope_.parameters->end()) return &*found;
  const std::vector<std::string> known = NamesOf(scope_.parameters);
  const std::optional<size_t> match = FindName(syntax.text, known);
  return match ? &*scope_.parameters->find(known[*match]) : nullptr;
}

Bound Binder::BindParameter(const ast::Expr& syntax) const {
  const Parameters::value_type* found = FindParameter(syntax);
  if (found == nullptr) {
    return scope_.source->Error(syntax.span, "the parameter $", syntax.text, " has no value",
                                Suggestion(syntax.text, NamesOf(scope_.parameters)));
  }
  if (found->second.list() != nullptr) {
    return scope_.source->Error(syntax.span, "$", syntax.text,
                                " is a list, which can only follow IN, as in x IN $", syntax.text);
  }
  return MakeParameter(found->first, found->second, syntax.span);
}

Bound Binder::BindNamedCall(const ast::Expr& syntax, const Context& context) {
  const std::string name = absl::AsciiStrToLower(syntax.text);
  const std::string_view known = OptionOfFunction(scope_, name);
  Nodes arguments;
  NodePtr option;
  for (const ast::Expr& child : syntax.children) {
    const bool is_named = child.kind == Syntax::kNamed;
    if (is_named && child.text != known) {
      return context.Error(child.token, name, "() takes ",
                           known.empty() ? "no argument" : Cat("only '", known, "'"), " by name");
    }
    if (option != nullptr) {
      return context.Error(child.span, "'", known,
                           "' must be given once, after the other arguments");
    }
    DQUOB_ASSIGN_OR_RETURN(NodePtr value, Bind(is_named ? child.children[0] : child, context));
    (is_named ? option : arguments.emplace_back()) = std::move(value);
  }
  return BindFunctionWithOption(context, name, arguments, option, syntax.span);
}

Bound Binder::BindChoices(const ast::Expr& syntax, const Context& context) {
  Nodes children;
  for (const ast::Expr& child : syntax.children) {
    const Parameters::value_type* found = children.empty() ? nullptr : FindParameter(child);
    const ParameterList* list = found != nullptr ? found->second.list() : nullptr;
    if (list == nullptr) {
      DQUOB_ASSIGN_OR_RETURN(children.emplace_back(), Bind(child, context.Freed()));
      continue;
    }
    DQUOB_RETURN_IF_ERROR(scope_.source->At(child.span, CheckListSize(child.text, list->size())));
    for (size_t i = 0; i < list->size(); ++i) {
      children.push_back(MakeParameter(Cat(found->first, "[", i, "]"), (*list)[i], child.span));
      visited_ += children.back()->facts.nodes;
      if (visited_ > most_nodes_) return TooLarge(child.span);
    }
  }
  return Combine(syntax, context, children);
}

Bound Binder::BindIndex(const ast::Expr& syntax, const Context& context) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr base, Bind(syntax.children[0], context));
  bool repeatable = true;
  const auto bind = [&](const ast::Expr& part) -> Bound {
    if (part.kind == Syntax::kOmitted) return NodePtr();
    Bound value = Bind(part, context.Freed());
    repeatable = repeatable && value.ok() && (*value)->facts.pure;
    return value;
  };
  std::vector<Subscript> subscripts;
  for (const ast::Expr& item : std::span(syntax.children).subspan(1)) {
    Subscript& subscript = subscripts.emplace_back(Subscript{.span = item.span});
    if (item.kind != Syntax::kSlice) {
      DQUOB_ASSIGN_OR_RETURN(subscript.value, bind(item));
      continue;
    }
    for (size_t i = 0; i < subscript.slice.size(); ++i) {
      DQUOB_ASSIGN_OR_RETURN(subscript.slice[i], bind(item.children[i]));
    }
  }
  if (!repeatable && base->op == Op::kAnyMember) {
    return context.Error(syntax.span,
                         "this would call an impure function once for each member of "
                         "the union; name the member");
  }
  return ForEachMember(base, [&](const NodePtr& value) {
    return BindSubscripts(context, AsSubarray(value), subscripts, syntax.span);
  });
}

absl::Status Binder::TooLarge(Span span) const {
  return scope_.source->At(
      span, absl::ResourceExhaustedError(Cat("this passes the limit of ", most_nodes_,
                                             " operators and operands in one clause")));
}

Bound Binder::Counted(Bound node) {
  if (!node.ok()) return node;
  made_ += (*node)->facts.nodes;
  if (made_ > most_nodes_) return TooLarge((*node)->span);
  return node;
}

}  // namespace dquob::expr
