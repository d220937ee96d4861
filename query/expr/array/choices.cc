// if(), CASE and coalesce(), element by element.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/elementwise.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/casts.h"
#include "query/expr/warnings.h"
#include "schemas/access.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

bool HasMissingMark(const ValueType& element) {
  return IsFloating(element.kind) || element.kind == Kind::kTimestamp;
}

NodePtr MakeFirstOf(Nodes values, const ValueType& type, Span span) {
  if (values.size() == 1) return values[0];
  return Make({.op = Op::kCoalesce, .type = type, .children = std::move(values), .span = span});
}

// Settles `values`, of which some are sequences, and gives the type that holds all their elements.
// A scalar that is NULL becomes NaN or NaT, if that type has one.
absl::StatusOr<ValueType> UnifyElements(const Context& context, Nodes& values,
                                        std::string_view who) {
  Nodes elements = values;
  bool has_null = false;
  for (size_t i = 0; i < values.size(); ++i) {
    has_null |= values[i]->kind() == Kind::kNull;
    if (!IsSequence(values[i]->kind())) continue;
    DQUOB_ASSIGN_OR_RETURN(values[i], ExpectScalars(context, values[i], who));
    elements[i] = MakeSupplied(i, values[i]->type.element(), values[i]->span);
  }
  DQUOB_ASSIGN_OR_RETURN(ValueType type, Unify(context, elements, who));
  if (type.kind == Kind::kNull || !IsScalar(type.stored.base)) {
    return context.Error(values[0]->span, who, " chooses elements that are numbers, booleans or ",
                         "timestamps, but this is ", type.Describe());
  }
  if (has_null && !HasMissingMark(type)) {
    type = ValueType::Of(Kind::kDouble);
    for (NodePtr& element : elements) element = MakeConversion(element, Kind::kDouble);
  }
  const Value missing = IsFloating(type.kind) ? Value::Real(std::nan("")) : Value::Int(kNotATime);
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i]->kind() == Kind::kArray) continue;
    values[i] = elements[i];
    if (!HasMissingMark(type)) continue;
    const Span span = elements[i]->span;
    values[i] = MakeFirstOf({elements[i], MakeConstant(type, missing, span)}, type, span);
  }
  return type;
}

bool FillTimes(const void* a, const void* b, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const int64_t time = static_cast<const int64_t*>(a)[i];
    static_cast<int64_t*>(out)[i] = time == kNotATime ? static_cast<const int64_t*>(b)[i] : time;
  }
  return true;
}

BlockKernel FillKernel(BaseType type) {
  return IsReal(type) ? RealKernel(RealOp::kCoalesce, type) : FillTimes;
}

bool HasMissing(const Array& array, BaseType type) {
  bool found = false;
  ForEachBlock(array, type, type, [&](const void* data, size_t count) {
    if (IsReal(type)) {
      RealSum sum;
      AddReals(type, data, count, sum);
      found |= sum.count < count;
    } else {
      found |=
          std::ranges::count(std::span(static_cast<const int64_t*>(data), count), kNotATime) > 0;
    }
  });
  return found;
}

// The first of two arrays that is not NULL, with its missing elements taken from the second.
Value FillFromArray(const Call& call) {
  if (call[0].null() || call[1].null()) return call[call[0].null() ? 1 : 0];
  const BaseType type = ElementOf(*call.node->children[0]);
  const Array& first = ArrayOf(call[0]);
  const Array& second = ArrayOf(call[1]);
  const size_t count = first.Count();
  if (!call.frame->Spend(2 * count)) return {};
  if (!HasMissing(first, type)) return call[0];
  Array& result = Result(call) = first;
  if (!WidenToFit(result, second) || !result.HasShape(first.shape())) {
    Warnings::Add(call.node->span, [&] {
      return Cat("coalesce() left missing elements as they were, since the shape ",
                 ShapeText(second), " does not broadcast to ", ShapeText(first));
    });
    return call[0];
  }
  uint8_t* out = AllocateArray(result, first.element_size, *call.frame);
  if (out == nullptr) return {};
  BlockReader own(first, type, type);
  BlockReader others(Broadcast(second, first), type, type);
  for (size_t done = 0; done < count; done += kBlock) {
    const size_t size = std::min(kBlock, count - done);
    FillKernel(type)(own.Next(size), others.Next(size), out + done * first.element_size,
                     WholeGranules(size));
  }
  return Value::At(&result);
}

