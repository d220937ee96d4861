// Where the binder and the projection hand over whatever treats a vector as a whole.
//
// The binder itself knows only `v[i]`, `len(v)` and `v IS NULL`. Operands arrive as they were
// bound, so one may be open; see coercion.h. A computed array is a node of Kind::kArray, with a
// kernel that gives Value::At(an Array; see array.h), kept in what Node::make_state makes. Its
// type's `stored` is the vector that a column would hold.
#ifndef DQUOB_QUERY_EXPR_ARRAY_HOOKS_H_
#define DQUOB_QUERY_EXPR_ARRAY_HOOKS_H_

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "query/expr/arithmetic.h"
#include "query/expr/coercion.h"
#include "query/expr/tree.h"
#include "schemas/builder.h"
#include "schemas/copy.h"

namespace dquob::expr {

// One item between square brackets.
struct Subscript {
  NodePtr value;                 // A position or mask; null for a slice.
  std::array<NodePtr, 3> slice;  // Start, stop and step; each null if it is left out.
  Span span;
};

// Any subscripts of a sequence, except one scalar of a kVector.
Bound BindArraySubscript(const Context& context, const NodePtr& base,
                         std::span<const Subscript> subscripts, Span span);
// `node`; but if it indexes an array of unknown rank, and so was taken for an element, the same as
// an array of the axes that remain.
NodePtr AsSubarray(const NodePtr& node);

// Operators of which at least one operand is a sequence.
Bound BindArrayArithmetic(const Context& context, Arithmetic op, const NodePtr& left,
                          const NodePtr& right, Span span);
Bound BindArrayComparison(const Context& context, Comparison comparison, const NodePtr& left,
                          const NodePtr& right, Span span);
// As BindInSet, for each element.
Bound BindArrayInSet(const Context& context, const NodePtr& array, const Nodes& choices, Span span);
// `op` is kAnd or kOr.
Bound BindArrayLogic(const Context& context, Op op, const Nodes& terms, Span span);
// `op` is kNot or kNegate.
Bound BindArrayUnary(const Context& context, Op op, const NodePtr& value, Span span);
Bound BindArrayBitNot(const Context& context, const NodePtr& value, Span span);

// `CAST(value AS type_name)`, where the name is a known one.
Bound BindArrayCast(const Context& context, const NodePtr& value, std::string_view type_name,
                    Span span);

// `[element, ...]`
Bound BindArrayList(const Context& context, const Nodes& elements, Span span);

// The functions that exist only for arrays, in lower case.
std::vector<std::string> ArrayFunctionNames();
// A call of one of those, or of a built-in function with a sequence among its arguments.
Bound BindArrayCall(const Context& context, std::string_view name, const Nodes& arguments,
                    Span span);

// `value` as a kVector of `element`, for a user function. Gives `value` itself if it is one.
Bound BindArrayArgument(const Context& context, const NodePtr& value, BaseType element);

// If `nodes` are sequences or NULL, and one type of array can hold them all, converts them to that.
void UnifySequences(Nodes& nodes);

// Copies arrays into a record, a stretch of elements at a time.
class ArrayWriter {
 public:
  ArrayWriter(Builder& builder, Copier& copier) : builder_(builder), copier_(copier) {}

  // Writes a value of Kind::kArray, which is not NULL, as a flat vector.
  Ref Write(const ValueType& type, const Value& value);

 private:
  Builder& builder_;
  Copier& copier_;
  std::vector<Ref> refs_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_HOOKS_H_
