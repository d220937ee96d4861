// Conversions between comparable kinds. One that fails gives NULL.
#ifndef DQUOB_QUERY_EXPR_CASTS_H_
#define DQUOB_QUERY_EXPR_CASTS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "query/expr/kernel.h"
#include "query/expr/tree.h"

namespace dquob::expr {

bool CanConvert(Kind from, Kind to);

// CanConvert must hold.
Value Convert(const Value& value, const ValueType& from, Kind to, Frame& frame);
NodePtr MakeConversion(const NodePtr& value, Kind to);

// The kind that `CAST(... AS type_name)` gives. The error has no position.
absl::StatusOr<Kind> KindOfTypeName(std::string_view type_name);
// `type_name` is known, and CanConvert holds for its kind.
NodePtr MakeCast(const NodePtr& value, std::string_view type_name, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_CASTS_H_
