// Functions that make one value of all the elements.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/numbers.h"
#include "query/expr/paths.h"
#include "schemas/builder.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

using Reduction = Value (*)(const Array& array, BaseType type);

RealSum SumOfReals(const Array& array, BaseType type) {
  RealSum sum;
  ForEachBlock(array, type, type,
               [&](const void* data, size_t count) { AddReals(type, data, count, sum); });
  return sum;
}

double Total(RealSum sum) {
  for (size_t half = kGranule / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) sum.parts[i] += sum.parts[i + half];
  }
  return sum.parts[0];
}

Wide SumOfIntegers(const Array& array, BaseType type) {
  const bool is_mask = type == BaseType::kBool;
  const BaseType lane = is_mask || type == BaseType::kUint64 ? type : BaseType::kInt64;
  Wide sum = 0;
  ForEachBlock(array, type, lane, [&](const void* data, size_t count) {
    sum += is_mask ? Wide{CountTrue(static_cast<const uint8_t*>(data), count)}
                   : SumIntegers(lane, data, count);
  });
  return sum;
}

template <bool kGreatest>
Value Extreme(const Array& array, BaseType type) {
  if (array.Count() == 0) return {};
  constexpr double kWorst = (kGreatest ? -1 : 1) * std::numeric_limits<double>::infinity();
  std::array<uint8_t, sizeof(uint64_t)> best{};
  if (IsReal(type)) {
    StoreReal(type, kWorst, best.data());
  } else {
    std::copy_n(array.data, array.element_size, best.data());
  }
  ForEachBlock(array, type, type, [&](const void* data, size_t count) {
    FoldExtreme(type, kGreatest, data, count, best.data());
  });
  const Value value = LoadScalar(type, best.data());
  if (!IsReal(type)) return value;
  if (value.real() == kWorst && SumOfReals(array, type).count == 0) return {};
  // Whether -0.0 or 0.0 was met first depends on the width of a vector, and this makes both 0.0.
  return Value::Real(value.real() + 0.0);
}

Value Sum(const Array& array, BaseType type) {
  if (IsReal(type)) return Value::Real(Total(SumOfReals(array, type)));
  return Fit(SumOfIntegers(array, type), type == BaseType::kUint64 ? Kind::kUint : Kind::kInt);
}

Value Mean(const Array& array, BaseType type) {
  if (IsReal(type)) {
    const RealSum sum = SumOfReals(array, type);
    return sum.count == 0 ? Value() : Value::Real(Total(sum) / static_cast<double>(sum.count));
  }
  if (array.Count() == 0) return {};
  return Value::Real(static_cast<double>(SumOfIntegers(array, type)) /
                     static_cast<double>(array.Count()));
}

// Of the timestamps that are not missing.
struct Times {
  uint64_t count = 0;
  Wide sum = 0;
  int64_t least = std::numeric_limits<int64_t>::max();
};

Times SurveyTimes(const Array& array, BaseType type) {
  Times times;
  ForEachBlock(array, type, type, [&](const void* data, size_t count) {
    for (const int64_t time : std::span(static_cast<const int64_t*>(data), count)) {
      if (time == kNotATime) continue;
      ++times.count;
      times.sum += time;
      times.least = std::min(times.least, time);
    }
  });
  return times;
}

Value CountTimes(const Array& array, BaseType type) {
  return Value::Uint(SurveyTimes(array, type).count);
}

Value MeanTime(const Array& array, BaseType type) {
  const Times times = SurveyTimes(array, type);
  return times.count == 0 ? Value() : FitInt(FloorDivide(times.sum, Wide{times.count}));
}

// NaT is the least integer, so it is the extreme only if it has to be looked past.
template <bool kLatest>
Value ExtremeTime(const Array& array, BaseType type) {
  const Value extreme = Extreme<kLatest>(array, type);
  if (extreme.null() || extreme.integer() != kNotATime) return extreme;
  const Times times = SurveyTimes(array, type);
  return times.count == 0 ? Value() : Value::Int(times.least);
}

Value CountNumbers(const Array& array, BaseType type) {
  return Value::Uint(SumOfReals(array, type).count);
}

Value Any(const Array& array, BaseType type) {
  return Value::Bool(SumOfIntegers(array, type) != 0);
}

Value All(const Array& array, BaseType type) {
  return Value::Bool(SumOfIntegers(array, type) == array.Count());
}

template <Reduction kReduction>
Value Reduce(const Call& call) {
  const Array& array = ArrayOf(call[0]);
  if (!call.frame->Spend(array.Count())) return {};
  return kReduction(array, ElementOf(*call.node->children[0]));
}

Value CountElements(const Call& call) { return Value::Uint(ArrayOf(call[0]).Count()); }

}  // namespace

Bound BindReduction(const Context& context, std::string_view name, const Nodes& arguments,
                    Span span) {
  const std::string who = Cat(name, "()");
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, name == "array_count"
                                            ? ExpectArray(context, arguments[0], who)
                                            : ExpectScalars(context, arguments[0], who));
  const ValueType element = array->type.element();
  const auto call = [&](Kind result, Kernel kernel, Facts facts = kScanFacts) {
    return MakeCall(name, result, kernel, {array}, span, facts);
  };
  if (HoldsTimes(*array)) {
    if (name == "array_count") return call(Kind::kInt, Reduce<CountTimes>);
    if (name == "array_mean") return call(Kind::kTimestamp, Reduce<MeanTime>);
    if (name == "array_min")
      return WithType(call(element.kind, Reduce<ExtremeTime<false>>), element);
    if (name == "array_max")
      return WithType(call(element.kind, Reduce<ExtremeTime<true>>), element);
  }
  if (name == "array_count") {
    return IsFloating(element.kind) ? call(Kind::kInt, Reduce<CountNumbers>)
                                    : call(Kind::kInt, CountElements, kViewFacts);
  }
  if (name == "array_min") return WithType(call(element.kind, Reduce<Extreme<false>>), element);
  if (name == "array_max") return WithType(call(element.kind, Reduce<Extreme<true>>), element);
  if (name == "array_mean") return call(Kind::kDouble, Reduce<Mean>);
  if (name == "array_sum") {
    if (element.kind == Kind::kTimestamp) {
      return context.Error(span, who, " cannot add timestamps; subtract one first, as in v - v[0]");
    }
    if (IsFloating(element.kind)) return call(Kind::kDouble, Reduce<Sum>);
    if (element.is_days()) return WithType(call(Kind::kInt, Reduce<Sum>), element);
    return call(element.kind == Kind::kUint ? Kind::kUint : Kind::kInt, Reduce<Sum>);
  }
  if (element.kind != Kind::kBool) {
    return context.Error(array->span, who, " needs conditions, but each element here is ",
                         element.Describe(), "; compare it, as in v <> 0");
  }
  return call(Kind::kBool, name == "array_any" ? Reduce<Any> : Reduce<All>);
}

}  // namespace dquob::expr
