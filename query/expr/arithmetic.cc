#include "query/expr/arithmetic.h"

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "query/expr/array/hooks.h"
#include "query/expr/casts.h"
#include "query/expr/constants.h"
#include "query/expr/days.h"
#include "query/expr/kernel.h"
#include "query/expr/numbers.h"
#include "query/expr/spelling.h"
#include "query/expr/time_units.h"

namespace dquob::expr {
namespace {

using enum Arithmetic;

// A node's `index` holds both its operator and the kind that it computes.
constexpr size_t Pack(Arithmetic op, Kind result) {
  return static_cast<size_t>(op) | static_cast<size_t>(result) << 8;
}
Arithmetic OperatorOf(const Call& call) { return static_cast<Arithmetic>(call.node->index & 0xff); }
Kind ResultOf(const Call& call) { return static_cast<Kind>(call.node->index >> 8); }

// Any operator on integers of any kinds.
Value ApplyToIntegers(const Call& call) {
  const Wide a = ToWide(call[0], call.kind(0));
  const Wide b = ToWide(call[1], call.kind(1));
  const Kind result = ResultOf(call);
  switch (OperatorOf(call)) {
    case kAdd:
      return Fit(a + b, result);
    case kSubtract:
      return Fit(a - b, result);
    case kMultiply: {
      // Of two factors that both pass 63 bits, the product would not even fit a Wide.
      constexpr Wide kLarge = Wide{1} << 63;
      return a >= kLarge && b >= kLarge ? Value() : Fit(a * b, result);
    }
    case kDivide:
    case kIntegerDivide:
      return b == 0 ? Value() : Fit(a / b, result);
    case kModulo:
      return b == 0 ? Value() : Fit(a % b, result);
    case kBitAnd:
      return Fit(a & b, result);
    case kBitOr:
      return Fit(a | b, result);
    case kBitXor:
      return Fit(a ^ b, result);
    case kShiftLeft:
      if (a < 0 || b < 0 || (b >= 64 && a != 0)) return {};
      return Fit(a == 0 ? 0 : a << b, result);
    case kShiftRight:
      return Fit(b < 0 || b >= 64 ? 0 : a >> b, result);
  }
  return {};
}

// The usual operators, where operands and result are all signed.
Value AddSigned(const Call& call) { return FitInt(Wide{call[0].integer()} + call[1].integer()); }
Value SubtractSigned(const Call& call) {
  return FitInt(Wide{call[0].integer()} - call[1].integer());
}
Value MultiplySigned(const Call& call) {
  return FitInt(Wide{call[0].integer()} * call[1].integer());
}
Value ModuloSigned(const Call& call) {
  const int64_t divisor = call[1].integer();
  if (divisor == 0) return {};
  return Value::Int(divisor == -1 ? 0 : call[0].integer() % divisor);
}

Kernel IntegerKernel(Arithmetic op, bool all_signed) {
  if (all_signed && op == kAdd) return AddSigned;
  if (all_signed && op == kSubtract) return SubtractSigned;
  if (all_signed && op == kMultiply) return MultiplySigned;
  if (all_signed && op == kModulo) return ModuloSigned;
  return ApplyToIntegers;
}

Value ApplyToReals(const Call& call) {
  const double a = call[0].real();
  const double b = call[1].real();
  double x = 0;
  switch (OperatorOf(call)) {
    case kAdd:
      x = a + b;
      break;
    case kSubtract:
      x = a - b;
      break;
    case kMultiply:
      x = a * b;
      break;
    default:
      if (b == 0) return {};
      x = OperatorOf(call) == kModulo ? std::fmod(a, b) : a / b;
  }
  if (std::isinf(x) && std::isfinite(a) && std::isfinite(b)) return {};
  // A double has enough digits for this to be the correctly rounded float.
  return ResultOf(call) == Kind::kFloat ? RoundToFloat(x) : Value::Real(x);
}

// A duration multiplied or divided by a real, which may come first if it multiplies.
Value ScaleDuration(const Call& call) {
  const size_t real = IsFloating(call.kind(0)) ? 0 : 1;
  const double factor = call[real].real();
  const auto length = static_cast<double>(call[1 - real].integer());
  if (OperatorOf(call) == kMultiply) return FitReal(std::round(length * factor), Kind::kInt);
  return factor == 0 ? Value() : FitReal(std::round(length / factor), Kind::kInt);
}

NodePtr MakeOperator(Arithmetic op, Kind result, Kernel kernel, Nodes operands, Span span) {
  Op label = Op::kCall;
  if (op == kAdd) label = Op::kAdd;
  if (op == kSubtract) label = Op::kSubtract;
  if (op == kModulo) label = Op::kModulo;
  const bool divides = op == kDivide || op == kIntegerDivide || op == kModulo;
  return Make({.op = label,
               .type = ValueType::Of(result),
               .children = std::move(operands),
               .span = span,
               .facts = {.cost = divides ? 2U : 1U},
               .index = Pack(op, result),
               .name = std::string(SymbolOf(op)),
               .kernel = kernel});
}

NodePtr MakeIntegerOperator(Arithmetic op, Kind result, NodePtr left, NodePtr right, Span span) {
  const bool all_signed =
      result != Kind::kUint && left->kind() != Kind::kUint && right->kind() != Kind::kUint;
  return MakeOperator(op, result, IntegerKernel(op, all_signed),
                      {std::move(left), std::move(right)}, span);
}

NodePtr MakeRealOperator(Arithmetic op, Kind result, const NodePtr& left, const NodePtr& right,
                         Span span) {
  return MakeOperator(op, result, ApplyToReals,
                      {MakeConversion(left, result), MakeConversion(right, result)}, span);
}

Kind IntegerResult(Arithmetic op, const Node& left, const Node& right) {
  const bool any_unsigned = left.kind() == Kind::kUint || right.kind() == Kind::kUint;
  bool is_unsigned = any_unsigned && CountsAsUnsigned(left) && CountsAsUnsigned(right);
  switch (op) {
    case kSubtract:  // The difference of two counters is as often negative as not.
      is_unsigned = is_unsigned && left.kind() == Kind::kUint && right.literal;
      break;
    case kModulo:
    case kShiftLeft:
    case kShiftRight:
      is_unsigned = left.kind() == Kind::kUint;
      break;
    case kBitAnd:
      is_unsigned = any_unsigned;
      break;
    default:
      break;
  }
  return is_unsigned ? Kind::kUint : Kind::kInt;
}

// Whether an integer result is a number of days, as that of `days + 1` or `days % 7` is.
bool GivesDays(Arithmetic op, const ValueType& left, const ValueType& right) {
  if (op == kAdd || op == kSubtract) return left.is_days() || right.is_days();
  if (op == kMultiply) return left.is_days() != right.is_days();
  return left.is_days() && (op == kModulo || (op == kIntegerDivide && !right.is_days()));
}

// An integer beside a timestamp or duration is a count of nanoseconds. It may be an instant or a
// length, so where that decides the result, the result is such an integer too.
std::optional<Kind> TemporalResult(Arithmetic op, const Node& left, const Node& right) {
  using enum Kind;
  const Kind a = IsIntegral(left.kind()) ? kInt : left.kind();
  const Kind b = IsIntegral(right.kind()) ? kInt : right.kind();
  const auto are = [&](Kind x, Kind y) { return a == x && b == y; };
  const auto either_way = [&](Kind x, Kind y) { return are(x, y) || are(y, x); };
  if (op == kAdd || op == kSubtract) {
    if (are(kDuration, kDuration)) return kDuration;
    if (either_way(kDuration, kInt)) return (a == kInt ? left : right).literal ? kDuration : kInt;
  }
  switch (op) {
    case kAdd:
      if (either_way(kTimestamp, kDuration) || either_way(kTimestamp, kInt)) return kTimestamp;
      break;
    case kSubtract:
      if (are(kTimestamp, kTimestamp) || are(kInt, kTimestamp)) return kDuration;
      if (are(kTimestamp, kDuration)) return kTimestamp;
      if (are(kTimestamp, kInt)) return right.literal ? kTimestamp : kInt;
      break;
    case kMultiply:
      if ((a == kDuration && IsNumber(b)) || (IsNumber(a) && b == kDuration)) return kDuration;
      break;
    case kDivide:
      if (b == kDuration && (a == kDuration || a == kInt)) return kDouble;
      if (a == kDuration && IsNumber(b)) return kDuration;
      break;
    case kIntegerDivide:
      if (b == kDuration && (IsTemporal(a) || a == kInt)) return kInt;
      if (are(kDuration, kInt)) return kDuration;
      break;
    case kModulo:
      if (b == kDuration && (IsTemporal(a) || a == kInt)) return kDuration;
      break;
    default:
      break;
  }
  return std::nullopt;
}

// What a parameter or NULL is, as an operand of `op` beside `other`.
ValueType OperandBeside(Arithmetic op, const Node& other, bool is_left) {
  if (other.kind() == Kind::kTimestamp) {
    return op == kSubtract && is_left ? other.type : ValueType::Of(Kind::kDuration);
  }
  if (other.kind() == Kind::kDuration && (op == kMultiply || (op == kDivide && !is_left))) {
    return ValueType::Of(Kind::kInt);
  }
  if (IsNumber(other.kind()) || other.kind() == Kind::kDuration) return other.type;
  return ValueType::Of(op >= kBitAnd ? Kind::kInt : Kind::kDouble);
}

absl::Status AdaptOperands(const Context& context, Arithmetic op, NodePtr& left, NodePtr& right) {
  const auto adapt = [&](NodePtr& node, const NodePtr& other, bool is_left) -> absl::Status {
    const bool beside_time = IsTemporal(other->kind()) || other->type.is_days();
    if (node->literal && node->kind() == Kind::kText && beside_time) {
      // Unlike a parameter, a string may settle what the result is.
      const bool is_instant = ParseTime(node->constant.text()).has_value();
      ValueType type = ValueType::Of(is_instant ? Kind::kTimestamp : Kind::kDuration);
      if (is_instant && other->type.is_date()) type = ValueType::Date();
      DQUOB_ASSIGN_OR_RETURN(node, Beside(context, node, type));
      return absl::OkStatus();
    }
    const bool shifts_date = other->type.is_date() && (op == kAdd || (op == kSubtract && !is_left));
    if (shifts_date && node->op == Op::kParameter && IsIntegral(NaturalKind(*node))) {
      // It may be set to 2h next, and the result's type cannot depend on that.
      DQUOB_ASSIGN_OR_RETURN(node, Settle(context.Freed(), node));
      node = DaysAsDuration(node);
      return absl::OkStatus();
    }
    // These give one type whatever number the operand is.
    const bool free =
        (op == kDivide && other->kind() != Kind::kFloat) || other->kind() == Kind::kDuration;
    DQUOB_ASSIGN_OR_RETURN(
        node, Beside(free ? context.Freed() : context, node, OperandBeside(op, *other, is_left)));
    return absl::OkStatus();
  };
  if (left->op == Op::kParameter || left->kind() == Kind::kNull) {
    DQUOB_RETURN_IF_ERROR(adapt(right, left, false));
    return adapt(left, right, true);
  }
  DQUOB_RETURN_IF_ERROR(adapt(left, right, true));
  return adapt(right, left, false);
}

absl::Status Unsupported(const Context& context, Arithmetic op, const Node& left, const Node& right,
                         Span span) {
  std::string_view fix;
  if (left.kind() == Kind::kText || right.kind() == Kind::kText) {
    fix = op == kAdd ? "; join text with ||, or CAST it to a number" : "; CAST text to a number";
  } else if ((left.type.is_date() || right.type.is_date()) && op <= kSubtract) {
    fix = "; add or subtract a whole number of days or a duration, or subtract two dates";
  } else if (left.kind() == Kind::kTimestamp || right.kind() == Kind::kTimestamp) {
    fix = "; use a duration such as 1.5s, or epoch_ns(timestamp) for a number";
  }
  return context.Error(span, "'", SymbolOf(op), "' does not apply to ", left.type.Describe(),
                       " and ", right.type.Describe(), fix);
}

}  // namespace

std::string_view SymbolOf(Arithmetic op) {
  constexpr std::array<std::string_view, 11> kSymbols = {"+", "-", "*",   "/",  "//", "%",
                                                         "&", "|", "xor", "<<", ">>"};
  return kSymbols[static_cast<size_t>(op)];
}

Bound BindArithmetic(const Context& context, Arithmetic op, NodePtr left, NodePtr right,
                     Span span) {
  if (IsSequence(left->kind()) || IsSequence(right->kind())) {
    return BindArrayArithmetic(context, op, left, right, span);
  }
  DQUOB_RETURN_IF_ERROR(AdaptOperands(context, op, left, right));
  if (NodePtr of_dates = MakeDateArithmetic(op, left, right, span)) return of_dates;
  if (op != kMultiply) ReadDaysAsDuration(left, right);
  const Kind a = left->kind();
  const Kind b = right->kind();
  if (IsIntegral(a) && IsIntegral(b)) {
    if (op == kDivide) return MakeRealOperator(op, Kind::kDouble, left, right, span);
    const NodePtr result =
        MakeIntegerOperator(op, IntegerResult(op, *left, *right), left, right, span);
    const bool is_days = result->kind() == Kind::kInt && GivesDays(op, left->type, right->type);
    if (is_days) return WithType(result, ValueType::Days());
    const bool keeps_unit =
        op <= kSubtract && left->type.is_stored_duration() && right->type.is_stored_duration();
    return keeps_unit ? WithType(result, left->type) : result;
  }
  if (IsNumber(a) && IsNumber(b) && op < kBitAnd) {
    const Kind result = a == Kind::kDouble || b == Kind::kDouble ? Kind::kDouble : Kind::kFloat;
    return MakeRealOperator(op, result, left, right, span);
  }
  const std::optional<Kind> result = TemporalResult(op, *left, *right);
  if (!result) return Unsupported(context, op, *left, *right, span);
  if (op == kAdd || op == kSubtract) {
    DQUOB_RETURN_IF_ERROR(CheckLengthHasUnit(context, *left, *right));
    DQUOB_RETURN_IF_ERROR(CheckLengthHasUnit(context, *right, *left));
  }
  if (result == Kind::kDouble) return MakeRealOperator(op, *result, left, right, span);
  if (IsFloating(a) || IsFloating(b)) {
    return MakeOperator(op, *result, ScaleDuration, {left, right}, span);
  }
  return MakeIntegerOperator(op, *result, left, right, span);
}

Bound BindNegate(const Context& context, NodePtr value, Span span) {
  if (IsSequence(value->kind())) return BindArrayUnary(context, Op::kNegate, value, span);
  DQUOB_ASSIGN_OR_RETURN(value, Beside(context, value, ValueType::Of(Kind::kDouble)));
  const Kind kind = value->kind();
  if (!IsNumber(kind) && kind != Kind::kDuration) {
    return context.Error(span, "'-' does not apply to ", value->type.Describe());
  }
  const Kernel real = [](const Call& call) { return Value::Real(-call[0].real()); };
  const Kernel integer = [](const Call& call) { return FitInt(-ToWide(call[0], call.kind(0))); };
  const ValueType type = ValueType::Of(kind == Kind::kUint ? Kind::kInt : kind);
  return Make({.op = Op::kNegate,
               .type = WithUnitOf(value->type, type),
               .children = {std::move(value)},
               .span = span,
               .facts = {.cost = 1},
               .kernel = IsFloating(kind) ? real : integer});
}

Bound BindBitNot(const Context& context, NodePtr value, Span span) {
  if (IsSequence(value->kind())) return BindArrayBitNot(context, value, span);
  const Kind kind = value->kind() == Kind::kUint ? Kind::kUint : Kind::kInt;
  DQUOB_ASSIGN_OR_RETURN(value, Expect(context, value, kind, "'~'"));
  const Kernel invert = [](const Call& call) { return Value::Uint(~call[0].bits()); };
  return MakeCall("~", kind, invert, {std::move(value)}, span);
}

}  // namespace dquob::expr
