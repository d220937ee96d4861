// Random chains of joins, on random streams, against nested loops.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/status.h"
#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/adapt/board.h"
#include "query/state/memory_budget.h"
#include "query/state/until.h"
#include "tests/join/model.h"
#include "tests/join/rig.h"

namespace dquob {
namespace {

using join_model::Clause;
using join_model::Combination;
using join_model::Dice;
using join_model::Stream;
using join_model::Way;

class Trial {
 public:
  explicit Trial(uint64_t seed, bool windows = false, bool probes = false, bool any_kind = false)
      : dice_(seed) {
    const bool distinct_times = any_kind && dice_.OneIn(2);
    for (Stream& stream : streams_) {
      stream = RandomStream(dice_);
      std::set<int64_t> seen;
      std::erase_if(stream,
                    [&](const Sample& s) { return !seen.insert(s.t).second && distinct_times; });
    }
    std::vector<Combination> rows;
    for (const Sample& sample : streams_[0]) rows.push_back({&sample});
    std::string columns = "SELECT x0.id";
    std::string from = Cat(" FROM A", windows ? RandomWindow(dice_, false) : "", " x0");
    const auto inputs = static_cast<size_t>(probes           ? dice_.Between(3, 4)
                                            : dice_.OneIn(8) ? 4
                                                             : dice_.Between(2, 3));
    const std::optional<size_t> hub =
        probes ? std::optional<size_t>(dice_.Between(0, 1)) : std::nullopt;
    std::optional<bool> by_step;
    for (size_t position = 1; position < inputs; ++position) {
      const bool is_probe = probes && !(position == 3 && dice_.OneIn(2));
      const Clause clause = any_kind && !is_probe
                                ? RandomClauseOfAnyKind(dice_, clauses_, distinct_times)
                                : RandomClause(dice_, position, is_probe ? hub : std::nullopt);
      clauses_.push_back(clause);
      if (!clause.hidden()) visible_.push_back(position);
      banded_ &= clause.way != Way::kOneToOne;
      banded_ &= clause.low && clause.high && clause.by_step == by_step.value_or(clause.by_step);
      by_step = clause.by_step;
      columns += clause.hidden() ? ", NULL" : Cat(", x", position, ".id");
      from += SqlOf(dice_, clause, position,
                    windows ? RandomWindow(dice_, clause.way == Way::kInner) : "");
      rows = JoinByLoops(rows, clause, streams_[clause.channel - 'A'], position);
    }
    sql_ = columns + from + RandomWhere(rows);
    for (const Combination& row : rows) {
      std::string& text = expected_.emplace_back();
      for (const Sample* sample : row) {
        text += Cat(text.empty() ? "" : " ", sample != nullptr ? Cat(sample->id) : "null");
      }
    }
    std::ranges::sort(expected_);
  }

  // Gives whether there was a Gap.
  bool Run(bool squeezed) {
    SCOPED_TRACE(sql_);
    CompileOptions options{.parameters = {{"p", int64_t{1}}}, .optimise = !dice_.OneIn(4)};
    const bool by_horizon = squeezed && dice_.OneIn(2);
    if (by_horizon) options.window_horizon = Nanos(10);
    const int64_t limit = squeezed && !by_horizon ? dice_.Between(3'000, 30'000) : 1 << 30;
    options.memory = std::make_shared<MemoryBudget>(limit);
    JoinRig rig(sql_, options);
    Feed(rig, *options.memory);

    std::vector<std::string> rows = rig.TakeRows();
    ExpectEnvelopes(rows, rig.stamps());
    std::ranges::sort(rows);
    if (rig.gaps().empty()) {
      EXPECT_EQ(rows, expected_);
    } else {
      EXPECT_TRUE(squeezed) << rig.gaps()[0].ToString();
      EXPECT_TRUE(std::ranges::includes(expected_, rows));
      ExpectGapsToCover(rig.gaps(), Differences(rows));
    }
    EXPECT_EQ(rig.end(), absl::OkStatus());
    for (size_t input = 0; input < rig.rule().windows.size(); ++input) {
      EXPECT_EQ(rig.figures(input).bytes, 0);
    }
    return !rig.gaps().empty();
  }

