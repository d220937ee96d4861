// Reordering changes no result. Another seed is tried with --gtest_random_seed=N.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "query/adapt/board.h"
#include "tests/expr/reference.h"
#include "tests/reorder/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

uint32_t Seed() { return static_cast<uint32_t>(1 + GTEST_FLAG_GET(random_seed)); }

TEST(ForcedReordering, GivesTheAnswersOfTheReference) {
  reference::Generator generator(Seed());
  std::mt19937 random(Seed());
  std::vector<reference::Sample> samples;
  samples.reserve(60);
  while (samples.size() < 60) samples.push_back(generator.MakeSample());
  const auto passes = [](const reference::Formula& term, const reference::Sample& sample) {
    return term.compute(sample.values) == reference::Datum(true);
  };

  ReorderRig rig;
  Publisher publisher =
      Must(rig.node().Advertise("t", reference::Generator::schema(), {.allow_blocking = true}));
  size_t results = 0;
  size_t changes = 0;
  for (int round = 0; round < 80 && !HasFailure(); ++round) {
    std::vector<reference::Formula> terms;
    std::string sql = "SELECT * FROM t WHERE TRUE";
    for (const size_t count = 2 + random() % 6; terms.size() < count;) {
      reference::Formula term =
          round % 3 == 0 ? generator.FieldCondition(1) : generator.Condition(1 + round % 2);
      // So that some events pass them all.
      const auto passed = std::ranges::count_if(samples, std::bind_front(passes, std::ref(term)));
      if (passed < 30 || passed == 60) continue;
      sql += Cat(" AND (", term.sql, ")");
      terms.push_back(std::move(term));
    }
    SCOPED_TRACE(sql);
    Subscription subscription = Must(rig.node().Subscribe(sql));
    std::vector<std::string> expected;
    for (const reference::Sample& sample : samples) {
      if (random() % 4 == 0) {
        const std::string before = rig.Order();
        rig.Shuffle(static_cast<int64_t>(random()));
        changes += rig.Order() != before ? 1 : 0;
      }
      // Lets the clock run, so that the next event is a sample.
      if (random() % 4 == 0) rig.Pass(absl::Milliseconds(10));
      ASSERT_OK(publisher.Publish(sample.record));
      if (std::ranges::all_of(terms, [&](const auto& term) { return passes(term, sample); })) {
        expected.push_back(sample.record.ToJson());
      }
    }
    EXPECT_EQ(TakeItems(subscription), expected);
    results += expected.size();
  }
  EXPECT_GT(results, 500);
  EXPECT_GT(changes, 300);
}

TEST(ForcedReordering, ChangesNeitherGapsNorTheCallsOfImpureFunctions) {
  std::vector<std::string> terms = {
      "picky(a) > -2", "picky(b) < 2",           "slow(a) <> 0", "quick(b) BETWEEN -2 AND 1",
      "a + b < 3",     "picky(a - b) IN (1, 2)", "n % 7 <> 0",   "impure(n) % 5 > 0"};
  std::mt19937 random(Seed());
  size_t gaps = 0;
  for (int round = 0; round < 16 && !HasFailure(); ++round) {
    std::ranges::shuffle(terms, random);
    const std::string sql =
        Cat(round % 4 == 0 ? "SELECT sum(n)" : "SELECT n", " FROM e WHERE ",
            absl::StrJoin(terms.begin(), terms.begin() + 3 + round % 5, " AND "),
            round % 4 == 0 ? " GROUP BY TUMBLE(10 STEPS)" : "");
    SCOPED_TRACE(sql);
    ReorderRig steady({.reoptimise = false});
    ReorderRig shaken;
    Subscription expected = Must(steady.node().Subscribe(sql));
    Subscription got = Must(shaken.node().Subscribe(sql));
    for (int i = 0; i < 150; ++i) {
      if (random() % 4 == 0) shaken.Shuffle(static_cast<int64_t>(random()));
      if (random() % 4 == 0) shaken.Pass(absl::Milliseconds(10));
      const int a = static_cast<int>(random() % 5) - 2;
      const int b = static_cast<int>(random() % 5) - 2;
      steady.Publish(a, b);
      shaken.Publish(a, b);
    }
    const std::vector<std::string> items = TakeItems(expected);
    EXPECT_EQ(TakeItems(got), items);
    EXPECT_EQ(shaken.impure_calls(), steady.impure_calls());
    EXPECT_EQ(steady.board().size(), 0);
    gaps += std::ranges::count_if(items, [](const std::string& item) { return item[0] != '{'; });
  }
  EXPECT_GT(gaps, 50);
}

}  // namespace
}  // namespace dquob
