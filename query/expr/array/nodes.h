// What the array operators share when they are bound, and what they offer to hooks.cc.
#ifndef DQUOB_QUERY_EXPR_ARRAY_NODES_H_
#define DQUOB_QUERY_EXPR_ARRAY_NODES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/expr/array/array.h"
#include "query/expr/coercion.h"
#include "query/expr/kernel.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// The rank of an array whose number of dimensions is known only at run time.
inline constexpr uint32_t kUnknownRank = 0;

// The own facts of a node whose time does not grow with its arrays, and of one whose time does.
inline constexpr Facts kViewFacts = {.cost = 4};
inline constexpr Facts kScanFacts = Heavy(100);

ValueType ArrayType(const ValueType& element, uint32_t rank);
ValueType ScalarType(BaseType type);
inline BaseType ElementOf(const Node& sequence) { return sequence.type.stored.element; }
// Whether `node` is a sequence of timestamps, in which an element may be kNotATime.
inline bool HoldsTimes(const Node& node) {
  return IsSequence(node.kind()) && node.type.stored.timestamp;
}
// Whether `node` is a constant other than NULL that no parameter can change.
inline bool IsWritten(const Node& node) {
  return node.op == Op::kConstant && node.name.empty() && !node.constant.null();
}
// Whether the elements are strings or tables.
bool HoldsReferences(const ValueType& sequence);

// A strict kCall of Kind::kArray, to be completed and given to Make. Its kernel describes its
// result in Result(call). `name` must tell apart any two that differ only in their `data`.
Node ArrayCall(std::string name, const ValueType& type, Kernel kernel, Nodes children, Span span,
               Facts facts);
inline Array& Result(const Call& call) { return *static_cast<Array*>(call.state); }

// A sequence of anything but unions, as a value of Kind::kArray.
NodePtr AsArray(const NodePtr& sequence);
// The same of any node. The error begins with `who`.
Bound ExpectArray(const Context& context, const NodePtr& node, std::string_view who);
// The same, of numbers, bools or timestamps.
Bound ExpectScalars(const Context& context, const NodePtr& node, std::string_view who);
// The same, of numbers or bools.
Bound ExpectNumbers(const Context& context, const NodePtr& node, std::string_view who);
// Whether `array` is a whole vector, made into an array by AsArray.
bool IsWholeVector(const Node& array);

// subscripts.cc: whether `array` is `v[a:b]` of a whole vector.
bool IsPlainSlice(const Node& array);

// Lets the arena reuse the arrays that were computed only for `call`. Its result must not be a view
// of one.
void ReleaseOperands(const Call& call);

// A call of one of the functions in hooks.cc, with as many values as that allows it.
struct ArrayArguments {
  std::string_view name;
  Nodes values;
  NodePtr option;  // Its `axis` or `weights`, or null.
  Span span;
};

// shapes.cc
Bound BindReshape(const Context& context, const ArrayArguments& call);
Bound BindShape(const Context& context, const ArrayArguments& call);
Bound BindLen(const Context& context, const NodePtr& value, Span span);
// The flat `array` with the vector `lengths` as its shape, unless that is NULL or empty.
NodePtr MakeShaped(const NodePtr& array, const NodePtr& lengths);
// Whether `array` is the direct result of reshape().
bool IsReshaped(const Node& array);
bool IsList(const Node& array);
// The length of `vector` if it is the same for every event; otherwise kUnknownRank.
size_t FixedLength(const Node& vector);
// The last lengths of `node`, as far as the text shows them. One that it does not show is 1.
Array KnownShape(const Node& node);
std::string KnownShapeText(const Array& shape);

// bytes.cc
Bound BindView(const Context& context, const ArrayArguments& call);
Bound BindBytes(const Context& context, const ArrayArguments& call);

// reductions.cc: array_min() and the others.
Bound BindReduction(const Context& context, const ArrayArguments& call);

// along_axes.cc. The first is for a reduction with an `axis`.
Bound BindAlongAxes(const Context& context, const ArrayArguments& call);
Bound BindCoarsen(const Context& context, const ArrayArguments& call);

// rearrange.cc
Bound BindTranspose(const Context& context, const ArrayArguments& call);
Bound BindConcat(const Context& context, const ArrayArguments& call);
Bound BindCumulativeSum(const Context& context, const ArrayArguments& call);
Bound BindLongitudeRange(const Context& context, const ArrayArguments& call);

// histograms.cc
Bound BindHistogram(const Context& context, const ArrayArguments& call);
Bound BindBincount(const Context& context, const ArrayArguments& call);

// choices.cc: whether `array` fills one array from another.
bool IsArrayCoalesce(const Node& array);

// maths.cc: a function of scalars, applied to each element.
Bound BindEachElement(const Context& context, std::string_view name, const Nodes& arguments,
                      Span span);

// operators.cc: an array of scalars as one of `to`, which is a number; NULL if one does not fit.
NodePtr ConvertArray(const NodePtr& array, BaseType to, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_NODES_H_
