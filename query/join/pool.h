#ifndef DQUOB_QUERY_JOIN_POOL_H_
#define DQUOB_QUERY_JOIN_POOL_H_

#include <cstddef>
#include <new>
#include <utility>

namespace dquob::join {

// What the allocator is taken to add to each block.
inline constexpr size_t kBlockOverhead = 16;

// Blocks of one size. It keeps enough spare ones that a window which progress empties in batches
// does not allocate, and too few to matter to the budget.
class Pool {
 public:
  explicit Pool(size_t block_bytes) : block_bytes_(block_bytes) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    while (spare_ != nullptr) ::operator delete(std::exchange(spare_, spare_->next));
  }

  size_t cost() const { return block_bytes_ + kBlockOverhead; }

  void* Take() {
    if (spare_ == nullptr) return ::operator new(block_bytes_);
    --spares_;
    return std::exchange(spare_, spare_->next);
  }

  void Give(void* block) {
    if (spares_ == kMaxSpares) return ::operator delete(block);
    ++spares_;
    spare_ = new (block) Spare{spare_};
  }

 private:
  static constexpr size_t kMaxSpares = 128;

  struct Spare {
    Spare* next;
  };

  const size_t block_bytes_;
  Spare* spare_ = nullptr;
  size_t spares_ = 0;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_POOL_H_
