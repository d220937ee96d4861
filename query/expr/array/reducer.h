// What array_sum() and its like do, whether to a whole array, along axes or to blocks.
#ifndef DQUOB_QUERY_EXPR_ARRAY_REDUCER_H_
#define DQUOB_QUERY_EXPR_ARRAY_REDUCER_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "query/expr/array/array.h"
#include "query/expr/array/cells.h"
#include "query/expr/coercion.h"

namespace dquob::expr {

struct Reducer {
  // Writes what `whole` makes of `part`, with NaN or NaT for NULL. False if the type has neither.
  bool Store(const Array& part, uint8_t* out) const;

  ValueType element;
  ValueType result;
  Value (*whole)(const Array& array, BaseType type) = nullptr;
  std::optional<Fold> fold;  // Set if Cells can do the same for many parts at once.
};

// For the function `name`, such as "array_sum", and an `array` of scalars. Errors begin with `who`.
absl::StatusOr<Reducer> FindReducer(const Context& context, std::string_view name,
                                    std::string_view who, const Node& array, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_REDUCER_H_
