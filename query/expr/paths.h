// Nodes that read records and envelopes. The caller has checked the types.
#ifndef DQUOB_QUERY_EXPR_PATHS_H_
#define DQUOB_QUERY_EXPR_PATHS_H_

#include <cstddef>
#include <cstdint>

#include "query/expr/tree.h"
#include "schemas/model.h"
#include "schemas/timestamp.h"

namespace dquob::expr {

NodePtr MakeInput(size_t input, const Schema& schema, bool optional, Span span);
// `op` is kTime, kStep, kSequence or kSource.
NodePtr MakeEnvelope(Op op, size_t input, bool optional, Span span);
NodePtr MakeField(NodePtr object, const Field& field, Span span);
// NULL unless the union holds `member`.
NodePtr MakeMember(NodePtr value, const EnumValue& member, Span span);
// `position` is of Kind::kInt, and counts from the end if it is negative.
NodePtr MakeElement(NodePtr vector, NodePtr position, Span span);
NodePtr MakeLength(NodePtr vector, Span span);

// What an absent scalar reads as.
Value DefaultOf(const Field& field);
// The scalar of `type` that is stored at `at`.
Value LoadScalar(BaseType type, const uint8_t* at);
// A timestamp that is taken out of a vector is NULL if it was missing there.
inline Value TimeOrNull(const Value& time) { return time.integer() == kNotATime ? Value() : time; }
// The distance between two elements of a kVector.
size_t ElementSize(const ValueType& vector);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_PATHS_H_
