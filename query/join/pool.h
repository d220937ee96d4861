#ifndef DQUOB_QUERY_JOIN_POOL_H_
#define DQUOB_QUERY_JOIN_POOL_H_

#include <cstddef>
#include <new>
#include <vector>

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
    for (void* block : spare_) ::operator delete(block);
  }

  size_t cost() const { return block_bytes_ + kBlockOverhead; }

  void* Take() {
    if (spare_.empty()) return ::operator new(block_bytes_);
    void* block = spare_.back();
    spare_.pop_back();
    return block;
  }

  void Give(void* block) {
    if (spare_.size() < kMaxSpare) {
      spare_.push_back(block);
    } else {
      ::operator delete(block);
    }
  }

 private:
  static constexpr size_t kMaxSpare = 128;

  const size_t block_bytes_;
  std::vector<void*> spare_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_POOL_H_
