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

inline bool IsMask(const Node& node) {
  return IsSequence(node.kind()) && node.type.stored.element == BaseType::kBool;
}

// `node`; but if it is a vector with a shape field beside it, or is computed element by element
// from such, the same with that shape. See schemas/shape_fields.h.
NodePtr Shaped(const NodePtr& node);
// The same, but only of a field whose shape is hidden, so that a select list hands that on.
NodePtr WithHiddenShape(const NodePtr& node);

// `objects.name`, given that field of one of the tables or structs.
Bound BindArrayField(const Context& context, const NodePtr& objects, const NodePtr& of_one);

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

// (when, then, ..., else), where some condition is a mask. Errors begin with `who`.
Bound BindArrayCase(const Context& context, const Nodes& children, std::string_view who, Span span);
// Some of `values` are sequences.
Bound BindArrayCoalesce(const Context& context, Nodes values, std::string_view who, Span span);

// `CAST(value AS type_name)`, where the name is a known one.
Bound BindArrayCast(const Context& context, const NodePtr& value, std::string_view type_name,
                    Span span);

// `[element, ...]`
Bound BindArrayList(const Context& context, const Nodes& elements, Span span);

// The functions that exist only for arrays, in lower case.
std::vector<std::string> ArrayFunctionNames();
// Whether `name` is one of those that a user function hides.
bool ArrayFunctionYields(std::string_view name);
// The argument that the function takes by name, such as "axis"; empty if there is none.
std::string_view ArrayFunctionOption(std::string_view name);
// Whether `node` is a call that tends to give less than it reads, and so is worth a cut.
bool Summarises(const Node& node);
// A call of one of those, or of a built-in function with a sequence among its arguments.
Bound BindArrayCall(const Context& context, std::string_view name, const Nodes& arguments,
                    Span span, const NodePtr& option = nullptr);

// `value` as a kVector of `element`, for a user function. Gives `value` itself if it is one.
Bound BindArrayArgument(const Context& context, const NodePtr& value, BaseType element);

// If `nodes` are sequences or NULL, and one type of array can hold them all, converts them to that.
void UnifySequences(Nodes& nodes);

// `node`; but if its elements can be computed straight into a record, a node whose Array has only a
// shape until ComputeDeferred. That must come before its program runs again.
NodePtr Deferred(const NodePtr& node);
bool IsDeferred(const Node& node);
void ComputeDeferred(const Value& value, uint8_t* out);

// Copies arrays into a record, a stretch of elements at a time.
class ArrayWriter {
 public:
  ArrayWriter(Builder& builder, Copier& copier) : builder_(builder), copier_(copier) {}

  // Writes a value of Kind::kArray, which is not NULL, as a flat vector.
  Ref Write(const ValueType& type, const Value& value);
  // The same for the value of a Deferred node.
  Ref WriteDeferred(const Value& value);
  // Writes the lengths of its axes, as a vector of uint32.
  Ref WriteShape(const Value& value);

 private:
  Builder& builder_;
  Copier& copier_;
  std::vector<Ref> refs_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_HOOKS_H_
