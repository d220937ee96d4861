#include "schemas/recycler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "base/status.h"
#include "schemas/trusted_record.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

std::vector<void*> TakeMany(Recycler& recycler, size_t count, size_t bytes) {
  std::vector<void*> blocks(count);
  for (void*& block : blocks) block = recycler.Take(bytes);
  return blocks;
}

void GiveUpElsewhere(const std::vector<void*>& blocks) {
  std::jthread([&] {
    for (void* block : blocks) Recycler::GiveUp(block, nullptr);
  }).join();
}

TEST(Recycler, ABlockIsUsedAgainWhicheverThreadGivesItUp) {
  if (Recycler::kListBytes == 0) GTEST_SKIP() << "nothing is recycled in this build";
  Recycler* const recycler = Recycler::Open();
  for (int round = 0; round < 10; ++round) {
    GiveUpElsewhere(TakeMany(*recycler, 100, 600));
    for (void* block : TakeMany(*recycler, 100, 600)) Recycler::GiveUp(block, recycler);
  }
  EXPECT_EQ(recycler->blocks(), 100);
  recycler->Close();
}

TEST(Recycler, KeepsLittleOfABurst) {
  constexpr size_t kBytes = 1000;
  Recycler* const recycler = Recycler::Open();
  const std::vector<void*> own = TakeMany(*recycler, 5000, kBytes);
  GiveUpElsewhere(TakeMany(*recycler, 5000, kBytes));
  for (void* block : own) Recycler::GiveUp(block, recycler);
  EXPECT_LE(recycler->blocks() * kBytes, 2 * Recycler::kListBytes);
  recycler->Close();
}

TEST(Recycler, BlocksInUseNeverOverlap) {
  std::mt19937 random(5);
  Recycler* const recycler = Recycler::Open();
  std::vector<std::span<uint8_t>> in_use;
  const auto give_up = [&](size_t index) {
    std::swap(in_use[index], in_use.back());
    const std::span<uint8_t> block = in_use.back();
    in_use.pop_back();
    ASSERT_EQ(std::ranges::count(block, block.front()), block.size());
    Recycler::GiveUp(block.data(), random() % 2 == 0 ? recycler : nullptr);
  };
  for (int step = 0; step < 20'000; ++step) {
    if (random() % 400 < in_use.size()) {
      give_up(random() % in_use.size());
      continue;
    }
    const size_t bytes = step % 50 == 0 ? Recycler::kLargestBlock : 1 + random() % 300;
    in_use.emplace_back(static_cast<uint8_t*>(recycler->Take(bytes)), bytes);
    ASSERT_EQ(reinterpret_cast<uintptr_t>(in_use.back().data()) % Recycler::kAlignment, 0);
    std::memset(in_use.back().data(), step, bytes);
  }
  while (!in_use.empty()) give_up(0);
  recycler->Close();
}

TEST(RecycledRecord, OutlivesItsThreadAndEveryOtherCopyOfItsSchema) {
  std::vector<Record> records;
  std::jthread([&] {
    // More types than a thread remembers.
    for (int n = 0; n < 30; ++n) {
      const Schema schema =
          Schema::FromText(Cat("table T", n, " { n: long; key: int; pad: [ubyte]; }")).value();
      for (int copy = 0; copy < 3; ++copy) {
        records.push_back(TrustedRecord::Copy(schema, Sample(n, 100 * n).bytes()));
      }
    }
  }).join();
  for (size_t i = 0; i < records.size(); ++i) {
    EXPECT_EQ(records[i].schema().name(), Cat("T", i / 3));
    EXPECT_EQ(Spell(Event{.record = std::move(records[i])}), Cat(i / 3));
  }
}

TEST(RecycledRecord, LetsGoOfItsBufferAtOnce) {
  const Record sample = Sample(7);
  const Buffer buffer = Buffer::Own(std::vector(sample.bytes().begin(), sample.bytes().end()));
  Record shared = TrustedRecord::Share(SampleSchema(), buffer);
  TrustedRecord::Unbatch(shared);
  EXPECT_EQ(shared.bytes().data(), buffer.bytes().data());
  EXPECT_EQ(buffer.owner().use_count(), 2);
  std::jthread([&] { shared = {}; }).join();
  EXPECT_EQ(buffer.owner().use_count(), 1);
}

TEST(RecycledRecord, ThreadsLetGoOfRecordsWhileTheirMakerGoesOnAndExits) {
  std::vector<std::jthread> readers;
  std::jthread([&] {
    for (int batch = 0; batch < 40; ++batch) {
      std::vector<Record> records;
      for (int n = 0; n < 200; ++n) records.push_back(Sample(batch, n));
      readers.emplace_back([batch, records = std::move(records)]() mutable {
        for (Record& record : records) {
          EXPECT_EQ(Spell(Event{.record = std::move(record)}), Cat(batch));
        }
      });
    }
  }).join();
}

}  // namespace
}  // namespace dquob
