// Functions that make one value of all the elements.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/array/reducer.h"
#include "query/expr/numbers.h"
#include "query/expr/paths.h"
#include "schemas/builder.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

RealSum SumOfReals(const Array& array, BaseType type) {
  RealSum sum;
  ForEachBlock(array, type, type,
               [&](const void* data, size_t count) { AddReals(type, data, count, sum); });
  return sum;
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
  if (IsReal(type)) return Value::Real(SumOfReals(array, type).Total());
  return Fit(SumOfIntegers(array, type), type == BaseType::kUint64 ? Kind::kUint : Kind::kInt);
}

Value Mean(const Array& array, BaseType type) {
  if (IsReal(type)) {
    const RealSum sum = SumOfReals(array, type);
    return sum.count == 0 ? Value() : Value::Real(sum.Total() / static_cast<double>(sum.count));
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

// Calls `visit` with each element, as a T that `lane` stands for.
template <typename T, typename Visit>
void ForEachElement(const Array& array, BaseType type, BaseType lane, Visit visit) {
  ForEachBlock(array, type, lane, [&](const void* data, size_t count) {
    for (const T x : std::span(static_cast<const T*>(data), count)) visit(x);
  });
}

Value Deviation(const Array& array, BaseType type) {
  const Value mean = Mean(array, type);
  if (mean.null()) return {};
  double squares = 0;
  uint64_t count = 0;
  ForEachElement<double>(array, type, BaseType::kDouble, [&](double x) {
    if (std::isnan(x)) return;
    squares += (x - mean.real()) * (x - mean.real());
    ++count;
  });
  return Value::Real(PlainNan(std::sqrt(squares / static_cast<double>(count))));
}

// The position of the first element that equals what `kExtreme` gives.
template <Value (*kExtreme)(const Array&, BaseType)>
Value PositionOf(const Array& array, BaseType type) {
  const Value extreme = kExtreme(array, type);
  if (extreme.null()) return {};
  size_t position = 0;
  bool found = false;
  const auto search = [&]<typename T>(BaseType lane, T wanted) {
    ForEachBlock(array, type, lane, [&](const void* data, size_t count) {
      if (found) return;
      const auto* first = static_cast<const T*>(data);
      const auto before = static_cast<size_t>(std::find(first, first + count, wanted) - first);
      position += before;
      found = before < count;
    });
  };
  IsReal(type) ? search(BaseType::kDouble, extreme.real())
               : search(BaseType::kInt64, extreme.integer());
  return Value::Uint(position);
}

Value CountElements(const Array& array, BaseType /*type*/) { return Value::Uint(array.Count()); }

Value ReduceWhole(const Call& call) {
  const Array& array = ArrayOf(call[0]);
  if (!call.frame->Spend(array.Count())) return {};
  const auto& reducer = call.data<Reducer>();
  const Value result = reducer.whole(array, reducer.element.stored.base);
  ReleaseOperands(call);
  return result;
}

Value CountWhole(const Call& call) { return Value::Uint(ArrayOf(call[0]).Count()); }

}  // namespace

bool Reducer::Store(const Array& part, uint8_t* out) const {
  Value value = whole(part, element.stored.base);
  if (value.null() && IsFloating(result.kind)) value = Value::Real(std::nan(""));
  if (value.null() && result.kind == Kind::kTimestamp) value = Value::Int(kNotATime);
  if (!value.null()) StoreElement(result.stored.base, value, out);
  return !value.null();
}

absl::StatusOr<Reducer> FindReducer(const Context& context, std::string_view name,
                                    std::string_view who, const Node& array, Span span) {
  const ValueType element = array.type.element();
  const bool times = HoldsTimes(array);
  const auto folding = [&](Fold fold, decltype(Reducer::whole) whole) {
    return Reducer{element, FoldedType(fold, element), whole, fold};
  };
  const auto giving = [&](Kind result, decltype(Reducer::whole) whole) {
    return Reducer{element, ValueType::Of(result), whole};
  };
  if (name == "array_count") {
    if (times) return folding(Fold::kCount, CountTimes);
    return folding(Fold::kCount, IsFloating(element.kind) ? CountNumbers : CountElements);
  }
  if (name == "array_mean") return folding(Fold::kMean, times ? MeanTime : Mean);
  if (name == "array_min") return folding(Fold::kMin, times ? ExtremeTime<false> : Extreme<false>);
  if (name == "array_max") return folding(Fold::kMax, times ? ExtremeTime<true> : Extreme<true>);
  if (name == "array_argmin") {
    return giving(Kind::kInt, times ? PositionOf<ExtremeTime<false>> : PositionOf<Extreme<false>>);
  }
  if (name == "array_argmax") {
    return giving(Kind::kInt, times ? PositionOf<ExtremeTime<true>> : PositionOf<Extreme<true>>);
  }
  if (name == "array_sum" || name == "array_stddev") {
    if (times) {
      return context.Error(span, who, " cannot add timestamps; subtract one first, as in v - v[0]");
    }
    return name == "array_sum" ? folding(Fold::kSum, Sum) : giving(Kind::kDouble, Deviation);
  }
  if (element.kind != Kind::kBool) {
    return context.Error(array.span, who, " needs conditions, but each element here is ",
                         element.Describe(), "; compare it, as in v <> 0");
  }
  return giving(Kind::kBool, name == "array_any" ? Any : All);
}

Bound BindReduction(const Context& context, const ArrayArguments& call) {
  if (call.option) return BindAlongAxes(context, call);
  const std::string who = Cat(call.name, "()");
  const bool counts = call.name == "array_count";
  DQUOB_ASSIGN_OR_RETURN(NodePtr array,
                         (counts ? ExpectArray : ExpectScalars)(context, call.values[0], who));
  if (counts && !IsReal(ElementOf(*array)) && !HoldsTimes(*array)) {
    return MakeCall(call.name, Kind::kInt, CountWhole, {array}, call.span, kViewFacts);
  }
  DQUOB_ASSIGN_OR_RETURN(Reducer reducer, FindReducer(context, call.name, who, *array, call.span));
  return Make({.op = Op::kCall,
               .type = reducer.result,
               .children = {std::move(array)},
               .span = call.span,
               .facts = kScanFacts,
               .name = std::string(call.name),
               .kernel = ReduceWhole,
               .data = std::make_shared<const Reducer>(reducer)});
}

}  // namespace dquob::expr