  // For where the answer depends on the order of arrival. The rig checks progress and the end.
  void RunForItsPromises() {
    SCOPED_TRACE(sql_);
    const auto memory = std::make_shared<MemoryBudget>(dice_.Between(6'000, 40'000));
    const absl::StatusOr<CompiledRule> rule =
        CompileOverSamples(sql_, {.parameters = {{"p", int64_t{4}}}});
    // Some kinds of join cannot have some windows.
    for (const char* refusal : {"needs an inequality", "cannot keep its rows", "WITHIN already"}) {
      if (absl::StrContains(rule.status().message(), refusal)) return;
    }
    JoinRig rig(sql_, {.parameters = {{"p", int64_t{4}}},
                       .memory = memory,
                       .max_wait = std::chrono::milliseconds(500)});
    Feed(rig, *memory);
    std::vector<std::string> rows = rig.TakeRows();
    std::ranges::sort(rows);
    EXPECT_EQ(std::ranges::adjacent_find(rows), rows.end());
    EXPECT_EQ(rig.end(), absl::OkStatus());
    EXPECT_LE(memory->used(), memory->limit() / 100);
  }

  // The join misses the start of each channel, and hears of that by marks or else by gaps. Gives
  // how many results that cost or changed, if the join could put a bound on them.
  size_t RunFromMidway(bool by_marks) {
    SCOPED_TRACE(sql_);
    const auto memory = std::make_shared<MemoryBudget>(1 << 30);
    JoinRig rig(sql_, {.parameters = {{"p", int64_t{1}}}, .memory = memory});
    for (size_t index = 0; index < streams_.size(); ++index) {
      const int64_t missed = std::min(dice_.Between(0, 4), std::ssize(streams_[index]));
      if (missed == 0) continue;
      Progress unseen;
      for (const Sample& sample : std::span(streams_[index]).first(missed)) {
        Raise(unseen, {sample.t, sample.s});
      }
      first_[index] = missed;
      rig.Deliver(
          static_cast<char>('A' + index),
          by_marks ? LateJoin(unseen) : Gap{.reason = Gap::Reason::kEvicted, .until = unseen});
    }
    Feed(rig, *memory);
    const std::vector<Progress> differences = Differences(rig.TakeRows());
    if (!by_marks) {
      ExpectGapsToCover(rig.gaps(), differences);
      const bool bounded = std::ranges::count(rig.gaps(), kForEver, &Gap::until) == 0;
      return bounded ? differences.size() : 0;
    }
    EXPECT_THAT(rig.gaps(), testing::IsEmpty());
    if (!banded_) return 0;
    for (const Progress result : differences) {
      EXPECT_LE(result.time_ns, rig.left_out().time_ns);
      EXPECT_LE(result.step, rig.left_out().step);
    }
    return differences.size();
  }

  size_t reorders() const { return reorders_; }
  size_t expected_rows() const { return expected_.size(); }

 private:
  // The time and step of each result that is missing from `rows`, or should not be there.
  std::vector<Progress> Differences(std::vector<std::string> rows) const {
    std::ranges::sort(rows);
    std::vector<std::string> different;
    std::ranges::set_symmetric_difference(rows, expected_, std::back_inserter(different));
    std::vector<Progress> clocks;
    for (const std::string& row : different) {
      const Sample& lead = LeadOf(row);
      clocks.push_back({lead.t, lead.s});
    }
    return clocks;
  }

  // The event whose envelope a result keeps.
  const Sample& LeadOf(const std::string& row) const {
    std::istringstream words(row);
    const std::vector<std::string> ids(std::istream_iterator<std::string>(words), {});
    size_t lead = 0;
    for (size_t i = 1; i < ids.size(); ++i) {
      const Clause& clause = clauses_[i - 1];
      if (clause.right_outer && (!clause.outer || ids[lead] == "null")) lead = i;
    }
    const Stream& stream = streams_[lead == 0 ? 0 : clauses_[lead - 1].channel - 'A'];
    return *std::ranges::find(stream, std::stol(ids[lead]), &Sample::id);
  }

  void ExpectEnvelopes(const std::vector<std::string>& rows,
                       const std::vector<Progress>& stamps) const {
    for (size_t i = 0; i < rows.size(); ++i) {
      const Sample& lead = LeadOf(rows[i]);
      ASSERT_EQ(stamps[i], (Progress{lead.t, lead.s})) << rows[i];
    }
  }

  static void ExpectGapsToCover(const std::vector<Gap>& gaps,
                                const std::vector<Progress>& results) {
    for (const Progress result : results) {
      const auto covers = [&](const Gap& gap) {
        return gap.until && result.time_ns <= gap.until->time_ns && result.step <= gap.until->step;
      };
      EXPECT_TRUE(std::ranges::any_of(gaps, covers)) << result.time_ns << " " << result.step;
    }
  }

