// What a join holds, and what it gives up.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/state/memory_budget.h"
#include "schemas/trusted_record.h"
#include "tests/join/rig.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kEqual = "SELECT a.t FROM A a JOIN B b ON a.t = b.t";
constexpr auto kEvicted = Gap::Reason::kEvicted;

// Events at each time from `begin` up to `end`, each with its progress.
void PushRun(JoinRig& rig, char channel, int64_t begin, int64_t end) {
  for (int64_t t = begin; t < end; ++t) {
    rig.Push(channel, {.t = t, .k = t % 3});
    rig.Advance(channel, t);
  }
}

TEST(JoinWindow, StaysFlatBehindAFilterThatRejectsEverything) {
  JoinRig rig("SELECT a.t FROM A a, B b WHERE abs(a.t - b.t) <= 5 AND b.v > 0");
  uint64_t early_bytes = 0;
  for (int64_t t = 0; t < 2000; ++t) {
    PushRun(rig, 'A', t, t + 1);
    PushRun(rig, 'B', t, t + 1);
    if (t == 10) early_bytes = rig.figures(0).bytes;
  }
  EXPECT_EQ(rig.figures(0).held, 6);
  EXPECT_EQ(rig.figures(0).bytes, early_bytes);
  EXPECT_EQ(rig.figures(1).received, 0);
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(JoinWindow, AsOfHoldsOneRowForEachKey) {
  JoinRig rig("SELECT a.t FROM A a ASOF JOIN B b ON a.k = b.k AND a.t >= b.t");
  PushRun(rig, 'B', 0, 500);
  rig.Advance('A', 500);
  EXPECT_EQ(rig.figures(1).held, 3);
}

TEST(JoinWindow, KeepsToTheBudgetBehindAStalledInput) {
  const auto memory = std::make_shared<MemoryBudget>(32 << 10);
  {
    JoinRig rig(kEqual, {.memory = memory});
    for (int64_t t = 0; t < 3000; ++t) {
      rig.Push('A', {.t = t});
      ASSERT_LE(memory->used(), memory->limit());
    }
    rig.Advance('A', 3000);
    rig.Tick(0);
    const WindowFigures a = rig.figures(0);
    EXPECT_GT(a.bytes, memory->limit() * 9 / 10);
    EXPECT_LE(a.bytes, memory->used());
    EXPECT_EQ(a.held + a.evicted, 3000);
    EXPECT_EQ(rig.Lost(kEvicted, "memory"), a.evicted);
    EXPECT_LT(rig.gaps().size(), 10);
    EXPECT_FALSE(a.holds_back);
    EXPECT_TRUE(rig.figures(1).holds_back);
  }
  EXPECT_EQ(memory->used(), 0);
}

TEST(JoinWindow, ARowDoesNotKeepAliveTheBatchThatItCameIn) {
  Event event = EventOf({.t = 1});
  auto batch = std::make_shared<std::vector<uint8_t>>(1 << 16);
  const Bytes bytes = event.record.bytes();
  std::ranges::copy(bytes, batch->begin() + 1024);
  event.record = TrustedRecord::Within(TrustedRecord::Anchor(event.record.schema(), batch),
                                       Bytes(*batch).subspan(1024, bytes.size()));
  JoinRig rig(kEqual);
  rig.Deliver('A', std::move(event));
  EXPECT_EQ(batch.use_count(), 1);
  rig.Push('B', {.t = 1});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1"));
}

TEST(JoinWindow, BorrowsBeyondItsSizeUntilAnyJoinRunsOutOfMemory) {
  const auto memory = std::make_shared<MemoryBudget>(64 << 10);
  JoinRig borrower(kEqual, {.memory = memory});
  borrower.gauge(0).SetSize(10);
  PushRun(borrower, 'A', 0, 60);
  borrower.Tick(0);
  EXPECT_EQ(borrower.figures(0).held, 60);

  JoinRig other(kEqual, {.memory = memory});
  PushRun(other, 'A', 0, 100);
  borrower.Tick(1);
  EXPECT_EQ(borrower.figures(0).held, 10);
  EXPECT_EQ(borrower.Lost(kEvicted, "memory"), 50);
}

TEST(JoinWindow, AnEnforcedSizeDropsTheOldestRowsButKeepsItsFloor) {
  JoinRig rig("SELECT a.t FROM A [AUTO 30s] a JOIN B b ON a.t = b.t");
  PushRun(rig, 'A', 0, 20);
  rig.gauge(0).SetSize(1);
  rig.Tick(0);
  EXPECT_EQ(rig.figures(0).held, WindowGauge::kMinSize);
  EXPECT_EQ(rig.Lost(kEvicted, "horizon"), 12);
  PushRun(rig, 'B', 10, 14);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("12", "13"));
}

