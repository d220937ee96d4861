#include "schemas/recycler.h"

#include <new>
#include <utility>

namespace dquob {
namespace {

// A block of just one cache line gets a line to itself. It is then fetched whole, and its neighbour
// may be in use on another core.
constexpr size_t kCacheLineBytes = 64;

void* Allocate(size_t bytes) {
  return bytes == kCacheLineBytes ? ::operator new (bytes, std::align_val_t{kCacheLineBytes})
                                  : ::operator new(bytes);
}

// Not written with `?:`, since Clang then calls both.
void Deallocate(void* block, size_t bytes) {
  if (bytes == kCacheLineBytes) {
    ::operator delete (block, std::align_val_t{kCacheLineBytes});
  } else {
    ::operator delete(block);
  }
}

}  // namespace

Recycler::Header Recycler::closed_;

void* Recycler::Take(size_t bytes) {
  bytes = (sizeof(Header) + bytes + kGrain - 1) / kGrain * kGrain;
  Header* block = sorted_[bytes / kGrain];
  if (block != nullptr) {
    sorted_[bytes / kGrain] = block->next;
    sorted_bytes_ -= bytes;
  } else {
    block = TakeReturned(bytes);
  }
  if (block == nullptr) {
    block = new (Allocate(bytes)) Header{.bytes = bytes};
    holds_.fetch_add(1, std::memory_order_relaxed);
  }
  block->home = this;
  return block + 1;
}

// Blocks are sorted only as they are needed, since each was last written on another core.
Recycler::Header* Recycler::TakeReturned(size_t bytes) {
  constexpr int kMostLooks = 4;
  if (unsorted_ == nullptr && returned_.load(std::memory_order_relaxed) != nullptr) {
    unsorted_ = returned_.exchange(nullptr, std::memory_order_acquire);
    // In the other order, the count could stay at its limit over an empty list.
    returned_bytes_.store(0, std::memory_order_relaxed);
  }
  for (int looks = 0; looks < kMostLooks && unsorted_ != nullptr; ++looks) {
    Header* const block = std::exchange(unsorted_, unsorted_->next);
    __builtin_prefetch(unsorted_, 1);
    if (block->bytes == bytes) return block;
    Sort(block);
  }
  return nullptr;
}

void Recycler::GiveUp(void* block, const Recycler* own) {
  Header* const header = static_cast<Header*>(block) - 1;
  Recycler* const home = header->home;
  home == own ? home->Sort(header) : home->Return(header);
}

void Recycler::Sort(Header* block) {
  block->next = std::exchange(sorted_[block->bytes / kGrain], block);
  sorted_bytes_ += block->bytes;
  // All of them go, so that sizes which are no longer asked for cannot fill the list for good.
  if (sorted_bytes_ > list_bytes_.load(std::memory_order_relaxed)) FreeSorted();
}

void Recycler::Return(Header* block) {
  if (returned_bytes_.load(std::memory_order_relaxed) + block->bytes >
      list_bytes_.load(std::memory_order_relaxed)) {
    return Free(block);
  }
  // Counted first, since the recycler may be deleted as soon as the block is in the list.
  returned_bytes_.fetch_add(block->bytes, std::memory_order_relaxed);
  Header* first = returned_.load(std::memory_order_relaxed);
  do {
    if (first == &closed_) return Free(block);
    block->next = first;
  } while (!returned_.compare_exchange_weak(first, block, std::memory_order_release,
                                            std::memory_order_relaxed));
}

void Recycler::Close() {
  FreeSorted();
  FreeList(unsorted_);
  FreeList(returned_.exchange(&closed_, std::memory_order_acquire));
  DropHold();
}

void Recycler::FreeSorted() {
  for (Header*& first : sorted_) FreeList(std::exchange(first, nullptr));
  sorted_bytes_ = 0;
}

// For the owner, whose own hold outlasts those of the blocks.
void Recycler::FreeList(Header* first) {
  size_t freed = 0;
  for (; first != nullptr; ++freed) {
    Header* const block = std::exchange(first, first->next);
    Deallocate(block, block->bytes);
  }
  if (freed > 0) holds_.fetch_sub(freed, std::memory_order_relaxed);
}

void Recycler::Free(Header* block) {
  Deallocate(block, block->bytes);
  DropHold();
}

void Recycler::DropHold() {
  if (holds_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

}  // namespace dquob
