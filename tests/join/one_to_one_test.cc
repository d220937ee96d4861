#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "query/state/memory_budget.h"
#include "tests/join/model.h"
#include "tests/join/rig.h"

namespace dquob {
namespace {

using join_model::Combination;
using join_model::Stream;
using testing::ElementsAre;
using testing::IsEmpty;

std::string PairsWithin(int64_t within) {
  return Cat("SELECT a.id, b.id FROM A a NEAREST LEFT JOIN B b WITHIN ", within, "ns ONE TO ONE");
}

// The results, if the side `flooded` goes on to have rows at every time that its progress allows,
// and the other has no more. That is the best that can befall one side, and the worst for the
// other, so a result that both floods give is certain.
std::set<std::string> AfterFlood(std::array<Stream, 2> sides, size_t flooded, int64_t progress,
                                 int64_t within) {
  Stream flood;
  for (const Sample& other : sides[1 - flooded]) {
    flood.push_back({.id = -1, .t = std::max(progress, other.t)});
  }
  sides[flooded].insert(sides[flooded].end(), flood.begin(), flood.end());
  std::vector<Combination> lefts;
  for (const Sample& sample : sides[0]) lefts.push_back({&sample});
  std::set<std::string> results;
  for (const Combination& row : join_model::JoinByLoops(
           lefts,
           {.way = join_model::Way::kOneToOne, .outer = true, .low = -within, .high = within},
           sides[1], 1)) {
    results.insert(Cat(row[0]->id, " ", row[1] != nullptr ? Cat(row[1]->id) : "null"));
  }
  return results;
}

std::string TimesOf(const Stream& stream) {
  std::string times;
  for (const Sample& sample : stream) times += Cat(sample.t, " ");
  return times;
}

TEST(OneToOne, GivesEachResultJustWhenProgressMakesItCertain) {
  size_t early = 0;
  for (uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    join_model::Dice dice(seed);
    const int64_t within = dice.Between(0, 15);
    const std::array<Stream, 2> streams = {RandomStream(dice), RandomStream(dice)};
    JoinRig rig(PairsWithin(within));
    std::array<Stream, 2> sent;
    std::array<int64_t, 2> progress = {-1000, -1000};
    std::set<std::string> given;
    for (int step = 0; step < 50; ++step) {
      const auto side = static_cast<size_t>(dice.Between(0, 1));
      const auto rest = std::span(streams[side]).subspan(sent[side].size());
      if (rest.empty()) continue;
      if (dice.OneIn(2)) {
        progress[side] = std::ranges::min(rest, {}, &Sample::t).t;
        rig.Advance("AB"[side], progress[side]);
      } else {
        rig.Push("AB"[side], sent[side].emplace_back(rest[0]));
      }
      for (const std::string& row : rig.TakeRows()) ASSERT_TRUE(given.insert(row).second);
      std::set<std::string> certain;
      std::ranges::set_intersection(AfterFlood(sent, 0, progress[0], within),
                                    AfterFlood(sent, 1, progress[1], within),
                                    std::inserter(certain, certain.end()));
      ASSERT_EQ(given, certain) << "within " << within << ", progress " << progress[0] << " and "
                                << progress[1] << ", times " << TimesOf(sent[0]) << "and "
                                << TimesOf(sent[1]);
    }
    early += given.size();
  }
  EXPECT_GT(early, 300);
}

TEST(OneToOne, TheLastRowOfALongChainDecidesTheFirstPair) {
  // Each gap is shorter than the one before, so each row would rather have the next.
  for (const int64_t rows : {200, 201}) {
    JoinRig rig(PairsWithin(1000));
    int64_t time = 0;
    for (int64_t id = 0; id < rows; time += 1000 - id++) {
      rig.Advance('A', time);
      rig.Advance('B', time);
      rig.Push("AB" [id % 2], { .id = id, .t = time });
    }
    EXPECT_THAT(rig.TakeRows(), IsEmpty());
    rig.Advance('A', time + 1000);
    rig.Advance('B', time + 1000);
    const std::vector<std::string> pairs = rig.TakeRows();
    EXPECT_EQ(pairs.size(), (rows + 1) / 2);
    EXPECT_THAT(pairs, testing::Contains(rows % 2 == 0 ? "0 1" : "0 null"));
    EXPECT_EQ(rig.figures(0).held + rig.figures(1).held, 0);
  }
}

TEST(OneToOne, PairsGoOnAfterAnEviction) {
  JoinRig rig("SELECT a.id, b.id FROM A a NEAREST JOIN B b ON a.k = b.k WITHIN 20ns ONE TO ONE",
              {.memory = std::make_shared<MemoryBudget>(100'000)});
  const auto push = [&](char channel, int64_t id) {
    rig.Push(channel, {.id = id, .t = id + (channel == 'B' ? 3 : 0), .k = id % 30});
    rig.Advance(channel, id);
  };
  for (int64_t id = 0; id < 300; ++id) push('A', id);
  for (int64_t id = 0; id < 300; ++id) push('B', id);
  EXPECT_GT(rig.Lost(Gap::Reason::kEvicted), 0);
  rig.TakeRows();
  for (int64_t id = 300; id < 600; ++id) {
    push('A', id);
    push('B', id);
  }
  const std::vector<std::string> pairs = rig.TakeRows();
  for (int64_t id = 300; id < 590; ++id) EXPECT_THAT(pairs, testing::Contains(Cat(id, " ", id)));
  EXPECT_LT(rig.figures(0).held + rig.figures(1).held, 30);
}

TEST(OneToOne, WhereAppliesToThePairsAndOnToTheCandidates) {
  const auto results = [](const std::string& tail) {
    JoinRig rig("SELECT a.id, b.id FROM A a NEAREST JOIN B b " + tail);
    rig.Push('A', {.id = 1, .t = 10, .v = 0});
    rig.Push('A', {.id = 2, .t = 13, .v = 1});
    rig.Push('B', {.id = 3, .t = 11});
    rig.Close('A');
    rig.Close('B');
    return rig.TakeRows();
  };
  EXPECT_THAT(results("WITHIN 5ns ONE TO ONE WHERE a.v > 0"), IsEmpty());
  EXPECT_THAT(results("ON a.v > 0 WITHIN 5ns ONE TO ONE"), ElementsAre("2 3"));
}

}  // namespace
}  // namespace dquob
