#ifndef DQUOB_CHANNELS_SHM_EVENT_HEAP_H_
#define DQUOB_CHANNELS_SHM_EVENT_HEAP_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/btree_map.h"
#include "base/block_source.h"
#include "base/sync.h"
#include "channels/shm/fork_mark.h"
#include "channels/shm/mapping.h"

namespace dquob {

// A node's memory for large events and batches. It takes the lowest address that fits, so that a
// stream keeps to a few warm pages. While a link lends from it, its new blocks are in segments that
// other processes can map. Past its limit it gives ordinary memory. Thread-safe.
class EventHeap final : public BlockSource, public std::enable_shared_from_this<EventHeap> {
 public:
  class Segment {
   public:
    Segment(uint32_t id, Mapping mapping, Descriptor file);

    const uint32_t id;
    const Mapping mapping;
    Descriptor file;  // None if it is private, as it is in the child of a fork.

   private:
    friend class EventHeap;

    // Guarded by the heap's lock.
    absl::btree_map<size_t, size_t> holes_;  // Sizes, by offset.
    size_t used_ = 0;
    size_t touched_ = 0;  // No page from here on has been allocated.
    int idle_trims_ = 0;
    bool is_retired_ = false;

    const ForkHook hook_;
  };

  explicit EventHeap(size_t limit) : limit_(limit) {}

  Block Take(size_t bytes) override;
  bool is_shared() const override { return lenders_.load(std::memory_order_relaxed) > 0; }
  bool Holds(const void* address) const override { return Find(address) != nullptr; }

  // Null unless another process can map it.
  std::shared_ptr<const Segment> Find(const void* address) const;
  // For a segment of which somebody may go on reading a block that is freed. Nothing more is put in
  // it, and it goes with its last block.
  void Retire(uint32_t id);
  void RetireAll();
  // Gives back the segments that have been empty at several calls in a row.
  void Trim();

  void CountLenders(int change) { lenders_ += change; }
  // Whether a link that has lent so much is to have its reader copy what comes next.
  bool IsTooMuchToLend(size_t bytes) const;

  size_t used_bytes() const { return used_; }
  size_t touched_bytes() const;

 private:
  struct Lease;
  using Segments = std::vector<std::shared_ptr<Segment>>;

  // False if there is no room. `untouched` is where the block's new pages begin.
  bool Carve(Segment& segment, Lease& lease, size_t& untouched)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Segment* AddSegment(size_t block_bytes, bool is_shareable) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Free(const Lease& lease);
  // The caller unmaps the result, with no lock held.
  Segments RemoveEmpty(int least_idle_trims) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t limit_;
  std::atomic<int> lenders_ = 0;
  std::atomic<size_t> used_ = 0;

  mutable Mutex mutex_;
  Segments segments_ ABSL_GUARDED_BY(mutex_);
  size_t touched_ ABSL_GUARDED_BY(mutex_) = 0;
  uint32_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_EVENT_HEAP_H_
