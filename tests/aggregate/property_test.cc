// Random windows over disordered streams, against a reference that keeps every row.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "base/status.h"
#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/run/pipeline.h"
#include "query/state/memory_budget.h"
#include "tests/join/rig.h"

namespace dquob {
namespace {

constexpr int64_t kEarliest = -100;  // Of any window.
constexpr int64_t kLatest = 200;

// One query, and one stream with the progress that follows each event.
struct Trial {
  explicit Trial(uint64_t seed) : random(seed) {
    const int64_t lateness = Draw(0, 6);
    int64_t now = -40;
    Progress reached{kEarliest, kEarliest};
    for (int64_t id = 0; id < 50; ++id) {
      now += Draw(0, 3);
      Sample sample{.id = id, .t = now - Draw(0, 6), .s = now - Draw(0, 6), .v = Draw(-9, 9)};
      sample.k = Draw(0, 5) == 0 ? std::nullopt : std::optional(Draw(-1, 2));
      sample.late_time = sample.t < reached.time_ns;
      sample.late_step = sample.s < reached.step;
      reached = {std::max(reached.time_ns, sample.t - lateness),
                 std::max(reached.step, sample.s - lateness)};
      samples.push_back(sample);
      progress.push_back(reached);
    }
  }

  int64_t Draw(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % static_cast<uint64_t>(high - low + 1));
  }

  // The joined form pairs each event with its copy on B, and so has the same answer.
  std::string Sql(bool joined) const {
    const char* unit = steps ? " STEPS" : "ns";
    return Cat("SELECT CAST(window_start AS BIGINT), a.k, count(*), sum(a.v), min(a.v), max(a.v), ",
               "first(a.v), last(a.v), ",
               "CAST(round(pow(stddev(a.v), 2) * count(*) * (count(*) - 1)) AS BIGINT) FROM A a",
               joined ? " JOIN B b ON a.id = b.id" : "", " WHERE a.v <> 0 GROUP BY HOP(", size,
               unit, ", ", slide, unit, "), a.k HAVING avg(a.v) > -7");
  }

  // What a reader that begins with event `first` is told.
  Progress Unseen(size_t first) const {
    Progress unseen;
    for (size_t i = 0; i < first; ++i) Raise(unseen, {samples[i].t, samples[i].s});
    return unseen;
  }

  bool Late(const Sample& sample) const { return steps ? sample.late_step : sample.late_time; }

  std::mt19937_64 random;
  bool steps = Draw(0, 1) == 0;
  int64_t size = Draw(1, 20);
  int64_t slide = Draw(0, 1) == 0 ? size : Draw(2, 12);
  std::vector<Sample> samples;
  std::vector<Progress> progress;
};

Event Numbered(const Sample& sample) {
  Event event = EventOf(sample);
  event.envelope.sequence = sample.id;
  return event;
}

// The sample variance times n (n - 1), which is an integer.
std::string Spread(const std::vector<int64_t>& values, int64_t sum) {
  if (values.size() < 2) return "null";
  const int64_t squares =
      std::inner_product(values.begin(), values.end(), values.begin(), int64_t{0});
  return Cat(std::ssize(values) * squares - sum * sum);
}

// The results of the windows that end by `reached`.
std::vector<std::string> Reference(const Trial& trial, int64_t reached = 2 * kLatest) {
  std::map<std::tuple<int64_t, bool, int64_t>, std::vector<int64_t>> groups;
  for (int64_t start = kEarliest; start < kLatest && start + trial.size <= reached; ++start) {
    if (start % trial.slide != 0) continue;
    for (const Sample& sample : trial.samples) {
      const int64_t at = trial.steps ? sample.s : sample.t;
      if (sample.v == 0 || trial.Late(sample) || at < start || at >= start + trial.size) continue;
      groups[{start, !sample.k, sample.k.value_or(0)}].push_back(sample.v);
    }
  }
  std::vector<std::string> rows;
  for (const auto& [key, values] : groups) {
    const auto [start, null, k] = key;
    const int64_t sum = std::accumulate(values.begin(), values.end(), int64_t{0});
    const double mean = static_cast<double>(sum) / static_cast<double>(values.size());
    if (mean <= -7) continue;
    rows.push_back(Cat(start, " ", null ? "null" : Cat(k), " ", values.size(), " ", sum, " ",
                       std::ranges::min(values), " ", std::ranges::max(values), " ", values.front(),
                       " ", values.back(), " ", Spread(values, sum)));
  }
  return rows;
}

void Feed(Trial& trial, JoinRig& rig, char channel, size_t index) {
  rig.Deliver(channel, Numbered(trial.samples[index]));
  if (trial.Draw(0, 2) == 0) rig.Deliver(channel, trial.progress[index]);
}

TEST(AggregateProperty, EmitsJustTheWindowsThatProgressHasPassed) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Trial trial(seed);
    SCOPED_TRACE(Cat("seed ", seed, ": ", trial.Sql(false)));
    JoinRig rig(trial.Sql(false), {.optimise = seed % 2 == 0});
    for (size_t i = 0; i < trial.samples.size(); ++i) {
      Feed(trial, rig, 'A', i);
      if (trial.Draw(0, 49) == 0) rig.SetParameters({});
    }
    const Progress last = trial.progress.back();
    rig.Deliver('A', last);
    std::vector<std::string> rows = rig.TakeRows();
    ASSERT_EQ(rows, Reference(trial, trial.steps ? last.step : last.time_ns));

