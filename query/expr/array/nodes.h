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
// Whether `array` is a whole vector, made into an array by AsArray.
bool IsWholeVector(const Node& array);

// subscripts.cc: whether `array` is `v[a:b]` of a whole vector.
bool IsPlainSlice(const Node& array);

// shapes.cc. Each takes as many arguments as hooks.cc allows it.
Bound BindReshape(const Context& context, std::string_view name, const Nodes& arguments, Span span);
Bound BindShape(const Context& context, std::string_view name, const Nodes& arguments, Span span);
Bound BindLen(const Context& context, std::string_view name, const Nodes& arguments, Span span);
Bound BindView(const Context& context, std::string_view name, const Nodes& arguments, Span span);
// Whether `array` is the direct result of reshape().
bool IsReshaped(const Node& array);

// reductions.cc: array_min() and the others.
Bound BindReduction(const Context& context, std::string_view name, const Nodes& arguments,
                    Span span);

// maths.cc: a function of scalars, applied to each element.
Bound BindEachElement(const Context& context, std::string_view name, const Nodes& arguments,
                      Span span);

// operators.cc: an array of scalars as one of `to`, which is a number; NULL if one does not fit.
NodePtr ConvertArray(const NodePtr& array, BaseType to, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_NODES_H_
