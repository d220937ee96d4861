// transpose(), array_concat(), array_cumsum() and lon_range().
#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/array/axes.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/cells.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/warnings.h"
#include "schemas/access.h"

namespace dquob::expr {
namespace {

Value Transpose(const Call& call) {
  const Array& array = ArrayOf(call[0]);
  Array& result = Result(call) = array;
  std::reverse(result.axes.begin(), result.axes.begin() + array.rank);
  if (call.size == 1) return Value::At(&result);
  const std::optional<AxisList> order = ReadAxes(call, 1, array);
  if (!order) return {};
  if (order->size != array.rank) {
    Warnings::Add(call.node->span, [&] {
      return Cat("transpose() gave NULL, since ", order->Text(), " does not list each axis of the ",
                 "shape ", ShapeText(array));
    });
    return {};
  }
  for (uint32_t i = 0; i < array.rank; ++i) result.axes[i] = array.axes[order->values[i]];
  return Value::At(&result);
}

// The number of elements in the axes from `first` on.
size_t CountFrom(const Array& array, size_t first) {
  size_t count = 1;
  for (const Axis& axis : array.shape().subspan(first)) count *= axis.length;
  return count;
}

// The last argument is the axis.
Value Concatenate(const Call& call) {
  const size_t parts = call.size - 1;
  Array& result = Result(call) = ArrayOf(call[0]);
  const std::optional<AxisList> axes = ReadAxes(call, parts, result);
  if (!axes) return {};
  const auto axis = static_cast<size_t>(axes->values[0]);
  size_t length = 0;
  for (size_t i = 0; i < parts; ++i) {
    const Array& part = ArrayOf(call[i]);
    length += result.axes[axis].length = part.axes[axis].length;
    if (part.HasShape(result.shape())) continue;
    Warnings::Add(call.node->span, [&] {
      return Cat("array_concat() gave NULL, since the shapes ", ShapeText(ArrayOf(call[0])),
                 " and ", ShapeText(part), " differ outside axis ", axis);
    });
    return {};
  }
  if (length > kMaxLength) return {};
  result.axes[axis].length = length;
  const bool by_pointer = HoldsReferences(call.node->children[0]->type);
  const size_t size = by_pointer ? sizeof(const uint8_t*) : result.element_size;
  uint8_t* out = AllocateArray(result, size, *call.frame);
  if (out == nullptr || !call.frame->Spend(result.Count())) return {};
  result.holds_pointers = by_pointer;
  const size_t row = CountFrom(result, axis);
  for (size_t i = 0; i < parts && result.Count() > 0; ++i) {
    Array part = ArrayOf(call[i]);
    if (by_pointer && !part.holds_pointers && !MakeContiguous(part, true, *call.frame)) return {};
    const size_t width = CountFrom(part, axis);
    Cursor cursor(part);
    for (size_t at = 0; width > 0 && at < result.Count(); at += row) {
      cursor.Copy(width, out + at * size);
    }
    out += width * size;
  }
  ReleaseOperands(call);
  return Value::At(&result);
}

// Adds to each element the one that is `step` before it, within each `slab` of elements.
template <typename T>
bool Accumulate(std::span<T> all, size_t slab, size_t step) {
  for (size_t start = 0; start < all.size(); start += slab) {
    for (size_t i = start; i < start + slab; ++i) {
      const T before = i < start + step ? T{0} : all[i - step];
      if constexpr (std::is_floating_point_v<T>) {
        all[i] = std::isnan(all[i]) ? before : PlainNan(before + all[i]);
      } else if (__builtin_add_overflow(before, all[i], &all[i])) {
        return false;
      }
    }
  }
  return true;
}

// The node's `index` is the BaseType of the result.
Value CumulativeSum(const Call& call) {
  const Array& array = ArrayOf(call[0]);
  const size_t count = array.Count();
  Array& result = Result(call) = call.size == 1 ? Array::Flat(nullptr, count, 1) : array;
  const std::optional<AxisList> axes = call.size == 1 ? AxisList{{0}, 1} : ReadAxes(call, 1, array);
  if (!axes || !call.frame->Spend(2 * count)) return {};
  uint8_t* out = AllocateArray(result, sizeof(int64_t), *call.frame);
  if (out == nullptr) return {};
  const auto lane = static_cast<BaseType>(call.node->index);
  uint8_t* next = out;
  ForEachBlock(array, ElementOf(*call.node->children[0]), lane, [&](const void* data, size_t size) {
    next = std::copy_n(static_cast<const uint8_t*>(data), size * sizeof(int64_t), next);
  });
  const auto run = [&]<typename T>(T* sums) {
    const auto axis = static_cast<size_t>(axes->values[0]);
    return Accumulate(std::span(sums, count), CountFrom(result, axis), CountFrom(result, axis + 1));
  };
  const bool fits = lane == BaseType::kDouble  ? run(reinterpret_cast<double*>(out))
                    : lane == BaseType::kInt64 ? run(reinterpret_cast<int64_t*>(out))
                                               : run(reinterpret_cast<uint64_t*>(out));
  ReleaseOperands(call);
  return fits ? Value::At(&result) : Value();
}

// From 0 up to 360; NaN unless both are finite.
double DegreesEast(double from, double to) {
  const double turn = std::fmod(to - from, 360);
  return turn < 0 ? turn + 360 : turn;
}

Value LongitudeRange(const Call& call) {
  const Array& longitudes = ArrayOf(call[0]);
  const BaseType type = ElementOf(*call.node->children[0]);
  const size_t count = longitudes.Count();
  constexpr uint64_t kStepsPerElement = 32;
  if (longitudes.rank != 1 || !call.frame->Spend(count * kStepsPerElement)) return {};
  const double west = call[1].real();
  const double east = call[2].real();
  const double width = east - west >= 360 ? 360 : DegreesEast(west, east);
  // A float stands for each number that rounds to it, so 350.1 is still at the bound -9.9.
  const auto is_at = [&](double longitude, double bound) {
    const double nearest = bound + 360 * std::round((longitude - bound) / 360);
    return type == BaseType::kFloat ? static_cast<float>(nearest) == longitude
                                    : nearest == longitude;
  };
  using Found = std::pair<double, int64_t>;
  auto* found = reinterpret_cast<Found*>(call.frame->Allocate(count, sizeof(Found)));
  if (found == nullptr) return {};
  size_t kept = 0;
  int64_t position = 0;
  ForEachBlock(longitudes, type, BaseType::kDouble, [&](const void* data, size_t size) {
    for (const double longitude : std::span(static_cast<const double*>(data), size)) {
      double offset = DegreesEast(west, longitude);
      if (width < 360 && is_at(longitude, east)) offset = width;
      if (is_at(longitude, west)) offset = 0;
      if (offset <= width) found[kept++] = {offset, position};
      ++position;
    }
  });
  std::sort(found, found + kept);
  Array& result = Result(call) =
      Array::Flat(reinterpret_cast<const uint8_t*>(found) + sizeof(double), kept, sizeof(int64_t));
  result.axes[0].stride = sizeof(Found);
  return Value::At(&result);
}

}  // namespace

Bound BindTranspose(const Context& context, const ArrayArguments& call) {
  DQUOB_ASSIGN_OR_RETURN(const NodePtr array, ExpectArray(context, call.values[0], "transpose()"));
  Nodes children = {Shaped(array)};
  ValueType type = children[0]->type;
  if (call.values.size() > 1) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr order, ExpectIntegers(context, call.values[1], "transpose()"));
    DQUOB_ASSIGN_OR_RETURN(order, ExpectAxes(context, order, *children[0], /*several=*/true));
    const uint32_t count = CountAxes(*order);
    if (count != kUnknownRank && count < type.rank) {
      return context.Error(order->span, "transpose() needs all ", type.rank, " axes, in any order");
    }
    type.rank = std::max(type.rank, count);
    children.push_back(std::move(order));
  }
  const Facts facts = children.size() == 1 ? kViewFacts : kScanFacts;
  return Make(ArrayCall("transpose", type, Transpose, std::move(children), call.span, facts));
}

