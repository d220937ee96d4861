// Reductions that leave some axes: those with `axis`, and coarsen().
#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/expr/array/axes.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/array/reducer.h"
#include "query/expr/paths.h"
#include "query/expr/warnings.h"

namespace dquob::expr {
namespace {

// From this many elements on, it pays to reduce each part by itself.
constexpr size_t kLongPart = 64;

struct FoldState {
  Array result;
  std::optional<Cells> cells;
};

Cells& CellsOf(const Call& call) {
  const auto& reducer = call.data<Reducer>();
  std::optional<Cells>& cells = static_cast<FoldState*>(call.state)->cells;
  return cells ? *cells : cells.emplace(*reducer.fold, reducer.element);
}

// Folds the rows that are laid out as `row`, and begin at each of the offsets that `starts` spans.
void FoldRows(Array starts, const Stretch& row, Cells& cells) {
  cells.Reset(row.count);
  starts.data = row.first;
  Cursor cursor(starts);
  for (size_t left = starts.Count(); left > 0; --left) {
    cells.Add(Stretch{cursor.Next(), row.count, row.stride});
  }
}

bool LiesAligned(const Array& array) {
  auto bits = reinterpret_cast<uintptr_t>(array.data);
  for (const Axis& axis : array.shape()) bits |= static_cast<uintptr_t>(axis.stride);
  return bits % array.element_size == 0;
}

// Each sum is what array_sum() gives for its part.
bool SumEachPart(const Call& call, Array kept, const Array& reduced, uint8_t* out) {
  const auto& reducer = call.data<Reducer>();
  const size_t length = reduced.Count();
  if (!reduced.IsContiguous() || !LiesAligned(kept)) {
    Array all = kept;
    for (const Axis& axis : reduced.shape()) all.AddAxis(axis);
    if (!MakeContiguous(all, false, *call.frame)) return false;
    kept.data = all.data;
    kept.LayOut(static_cast<ptrdiff_t>(length * all.element_size));
  }
  Cursor parts(kept);
  for (size_t left = kept.Count(); left > 0;) {
    const Stretch rows = parts.Take(left);
    SumRows(reducer.element.stored.base, {rows.first, rows.count, rows.stride, length},
            reducer.fold == Fold::kMean, reinterpret_cast<double*>(out));
    out += rows.count * sizeof(double);
    left -= rows.count;
  }
  return true;
}

// The method fixes the order in which reals are added, so it goes by the lengths and not by the
// strides, which differ with where a query runs.
bool ReduceParts(const Call& call, const Array& kept, Array reduced, bool along_rows,
                 uint8_t* out) {
  const auto& reducer = call.data<Reducer>();
  const size_t size = ScalarSize(reducer.result.stored.base);
  const bool adds_reals = IsFloating(reducer.element.kind) &&
                          (reducer.fold == Fold::kSum || reducer.fold == Fold::kMean);
  const size_t length = reduced.Count();
  if (adds_reals && along_rows && length > 0) return SumEachPart(call, kept, reduced, out);
  const bool in_tiles = reducer.fold && !(along_rows && length >= kLongPart);
  Cursor parts(kept);
  for (size_t left = kept.Count(); left > 0;) {
    const Stretch tile = parts.Take(in_tiles ? kBlock : 1);
    if (in_tiles) {
      FoldRows(reduced, tile, CellsOf(call));
      if (!CellsOf(call).Finish(1, out)) return false;
    } else {
      reduced.data = tile.first;
      if (!reducer.Store(reduced, out)) return false;
    }
    out += tile.count * size;
    left -= tile.count;
  }
  return true;
}

// What setting up one part counts as, in steps of work.
constexpr uint64_t kStepsPerPart = 16;

Value ReduceAlongAxes(const Call& call) {
  const Array& array = ArrayOf(call[0]);
  const std::optional<AxisList> axes = ReadAxes(call, 1, array);
  if (!axes) return {};
  Array kept{.data = array.data, .element_size = array.element_size};
  Array reduced = kept;
  bool along_rows = true;
  for (uint32_t i = 0; i < array.rank; ++i) {
    const bool is_reduced = std::ranges::count(axes->all(), i) != 0;
    (is_reduced ? reduced : kept).AddAxis(array.axes[i]);
    if (array.axes[i].length != 1) along_rows = is_reduced;
  }
  const auto& reducer = call.data<Reducer>();
  Array& result = static_cast<FoldState*>(call.state)->result = kept;
  uint8_t* out = AllocateArray(result, ScalarSize(reducer.result.stored.base), *call.frame);
  if (out == nullptr) return {};
  const uint64_t steps = array.Count() + result.Count() * (reducer.fold ? 1 : kStepsPerPart);
  if (!call.frame->Spend(steps)) return {};
  if (result.Count() > 0 && !ReduceParts(call, kept, reduced, along_rows, out)) return {};
  ReleaseOperands(call);
  return Value::At(&result);
}

// Where no axis is left.
Value ReduceToScalar(const Call& call) {
  const auto& reducer = call.data<Reducer>();
  const Value array = ReduceAlongAxes(call);
  if (array.null()) return {};
  const Value value = LoadScalar(reducer.result.stored.base, ArrayOf(array).data);
  return reducer.result.kind == Kind::kTimestamp ? TimeOrNull(value) : value;
}

// Makes one row of the result from the `rows` of the input, which have the last axis `row`.
bool CoarsenRow(const Call& call, const Array& rows, const Axis& row, size_t width, uint8_t* out) {
  const auto& reducer = call.data<Reducer>();
  const size_t size = ScalarSize(reducer.result.stored.base);
  const size_t tile = width > kBlock ? width : 2 * kBlock / width * width;
  for (size_t done = 0; done < row.length; done += tile, out += tile / width * size) {
    const Stretch stretch{rows.data + static_cast<ptrdiff_t>(done) * row.stride,
                          std::min(tile, row.length - done), row.stride};
    if (width > kBlock) {
      Array block = rows;
      block.data = stretch.first;
      block.AddAxis({stretch.count, stretch.stride});
      if (!reducer.Store(block, out)) return false;
      continue;
    }
    FoldRows(rows, stretch, CellsOf(call));
    if (!CellsOf(call).Finish(width, out)) return false;
  }
  return true;
}

Value Coarsen(const Call& call) {
  const Array& array = ArrayOf(call[0]);
  const std::optional<AxisList> sizes =
      ReadIntegers(ArrayOf(call[1]), ElementOf(*call.node->children[1]));
  if (!sizes || sizes->size != array.rank || array.rank == 0 ||
      std::ranges::min(sizes->all()) < 1) {
    Warnings::Add(call.node->span, [&] {
      return Cat("coarsen() gave NULL, since the sizes ", sizes ? sizes->Text() : "given",
                 " do not suit the shape ", ShapeText(array));
    });
    return {};
  }
  Array& result = static_cast<FoldState*>(call.state)->result = array;
  std::array<size_t, kMaxRank> block{};
  for (uint32_t i = 0; i < array.rank; ++i) {
    const size_t length = array.axes[i].length;
    block[i] = std::min(static_cast<size_t>(sizes->values[i]), std::max<size_t>(length, 1));
    result.axes[i].length = (length + block[i] - 1) / block[i];
  }
  const size_t size = ScalarSize(call.data<Reducer>().result.stored.base);
  uint8_t* out = AllocateArray(result, size, *call.frame);
  if (out == nullptr || !call.frame->Spend(array.Count() + result.Count())) return {};
  const uint32_t last = array.rank - 1;
  for (size_t done = 0; done < result.Count(); done += result.axes[last].length) {
    Array rows = array;
    rows.rank = last;
    size_t position = done / result.axes[last].length;
    for (uint32_t i = last; i-- > 0; position /= result.axes[i].length) {
      const size_t start = position % result.axes[i].length * block[i];
      rows.data += static_cast<ptrdiff_t>(start) * array.axes[i].stride;
      rows.axes[i].length = std::min(block[i], array.axes[i].length - start);
    }
    if (!CoarsenRow(call, rows, array.axes[last], block[last], out + done * size)) return {};
  }
  ReleaseOperands(call);
  return Value::At(&result);
}

NodePtr MakeFold(std::string name, const ValueType& type, Kernel kernel, Reducer reducer,
                 Nodes children, Span span) {
  Node node = ArrayCall(std::move(name), type, kernel, std::move(children), span, kScanFacts);
  node.index = reducer.fold ? static_cast<size_t>(*reducer.fold) : 0;
  node.data = std::make_shared<const Reducer>(std::move(reducer));
  node.make_state = [] { return std::make_shared<FoldState>(); };
  return Make(std::move(node));
}

}  // namespace

Bound BindAlongAxes(const Context& context, const ArrayArguments& call) {
  const std::string who = Cat(call.name, "()");
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectScalars(context, call.values[0], who));
  array = Shaped(array);
  DQUOB_ASSIGN_OR_RETURN(Reducer reducer, FindReducer(context, call.name, who, *array, call.span));
  const bool several = !call.name.starts_with("array_arg");
  DQUOB_ASSIGN_OR_RETURN(NodePtr axes, ExpectAxes(context, call.option, *array, several));
  const bool is_known = array->type.rank != kUnknownRank && CountAxes(*axes) != kUnknownRank;
  const uint32_t rank = is_known ? array->type.rank - CountAxes(*axes) : kUnknownRank;
  const bool is_scalar = is_known && rank == 0;
  const ValueType type = is_scalar ? reducer.result : ArrayType(reducer.result, rank);
  return MakeFold(std::string(call.name), type, is_scalar ? ReduceToScalar : ReduceAlongAxes,
                  std::move(reducer), {std::move(array), std::move(axes)}, call.span);
}

