// Sessions, running totals, window functions and sorts, against models that keep every row. Each
// model gives the results that are final at some progress.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/expr/numbers.h"
#include "query/state/memory_budget.h"
#include "tests/aggregate/disorder.h"

namespace dquob {
namespace {

using Lines = std::multiset<std::string>;
constexpr int64_t kAtTheEnd = 1'000'000;

struct Question {
  std::string sql;
  std::function<Lines(int64_t reached)> answer;
  bool drops_late_rows = true;
  bool starts_whole = false;  // A reader that joins late gets only results that lack no row.
};

Question Sessions(Disorder& in) {
  const int64_t silence = in.Draw(1, 9);
  const auto answer = [&in, silence](int64_t reached) {
    std::map<std::string, std::vector<std::vector<Sample>>> keys;
    for (const Sample& row : in.InOrder()) {
      auto& sessions = keys[KeyText(row)];
      if (sessions.empty() || row.t - sessions.back().back().t >= silence) sessions.emplace_back();
      sessions.back().push_back(row);
    }
    Lines lines;
    for (const auto& [key, sessions] : keys) {
      for (const std::vector<Sample>& rows : sessions) {
        if (rows.back().t + silence > reached) continue;
        std::set<int64_t> values;
        for (const Sample& row : rows) values.insert(row.v);
        lines.insert(Cat(key, " ", rows.front().t, " ", rows.back().t + silence, " ", rows.size(),
                         " ", values.size(), " ", std::ranges::max(rows, {}, &Sample::id).v));
      }
    }
    return lines;
  };
  return {Cat("SELECT k, window_start::BIGINT, window_end::BIGINT, count(*), count(DISTINCT v), ",
              "last(v) FROM A GROUP BY SESSION(", silence, "ns), k"),
          answer, true, true};
}

Question RunningTotals(Disorder& in) {
  const int64_t period = in.Draw(1, 15);
  const auto answer = [&in, period](int64_t reached) {
    std::set<std::pair<int64_t, std::string>> due;
    for (const Sample& row : in.InOrder()) {
      due.emplace((expr::FloorDivide(row.t, period) + 1) * period, KeyText(row));
    }
    Lines lines;
    for (const auto& [end, key] : due) {
      int64_t sum = 0;
      std::set<int64_t> values;
      for (const Sample& row : in.InOrder()) {
        if (row.t >= end || KeyText(row) != key) continue;
        sum += row.v;
        values.insert(row.v);
      }
      if (end <= reached) lines.insert(Cat(end, " ", key, " ", sum, " ", values.size()));
    }
    return lines;
  };
  return {
      Cat("SELECT window_end::BIGINT, k, sum(v), count(DISTINCT v) FROM A GROUP BY k EMIT EVERY ",
          period, "ns"),
      answer};
}

Question MovingRange(Disorder& in) {
  const int64_t behind = in.Draw(0, 12);
  const int64_t ahead = in.Draw(0, 1) * in.Draw(0, 5);
  const auto answer = [&in, behind, ahead](int64_t reached) {
    Lines lines;
    for (const Sample& row : in.InOrder()) {
      int64_t sum = 0;
      std::set<int64_t> values;
      for (const Sample& other : in.InOrder()) {
        if (other.k != row.k || other.t < row.t - behind || other.t > row.t + ahead) continue;
        sum += other.v;
        values.insert(other.v);
      }
      if (row.t + ahead >= reached) continue;
      lines.insert(Cat(row.id, " ", sum, " ", *values.begin(), " ", values.size()));
    }
    return lines;
  };
  return {
      Cat("SELECT id, sum(v) OVER w, min(v) OVER w, count(DISTINCT v) OVER w FROM A WINDOW w AS ",
          "(PARTITION BY k ORDER BY t RANGE BETWEEN ", behind, " PRECEDING AND ", ahead,
          " FOLLOWING)"),
      answer, true, true};
}

Question Neighbours(Disorder& in) {
  const auto answer = [&in](int64_t reached) {
    std::map<std::string, std::vector<Sample>> keys;
    for (const Sample& row : in.InOrder()) {
      if (row.t < reached) keys[KeyText(row)].push_back(row);
    }
    Lines lines;
    for (const auto& [key, rows] : keys) {
      for (size_t i = 0; i + (reached == kAtTheEnd ? 0 : 1) < rows.size(); ++i) {
        lines.insert(Cat(rows[i].id, " ", i + 1, " ", i >= 2 ? rows[i - 2].v : 99, " ",
                         i + 1 < rows.size() ? Cat(rows[i + 1].id) : "null"));
      }
    }
    return lines;
  };
  return {
      "SELECT id, row_number() OVER w, lag(v, 2, 99) OVER w, lead(id) OVER w FROM A "
      "WINDOW w AS (PARTITION BY k ORDER BY _time)",
      answer};
}

Question TopOfEachStep(Disorder& in) {
  const int64_t top = in.Draw(1, 4);
  const auto answer = [&in, top](int64_t reached) {
    Lines lines;
    for (const Sample& row : in.samples) {
      const auto beats = [&](const Sample& other) { return other.s == row.s && other.v > row.v; };
      const int64_t rank = 1 + std::ranges::count_if(in.samples, beats);
      const bool is_closed = reached == kAtTheEnd || row.s < in.progress.back().step;
      if (is_closed && rank <= top) lines.insert(Cat(row.id, " ", rank));
    }
    return lines;
  };
  return {
      Cat("SELECT id, rank() OVER (PARTITION BY s ORDER BY v DESC) AS r FROM A QUALIFY r <= ", top),
      answer, false, true};
}

Question Thinned(Disorder& in) {
  const int64_t pause = in.Draw(0, 9);
  const int64_t delta = in.Draw(0, 6);
  const auto answer = [&in, pause, delta](int64_t /*reached*/) {
    std::map<std::string, int64_t> times;
    std::map<std::string, int64_t> values;
    Lines lines;
    for (const Sample& row : in.samples) {
      const std::string key = KeyText(row);
      const bool is_due = !times.contains(key) || row.t - times[key] >= pause;
      const bool has_moved = !values.contains(key) || std::abs(row.v - values[key]) > delta;
      if (is_due) times[key] = row.t;
      if (has_moved) values[key] = row.v;
      if (is_due || has_moved) lines.insert(Cat(row.id));
    }
    return lines;
  };
  return {Cat("SELECT id FROM A QUALIFY throttle(", pause,
              "ns) OVER (PARTITION BY k) OR changed(v, ", delta, ") OVER (PARTITION BY k)"),
          answer, false};
}

Question FirstOfEach(Disorder& in) {
  const auto answer = [&in](int64_t /*reached*/) {
    std::set<std::string> lines;
    for (const Sample& row : in.samples)
      lines.insert(Cat(row.s, " ", KeyText(row), " ", row.v % 2));
    return Lines(lines.begin(), lines.end());
  };
  return {"SELECT DISTINCT s, k, v % 2 FROM A", answer, false};
}

Question Greatest(Disorder& in) {
  const int64_t limit = in.Draw(1, 70);
  const int64_t offset = in.Draw(0, 3);
  const auto answer = [&in, limit, offset](int64_t reached) {
    std::vector<Sample> rows = in.samples;
    std::ranges::stable_sort(rows, std::greater<>(), &Sample::v);
    Lines lines;
    for (int64_t i = offset; reached == kAtTheEnd && i < std::min<int64_t>(offset + limit, 60);
         ++i) {
      lines.insert(Cat(rows[i].id));
    }
    return lines;
  };
  return {Cat("SELECT id FROM A ORDER BY v DESC LIMIT ", limit, " OFFSET ", offset), answer, false};
}

Question CountsOfASubquery(Disorder& in) {
  const auto answer = [&in](int64_t reached) {
    std::map<int64_t, std::set<std::string>> keys;
    for (const Sample& row : in.InOrder())
      keys[expr::FloorDivide<int64_t>(row.t, 10)].insert(KeyText(row));
    Lines lines;
    for (const auto& [window, own] : keys) {
      if (window * 10 + 10 <= reached) lines.insert(Cat(window * 10 + 10, " ", own.size()));
    }
    return lines;
  };
  return {
      "SELECT window_end::BIGINT, count(*) FROM (SELECT window_end, k FROM A GROUP BY "
      "TUMBLE(10ns), k) "
      "GROUP BY window_end",
      answer, true, true};
}

using Asker = Question (*)(Disorder&);
constexpr Asker kAskers[] = {Sessions, RunningTotals, MovingRange, Neighbours,       TopOfEachStep,
                             Thinned,  FirstOfEach,   Greatest,    CountsOfASubquery};

void TakeInto(Lines& lines, JoinRig& rig) {
  for (std::string& row : rig.TakeRows()) lines.insert(std::move(row));
}

class AnalyticsProperty : public testing::TestWithParam<size_t> {};

TEST_P(AnalyticsProperty, EmitsJustWhatProgressHasMadeFinal) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Disorder in(seed);
    const Question question = kAskers[GetParam()](in);
    SCOPED_TRACE(Cat("seed ", seed, ": ", question.sql));
    JoinRig rig(question.sql, {.optimise = seed % 2 == 0});
    in.Feed(rig);
    Lines lines;
    TakeInto(lines, rig);
    ASSERT_EQ(lines, question.answer(in.reached()));
    rig.Close('A');
    TakeInto(lines, rig);
    ASSERT_EQ(lines, question.answer(kAtTheEnd));
    ASSERT_EQ(rig.Lost(Gap::Reason::kLate),
              question.drops_late_rows ? in.samples.size() - in.InOrder().size() : 0);
  }
}

