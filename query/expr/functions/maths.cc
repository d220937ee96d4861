#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "query/expr/arithmetic.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

using enum Kind;

constexpr Facts kSlow = {.cost = 8};

// NULL where ordinary arguments give no ordinary result: outside the domain, or on overflow.
Value Checked(const Call& call, double result) {
  if (std::isfinite(result)) return Value::Real(result);
  bool any_infinite = false;
  for (size_t i = 0; i < call.size; ++i) {
    if (std::isnan(call[i].real())) return Value::Real(result);
    any_infinite |= std::isinf(call[i].real());
  }
  return any_infinite && std::isinf(result) ? Value::Real(result) : Value();
}

template <double (*kFunction)(double)>
Value Unary(const Call& call) {
  return Checked(call, kFunction(call[0].real()));
}

template <double (*kFunction)(double, double)>
Value Binary(const Call& call) {
  return Checked(call, kFunction(call[0].real(), call[1].real()));
}

double Cotangent(double x) { return 1 / std::tan(x); }
double Degrees(double x) { return x * (180 / std::numbers::pi); }
double Radians(double x) { return x * (std::numbers::pi / 180); }
double LogToBase(double base, double x) {
  return base <= 0 || base == 1 ? std::nan("") : std::log10(x) / std::log10(base);
}

Value Itself(const Call& call) { return call[0]; }
Value AbsInteger(const Call& call) {
  const Wide n = call[0].integer();
  return FitInt(n < 0 ? -n : n);
}
Value Sign(const Call& call) {
  return Value::Int(static_cast<int>(call[0].real() > 0) - static_cast<int>(call[0].real() < 0));
}
Value Pi(const Call& /*call*/) { return Value::Real(std::numbers::pi); }
Value IsNan(const Call& call) { return Value::Bool(std::isnan(call[0].real())); }
Value IsInfinite(const Call& call) { return Value::Bool(std::isinf(call[0].real())); }
Value IsFinite(const Call& call) { return Value::Bool(std::isfinite(call[0].real())); }

// (x, digits), by `kWhole`, which is round or trunc.
template <double (*kWhole)(double)>
Value RealToDigits(const Call& call) {
  const double x = call[0].real();
  const auto digits = static_cast<double>(call[1].integer());
  const double scale = std::pow(10.0, std::fabs(digits));
  double result = digits < 0 ? kWhole(x / scale) * scale : kWhole(x * scale) / scale;
  if (!std::isfinite(result)) result = digits < 0 && std::isfinite(x) ? 0 : x;
  return call.kind(0) == kFloat ? RoundToFloat(result) : Value::Real(result);
}

template <bool kRounds>
Value IntegerToDigits(const Call& call) {
  constexpr int64_t kMostDigits = 20;
  Wide scale = 1;
  for (int64_t i = std::max(call[1].integer(), -kMostDigits); i < 0; ++i) scale *= 10;
  Wide n = ToWide(call[0], call.kind(0));
  if (kRounds) n += n < 0 ? -scale / 2 : scale / 2;
  return Fit(n / scale * scale, call.kind(0));
}

uint64_t Magnitude(const Value& n) { return n.integer() < 0 ? 0 - n.bits() : n.bits(); }

Value Gcd(const Call& call) { return FitInt(std::gcd(Magnitude(call[0]), Magnitude(call[1]))); }

Value Lcm(const Call& call) {
  const uint64_t a = Magnitude(call[0]);
  const uint64_t b = Magnitude(call[1]);
  return FitInt(a == 0 ? 0 : Wide{a / std::gcd(a, b)} * b);
}

Value BitCount(const Call& call) { return Value::Int(std::popcount(call[0].bits())); }

// NULLs are skipped, and NaN is above every number. The node's `index` is the result's kind.
template <bool kGreatest>
Value Extreme(const Call& call) {
  const auto kind = static_cast<Kind>(call.node->index);
  const auto below = [&](size_t a, size_t b) {
    return Compare(call[a], call.kind(a), call[b], call.kind(b)) < 0 ||
           (IsFloating(kind) && std::isnan(call[b].real()));
  };
  size_t best = 0;
  for (size_t i = 1; i < call.size; ++i) {
    if (call[i].null()) continue;
    if (call[best].null() || (kGreatest ? below(best, i) : below(i, best))) best = i;
  }
  if (call[best].null() || call.kind(best) != kUint) return call[best];
  return Fit(call[best].bits(), kind);
}

Bound BindExtreme(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const Nodes written = arguments;
  DQUOB_ASSIGN_OR_RETURN(const ValueType type, Unify(context, arguments, Cat(name, "()")));
  // Converted, a value that does not fit would be skipped as NULL.
  for (size_t i = 0; i < written.size(); ++i) {
    if (MayNotFit(*written[i], type)) arguments[i] = written[i];
  }
  if (!IsComparable(type.kind)) {
    return context.Error(span, name, "() cannot compare ", type.Describe());
  }
  const Facts facts = {.cost = arguments.size(), .inline_safe = type.kind != kText};
  return Make({.op = Op::kCall,
               .type = type,
               .children = std::move(arguments),
               .span = span,
               .facts = facts,
               .index = static_cast<size_t>(type.kind),
               .name = std::string(name),
               .kernel = name == "greatest" ? Extreme<true> : Extreme<false>,
               .strict = false});
}

Bound BindKeepingUnit(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  DQUOB_ASSIGN_OR_RETURN(const NodePtr result, BindOverload(context, name, arguments, span));
  return WithType(result, WithUnitOf(arguments[0]->type, result->type));
}

Bound BindOperator(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const Arithmetic op = name == "mod" ? Arithmetic::kModulo : Arithmetic::kBitXor;
  return BindArithmetic(context, op, arguments[0], arguments[1], span);
}