  std::string RandomWhere(std::vector<Combination>& rows) {
    const auto any = [&] { return visible_[dice_.Between(0, std::ssize(visible_) - 1)]; };
    const size_t i = any();
    const size_t j = any();
    switch (dice_.Between(0, 5)) {
      case 0:
        std::erase_if(rows, [&](const Combination& r) { return !r[i] || r[i]->v == 1; });
        return Cat(" WHERE x", i, ".v <> 1");
      case 1:
        std::erase_if(rows, [&](const Combination& r) { return r[i] && r[i]->k; });
        return Cat(" WHERE x", i, ".k IS NULL");
      case 2:
        std::erase_if(rows, [&](const Combination& r) {
          return !r[i] || !r[j] || std::abs(r[i]->t - r[j]->t) > 5;
        });
        banded_ &= std::ranges::none_of(clauses_, &Clause::by_step);
        return Cat(" WHERE abs(x", i, "._time - x", j, "._time) <= 5ns");
      default:
        return "";
    }
  }

  // The channels take turns in bursts, so that each runs far ahead at times.
  void Feed(JoinRig& rig, const MemoryBudget& memory) {
    std::array<size_t, 3> sent = first_;
    const int64_t burst = dice_.Between(1, 20);
    for (size_t open = streams_.size(); open > 0;) {
      const auto index = static_cast<size_t>(dice_.Between(0, 2));
      const Stream& stream = streams_[index];
      const auto channel = static_cast<char>('A' + index);
      for (int64_t n = dice_.Between(1, burst); n > 0 && sent[index] <= stream.size(); --n) {
        const size_t next = sent[index]++;
        if (next == stream.size()) {
          rig.Close(channel);
          --open;
          break;
        }
        if (dice_.OneIn(2)) {
          const auto rest = std::span(stream).subspan(next);
          rig.Advance(channel, std::ranges::min(rest, {}, &Sample::t).t,
                      std::ranges::min(rest, {}, &Sample::s).s);
        }
        rig.Push(channel, stream[next]);
        Meddle(rig);
        EXPECT_LE(memory.used(), memory.limit());
      }
    }
  }

  void Meddle(JoinRig& rig) {
    if (dice_.OneIn(60)) rig.SetParameters({{"p", dice_.Between(1, 9)}});
    for (const std::shared_ptr<Ordering>& ordering : rig.rule().orderings) {
      if (!ordering->watched()) board_->Add(ordering, "trial");
      if (!dice_.OneIn(12)) continue;
      const Order before = ordering->order();
      ordering->Shuffle(dice_.Between(0, 1000));
      if (ordering->info().place.starts_with("probes") && ordering->order() != before) ++reorders_;
    }
    if (dice_.OneIn(20)) {
      now_ms_ += dice_.Between(0, 1000);
      for (const char channel : {'A', 'B', 'C'}) rig.HeardIdle(channel, now_ms_);
      rig.Tick(now_ms_);
    }
    if (dice_.OneIn(10)) {
      rig.gauge(dice_.Between(0, rig.rule().windows.size() - 1)).SetSize(dice_.Between(0, 20));
    }
  }

