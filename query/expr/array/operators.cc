// Binding arithmetic, comparisons, logic and casts of arrays.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "base/status.h"
#include "query/expr/array/elementwise.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/casts.h"
#include "query/expr/comparison.h"
#include "query/expr/constants.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

// The kind of a scalar, or of an array's elements.
Kind KindOfEach(const Node& node) {
  if (IsSequence(node.kind())) return node.type.element().kind;
  return node.op == Op::kParameter ? NaturalKind(node) : node.kind();
}

bool AnyHeldAs(const Nodes& operands, BaseType type) {
  return std::ranges::any_of(operands, [&](const NodePtr& n) { return HeldAs(*n) == type; });
}

bool AnyReal(const Nodes& operands) {
  return AnyHeldAs(operands, BaseType::kFloat) || AnyHeldAs(operands, BaseType::kDouble);
}

bool AnyArrayOf(const Nodes& operands, BaseType element) {
  return std::ranges::any_of(operands, [&](const NodePtr& n) {
    return n->kind() == Kind::kArray && ElementOf(*n) == element;
  });
}

// Whether `lane` holds every value that `operand` can have.
bool Suits(BaseType lane, const Node& operand) {
  const bool is_constant = operand.op == Op::kConstant;
  const BaseType type = operand.kind() == Kind::kFloat ? BaseType::kFloat : HeldAs(operand);
  if (IsReal(type)) return lane == BaseType::kDouble || lane == type;
  IntegerRange room = RangeOf(lane);
  if (IsReal(lane)) {
    const Wide most = Wide{1} << (lane == BaseType::kFloat ? 24 : 53);
    room = {-most, most};
  }
  const Wide value = ToWide(operand.constant, operand.kind());
  const IntegerRange range = is_constant ? IntegerRange{value, value} : RangeOf(type);
  return range.min >= room.min && range.max <= room.max;
}

// The narrowest lane that suits both, or else one that suits all but huge integers.
BaseType ComparisonLane(const Nodes& operands) {
  for (const BaseType lane : {BaseType::kInt32, BaseType::kUint32, BaseType::kFloat}) {
    if (Suits(lane, *operands[0]) && Suits(lane, *operands[1])) return lane;
  }
  return AnyReal(operands) ? BaseType::kDouble : BaseType::kInt64;
}

template <typename T>
bool Copy(const void* a, const void* /*b*/, void* out, size_t count) {
  std::memmove(out, a, count * sizeof(T));
  return true;
}

// A real is rounded to the nearest integer, and to the even one on a tie.
template <typename From, typename To>
bool Narrow(const void* a, const void* /*b*/, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    From x = static_cast<const From*>(a)[i];
    if constexpr (std::is_floating_point_v<From>) {
      x = std::nearbyint(x);
      // Adding 1 gives a power of two, which is exact even where the maximum is not.
      constexpr double kEnd = static_cast<double>(std::numeric_limits<To>::max()) + 1;
      if (!(x >= static_cast<double>(std::numeric_limits<To>::min()) && x < kEnd)) return false;
    } else if (!std::in_range<To>(x)) {
      return false;
    }
    static_cast<To*>(out)[i] = static_cast<To>(x);
  }
  return true;
}

template <typename From>
BlockKernel NarrowingTo(BaseType to) {
  constexpr BlockKernel kKernels[] = {
      Narrow<From, int8_t>,  Narrow<From, uint8_t>,  Narrow<From, int16_t>, Narrow<From, uint16_t>,
      Narrow<From, int32_t>, Narrow<From, uint32_t>, Narrow<From, int64_t>, Narrow<From, uint64_t>};
  return kKernels[static_cast<size_t>(to) - static_cast<size_t>(BaseType::kInt8)];
}

Bound ExpectConditions(const Context& context, const NodePtr& term, std::string_view who) {
  if (!IsSequence(term->kind())) return Expect(context, term, Kind::kBool, who);
  if (ElementOf(*term) == BaseType::kBool) return ExpectArray(context, term, who);
  return context.Error(term->span, who, " needs conditions, but each element here is ",
                       term->type.element().Describe(), "; compare it, as in v <> 0");
}

std::optional<IntegerOp> AsIntegerOp(Arithmetic op) {
  if (op == Arithmetic::kAdd) return IntegerOp::kAdd;
  if (op == Arithmetic::kSubtract) return IntegerOp::kSubtract;
  if (op == Arithmetic::kMultiply) return IntegerOp::kMultiply;
  if (op == Arithmetic::kIntegerDivide) return IntegerOp::kDivideByConstant;
  return std::nullopt;
}

