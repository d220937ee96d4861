// The steps of a compiled program. Each names its successors, so NULL, NOT, AND and OR cost nothing
// at run time.
#ifndef DQUOB_QUERY_EXPR_STEP_H_
#define DQUOB_QUERY_EXPR_STEP_H_

#include <bit>
#include <cstdint>
#include <span>

#include "query/expr/field_filter.h"
#include "query/expr/kernel.h"
#include "query/expr/value.h"

namespace dquob::expr {

enum class Action : uint8_t {
  kReject,
  kAccept,
  // These load a RootScalar and go to `yes`, `no`, `absent` or, if its input is absent, `null`.
  kRange,
  kRemainder,
  // These go to `yes`.
  kRead,  // *result = a RootScalar that is no bool or float; *source if it is absent.
  kReadFloat,
  kMove,  // *result = *source
  kCall,  // *result = what `call` gives
  // These go to `yes`, `no` or `null`.
  kBranch,  // By *source.
  kCallAndBranch,
};

// With a mask of all but the top bit, turns a real's sign and magnitude into two's complement. With
// none, leaves an integer alone.
inline uint64_t InOrder(uint64_t bits, uint64_t mask) {
  return bits ^ (static_cast<uint64_t>(static_cast<int64_t>(bits) >> 63) & mask);
}

// Divides by `odd << twos`, given the inverse of `odd`. That is exact for a multiple, and sends any
// other number above every quotient.
inline uint64_t Quotient(uint64_t n, uint64_t inverse, int twos) {
  return std::rotr(n * inverse, twos);
}

// One test serves every scalar type. It loads the 8 bytes that end with the field, which lie within
// the record, since the root offset and the table's own first 4 bytes come before any field. That
// leaves the field in the top bits, where unsigned wrap-around orders signed values too; and the
// bytes below it cannot change the outcome.
struct Step {
  // Make the steps that load a field, all but their exits and registers. A range may wrap around.
  static Step Range(const RootScalar& field, KeyRange range);
  static Step Remainder(const RemainderFilter& filter);
  static Step Read(const RootScalar& field);

  bool Passes(uint64_t bits) const {
    if (action == Action::kRange) return InOrder(bits, mask) - low <= span;
    return Quotient((bits & mask) - low, inverse, rotation) <= span;
  }

  Value Extract(uint64_t bits) const {
    const uint64_t field = static_cast<uint64_t>(static_cast<int64_t>(bits) >> rotation) & mask;
    if (action == Action::kRead) return Value::Uint(field);
    return Value::Real(std::bit_cast<float>(static_cast<uint32_t>(field)));
  }

  uint16_t slot = 0;
  int32_t shift = 0;  // From the start of the slot's value to the 8 bytes.
  Action action = Action::kReject;
  uint8_t rotation = 0;
  uint8_t input = 0;
  bool reads_text = false;  // The call's arguments count as work.
  uint64_t mask = 0;
  uint64_t low = 0;
  uint64_t span = 0;
  const Step* yes = nullptr;
  const Step* no = nullptr;
  const Step* absent = nullptr;
  const Step* null = nullptr;
  uint64_t inverse = 0;

  Value* result = nullptr;
  const Value* source = nullptr;
  Kernel kernel = nullptr;
  Call call;
  // Those of the call's arguments that make it NULL if they are.
  std::span<const Value* const> guards;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_STEP_H_