TEST_P(AnalyticsProperty, ShortOfMemoryEveryResultIsRightAndALossIsAGap) {
  int starved = 0;
  int whole = 0;
  for (uint64_t seed = 100; seed < 200; ++seed) {
    Disorder in(seed, /*may_be_late=*/false);
    const Question question = kAskers[GetParam()](in);
    SCOPED_TRACE(Cat("seed ", seed, ": ", question.sql));
    const auto budget = std::make_shared<MemoryBudget>(in.Draw(100, 200) << in.Draw(2, 9));
    Lines lines;
    {
      JoinRig rig(question.sql, {.memory = budget});
      in.Feed(rig);
      ASSERT_LE(budget->used(), budget->limit());
      rig.Close('A');
      TakeInto(lines, rig);
      const Lines all = question.answer(kAtTheEnd);
      ASSERT_TRUE(lines == all || !rig.gaps().empty());
      // An outer aggregate goes on after a Gap, with the rows that it was given.
      ASSERT_TRUE(std::ranges::includes(all, lines) || kAskers[GetParam()] == CountsOfASubquery);
      ++(rig.gaps().empty() ? whole : starved);
    }
    ASSERT_EQ(budget->used(), 0);
  }
  EXPECT_GT(starved, 5);
  EXPECT_GT(whole, 5);
}

