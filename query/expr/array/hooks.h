// Where the binder and the projection hand over whatever treats a vector as a whole.
//
// The binder itself knows only `v[i]`, `len(v)` and `v IS NULL`. Operands arrive as they were
// bound, so one may be open; see coercion.h. A computed array is a node of Kind::kArray, with a
// kernel that gives Value::At(its own description), kept in what Node::make_state makes. Its type's
// `stored` is the vector that a column would hold.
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

// Operators of which at least one operand is a sequence.
Bound BindArrayArithmetic(const Context& context, Arithmetic op, const NodePtr& left,
                          const NodePtr& right, Span span);
Bound BindArrayComparison(const Context& context, Comparison comparison, const NodePtr& left,
                          const NodePtr& right, Span span);
// `op` is kAnd or kOr.
Bound BindArrayLogic(const Context& context, Op op, const Nodes& terms, Span span);
// `op` is kNot or kNegate.
Bound BindArrayUnary(const Context& context, Op op, const NodePtr& value, Span span);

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

// Writes a value of Kind::kArray as a vector. It is not NULL.
Ref WriteArray(const ValueType& type, const Value& array, Builder& builder, Copier& copier);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_HOOKS_H_