TEST(JoinWindow, RowsThatOnlyAwaitAReportOfProgressAreNotEvicted) {
  for (const char* from :
       {"JOIN B b ON abs(a.t - b.t) <= 1", "LEFT JOIN B b ON a.s = b.s AND a.k <> b.k",
        "ASOF JOIN B b ON a.k = b.k AND a.t >= b.t", "NEAREST JOIN B b WITHIN 2ns",
        "JOIN B b ON a.t = b.t JOIN C c ON b.t = c.t"}) {
    JoinRig rig(Cat("SELECT a.t FROM A a ", from), {.window_horizon = Nanos(8)});
    for (const auto& gauge : rig.rule().windows) gauge->SetSize(8);
    for (int64_t t = 1; t <= 64 * 5; ++t) {
      for (const char channel : {'A', 'B', 'C'}) {
        rig.Push(channel, {.t = t, .s = t, .k = t % 3});
        if (t % 64 == 0) rig.Advance(channel, t, t);
      }
    }
    EXPECT_LE(rig.figures(0).held, 8) << from;
    rig.Tick(0);
    EXPECT_THAT(rig.gaps(), IsEmpty()) << from;
  }
}

TEST(JoinWindow, ASizeHoldsWhenTheAwaitedProgressDoesNotCome) {
  JoinRig rig(kEqual, {.window_horizon = Nanos(8)});
  rig.gauge(0).SetSize(8);
  for (int64_t t = 0; t < 300; ++t) {
    for (const char channel : {'A', 'B'}) rig.Push(channel, {.t = t});
  }
  EXPECT_EQ(rig.figures(0).held, 8);
  // Nor is progress expected soon from a channel that has shown how far behind it keeps it.
  rig.Advance('B', -1000);
  for (int64_t t = 300; t < 330; ++t) {
    for (const char channel : {'A', 'B'}) rig.Push(channel, {.t = t});
  }
  EXPECT_EQ(rig.figures(0).held, 8);
}

TEST(JoinWindow, ALeftRowIsNotCalledUnmatchedWhenItsMatchWasEvicted) {
  JoinRig rig("SELECT a.t, b.t FROM A a LEFT JOIN B [AUTO 1s] b ON a.t = b.t");
  rig.gauge(1).SetSize(8);
  PushRun(rig, 'B', 0, 10);
  rig.Close('B');
  for (const int64_t t : {1, 2, 50}) rig.Push('A', {.t = t});
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("2 2", "50 null"));
  EXPECT_EQ(rig.Lost(kEvicted, "no result"), 1);
}

