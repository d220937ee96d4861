#include "query/expr/step.h"

#include <bit>

#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

constexpr uint64_t kTopBit = uint64_t{1} << 63;

// The bits below the field in the word that a step loads.
int SpareBits(const RootScalar& field) { return 64 - 8 * static_cast<int>(ScalarSize(field.type)); }

Step Loading(Action action, const RootScalar& field, uint64_t first_key) {
  // A key counts from the most negative value, whose top bit is set.
  const uint64_t bias = IsSigned(field.type) || IsReal(field.type) ? kTopBit : 0;
  return {.slot = field.slot,
          .shift = static_cast<int32_t>(field.offset) - SpareBits(field) / 8,
          .action = action,
          .input = static_cast<uint8_t>(field.input),
          .low = (first_key << SpareBits(field)) + bias};
}

// Modulo 2^64, by Newton's method: the number of right bits starts at 3 and doubles each time.
uint64_t Inverse(uint64_t odd) {
  uint64_t inverse = odd;
  for (int i = 0; i < 5; ++i) inverse *= 2 - odd * inverse;
  return inverse;
}

}  // namespace

Step Step::Range(const RootScalar& field, KeyRange range) {
  Step step = Loading(Action::kRange, field, range.first);
  step.mask = IsReal(field.type) ? ~kTopBit : 0;
  step.span = ((range.last - range.first + 1) << SpareBits(field)) - 1;
  return step;
}

Step Step::Remainder(const RemainderFilter& filter) {
  Step step = Loading(Action::kRemainder, filter.field, filter.first);
  const int twos = std::countr_zero(filter.stride);
  step.rotation = static_cast<uint8_t>(twos + SpareBits(filter.field));
  step.mask = ~uint64_t{0} << SpareBits(filter.field);
  step.span = filter.last_index;
  step.inverse = Inverse(filter.stride >> twos);
  return step;
}

}  // namespace dquob::expr
