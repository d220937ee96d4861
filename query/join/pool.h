#ifndef DQUOB_QUERY_JOIN_POOL_H_
#define DQUOB_QUERY_JOIN_POOL_H_

#include <algorithm>
#include <cstddef>
#include <new>
#include <utility>

namespace dquob::join {

// What the allocator is taken to add to each block.
inline constexpr size_t kBlockOverhead = 16;

// Blocks of one size. It keeps enough spare ones that a window which progress empties in batches
// does not allocate. The budget does not count them, so Trim gives back those that lie idle.
class Pool {
 public:
  explicit Pool(size_t block_bytes) : block_bytes_(block_bytes) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { Free(spares_); }

  size_t cost() const { return block_bytes_ + kBlockOverhead; }

  void* Take() {
    if (spare_ == nullptr) return ::operator new(block_bytes_);
    idle_ = std::min(idle_, --spares_);
    return std::exchange(spare_, spare_->next);
  }

  void Give(void* block) {
    if (spares_ == kMaxSpares) return ::operator delete(block);
    ++spares_;
    spare_ = new (block) Spare{spare_};
  }

  // Frees the spare blocks that have not been needed since the last call, but for a few.
  void Trim() {
    if (idle_ > kKeptSpares) Free(idle_ - kKeptSpares);
    idle_ = spares_;
  }

 private:
  // A rare channel reports its progress once in about this many events of a busy one.
  static constexpr size_t kMaxSpares = 4096;
  static constexpr size_t kKeptSpares = 128;

  struct Spare {
    Spare* next;
  };

  void Free(size_t count) {
    for (spares_ -= count; count > 0; --count)
      ::operator delete(std::exchange(spare_, spare_->next));
  }

  const size_t block_bytes_;
  Spare* spare_ = nullptr;
  size_t spares_ = 0;
  size_t idle_ = 0;  // The fewest spares since the last Trim.
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_POOL_H_