TEST(JoinWindow, LeavingAnExplicitWindowIsNoGap) {
  JoinRig rig("SELECT a.t FROM A [RANGE 9ns] a, B [ROWS 4] b WHERE a.v <> b.v");
  PushRun(rig, 'A', 0, 100);
  EXPECT_EQ(rig.figures(0).held, 10);
  PushRun(rig, 'B', 0, 100);
  EXPECT_EQ(rig.figures(1).held, 4);
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(JoinWindow, ChangesOfRateLoseNoMatchByDefault) {
  for (const bool jumps : {false, true}) {
    JoinRig rig(kEqual);
    std::vector<int64_t> times = {0};
    for (double period = 1000; times.size() < 600;) {
      period *= jumps ? (times.size() == 300 ? 100 : 1) : 1.02;
      times.push_back(times.back() + static_cast<int64_t>(period));
    }
    // B lags by 50 events, and the size is the least that housekeeping could ever choose.
    constexpr size_t kLag = 50;
    rig.gauge(0).SetSize(0);
    for (size_t i = 0; i < times.size() + kLag; ++i) {
      if (i < times.size()) PushRun(rig, 'A', times[i], times[i] + 1);
      if (i >= kLag) PushRun(rig, 'B', times[i - kLag], times[i - kLag] + 1);
      ASSERT_LE(rig.figures(0).held, kLag + 1);
    }
    EXPECT_EQ(rig.TakeRows().size(), times.size());
    EXPECT_THAT(rig.gaps(), IsEmpty());
  }
}

TEST(JoinWindow, SkewsPredictTheMatchesThatAHorizonWouldMiss) {
  // B lags by 100, so its matches lie evenly from 80 to 120 behind the newest row of A.
  JoinRig rig("SELECT a.t FROM A a, B b WHERE abs(a.t - b.t) <= 20 AND a.v <> b.v",
              {.window_horizon = Nanos(50)});
  for (int64_t t = 0; t < 1000; ++t) {
    PushRun(rig, 'A', t, t + 1);
    PushRun(rig, 'B', t - 100, t - 99);
  }
  uint64_t all = 0;
  uint64_t beyond = 0;
  for (const SkewBucket& bucket : rig.gauge(0).Skews()) {
    all += bucket.count;
    beyond += bucket.low_ns >= 112 ? bucket.count : 0;
  }
  EXPECT_EQ(all, 1000);
  EXPECT_NEAR(static_cast<double>(beyond) / 1000, 9.0 / 41, 0.01);
  ASSERT_EQ(rig.gauge(1).Skews().size(), 1);
  EXPECT_EQ(rig.gauge(1).Skews()[0].high_ns, 1);
}

TEST(WindowGauge, EachIntervalHasItsOwnEvents) {
  WindowGauge gauge({});
  for (const int64_t t : {5, 9, 7}) gauge.Sample(t);
  const WindowInterval first = gauge.TakeInterval();
  EXPECT_THAT(first, testing::FieldsAre(3, 5, 9));
  EXPECT_EQ(gauge.TakeInterval().events, 0);
  gauge.Sample(8);
  EXPECT_THAT(gauge.TakeInterval(), testing::FieldsAre(1, 8, 8));
}

TEST(WindowGauge, EachSkewFallsInANarrowBucket) {
  for (int64_t skew = 1; skew < int64_t{1} << 62; skew += skew / 3 + 1) {
    WindowGauge gauge({.enforced = true});
    gauge.AddSkew(skew);
    const SkewBucket bucket = gauge.Skews().at(0);
    EXPECT_LE(bucket.low_ns, skew);
    EXPECT_GT(bucket.high_ns, skew);
    EXPECT_LE(bucket.high_ns - bucket.low_ns, std::max<int64_t>(1, skew / 64));
  }
}

TEST(MemoryBudget, AccountsShareItAndGiveItBack) {
  const auto budget = std::make_shared<MemoryBudget>(100);
  MemoryAccount first(budget);
  {
    MemoryAccount second(budget);
    EXPECT_TRUE(first.TryTake(60));
    EXPECT_FALSE(second.TryTake(41));
    EXPECT_EQ(budget->refusals(), 1);
    EXPECT_TRUE(second.TryTake(40));
    second.Take(5);
    EXPECT_EQ(budget->used(), 105);
  }
  first.Release(10);
  EXPECT_EQ(budget->used(), 50);
}

}  // namespace
}  // namespace dquob
