// Functions of scalars, applied to each element.
//
// Those of reals are listed here, because in an array they follow IEEE where a scalar's would be
// NULL, and leave a float a float. The rest run as their ScalarForm.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/array/elementwise.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/functions/functions.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

template <typename T, double (*kFunction)(double)>
bool MapOne(const void* a, const void* /*b*/, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] = static_cast<T>(kFunction(static_cast<const T*>(a)[i]));
  }
  return true;
}

template <typename T, double (*kFunction)(double, double)>
bool MapTwo(const void* a, const void* b, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] =
        static_cast<T>(kFunction(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]));
  }
  return true;
}

bool AbsIntegers(const void* a, const void* /*b*/, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const int64_t n = static_cast<const int64_t*>(a)[i];
    if (n == std::numeric_limits<int64_t>::min()) return false;
    static_cast<int64_t*>(out)[i] = n < 0 ? -n : n;
  }
  return true;
}

template <bool kMissing>
bool TestTimes(const void* a, const void* /*b*/, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<uint8_t*>(out)[i] = (static_cast<const int64_t*>(a)[i] == kNotATime) == kMissing;
  }
  return true;
}

double Cotangent(double x) { return 1 / std::tan(x); }
double Degrees(double x) { return x * (180 / std::numbers::pi); }
double Radians(double x) { return x * (std::numbers::pi / 180); }
double LogToBase(double base, double x) { return std::log10(x) / std::log10(base); }
double Sign(double x) {
  return std::isnan(x) ? x : static_cast<int>(x > 0) - static_cast<int>(x < 0);
}

struct RealFunction {
  std::string_view name;
  size_t arity = 1;
  std::optional<RealOp> simd;
  BlockKernel of_floats = nullptr;  // These two serve if there is no `simd`.
  BlockKernel of_doubles = nullptr;
};

template <double (*kFunction)(double)>
constexpr RealFunction Unary(std::string_view name) {
  return {name, 1, std::nullopt, MapOne<float, kFunction>, MapOne<double, kFunction>};
}

template <double (*kFunction)(double, double)>
constexpr RealFunction Binary(std::string_view name) {
  return {name, 2, std::nullopt, MapTwo<float, kFunction>, MapTwo<double, kFunction>};
}

constexpr RealFunction kRealFunctions[] = {
    {"abs", 1, RealOp::kAbs},
    {"sqrt", 1, RealOp::kSqrt},
    {"isnan", 1, RealOp::kIsNan},
    {"isinf", 1, RealOp::kIsInfinite},
    {"isfinite", 1, RealOp::kIsFinite},
    {"nullif", 2, RealOp::kNullIf},
    {"least", 2, RealOp::kLeast},
    {"greatest", 2, RealOp::kGreatest},
    Unary<Sign>("sign"),
    Unary<std::ceil>("ceil"),
    Unary<std::floor>("floor"),
    Unary<std::round>("round"),
    Unary<std::trunc>("trunc"),
    Unary<std::cbrt>("cbrt"),
    Unary<std::exp>("exp"),
    Unary<std::log>("ln"),
    Unary<std::log10>("log"),
    Unary<std::log10>("log10"),
    Unary<std::log2>("log2"),
    Unary<Degrees>("degrees"),
    Unary<Radians>("radians"),
    Unary<std::sin>("sin"),
    Unary<std::cos>("cos"),
    Unary<std::tan>("tan"),
    Unary<Cotangent>("cot"),
    Unary<std::asin>("asin"),
    Unary<std::acos>("acos"),
    Unary<std::atan>("atan"),
    Unary<std::sinh>("sinh"),
    Unary<std::cosh>("cosh"),
    Unary<std::tanh>("tanh"),
    Unary<std::asinh>("asinh"),
    Unary<std::acosh>("acosh"),
    Unary<std::atanh>("atanh"),
    Binary<std::pow>("pow"),
    Binary<std::hypot>("hypot"),
    Binary<std::atan2>("atan2"),
    Binary<LogToBase>("log"),
};

const RealFunction* FindRealFunction(std::string_view name, size_t arity) {
  for (const RealFunction& function : kRealFunctions) {
    if (function.name == name && function.arity == arity) return &function;
  }
  return nullptr;
}

bool AnySequenceOf(const Nodes& arguments, BaseType element) {
  return std::ranges::any_of(arguments, [&](const NodePtr& n) {
    return IsSequence(n->kind()) && ElementOf(*n) == element;
  });
}

BaseType RealLane(const Nodes& arguments) {
  return AnySequenceOf(arguments, BaseType::kFloat) && !AnySequenceOf(arguments, BaseType::kDouble)
             ? BaseType::kFloat
             : BaseType::kDouble;
}

Bound ExpectReals(const Context& context, const NodePtr& node, BaseType lane,
                  std::string_view who) {
  if (IsSequence(node->kind())) {
    const ValueType element = node->type.element();
    if (IsNumber(element.kind)) return ExpectArray(context, node, who);
    return context.Error(node->span, who, " needs numbers, but each element here is ",
                         element.Describe());
  }
  DQUOB_ASSIGN_OR_RETURN(const NodePtr value, Beside(context.Freed(), node, ScalarType(lane)));
  return Expect(context, value, Kind::kDouble, who);
}

