// The steps of a compiled program. Each names its successors, so NULL, NOT, AND and OR cost nothing
// at run time.
#ifndef DQUOB_QUERY_EXPR_STEP_H_
#define DQUOB_QUERY_EXPR_STEP_H_

#include <bit>
#include <cstdint>
#include <limits>

#include "query/expr/field_filter.h"
#include "query/expr/kernel.h"
#include "query/expr/value.h"
#include "schemas/access.h"

namespace dquob::expr {

enum class Action : uint8_t {
  kReject,
  kAccept,
  // These load a RootScalar and go to `yes`, `no`, `absent` or, if its input is absent, `null`.
  kRange,
  kRemainder,
  // These go to `yes`.
  kMove,  // *result = *source
  kCall,  // *result = what `call` gives
  // These go to `yes`, `no` or `null`.
  kBranch,  // By *source.
  kCallAndBranch,
};

// One test serves every scalar type. It loads the 8 bytes that end with the field, which lie within
// the record, since the root offset and the table's own first 4 bytes come before any field. That
// leaves the field in the top bits, where unsigned wrap-around orders signed values too; and the
// bytes below it cannot change the outcome.
struct Step {
  // Make the tests of a kRange or kRemainder. A range may wrap around.
  static Step Range(const RootScalar& field, KeyRange range);
  static Step Remainder(const RemainderFilter& filter);

  bool InRange(uint64_t bits) const {
    // Turns a real's sign and magnitude into two's complement.
    bits ^= static_cast<uint64_t>(static_cast<int64_t>(bits) >> 63) & mask;
    return bits - low <= span;
  }

  // Multiplying by the inverse of the stride's odd part divides just its multiples exactly, and
  // sends every other number above any quotient.
  bool HasRemainder(uint64_t bits) const {
    return std::rotr(((bits & mask) - low) * inverse, rotation) <= span;
  }

  // Beyond any vtable, for a step that loads no field.
  uint32_t slot = std::numeric_limits<uint32_t>::max();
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
  const Call* call = nullptr;
};

// A table with its vtable found.
class TableView {
 public:
  explicit TableView(const uint8_t* table)
      : table_(table),
        vtable_(table - Load<int32_t>(table)),
        vtable_size_(Load<uint16_t>(vtable_)) {}

  // Whether the vtable has an entry for the step's field. It has none for a step with no field.
  bool Lists(const Step& step) const { return step.slot < vtable_size_; }

  // Runs a kRange or kRemainder that it lists.
  const Step* Test(const Step& step) const {
    const auto offset = Load<uint16_t>(vtable_ + step.slot);
    if (offset == 0) [[unlikely]] {
      return step.absent;
    }
    const auto bits = Load<uint64_t>(table_ + offset + step.shift);
    if (step.action == Action::kRange ? step.InRange(bits) : step.HasRemainder(bits)) {
      // Keeps this a branch. A conditional move would make each step wait for the one before.
      asm volatile("");
      return step.yes;
    }
    return step.no;
  }

 private:
  const uint8_t* table_;
  const uint8_t* vtable_;
  uint32_t vtable_size_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_STEP_H_