TEST_P(AnalyticsProperty, ALateJoinerGetsNoResultThatLacksARow) {
  for (uint64_t seed = 200; seed < 260; ++seed) {
    Disorder in(seed, /*may_be_late=*/false);
    const Question question = kAskers[GetParam()](in);
    SCOPED_TRACE(Cat("seed ", seed, ": ", question.sql));
    const size_t first = in.Draw(1, 20);
    Progress unseen;
    for (size_t i = 0; i < first; ++i) Raise(unseen, {in.samples[i].t, in.samples[i].s});
    JoinRig rig(question.sql);
    rig.Deliver('A', LateJoin(unseen));
    in.Feed(rig, first);
    rig.Close('A');
    Lines lines;
    TakeInto(lines, rig);
    ASSERT_THAT(rig.gaps(), testing::IsEmpty());
    if (question.starts_whole) {
      ASSERT_THAT(lines, testing::Not(testing::IsEmpty()));
      ASSERT_TRUE(std::ranges::includes(question.answer(kAtTheEnd), lines));
    } else if (kAskers[GetParam()] != Greatest) {
      // It covers the events since it joined.
      in.samples.erase(in.samples.begin(), in.samples.begin() + static_cast<ptrdiff_t>(first));
      ASSERT_EQ(lines, question.answer(kAtTheEnd));
    }
  }
}

TEST_P(AnalyticsProperty, AFailedInputGivesAGapForWhatIsStillOwed) {
  Disorder in(1, /*may_be_late=*/false);
  const Question question = kAskers[GetParam()](in);
  JoinRig rig(question.sql);
  in.Feed(rig);
  rig.Close('A', absl::UnavailableError("gone"));
  Lines lines;
  TakeInto(lines, rig);
  EXPECT_EQ(lines, question.answer(in.reached()));
  EXPECT_EQ(rig.gaps().empty(), lines == question.answer(kAtTheEnd));
}

INSTANTIATE_TEST_SUITE_P(Operators, AnalyticsProperty,
                         testing::Range<size_t>(0, std::size(kAskers)));

}  // namespace
}  // namespace dquob