Elementwise Logic(Op op) {
  return {.result = ValueType::Of(Kind::kBool), .kernel = LogicKernel(op), .lane = BaseType::kBool};
}

}  // namespace

Bound BindArrayArithmetic(const Context& context, Arithmetic op, const NodePtr& left,
                          const NodePtr& right, Span span) {
  using enum Arithmetic;
  if (KindOfEach(*left) == Kind::kBool && KindOfEach(*right) == Kind::kBool) {
    if (op == kBitXor)
      return BindArrayComparison(context, Comparison::kNotEqual, left, right, span);
    if (op == kBitAnd || op == kBitOr) {
      return BindArrayLogic(context, op == kBitAnd ? Op::kAnd : Op::kOr, {left, right}, span);
    }
  }
  const auto bind = [&](Nodes scalars) {
    return BindArithmetic(context, op, scalars[0], scalars[1], span);
  };
  std::string name = Cat("'", SymbolOf(op), "'");
  DQUOB_ASSIGN_OR_RETURN(ScalarForm form, ScalarForm::Bind(context, {left, right}, name, bind,
                                                           /*counts_bools=*/true));
  Nodes operands = form.operands();
  Elementwise how{.result = form.type()};
  if (left->type.stored.days || right->type.stored.days) {
    // The block kernels know nothing of days.
    name = form.Signature();
    how.form = std::move(form);
  } else if (IsFloating(how.result.kind)) {
    if (AnyArrayOf(operands, BaseType::kFloat) && !AnyArrayOf(operands, BaseType::kDouble)) {
      how.result = ValueType::Of(Kind::kFloat);
    }
    how.lane = how.result.stored.base;
    const bool of_integers = !IsFloating(KindOfEach(*left)) && !IsFloating(KindOfEach(*right));
    if (of_integers && op == kDivide) {
      how.kernel = RealKernel(RealOp::kDivideIntegers, how.lane);
      how.may_lack_results = true;
      name += " of integers";
    } else {
      how.kernel = ArithmeticKernel(op, how.lane);
      how.costly = op == kModulo;
    }
  } else {
    how.lane = BaseType::kInt64;
    how.exact = true;
    if (!AnyReal(operands)) how.kernel = ArithmeticKernel(op, how.lane);
    if (how.kernel == nullptr || AnyHeldAs(operands, BaseType::kUint64) || HoldsTimes(*left) ||
        HoldsTimes(*right))
      how.form = std::move(form);
    if (!how.form) how.of_integers = AsIntegerOp(op);
  }
  return BindElementwise(context, std::move(name), std::move(how), std::move(operands), span);
}

Bound BindArrayComparison(const Context& context, Comparison comparison, const NodePtr& left,
                          const NodePtr& right, Span span) {
  const auto bind = [&](Nodes scalars) {
    return BindComparison(context, comparison, scalars[0], scalars[1], span);
  };
  DQUOB_ASSIGN_OR_RETURN(ScalarForm form,
                         ScalarForm::Bind(context, {left, right}, "a comparison", bind));
  Nodes operands = form.operands();
  std::string name = form.Signature();
  Elementwise how{.result = form.type(),
                  .exact = true,
                  .form = std::move(form),
                  .if_null = Value::Bool(comparison == Comparison::kNotEqual)};
  // A longer form converts its elements first.
  if (!AnyHeldAs(operands, BaseType::kString) && how.form->length() == 1) {
    how.lane = ComparisonLane(operands);
    how.kernel = ComparisonKernel(comparison, how.lane);
  }
  return BindElementwise(context, std::move(name), std::move(how), std::move(operands), span);
}

Bound BindArrayInSet(const Context& context, const NodePtr& array, const Nodes& choices,
                     Span span) {
  std::string name = "in";
  const auto bind = [&](const Nodes& scalars) -> Bound {
    DQUOB_ASSIGN_OR_RETURN(NodePtr test, BindInSet(context, scalars[0], choices, span));
    for (const NodePtr& choice : std::span(test->children).subspan(1)) {
      const Value& value = choice->constant;
      name += Cat(" ", static_cast<int>(choice->kind()), " ", value.bits(), " ", value.length(),
                  " ", value.text());
    }
    return test;
  };
  DQUOB_ASSIGN_OR_RETURN(ScalarForm form, ScalarForm::Bind(context, {array}, "IN", bind));
  Nodes operands = form.operands();
  Elementwise how{.result = form.type(), .form = std::move(form), .if_null = Value::Bool(false)};
  return BindElementwise(context, std::move(name), std::move(how), std::move(operands), span);
}