Bound BindReal(const Context& context, const RealFunction& function, BaseType lane, Nodes operands,
               Span span) {
  const std::string who = Cat(function.name, "()");
  for (NodePtr& operand : operands) {
    DQUOB_ASSIGN_OR_RETURN(operand, ExpectReals(context, operand, lane, who));
  }
  if (function.simd == RealOp::kNullIf && operands[1]->kind() != Kind::kArray) {
    // Nothing equals a fill value that is NULL, just as nothing equals NaN.
    const ValueType type = operands[1]->type;
    const NodePtr nan = MakeConstant(type, Value::Real(std::nan("")), span);
    operands[1] =
        Make({.op = Op::kCoalesce, .type = type, .children = {operands[1], nan}, .span = span});
  }
  const bool tests = function.simd >= RealOp::kIsNan && function.simd <= RealOp::kIsFinite;
  Elementwise how{.result = ScalarType(tests ? BaseType::kBool : lane), .lane = lane};
  how.kernel = lane == BaseType::kFloat ? function.of_floats : function.of_doubles;
  how.costly = !function.simd;
  if (function.simd) how.kernel = RealKernel(*function.simd, lane);
  return BindElementwise(context, Cat(who, static_cast<int>(lane)), std::move(how),
                         std::move(operands), span);
}

// least() or greatest() of any number of reals, in halves so that the tree stays shallow.
Bound BindExtreme(const Context& context, const RealFunction& function, BaseType lane,
                  std::span<const NodePtr> operands, Span span) {
  if (operands.size() == 1) return ExpectReals(context, operands[0], lane, function.name);
  const size_t half = operands.size() / 2;
  Nodes pair(2);
  DQUOB_ASSIGN_OR_RETURN(pair[0], BindExtreme(context, function, lane, operands.first(half), span));
  DQUOB_ASSIGN_OR_RETURN(pair[1],
                         BindExtreme(context, function, lane, operands.subspan(half), span));
  if (IsSequence(pair[0]->kind()) || IsSequence(pair[1]->kind())) {
    return BindReal(context, function, lane, std::move(pair), span);
  }
  return BindFunction({}, context, function.name, std::move(pair), span);
}

}  // namespace

Bound BindEachElement(const Context& context, std::string_view name, const Nodes& arguments,
                      Span span) {
  if (arguments.size() == 2 && (name == "mod" || name == "xor")) {
    const Arithmetic op = name == "mod" ? Arithmetic::kModulo : Arithmetic::kBitXor;
    return BindArrayArithmetic(context, op, arguments[0], arguments[1], span);
  }
  if (arguments.size() == 1 && HoldsTimes(*arguments[0]) &&
      (name == "isnan" || name == "isfinite")) {
    const Elementwise how{.result = ScalarType(BaseType::kBool),
                          .kernel = name == "isnan" ? TestTimes<true> : TestTimes<false>,
                          .lane = BaseType::kInt64};
    return MakeElementwise(Cat(name, "()"), how, {AsArray(arguments[0])}, span);
  }
  const BaseType lane = RealLane(arguments);
  const RealFunction* real = FindRealFunction(name, arguments.size());
  if (real != nullptr && name == "nullif") return BindReal(context, *real, lane, arguments, span);

  const auto bind = [&](Nodes scalars) {
    return BindFunction({}, context, name, std::move(scalars), span);
  };
  DQUOB_ASSIGN_OR_RETURN(ScalarForm form,
                         ScalarForm::Bind(context, arguments, Cat(name, "()"), bind));
  const Kind kind = form.type().kind;
  if (IsFloating(kind) && (name == "least" || name == "greatest")) {
    return BindExtreme(context, *FindRealFunction(name, 2), lane, arguments, span);
  }
  const bool of_reals = AnySequenceOf(arguments, lane);
  if (real != nullptr && (of_reals || IsFloating(kind) || name.starts_with("is"))) {
    return BindReal(context, *real, lane, arguments, span);
  }
  Nodes operands = form.operands();
  Elementwise how{.result = form.type()};
  std::string signature = form.Signature();
  const auto is_long = [](const NodePtr& n) { return IsInteger(HeldAs(*n)) && !HoldsTimes(*n); };
  if ((name == "least" || name == "greatest") && kind == Kind::kInt && operands.size() == 2 &&
      form.length() == 1 && std::ranges::all_of(operands, is_long)) {
    how.of_integers = name == "least" ? IntegerOp::kLeast : IntegerOp::kGreatest;
    how.lane = BaseType::kInt64;
    how.exact = true;
    how.kernel = IntegerKernel(*how.of_integers, how.lane);
  }
  if (name == "abs" && kind == Kind::kInt) {
    how.kernel = AbsIntegers;
    how.lane = BaseType::kInt64;
  } else {
    how.form = std::move(form);
  }
  return BindElementwise(context, std::move(signature), std::move(how), std::move(operands), span);
}

}  // namespace dquob::expr
