// Memory for small records, which one thread makes and another usually lets go of.
#ifndef DQUOB_SCHEMAS_RECYCLER_H_
#define DQUOB_SCHEMAS_RECYCLER_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "absl/base/config.h"

namespace dquob {

// One thread's spare blocks. A block goes back to the thread that took it, whichever thread gives
// it up, and holds one record alone. So a record that is kept for long pins no other's memory.
class Recycler {
 public:
  static constexpr size_t kAlignment = 16;
  static constexpr size_t kLargestBlock = 2048;
  // The most that each of a recycler's three lists holds. AddressSanitizer must see every free.
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  static constexpr size_t kListBytes = 0;
#else
  static constexpr size_t kListBytes = size_t{1} << 20;
#endif

  // These three are for the owning thread. After Close, the recycler deletes itself once its last
  // block is given up.
  static Recycler* Open() { return new Recycler; }
  void Close();
  // `bytes` is at most kLargestBlock.
  void* Take(size_t bytes);

  // For any thread. `own` is the calling thread's recycler, or null.
  static void GiveUp(void* block, const Recycler* own);

  // For a program that watches its heap for leaks, which spare blocks would look like. From now on,
  // every block that is given up is freed.
  static void KeepNoSpares() { list_bytes_.store(0, std::memory_order_relaxed); }

  // How many of its blocks exist, in use or spare.
  size_t blocks() const { return holds_.load() - 1; }

 private:
  static constexpr size_t kGrain = 16;

  // Comes before each block.
  struct alignas(kAlignment) Header {
    union {
      Recycler* home;  // While the block is in use.
      Header* next;    // While it is spare.
    };
    size_t bytes = 0;  // With the header, and a multiple of kGrain.
  };

  Recycler() = default;

  Header* TakeReturned(size_t bytes);
  void Sort(Header* block);
  void Return(Header* block);
  void FreeSorted();
  void FreeList(Header* first);
  void Free(Header* block);
  void DropHold();

  static inline std::atomic<size_t> list_bytes_ = kListBytes;
  static Header closed_;  // Heads the returned blocks once the owner has gone.

  // The owner's.
  std::array<Header*, kLargestBlock / kGrain + 2> sorted_{};  // By size.
  size_t sorted_bytes_ = 0;
  Header* unsorted_ = nullptr;

  // Other threads write these. The owner takes the whole list at once, so they seldom meet it here.
  alignas(64) std::atomic<Header*> returned_ = nullptr;
  std::atomic<size_t> returned_bytes_ = 0;

  alignas(64) std::atomic<size_t> holds_ = 1;  // One for each block, and the owner's.
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_RECYCLER_H_