  Dice dice_;
  std::shared_ptr<OrderingBoard> board_ = std::make_shared<OrderingBoard>([] {});
  size_t reorders_ = 0;
  int64_t now_ms_ = 0;
  std::array<Stream, 3> streams_;
  std::array<size_t, 3> first_{};  // Of each stream, the first event that the join is given.
  bool banded_ = true;  // Whether every clause has a band with two ends, all by one kind of clock.
  std::vector<Clause> clauses_;
  std::vector<size_t> visible_ = {0};
  std::string sql_;
  std::vector<std::string> expected_;
};

constexpr uint64_t kTrials = 200;

TEST(JoinProperty, EqualsNestedLoopsWhateverTheSizesAndOrder) {
  size_t rows = 0;
  for (uint64_t seed = 0; seed < kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(seed);
    trial.Run(/*squeezed=*/false);
    rows += trial.expected_rows();
  }
  EXPECT_GT(rows, 10 * kTrials);
}

TEST(JoinProperty, GivesASubsetAndAGapWhenSqueezed) {
  uint64_t with_gaps = 0;
  for (uint64_t seed = 0; seed < kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    with_gaps += Trial(~seed).Run(/*squeezed=*/true) ? 1 : 0;
  }
  EXPECT_GT(with_gaps, kTrials / 4);
  EXPECT_LT(with_gaps, kTrials * 9 / 10);
}

TEST(JoinProperty, ItsMarkCoversEveryResultThatALateStartChanges) {
  size_t changed = 0;
  for (uint64_t seed = 0; seed < kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    changed += Trial(seed).RunFromMidway(/*by_marks=*/true);
  }
  EXPECT_GT(changed, kTrials);
}

TEST(JoinProperty, AGapLastsAsLongAsTheLostRowsChangeResults) {
  size_t changed = 0;
  for (uint64_t seed = 0; seed < kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    changed += Trial(seed).RunFromMidway(/*by_marks=*/false);
  }
  EXPECT_GT(changed, kTrials);
}

TEST(JoinProperty, ReorderingItsProbesChangesNoResult) {
  size_t rows = 0;
  size_t reorders = 0;
  for (uint64_t seed = 0; seed < kTrials / 2 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(seed, /*windows=*/false, /*probes=*/true);
    trial.Run(/*squeezed=*/seed % 4 == 0);
    rows += trial.expected_rows();
    reorders += trial.reorders();
  }
  EXPECT_GT(rows, 2 * kTrials);
  EXPECT_GT(reorders, kTrials / 2);
}

TEST(JoinProperty, ExplicitWindowsAndMaxWaitKeepThePromisesOfAStream) {
  for (uint64_t seed = 0; seed < kTrials / 2 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Trial(seed, /*windows=*/true, /*probes=*/seed % 3 == 0).RunForItsPromises();
  }
}

// These have SEMI, ANTI, RIGHT, FULL and ONE TO ONE too, and bounds that are taken from columns.

Trial OfAnyKind(uint64_t seed, bool windows = false) {
  return Trial(seed, windows, /*probes=*/seed % 10 == 0, /*any_kind=*/true);
}

TEST(JoinOfAnyKind, EqualsNestedLoops) {
  size_t rows = 0;
  for (uint64_t seed = 0; seed < 2 * kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Trial trial = OfAnyKind(seed);
    trial.Run(/*squeezed=*/false);
    rows += trial.expected_rows();
  }
  EXPECT_GT(rows, 20 * kTrials);
}

TEST(JoinOfAnyKind, GivesNoWrongRowWhenSqueezed) {
  uint64_t with_gaps = 0;
  for (uint64_t seed = 0; seed < 2 * kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    with_gaps += OfAnyKind(~seed).Run(/*squeezed=*/true) ? 1 : 0;
  }
  EXPECT_GT(with_gaps, kTrials / 2);
}

TEST(JoinOfAnyKind, ItsMarksAndGapsCoverWhatUnseenRowsChange) {
  size_t changed = 0;
  for (uint64_t seed = 0; seed < 2 * kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    changed += OfAnyKind(seed).RunFromMidway(/*by_marks=*/seed % 3 != 0);
  }
  EXPECT_GT(changed, kTrials);
}

TEST(JoinOfAnyKind, KeepsThePromisesOfAStreamWithExplicitWindows) {
  for (uint64_t seed = 0; seed < kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    OfAnyKind(seed, /*windows=*/true).RunForItsPromises();
  }
}

TEST(JoinProperty, AnEventMatchesWhatTheOtherWindowsHoldWhenItArrives) {
  Dice dice(7);
  JoinRig rig(
      "SELECT a.id, b.id, c.id FROM A [ROWS 3] a, B [ROWS 5] b, C [LATEST BY v] c "
      "WHERE a.k = b.k AND a.v > 0 AND c.k <> b.k");
  std::array<Stream, 3> held;
  size_t total = 0;
  for (int64_t id = 0; id < 1000; ++id) {
    const auto input = static_cast<size_t>(dice.Between(0, 2));
    const Sample sample{.id = id, .t = id, .k = dice.Between(0, 1), .v = dice.Between(0, 2)};
    Stream& window = held[input];
    if (input == 2) std::erase_if(window, [&](const Sample& old) { return old.v == sample.v; });
    window.push_back(sample);
    if (input < 2 && window.size() > (input == 0 ? 3 : 5)) window.erase(window.begin());

    std::vector<std::string> expected;
    for (const Sample& a : held[0]) {
      for (const Sample& b : held[1]) {
        if ((a.id != id && b.id != id) || a.k != b.k || a.v == 0) continue;
        for (const Sample& c : held[2]) {
          if (c.k != b.k) expected.push_back(Cat(a.id, " ", b.id, " ", c.id));
        }
      }
    }
    rig.Push(static_cast<char>('A' + input), sample);
    ASSERT_THAT(rig.TakeRows(), testing::UnorderedElementsAreArray(expected));
    total += expected.size();
  }
  EXPECT_GT(total, 500);
}

}  // namespace
}  // namespace dquob