// The node that fills `arrays[0]` from the others, which are of the same type.
NodePtr FillFromArrays(std::span<const NodePtr> arrays, Span span) {
  if (arrays.size() == 1) return AsArray(arrays[0]);
  // In halves, so that a long list makes no deep tree.
  const size_t half = arrays.size() / 2;
  Nodes pair = {FillFromArrays(arrays.first(half), span),
                FillFromArrays(arrays.subspan(half), span)};
  const ValueType type = pair[0]->type;
  Node node = ArrayCall("coalesce", type, FillFromArray, std::move(pair), span, kScanFacts);
  node.strict = false;
  return Make(std::move(node));
}

}  // namespace

bool IsArrayCoalesce(const Node& array) { return array.kernel == FillFromArray; }

Bound BindArrayCase(const Context& context, const Nodes& children, std::string_view who,
                    Span span) {
  constexpr size_t kMaxChoices = 256;
  if (children.size() / 2 > kMaxChoices) {
    return context.source->At(
        span, absl::ResourceExhaustedError(
                  Cat("this passes the limit of ", kMaxChoices, " masks in a CASE")));
  }
  Nodes results;
  for (size_t i = 1; i < children.size(); i += 2) results.push_back(children[i]);
  results.push_back(children.back());
  DQUOB_ASSIGN_OR_RETURN(const ValueType type, UnifyElements(context, results, who));
  const BaseType lane = type.stored.base;
  NodePtr rest = results.back();
  for (size_t i = results.size() - 1; i-- > 0;) {
    NodePtr condition = children[2 * i];
    if (IsMask(*condition)) {
      condition = AsArray(condition);
    } else {
      DQUOB_ASSIGN_OR_RETURN(condition, Expect(context, condition, Kind::kBool, who));
      condition = MakeLogic(Op::kIsTrue, {condition}, condition->span);
    }
    Nodes operands = {std::move(condition), results[i], std::move(rest)};
    if (std::ranges::none_of(operands, IsSequence, &Node::kind)) {
      rest = Make({.op = Op::kCase, .type = type, .children = std::move(operands), .span = span});
      continue;
    }
    const Elementwise how{
        .result = type, .lane = lane, .exact = lane == BaseType::kInt64, .chooses = true};
    DQUOB_ASSIGN_OR_RETURN(rest, BindElementwise(context, Cat("if:", static_cast<int>(lane)), how,
                                                 std::move(operands), span));
  }
  return rest;
}

Bound BindArrayCoalesce(const Context& context, Nodes values, std::string_view who, Span span) {
  std::erase_if(values, [](const NodePtr& value) { return value->kind() == Kind::kNull; });
  const auto scalars = std::ranges::find_if_not(values, IsSequence, &Node::kind);
  if (scalars == values.begin() ||
      std::ranges::any_of(std::span(scalars, values.end()), IsSequence, &Node::kind)) {
    return context.Error(span, who, " needs its arrays before its scalars");
  }
  Nodes arrays(values.begin(), scalars);
  if (std::ranges::any_of(arrays, [](const NodePtr& n) { return n->type.rank != 1; })) {
    for (NodePtr& array : arrays) array = Shaped(array);
  }
  DQUOB_ASSIGN_OR_RETURN(const ValueType whole, Unify(context, arrays, who));
  NodePtr filled = HasMissingMark(whole.element()) && arrays.size() > 1
                       ? FillFromArrays(arrays, span)
                       : MakeFirstOf(std::move(arrays), whole, span);
  if (scalars == values.end()) return filled;

  Nodes operands = {filled};
  operands.insert(operands.end(), scalars, values.end());
  DQUOB_ASSIGN_OR_RETURN(const ValueType type, UnifyElements(context, operands, who));
  const BaseType lane = type.stored.base;
  if (!HasMissingMark(whole.element())) {
    return lane == whole.stored.element ? operands[0] : ConvertArray(operands[0], lane, span);
  }
  // Each scalar has been given a mark for NULL, which the next one must see through.
  for (NodePtr& scalar : std::span(operands).subspan(1).first(operands.size() - 2)) {
    scalar = scalar->children[0];
  }
  NodePtr fill = MakeFirstOf(Nodes(operands.begin() + 1, operands.end()), type, span);
  return MakeElementwise(Cat("coalesce:", static_cast<int>(lane)),
                         {.result = type, .kernel = FillKernel(lane), .lane = lane},
                         {operands[0], std::move(fill)}, span);
}

}  // namespace dquob::expr