constexpr Overload kMathsOverloads[] = {
    {"abs", {kDouble}, kDouble, Unary<std::fabs>},
    {"abs", {kFloat}, kFloat, Unary<std::fabs>},
    {"abs", {kInt}, kInt, AbsInteger},
    {"abs", {kUint}, kUint, Itself},
    {"abs", {kDuration}, kDuration, AbsInteger},
    {"sign", {kDouble}, kInt, Sign},
    {"ceil", {kDouble}, kDouble, Unary<std::ceil>},
    {"ceil", {kFloat}, kFloat, Unary<std::ceil>},
    {"floor", {kDouble}, kDouble, Unary<std::floor>},
    {"floor", {kFloat}, kFloat, Unary<std::floor>},
    {"round", {kDouble}, kDouble, Unary<std::round>},
    {"round", {kFloat}, kFloat, Unary<std::round>},
    {"round", {kInt}, kInt, Itself},
    {"round", {kUint}, kUint, Itself},
    {"round", {kDouble, kInt}, kDouble, RealToDigits<std::round>, kSlow},
    {"round", {kFloat, kInt}, kFloat, RealToDigits<std::round>, kSlow},
    {"round", {kInt, kInt}, kInt, IntegerToDigits<true>, kSlow},
    {"round", {kUint, kInt}, kUint, IntegerToDigits<true>, kSlow},
    {"trunc", {kDouble}, kDouble, Unary<std::trunc>},
    {"trunc", {kFloat}, kFloat, Unary<std::trunc>},
    {"trunc", {kInt}, kInt, Itself},
    {"trunc", {kUint}, kUint, Itself},
    {"trunc", {kDouble, kInt}, kDouble, RealToDigits<std::trunc>, kSlow},
    {"trunc", {kFloat, kInt}, kFloat, RealToDigits<std::trunc>, kSlow},
    {"trunc", {kInt, kInt}, kInt, IntegerToDigits<false>, kSlow},
    {"trunc", {kUint, kInt}, kUint, IntegerToDigits<false>, kSlow},
    {"sqrt", {kDouble}, kDouble, Unary<std::sqrt>},
    {"cbrt", {kDouble}, kDouble, Unary<std::cbrt>, kSlow},
    {"pow", {kDouble, kDouble}, kDouble, Binary<std::pow>, kSlow},
    {"hypot", {kDouble, kDouble}, kDouble, Binary<std::hypot>, kSlow},
    {"exp", {kDouble}, kDouble, Unary<std::exp>, kSlow},
    {"ln", {kDouble}, kDouble, Unary<std::log>, kSlow},
    {"log", {kDouble}, kDouble, Unary<std::log10>, kSlow},
    {"log", {kDouble, kDouble}, kDouble, Binary<LogToBase>, kSlow},
    {"log10", {kDouble}, kDouble, Unary<std::log10>, kSlow},
    {"log2", {kDouble}, kDouble, Unary<std::log2>, kSlow},
    {"pi", {}, kDouble, Pi},
    {"degrees", {kDouble}, kDouble, Unary<Degrees>},
    {"radians", {kDouble}, kDouble, Unary<Radians>},
    {"sin", {kDouble}, kDouble, Unary<std::sin>, kSlow},
    {"cos", {kDouble}, kDouble, Unary<std::cos>, kSlow},
    {"tan", {kDouble}, kDouble, Unary<std::tan>, kSlow},
    {"cot", {kDouble}, kDouble, Unary<Cotangent>, kSlow},
    {"asin", {kDouble}, kDouble, Unary<std::asin>, kSlow},
    {"acos", {kDouble}, kDouble, Unary<std::acos>, kSlow},
    {"atan", {kDouble}, kDouble, Unary<std::atan>, kSlow},
    {"atan2", {kDouble, kDouble}, kDouble, Binary<std::atan2>, kSlow},
    {"sinh", {kDouble}, kDouble, Unary<std::sinh>, kSlow},
    {"cosh", {kDouble}, kDouble, Unary<std::cosh>, kSlow},
    {"tanh", {kDouble}, kDouble, Unary<std::tanh>, kSlow},
    {"asinh", {kDouble}, kDouble, Unary<std::asinh>, kSlow},
    {"acosh", {kDouble}, kDouble, Unary<std::acosh>, kSlow},
    {"atanh", {kDouble}, kDouble, Unary<std::atanh>, kSlow},
    {"isnan", {kDouble}, kBool, IsNan},
    {"isinf", {kDouble}, kBool, IsInfinite},
    {"isfinite", {kDouble}, kBool, IsFinite},
    {"gcd", {kInt, kInt}, kInt, Gcd, kSlow},
    {"lcm", {kInt, kInt}, kInt, Lcm, kSlow},
    {"bit_count", {kInt}, kInt, BitCount},
    {"bit_count", {kUint}, kInt, BitCount},
};

constexpr Special kMathsSpecials[] = {
    {"abs", 1, 1, BindKeepingUnit},
    {"round", 0, kAnyNumber, BindKeepingUnit},
    {"trunc", 0, kAnyNumber, BindKeepingUnit},
    {"greatest", 1, kAnyNumber, BindExtreme},
    {"least", 1, kAnyNumber, BindExtreme},
    {"mod", 2, 2, BindOperator},
    {"xor", 2, 2, BindOperator},
};

constexpr Alias kMathsAliases[] = {{"ceiling", "ceil"}, {"power", "pow"}};

}  // namespace

Library MathsFunctions() { return {kMathsOverloads, kMathsSpecials, kMathsAliases}; }

}  // namespace dquob::expr
