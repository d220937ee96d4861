#include "channels/shm/event_heap.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>
#include <utility>
#include <vector>

namespace dquob {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

std::shared_ptr<EventHeap> SharedHeap(size_t limit = 256 * kMiB) {
  auto heap = std::make_shared<EventHeap>(limit);
  heap->CountLenders(1);
  return heap;
}

TEST(EventHeap, BlocksNeverOverlapAndItsPagesStayWithinTheLimit) {
  struct Held {
    Block block;
    size_t bytes;
    uint8_t fill;
  };
  for (const uint32_t seed : {1, 2, 3}) {
    std::mt19937 random(seed);
    const size_t limit = seed * 4 * kMiB;
    const std::shared_ptr<EventHeap> heap = SharedHeap(limit);
    std::vector<Held> held;
    for (int step = 0; step < 600; ++step) {
      if (held.size() < random() % 40) {
        const size_t bytes = 1 + random() % (random() % 8 == 0 ? 2 * kMiB : 100'000);
        held.push_back({heap->Take(bytes), bytes, static_cast<uint8_t>(step)});
        ASSERT_EQ(reinterpret_cast<uintptr_t>(held.back().block.data) % Block::kAlignment, 0);
        std::memset(held.back().block.data, step, bytes);
      } else if (!held.empty()) {
        std::swap(held[random() % held.size()], held.back());
        const Held& last = held.back();
        ASSERT_EQ(
            std::memcmp(last.block.data, std::vector(last.bytes, last.fill).data(), last.bytes), 0);
        held.pop_back();
      }
      ASSERT_LE(heap->touched_bytes(), limit);
    }
    held.clear();
    EXPECT_EQ(heap->used_bytes(), 0);
    EXPECT_TRUE(heap->Holds(heap->Take(limit - kMiB).data));
  }
}

TEST(EventHeap, ReusesTheSameMemoryAndGivesItBackWhenIdle) {
  const auto heap = std::make_shared<EventHeap>(256 * kMiB);
  const uint8_t* const first = heap->Take(40 * kMiB).data;
  heap->Trim();
  EXPECT_EQ(heap->Take(40 * kMiB).data, first);
  EXPECT_FALSE(heap->Holds(first));
  EXPECT_EQ(heap->touched_bytes(), 40 * kMiB);
  for (int i = 0; i < 5; ++i) heap->Trim();
  EXPECT_EQ(heap->touched_bytes(), 0);
}

TEST(EventHeap, NobodyElseCanChangeASegment) {
  const std::shared_ptr<EventHeap> heap = SharedHeap();
  const Block block = heap->Take(kMiB);
  const int file = heap->Find(block.data)->file.get();
  EXPECT_EQ(mmap(nullptr, kMiB, PROT_WRITE, MAP_SHARED, file, 0),
            MAP_FAILED);  // NOLINT(performance-no-int-to-ptr)
  EXPECT_EQ(ftruncate(file, 0), -1);
  EXPECT_EQ(pwrite(file, "x", 1, 0), -1);
}

TEST(EventHeap, AChildWritesOnlyItsOwnCopyAndKeepsNoIdleSegment) {
  const std::shared_ptr<EventHeap> heap = SharedHeap();
  const Block block = heap->Take(kMiB);
  const uint8_t* const idle = heap->Take(40 * kMiB).data;
  *block.data = 1;
  const pid_t child = fork();
  if (child == 0) _exit(std::exchange(*block.data, 2) == 1 && heap->Find(idle) == nullptr ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(*block.data, 1);
}

TEST(EventHeap, ABlockThatAChildMaySeeIsNeverReused) {
  const std::shared_ptr<EventHeap> heap = SharedHeap();
  Block block = heap->Take(kMiB);
  const uint32_t segment = heap->Find(block.data)->id;
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  block = {};
  block = heap->Take(kMiB);
  EXPECT_NE(heap->Find(block.data)->id, segment);
  EXPECT_EQ(heap->touched_bytes(), kMiB);
}

}  // namespace
}  // namespace dquob
