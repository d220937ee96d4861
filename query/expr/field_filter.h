// Conditions that come down to a set of values of one scalar, reached without following an offset.
// They compile to the fastest steps, and give the keys by which filters are looked up.
#ifndef DQUOB_QUERY_EXPR_FIELD_FILTER_H_
#define DQUOB_QUERY_EXPR_FIELD_FILTER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "channels/index/outline.h"
#include "query/expr/tree.h"
#include "query/expr/value.h"
#include "schemas/model.h"

namespace dquob::expr {

// A scalar in an input's root table, or in a struct there.
struct RootScalar {
  static std::optional<RootScalar> Of(const Node& node);

  bool operator==(const RootScalar& other) const {
    return input == other.input && slot == other.slot && offset == other.offset;
  }

  // A key numbers the type's bit patterns from 0 in the order of their values. -0.0 comes just
  // before 0.0, and NaNs lie beyond the infinities.
  uint64_t KeyOf(const Value& value) const;
  uint64_t LastKey() const { return ~uint64_t{0} >> (64 - 8 * ScalarSize(type)); }

  size_t input = 0;
  uint16_t slot = 0;
  uint32_t offset = 0;  // Within the struct at `slot`.
  BaseType type = BaseType::kNone;
  Value absent;  // What it reads as if the slot is empty.
};

struct FieldFilter {
  // A set with more ranges is better served by hashing.
  static constexpr size_t kMaxRanges = 8;

  // The values for which `condition` is `truth`, if it has this form.
  static std::optional<FieldFilter> Of(const Node& condition, bool truth);

  // The values for which `field <comparison> constant` is TRUE.
  static FieldFilter Compared(const RootScalar& field, Comparison comparison, const Node& constant);

  // Intersects with `other` if `both`, or else unites. Gives false, and changes nothing, if that is
  // on another field or the result would have too many ranges.
  bool Combine(const FieldFilter& other, bool both);

  bool Passes(const Value& value) const;

  RootScalar field;
  std::vector<KeyRange> ranges;  // In order, and not touching.
  bool passes_null = false;
};

// `field % modulus = remainder`: the keys `first + i * stride` for i in [0, last_index].
struct RemainderFilter {
  // `comparison` may be `=` or `<>`, which is left for the caller to tell apart.
  static std::optional<RemainderFilter> Of(const Node& comparison);

  bool Matches(const Value& value) const;

  RootScalar field;
  uint64_t first = 0;
  uint64_t stride = 1;
  uint64_t last_index = 0;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FIELD_FILTER_H_