Bound BindConcat(const Context& context, const ArrayArguments& call) {
  Nodes parts = call.values;
  for (NodePtr& part : parts) {
    DQUOB_ASSIGN_OR_RETURN(part, ExpectArray(context, part, "array_concat()"));
  }
  const bool is_flat = !call.option && std::ranges::all_of(parts, [](const NodePtr& part) {
    return part->type.rank == 1;
  });
  uint32_t rank = kUnknownRank;
  for (NodePtr& part : parts) {
    if (!is_flat) part = Shaped(part);
    const uint32_t own = part->type.rank;
    if (own != kUnknownRank && rank != kUnknownRank && own != rank) {
      return context.Error(part->span, "array_concat() needs shapes with as many axes, but these ",
                           "have ", rank, " and ", own, "; use reshape()");
    }
    rank = std::max(rank, own);
  }
  DQUOB_ASSIGN_OR_RETURN(ValueType type, Unify(context, parts, "array_concat()"));
  type.rank = rank;
  NodePtr axis = MakeLiteral(Kind::kInt, Value::Int(0), call.span);
  if (call.option) {
    DQUOB_ASSIGN_OR_RETURN(axis, ExpectAxes(context, call.option, *WithType(parts[0], type),
                                            /*several=*/false));
  }
  parts.push_back(std::move(axis));
  return Make(
      ArrayCall("array_concat", type, Concatenate, std::move(parts), call.span, kScanFacts));
}

Bound BindCumulativeSum(const Context& context, const ArrayArguments& call) {
  Nodes children(1);
  DQUOB_ASSIGN_OR_RETURN(children[0], ExpectScalars(context, call.values[0], "array_cumsum()"));
  if (HoldsTimes(*children[0])) {
    return context.Error(call.span, "array_cumsum() cannot add timestamps; subtract one first, as ",
                         "in v - v[0]");
  }
  if (call.option) {
    children[0] = Shaped(children[0]);
    DQUOB_ASSIGN_OR_RETURN(NodePtr axis,
                           ExpectAxes(context, call.option, *children[0], /*several=*/false));
    children.push_back(std::move(axis));
  }
  const ValueType element = FoldedType(Fold::kSum, children[0]->type.element());
  const ValueType type = ArrayType(element, call.option ? children[0]->type.rank : 1);
  Node node =
      ArrayCall("array_cumsum", type, CumulativeSum, std::move(children), call.span, kScanFacts);
  node.index = static_cast<size_t>(element.stored.base);
  return Make(std::move(node));
}

Bound BindLongitudeRange(const Context& context, const ArrayArguments& call) {
  Nodes children = call.values;
  DQUOB_ASSIGN_OR_RETURN(children[0], ExpectNumbers(context, children[0], "lon_range()"));
  if (children[0]->type.rank > 1) {
    return context.Error(children[0]->span, "lon_range() needs longitudes on one axis");
  }
  for (NodePtr& bound : std::span(children).subspan(1)) {
    DQUOB_ASSIGN_OR_RETURN(bound, Expect(context, bound, Kind::kDouble, "lon_range()"));
  }
  return Make(ArrayCall("lon_range", ArrayType(ValueType::Of(Kind::kInt), 1), LongitudeRange,
                        std::move(children), call.span, kScanFacts));
}

}  // namespace dquob::expr