Bound BindCoarsen(const Context& context, const ArrayArguments& call) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectScalars(context, call.values[0], "coarsen()"));
  DQUOB_ASSIGN_OR_RETURN(NodePtr sizes, ExpectIntegers(context, call.values[1], "coarsen()"));
  array = Shaped(array);
  const size_t count = FixedLength(*sizes);
  const size_t known = array->type.rank;
  if (count > kMaxRank || (count != kUnknownRank && known != kUnknownRank && count != known)) {
    return context.Error(sizes->span, "coarsen() needs one size for each axis, and this array has ",
                         known == kUnknownRank ? Cat("at most ", kMaxRank) : Cat(known),
                         "; use reshape() to give it others");
  }
  for (const NodePtr& size : IsList(*sizes) ? sizes->children : Nodes()) {
    if (IsWritten(*size) && size->constant.integer() < 1) {
      return context.Error(size->span, "the size of a block must be 1 or more");
    }
  }
  std::string how = "mean";
  if (call.values.size() > 2) {
    const Node& given = *call.values[2];
    const bool is_text = given.literal && given.kind() == Kind::kText;
    how = is_text ? absl::AsciiStrToLower(ToAbsl(given.constant.text())) : "";
    if (how != "mean" && how != "sum" && how != "min" && how != "max") {
      return context.Error(given.span, "coarsen() needs 'mean', 'sum', 'min' or 'max' here");
    }
  }
  DQUOB_ASSIGN_OR_RETURN(Reducer reducer,
                         FindReducer(context, "array_" + how, "coarsen()", *array, call.span));
  const ValueType type = ArrayType(reducer.result, static_cast<uint32_t>(std::max(count, known)));
  return MakeFold("coarsen", type, Coarsen, std::move(reducer),
                  {std::move(array), std::move(sizes)}, call.span);
}

}  // namespace dquob::expr