Bound BindArrayLogic(const Context& context, Op op, const Nodes& terms, Span span) {
  const std::string name = op == Op::kAnd ? "AND" : "OR";
  Nodes level;
  Nodes scalars;
  for (const NodePtr& term : terms) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr condition, ExpectConditions(context, term, name));
    (IsSequence(term->kind()) ? level : scalars).push_back(std::move(condition));
  }
  if (!scalars.empty()) level.push_back(MakeLogic(op, std::move(scalars), span));
  // In pairs, so that a long list makes no deep tree.
  while (level.size() > 1) {
    Nodes next;
    for (size_t i = 0; i + 1 < level.size(); i += 2) {
      DQUOB_ASSIGN_OR_RETURN(next.emplace_back(), BindElementwise(context, name, Logic(op),
                                                                  {level[i], level[i + 1]}, span));
    }
    if (level.size() % 2 != 0) next.push_back(level.back());
    level = std::move(next);
  }
  return level[0];
}

Bound BindArrayUnary(const Context& context, Op op, const NodePtr& value, Span span) {
  if (op == Op::kNot) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr mask, ExpectConditions(context, value, "NOT"));
    return MakeElementwise("NOT", Logic(op), {std::move(mask)}, span);
  }
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectScalars(context, value, "'-'"));
  const ValueType element = array->type.element();
  if (IsIntegral(element.kind)) {
    const NodePtr zero = MakeLiteral(Kind::kInt, Value::Int(0), span);
    return BindArrayArithmetic(context, Arithmetic::kSubtract, zero, array, span);
  }
  if (!IsFloating(element.kind)) {
    return context.Error(span, "'-' does not apply to ", element.Describe());
  }
  const BaseType lane = element.stored.base;
  return MakeElementwise(
      "negate", {.result = element, .kernel = RealKernel(RealOp::kNegate, lane), .lane = lane},
      {std::move(array)}, span);
}

Bound BindArrayBitNot(const Context& context, const NodePtr& value, Span span) {
  const Kind kind = KindOfEach(*value);
  if (kind == Kind::kBool) return BindArrayUnary(context, Op::kNot, value, span);
  if (!IsIntegral(kind)) {
    return context.Error(span, "'~' does not apply to ", value->type.element().Describe());
  }
  const NodePtr ones = MakeLiteral(kind, Value::Int(-1), span);
  return BindArrayArithmetic(context, Arithmetic::kBitXor, value, ones, span);
}

NodePtr ConvertArray(const NodePtr& array, BaseType to, Span span) {
  const BaseType from = ElementOf(*array);
  Elementwise how{.result = ScalarType(to)};
  if (from == to) return WithType(array, ArrayType(how.result, array->type.rank));
  if (IsReal(to)) {
    how.lane = to;
    how.kernel = to == BaseType::kFloat ? Copy<float> : Copy<double>;
  } else {
    how.lane = IsReal(from) ? BaseType::kDouble : BaseType::kInt64;
    how.kernel = IsReal(from) ? NarrowingTo<double>(to) : NarrowingTo<int64_t>(to);
    how.exact = from == BaseType::kUint64;
    how.casts_integers = !IsReal(from);
  }
  return MakeElementwise(Cat("cast:", static_cast<int>(to)), std::move(how), {array}, span);
}

Bound BindArrayCast(const Context& context, const NodePtr& value, std::string_view type_name,
                    Span span) {
  DQUOB_ASSIGN_OR_RETURN(const Kind kind, KindOfTypeName(type_name));
  const auto bind = [&](Nodes scalars) -> Bound {
    if (kind != Kind::kText && CanConvert(scalars[0]->kind(), kind)) {
      return MakeCast(scalars[0], type_name, span);
    }
    return context.Error(span, "cannot cast an array in which each element is ",
                         scalars[0]->type.Describe(), " to ", type_name);
  };
  DQUOB_ASSIGN_OR_RETURN(ScalarForm form, ScalarForm::Bind(context, {value}, "CAST", bind));
  Nodes operands = form.operands();
  if (IsNumber(kind) && IsScalar(ElementOf(*value)) && !HoldsTimes(*value)) {
    return ConvertArray(operands[0], form.type().stored.base, span);
  }
  std::string name = Cat("cast:", type_name);
  return MakeElementwise(std::move(name), {.result = form.type(), .form = std::move(form)},
                         std::move(operands), span);
}

}  // namespace dquob::expr
