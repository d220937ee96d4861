// reshape(), shape(), len() and lists: what makes or tells an array's shape.
#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/names.h"
#include "base/status.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/elementwise.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/paths.h"
#include "query/expr/warnings.h"

namespace dquob::expr {
namespace {

// Gives `array` the `lengths`, of which one may be -1. False if they do not fit its elements.
bool SetLengths(std::span<const int64_t> lengths, Array& array) {
  const size_t count = array.Count();
  size_t product = 1;  // Once past every count, it grows no further.
  Axis* inferred = nullptr;
  array.rank = 0;
  for (const int64_t length : lengths) {
    if (length == -1 && inferred == nullptr) {
      inferred = &array.axes[array.rank++];
      continue;
    }
    if (length < 0 || length > kMaxLength) return false;
    array.AddAxis({static_cast<size_t>(length)});
    product = std::min<size_t>(product * static_cast<size_t>(length), size_t{kMaxLength} + 1);
  }
  if (inferred == nullptr) return product == count;
  if (product == 0 || count % product != 0) return false;
  inferred->length = count / product;
  return true;
}

Value Reshape(const Call& call) {
  std::array<int64_t, kMaxRank> lengths{};
  size_t rank = call.size - 1;
  if (call.kind(1) == Kind::kArray) {
    const Array& given = ArrayOf(call[1]);
    rank = given.Count();
    if (given.rank != 1 || rank == 0 || rank > kMaxRank) return {};
    const BaseType type = ElementOf(*call.node->children[1]);
    Cursor cursor(given);
    for (size_t i = 0; i < rank; ++i) {
      lengths[i] = LoadScalar(type, cursor.Next()).integer();
      if (type == BaseType::kUint64 && lengths[i] < 0) return {};
    }
  } else {
    for (size_t i = 0; i < rank; ++i) lengths[i] = call[i + 1].integer();
  }
  Array& array = Result(call) = ArrayOf(call[0]).Merged();
  // Only evenly spaced elements can take any shape where they lie.
  if (array.rank > 1) {
    if (!MakeContiguous(array, HoldsReferences(call.node->children[0]->type), *call.frame)) {
      return {};
    }
  }
  const ptrdiff_t stride = array.axes[array.rank - 1].stride;
  if (!SetLengths(std::span(lengths).first(rank), array)) return {};
  array.LayOut(stride);
  return Value::At(&array);
}

// The array and its lengths may each be NULL.
Value TakeShape(const Call& call) {
  if (call[0].null() || call[1].null() || ArrayOf(call[1]).Count() == 0) return call[0];
  const Value shaped = Reshape(call);
  if (shaped.null()) {
    Warnings::Add(call.node->span, [&] {
      return Cat("an array gave NULL, since its ", ArrayOf(call[0]).Count(),
                 " elements do not fit its shape field");
    });
  }
  return shaped;
}

struct ShapeState {
  Array array;
  std::array<int64_t, kMaxRank> lengths{};
};

Value Shape(const Call& call) {
  auto& state = *static_cast<ShapeState*>(call.state);
  const Array& array = ArrayOf(call[0]);
  for (uint32_t i = 0; i < array.rank; ++i) {
    state.lengths[i] = static_cast<int64_t>(array.axes[i].length);
  }
  state.array = Array::Flat(reinterpret_cast<const uint8_t*>(state.lengths.data()), array.rank,
                            sizeof(int64_t));
  return Value::At(&state.array);
}

Value Len(const Call& call) {
  const Array& array = ArrayOf(call[0]);
  return array.rank == 0 ? Value() : Value::Uint(array.axes[0].length);
}

struct ListState {
  Array array;
  std::vector<uint64_t> memory;
};

// The node's `index` is the BaseType of an element.
Value List(const Call& call) {
  auto& state = *static_cast<ListState*>(call.state);
  const auto type = static_cast<BaseType>(call.node->index);
  auto* data = reinterpret_cast<uint8_t*>(state.memory.data());
  for (size_t i = 0; i < call.size; ++i) {
    StoreElement(type, call[i], data + i * ScalarSize(type));
  }
  state.array = Array::Flat(data, call.size, ScalarSize(type));
  return Value::At(&state.array);
}

}  // namespace

bool IsList(const Node& array) { return array.kernel == List; }

size_t FixedLength(const Node& vector) {
  if (vector.kernel == List) return vector.children.size();
  if (vector.kernel == Shape) return vector.children[0]->type.rank;
  return IsWholeVector(vector) ? vector.children[0]->type.stored.fixed_length : kUnknownRank;
}

// A stride of 1 marks a length that is known.
Array KnownShape(const Node& node) {
  constexpr uint64_t kMostNodes = 256;
  Array shape;
  if (node.kind() != Kind::kArray || node.facts.nodes > kMostNodes) return shape;
  if (IsElementwise(node)) {
    for (const NodePtr& child : node.children) WidenToFit(shape, KnownShape(*child));
  } else if (!IsReshaped(node)) {
    if (FixedLength(node) != kUnknownRank) shape.AddAxis({FixedLength(node), 1});
  } else if (const Node& first = *node.children[1]; IsList(first) || !IsSequence(first.kind())) {
    for (const NodePtr& length :
         IsList(first) ? std::span(first.children) : std::span(node.children).subspan(1)) {
      const bool is_known = IsWritten(*length) && length->constant.integer() >= 0;
      shape.AddAxis(is_known ? Axis{length->constant.bits(), 1} : Axis{1, 0});
    }
  }
  return shape;
}

std::string KnownShapeText(const Array& shape) {
  std::string text;
  for (const Axis& axis : shape.shape()) {
    text += Cat(text.empty() ? "" : ", ",
                axis.length == 1 && axis.stride == 0 ? "?" : Cat(axis.length));
  }
  return Cat("[", text, "]");
}

NodePtr MakeShaped(const NodePtr& array, const NodePtr& lengths) {
  Node node = ArrayCall("shaped", ArrayType(array->type.element(), kUnknownRank), TakeShape,
                        {array, lengths}, array->span, kViewFacts);
  node.strict = false;
  return Make(std::move(node));
}

Bound BindReshape(const Context& context, const ArrayArguments& call) {
  const Nodes& arguments = call.values;
  const Span span = call.span;
  Nodes children = arguments;
  DQUOB_ASSIGN_OR_RETURN(children[0], ExpectArray(context, arguments[0], "reshape()"));
  size_t rank = arguments.size() - 1;
  if (rank == 1 && IsSequence(arguments[1]->kind())) {
    DQUOB_ASSIGN_OR_RETURN(children[1], ExpectArray(context, arguments[1], "reshape()"));
    if (!IsInteger(ElementOf(*children[1])) || children[1]->type.rank > 1) {
      return context.Error(arguments[1]->span,
                           "reshape() needs its dimensions as integers, or one vector of them");
    }
    rank = FixedLength(*children[1]);
  } else {
    for (NodePtr& length : std::span(children).subspan(1)) {
      DQUOB_ASSIGN_OR_RETURN(length, Expect(context, length, Kind::kInt, "a dimension"));
    }
  }
  if (rank > kMaxRank) {
    return context.source->At(span, absl::ResourceExhaustedError(
                                        Cat("this passes the limit of ", kMaxRank, " dimensions")));
  }
  const ValueType type = ArrayType(children[0]->type.element(), static_cast<uint32_t>(rank));
  const bool never_copies = children[0]->type.rank == 1 || IsReshaped(*children[0]);
  return Make(ArrayCall("reshape", type, Reshape, std::move(children), span,
                        never_copies ? kViewFacts : kScanFacts));
}

bool IsReshaped(const Node& array) { return array.kernel == Reshape; }

Bound BindShape(const Context& context, const ArrayArguments& call) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectArray(context, call.values[0], "shape()"));
  Node node = ArrayCall("shape", ArrayType(ValueType::Of(Kind::kInt), 1), Shape, {std::move(array)},
                        call.span, kViewFacts);
  node.make_state = [] { return std::make_shared<ShapeState>(); };
  return Make(std::move(node));
}

Bound BindLen(const Context& context, const NodePtr& value, Span span) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectArray(context, value, "len()"));
  return MakeCall("len", Kind::kInt, Len, {std::move(array)}, span);
}

Bound BindArrayList(const Context& context, const Nodes& elements, Span span) {
  if (elements.empty()) return context.Error(span, "an empty list has no type; write v[:0]");
  Nodes values = elements;
  DQUOB_ASSIGN_OR_RETURN(const ValueType type, Unify(context, values, "a list"));
  if (!IsScalar(type.stored.base)) {
    return context.Error(span, "a list holds numbers, booleans or timestamps, not ",
                         type.Describe(),
                         IsSequence(type.kind) ? "; use reshape() for more dimensions"
                                               : "; CAST a parameter to give it a type");
  }
  const size_t count = values.size();
  Node node = ArrayCall("list", ArrayType(type, 1), List, std::move(values), span, {.cost = count});
  node.index = static_cast<size_t>(type.stored.base);
  node.make_state = [count] {
    return std::make_shared<ListState>(ListState{.memory = std::vector<uint64_t>(count)});
  };
  return Make(std::move(node));
}

}  // namespace dquob::expr