    rig.Close('A');
    for (const std::string& row : rig.TakeRows()) rows.push_back(row);
    ASSERT_EQ(rows, Reference(trial));
    const auto late = [&](const Sample& sample) { return sample.v != 0 && trial.Late(sample); };
    ASSERT_EQ(rig.Lost(Gap::Reason::kLate), std::ranges::count_if(trial.samples, late));
  }
}

TEST(AggregateProperty, ALateJoinerGetsJustTheWholeWindows) {
  for (uint64_t seed = 300; seed < 400; ++seed) {
    Trial trial(seed);
    SCOPED_TRACE(Cat("seed ", seed, ": ", trial.Sql(false)));
    JoinRig rig(trial.Sql(false));
    const size_t first = trial.Draw(1, 40);
    const Progress unseen = trial.Unseen(first);
    size_t next = first;
    for (int64_t early = trial.Draw(0, 5); early > 0; --early) {
      rig.Deliver('A', Numbered(trial.samples[next++]));
    }
    rig.Deliver('A', LateJoin(unseen));
    rig.Deliver('A', LateJoin(trial.Unseen(first / 2)));
    for (; next < trial.samples.size(); ++next) {
      if (trial.Draw(0, 19) == 0) rig.SetParameters({});
      Feed(trial, rig, 'A', next);
    }
    rig.Close('A');

    std::vector<std::string> whole = Reference(trial);
    std::erase_if(whole, [&](const std::string& row) {
      return std::stoll(row) <= (trial.steps ? unseen.step : unseen.time_ns);
    });
    ASSERT_EQ(rig.TakeRows(), whole);
    for (const Gap& gap : rig.gaps()) ASSERT_EQ(gap.reason, Gap::Reason::kLate);
  }
}

// The results of a text over A, for a reader that begins with event `first`.
std::vector<std::string> ResultsFrom(const Trial& trial, const std::string& sql, size_t first) {
  Pipeline pipeline(CompileAllOverSamples(sql).value(), {"A"}, Limits());
  if (first > 0) pipeline.Push(0, LateJoin(trial.Unseen(first)));
  for (size_t i = first; i < trial.samples.size(); ++i) {
    pipeline.Push(0, Numbered(trial.samples[i]));
    pipeline.Push(0, trial.progress[i]);
  }
  pipeline.Push(0, End{});
  std::vector<std::string> rows;
  for (const Item& item : pipeline.TakeResults()) {
    EXPECT_EQ(AsLateJoin(item), nullptr);
    if (const Event* event = item.event()) rows.push_back(event->record.ToJson());
  }
  return rows;
}

