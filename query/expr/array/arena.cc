#include "query/expr/array/arena.h"

#include <algorithm>
#include <memory>

namespace dquob::expr {
namespace {

// One huge event must not pin memory for the life of the query.
constexpr size_t kAlwaysKeptBytes = size_t{1} << 20;
constexpr int kMaxLeanEvaluations = 64;
// Each allocation searches the released pieces.
constexpr size_t kMaxReleased = 16;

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

void Arena::Release(const uint8_t* piece, size_t bytes) {
  if (released_.size() == kMaxReleased) released_.erase(released_.begin());
  released_.push_back({const_cast<uint8_t*>(piece), Footprint(bytes)});
}

uint8_t* Arena::Reuse(size_t bytes) {
  const auto found = std::ranges::find(released_, Footprint(bytes), &Piece::footprint);
  if (found == released_.end()) return nullptr;
  uint8_t* piece = found->at;
  released_.erase(found);
  return piece;
}

void Arena::Reset() {
  released_.clear();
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
