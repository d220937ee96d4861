// A join of several inputs that learns which to probe first.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "query/adapt/board.h"
#include "query/state/memory_budget.h"
#include "tests/join/rig.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kChain =
    "SELECT a.id, b.id, c.id FROM A a, B b, C c WHERE a.k = b.k AND b.v = c.v"
    " AND abs(a.t - b.t) <= 4 AND abs(b.t - c.t) <= 4";

std::vector<std::string> PlacesOf(const char* sql) {
  const JoinRig rig(sql, {.parameters = {{"p", int64_t{1}}, {"r", std::string("5ns")}}});
  std::vector<std::string> places;
  for (const auto& ordering : rig.rule().orderings) {
    places.push_back(ordering->info().place + ": " + ordering->Spell(ordering->order()));
  }
  return places;
}

TEST(JoinProbes, OnlyInnerJoinsToOneHubChangePlaces) {
  EXPECT_THAT(PlacesOf(kChain), ElementsAre("probes from b: join with a, join with c"));
  EXPECT_THAT(PlacesOf("SELECT a.t FROM A a JOIN B b ON a.k = b.k LEFT JOIN C c ON a.k = c.k"),
              IsEmpty());
  EXPECT_THAT(PlacesOf("SELECT a.t FROM A a, B b, C [LATEST] c WHERE a.k = b.k AND a.k = c.k"),
              IsEmpty());
  EXPECT_THAT(PlacesOf("SELECT a.t FROM A a, B b WHERE a.k < b.k AND a.v < b.v"),
              ElementsAre("terms of the join with b: a.k < b.k AND a.v < b.v"));
}

TEST(JoinProbes, AParameterPinsThemUnlessItTestsOneInput) {
  EXPECT_THAT(PlacesOf("SELECT a.t FROM A a, B b, C c WHERE a.k = b.k + $p AND b.v = c.v"),
              IsEmpty());
  EXPECT_THAT(PlacesOf("SELECT a.t FROM A [RANGE $r] a, B b, C c WHERE a.k = b.k AND b.v = c.v"),
              IsEmpty());
  EXPECT_THAT(PlacesOf("SELECT a.t FROM A a, B b, C c WHERE a.k = b.k AND b.v = c.v AND a.v > $p"),
              testing::Contains("probes from b: join with a, join with c"));
}

TEST(JoinProbes, NoOrderChangesWhatANewParameterMatches) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    JoinRig rig("SELECT a.id FROM A a, B b, C c WHERE a.k = b.k + $p AND b.v = c.v",
                {.parameters = {{"p", int64_t{0}}}});
    for (const auto& ordering : rig.rule().orderings) ordering->Shuffle(seed);
    rig.Push('A', {.id = 7});
    rig.Push('B', {});
    rig.SetParameters({{"p", int64_t{1}}});
    rig.Push('C', {});
    EXPECT_THAT(rig.TakeRows(), ElementsAre("7")) << seed;
  }
}

TEST(JoinProbes, TheMoreSelectiveIsAdvisedAndTheAdviceFollowsTheData) {
  Instant now;
  const auto board = std::make_shared<OrderingBoard>([] {});
  board->SetClock([&] { return now; });
  JoinRig adaptive(kChain);
  JoinRig fixed(kChain);
  Ordering& ordering = *adaptive.rule().orderings[0];
  board->Add(adaptive.rule().orderings[0], "j");

  std::mt19937_64 random(5);
  int64_t t = 0;
  // Gives the number of reorders so far.
  const auto run = [&](int64_t keys_of_a, int64_t keys_of_c) {
    uint64_t reorders = 0;
    for (const int64_t end = t + 1200; t < end; ++t) {
      now += std::chrono::milliseconds(10);
      const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
      const Sample sample{.id = t, .t = t, .k = below(keys_of_a), .v = below(keys_of_c)};
      for (const char channel : {'A', 'B', 'C'}) {
        Sample own = sample;
        if (channel == 'A') own.k = below(keys_of_a);
        if (channel == 'C') own.v = below(keys_of_c);
        for (JoinRig* rig : {&adaptive, &fixed}) {
          rig->Push(channel, own);
          rig->Advance(channel, t);
        }
      }
      for (const OrderReport& report : board->Review()) {
        if (report.gain.value_or(0) > 1.5) ordering.Reorder();
        reorders = report.reorders;
      }
    }
    return reorders;
  };
  EXPECT_EQ(run(1, 100), 1);
  EXPECT_EQ(ordering.Spell(ordering.order()), "join with c, join with a");
  EXPECT_LT(2 * adaptive.figures(0).bytes + 2 * adaptive.figures(1).bytes,
            fixed.figures(0).bytes + fixed.figures(1).bytes);
  EXPECT_EQ(run(12, 12), 1);
  EXPECT_EQ(run(100, 1), 2);
  EXPECT_EQ(ordering.Spell(ordering.order()), "join with a, join with c");

  std::vector<std::string> rows = adaptive.TakeRows();
  std::vector<std::string> expected = fixed.TakeRows();
  std::ranges::sort(rows);
  std::ranges::sort(expected);
  EXPECT_EQ(rows, expected);
  EXPECT_GT(rows.size(), 1000);
}

TEST(JoinProbes, AnOrderThatWouldNotFitInMemoryIsNotTaken) {
  JoinRig rig("SELECT a.id FROM A a, B b, C c WHERE a.k = b.k AND b.v = c.v",
              {.memory = std::make_shared<MemoryBudget>(256 << 10)});
  for (int64_t i = 0; i < 100; ++i) {
    rig.Push('B', {.k = i});
    rig.Push('C', {});
  }
  Ordering& ordering = *rig.rule().orderings[0];
  for (uint64_t seed = 0; ordering.order()[0] == 0; ++seed) ordering.Shuffle(seed);
  rig.Push('A', {.k = 7});
  rig.Tick(0);
  EXPECT_EQ(rig.TakeRows().size(), 100);
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

}  // namespace
}  // namespace dquob