TEST(AggregateProperty, OverOtherOperatorsALateJoinerGetsTheEndOfTheAnswer) {
  size_t given = 0;
  size_t left_out = 0;
  for (uint64_t seed = 400; seed < 700; ++seed) {
    Trial trial(seed);
    const auto window = [&] {
      const char* unit = trial.Draw(0, 1) == 0 ? " STEPS" : "ns";
      return Cat(" GROUP BY HOP(", trial.Draw(1, 8), unit, ", ", trial.Draw(1, 5), unit, ")");
    };
    const std::string sums = "SELECT sum(v) AS v FROM A WHERE v > -3" + window();
    const std::string views[] = {
        sums, sums + " UNION ALL SELECT v + 1 AS v FROM A",
        "SELECT y.v FROM A x LEFT JOIN A y ON y.t BETWEEN x.t - 6 AND x.t - 2",
        "SELECT y.v FROM A x ASOF JOIN A y ON y.s < x.s AND y.s > x.s - 7"};
    const std::string sql = Cat("CREATE VIEW inside AS ", views[seed % 4],
                                "; SELECT window_start, count(*), sum(v) FROM inside", window());
    SCOPED_TRACE(Cat("seed ", seed, ": ", sql));
    const std::vector<std::string> all = ResultsFrom(trial, sql, 0);
    const std::vector<std::string> rows = ResultsFrom(trial, sql, trial.Draw(1, 20));
    ASSERT_LE(rows.size(), all.size());
    ASSERT_EQ(rows, std::vector(all.end() - std::ssize(rows), all.end()));
    given += rows.size();
    left_out += all.size() - rows.size();
  }
  EXPECT_GT(given, left_out);
}

TEST(AggregateProperty, OverAJoinTheInterleavingDoesNotMatter) {
  for (uint64_t seed = 100; seed < 160; ++seed) {
    Trial trial(seed);
    SCOPED_TRACE(Cat("seed ", seed, ": ", trial.Sql(true)));
    JoinRig rig(trial.Sql(true));
    std::vector<Sample> copies = trial.samples;
    std::ranges::shuffle(copies, trial.random);
    for (size_t a = 0; a < trial.samples.size() || !copies.empty();) {
      if (a < trial.samples.size() && trial.Draw(0, 1) == 0) {
        Feed(trial, rig, 'A', a++);
      } else if (!copies.empty()) {
        rig.Deliver('B', Numbered(copies.back()));
        copies.pop_back();
        if (copies.empty()) rig.Close('B');
      }
    }
    rig.Close('A');
    ASSERT_EQ(rig.TakeRows(), Reference(trial));
  }
}

TEST(AggregateProperty, ShortOfMemoryEveryResultIsStillRight) {
  int starved = 0;
  for (uint64_t seed = 200; seed < 300; ++seed) {
    Trial trial(seed);
    SCOPED_TRACE(Cat("seed ", seed, ": ", trial.Sql(false)));
    const auto budget = std::make_shared<MemoryBudget>(trial.Draw(0, 30'000));
    JoinRig rig(trial.Sql(false), {.memory = budget});
    for (size_t i = 0; i < trial.samples.size(); ++i) {
      Feed(trial, rig, 'A', i);
      ASSERT_LE(budget->used(), budget->limit());
    }
    rig.Close('A');
    const std::vector<std::string> all = Reference(trial);
    const std::vector<std::string> rows = rig.TakeRows();
    if (rig.Lost(Gap::Reason::kEvicted, "memory") == 0) {
      ASSERT_EQ(rows, all);
    } else {
      for (const std::string& row : rows) ASSERT_EQ(std::ranges::count(all, row), 1) << row;
      ++starved;
    }
  }
  EXPECT_GT(starved, 10);
  EXPECT_LT(starved, 90);
}

}  // namespace
}  // namespace dquob
