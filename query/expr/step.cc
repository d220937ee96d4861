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
  step.span = ((range.last - range.first + 1) << SpareBits(field)) - 1;
  if (!IsReal(field.type)) return step;
  // Reals of one sign lie together as they are, the negative ones in reverse.
  const uint64_t zero = field.KeyOf(Value::Real(0.0));
  if (range.first > range.last || (range.first < zero && range.last >= zero)) {
    step.mask = ~kTopBit;
  } else if (range.last < zero) {
    step.low = InOrder(step.low + step.span, ~kTopBit);
  }
  return step;
}

Step Step::Read(const RootScalar& field) {
  Step step =
      Loading(field.type == BaseType::kFloat ? Action::kReadFloat : Action::kRead, field, 0);
  step.rotation = static_cast<uint8_t>(SpareBits(field));
  step.mask = IsSigned(field.type) ? ~uint64_t{0} : field.LastKey();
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
