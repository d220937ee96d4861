// The argument `axis`: one integer or a vector of them, counted from the end if negative.
#ifndef DQUOB_QUERY_EXPR_ARRAY_AXES_H_
#define DQUOB_QUERY_EXPR_ARRAY_AXES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "query/expr/array/array.h"
#include "query/expr/coercion.h"

namespace dquob::expr {

// One integer for each axis, or fewer.
struct AxisList {
  std::span<const int64_t> all() const { return {values.data(), size}; }
  // "[2, 5]"
  std::string Text() const;

  std::array<int64_t, kMaxRank> values{};
  uint32_t size = 0;
};

// `node` as a vector of integers.
Bound ExpectIntegers(const Context& context, const NodePtr& node, std::string_view who);
// The elements of such a vector, which are of `type`. Nothing if there are more than kMaxRank, or
// one is too large for an int64.
std::optional<AxisList> ReadIntegers(const Array& vector, BaseType type);

// `node` as an integer or, if `several`, a vector of them. It refuses constants that name an axis
// twice, or one that `array` cannot have.
Bound ExpectAxes(const Context& context, const NodePtr& node, const Node& array, bool several);
// How many axes such a node names; kUnknownRank if that depends on the event.
uint32_t CountAxes(const Node& axes);
// The axes that argument `i` names, from 0. Nothing, with a warning, unless they are distinct axes
// of `array`.
std::optional<AxisList> ReadAxes(const Call& call, size_t i, const Array& array);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_AXES_H_
