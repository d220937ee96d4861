#include "query/expr/array/arena.h"

#include <memory>

namespace dquob::expr {
namespace {

// One huge event must not pin memory for the life of the query.
constexpr size_t kAlwaysKeptBytes = size_t{1} << 20;
constexpr int kMaxLeanEvaluations = 64;

std::unique_ptr<uint8_t[]> NewMemory(size_t bytes) {
  return std::make_unique_for_overwrite<uint8_t[]>(bytes + Arena::kAlignment);
}

uint8_t* Aligned(uint8_t* memory) {
  return memory + (-reinterpret_cast<uintptr_t>(memory) & (Arena::kAlignment - 1));
}

}  // namespace

uint8_t* Arena::Allocate(size_t bytes) {
  const size_t start = used_;
  used_ += Footprint(bytes);
  if (used_ <= capacity_) return Aligned(main_.get()) + start;
  return Aligned(overflow_.emplace_back(NewMemory(Footprint(bytes))).get());
}

void Arena::Reset() {
  const bool lean = capacity_ > kAlwaysKeptBytes && used_ < capacity_ / 4;
  lean_evaluations_ = lean ? lean_evaluations_ + 1 : 0;
  if (used_ > capacity_ || lean_evaluations_ > kMaxLeanEvaluations) {
    overflow_.clear();
    main_.reset();
    capacity_ = used_ + used_ / 4;
    main_ = NewMemory(capacity_);
  }
  used_ = 0;
}

}  // namespace dquob::expr
