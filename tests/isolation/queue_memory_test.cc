#include "channels/queue_memory.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/status.h"
#include "channels/queue.h"
#include "quoblet/api/default_memory.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using testing::ElementsAre;

constexpr size_t kMiB = size_t{1} << 20;

class SharedMemoryBudget : public testing::Test {
 protected:
  std::shared_ptr<Queue> NewQueue(Overflow overflow, const std::string& reader = "") {
    auto queue = std::make_shared<Queue>(QueueLimits{overflow, 64 * kMiB});
    Sink::Enlist(queue, memory_, reader);
    return queue;
  }
  static void Put(const Record& record, Queue& queue) {
    Offer offer(record);
    queue.PutEvent(offer);
  }

  bool is_pressed_ = false;
  std::shared_ptr<QueueMemory> memory_ =
      std::make_shared<QueueMemory>(4 * kMiB, [this] { is_pressed_ = true; });
};

TEST_F(SharedMemoryBudget, AnEventCountsOnceHoweverManyWaitForIt) {
  std::vector<std::shared_ptr<Queue>> queues;
  const Record record = Sample(1, kMiB);
  for (int i = 0; i < 30; ++i) Put(record, *queues.emplace_back(NewQueue(Overflow::kDrop)));
  EXPECT_GE(memory_->used(), kMiB);
  EXPECT_LT(memory_->used(), kMiB + kMiB / 50);
  queues.resize(1);
  EXPECT_GE(memory_->used(), kMiB);
  queues.clear();
  EXPECT_EQ(memory_->used(), 0);
}

TEST_F(SharedMemoryBudget, TheReaderThatIsFurthestBehindGivesWay) {
  const auto far = NewQueue(Overflow::kDrop, "far");
  const auto near = NewQueue(Overflow::kDrop, "near");
  for (int n = 0; n < 30; ++n) Put(Sample(n, 100'000), *far);
  for (int n = 0; !is_pressed_; ++n) Put(Sample(n, 100'000), *near);
  EXPECT_THAT(memory_->Relieve(), ElementsAre("far"));
  EXPECT_EQ(near->level().lost, 0);
  ASSERT_NE(far->Front(), nullptr);
  const Item first = far->Pop();
  ASSERT_NE(first.gap(), nullptr);
  EXPECT_EQ(first.gap()->count, far->level().lost);
  EXPECT_THAT(first.gap()->detail, testing::HasSubstr("used up their memory"));
}

// The model is that of the contract: a bound, an exact account for each reader, and nothing left.
TEST_F(SharedMemoryBudget, AnyMixOfReadersStaysWithinItAndAccountsForEveryEvent) {
  constexpr size_t kLargest = 40'000;
  std::mt19937 random(15);
  struct Reader {
    std::shared_ptr<Queue> queue;
    uint64_t put = 0;
    uint64_t told = 0;
  };
  std::vector<Reader> readers;
  readers.reserve(12);
  for (int i = 0; i < 12; ++i)
    readers.push_back({NewQueue(i % 3 == 0 ? Overflow::kBlock : Overflow::kDrop)});
  const auto take = [](Reader& reader) {
    if (reader.queue->Front() == nullptr) return false;
    const Item item = reader.queue->Pop();
    EXPECT_FALSE(item.gap() != nullptr && reader.queue->blocks());
    reader.told += item.gap() != nullptr ? item.gap()->count.value_or(0) : 1;
    return true;
  };
  for (int n = 0; n < 4000; ++n) {
    const Record record = Sample(n, random() % (n % 2 == 0 ? kLargest : 2000));
    for (Reader& reader : readers) {
      if (random() % 3 > 0 || !reader.queue->HasRoom(record.bytes().size())) continue;
      Put(record, *reader.queue);
      ++reader.put;
    }
    take(readers[random() % 4]);
    // The loop may be slow to come.
    if (is_pressed_ && random() % 50 == 0 && std::exchange(is_pressed_, false)) memory_->Relieve();
    ASSERT_LE(memory_->used(), 4 * kMiB + readers.size() * kLargest);
  }
  for (Reader& reader : readers) {
    while (take(reader)) continue;
    EXPECT_EQ(reader.told, reader.put);
  }
  EXPECT_EQ(memory_->used(), 0);
}

TEST(DefaultMemory, IsAQuarterOfTheTightestCgroupAbove) {
  const std::string root = Cat(testing::TempDir(), "cgroups", getpid());
  const auto write = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text;
  };
  write("/proc/self/cgroup", "0::/job/step\n");
  write("/sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(DefaultMemoryBytes(root), 512 * kMiB);
  write("/sys/fs/cgroup/job/memory.max", Cat(400 * kMiB, "\n"));
  EXPECT_EQ(DefaultMemoryBytes(root), 100 * kMiB);
  write("/proc/self/cgroup", "5:cpu:/\n4:memory:/old\n");
  write("/sys/fs/cgroup/memory/old/memory.limit_in_bytes", Cat(80 * kMiB, "\n"));
  EXPECT_EQ(DefaultMemoryBytes(root), 20 * kMiB);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace dquob
