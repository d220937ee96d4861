// What a seed makes of a crowd, and what each of its readers is owed.
#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "base/status.h"
#include "tests/simulator/crowd.h"
#include "tests/simulator/env/dice.h"

namespace dquob::sim {
namespace {

using Habit = Crowd::Reader::Habit;
using Query = Crowd::Reader::Query;

constexpr int64_t kBranches = 12;

bool WasWarned(const CrowdHistory& history, const std::string& machine, const std::string& reader) {
  const auto [first, last] = history.warnings.equal_range(machine);
  return std::any_of(first, last, [&](const auto& warning) {
    return absl::StrContains(warning.second, Cat("'", reader, "' has taken nothing"));
  });
}

// Whether some reader may rightly hold the producer up for the whole of the bad spell.
bool MayBeHeldUp(const Crowd& crowd) {
  return std::ranges::any_of(crowd.readers, [&](const Crowd::Reader& reader) {
    return crowd.Blocks(reader) && reader.habit != Habit::kPrompt &&
           (reader.habit == Habit::kSlow || reader.on_slow == OnSlow::kBlock);
  });
}

}  // namespace

std::string Crowd::Reader::Text() const {
  if (reads_the_echo) return "SELECT * FROM echo";
  if (query == Query::kAll) return "SELECT * FROM feed";
  if (query == Query::kComputed) return "SELECT n + 0 AS n, pad FROM feed";
  if (query == Query::kSelfJoin)
    return "SELECT a.n, b.pad FROM feed a JOIN feed b ON a.n = -1 - b.n";
  std::string text = "SELECT n, pad FROM feed";
  for (int64_t branch = 1; branch < kBranches; ++branch) {
    text += Cat(" UNION ALL SELECT n, pad[:", branch, "] FROM feed WHERE n > -", branch);
  }
  return text;
}

int64_t Crowd::Reader::results() const {
  if (query == Query::kSelfJoin) return 0;
  return query == Query::kWideUnion ? kBranches : 1;
}

Crowd ChooseCrowd(uint64_t seed) {
  Dice dice(seed, "crowd");
  Crowd crowd{.middle = dice.OneOf(
                  std::array{Crowd::Middle::kNone, Crowd::Middle::kRelay, Crowd::Middle::kHub}),
              .allows_blocking = dice.Percent(60),
              .event_bytes = dice.OneOf(std::array<size_t, 3>{3'000, 9'000, 24'000})};
  // More than all the queues on the way can hold.
  crowd.events = static_cast<int64_t>(5 * Crowd::kQueueBytes / crowd.event_bytes);
  const size_t count = 2 + dice.Below(crowd.allows_blocking ? 3 : 9);
  for (size_t i = 0; i < count; ++i) {
    Crowd::Reader& reader = crowd.readers.emplace_back(Crowd::Reader{.name = Cat("reader", i)});
    reader.placement =
        dice.OneOf(std::array{Placement::kSource, Placement::kRelay, Placement::kSink});
    reader.reads_the_middle = crowd.middle == Crowd::Middle::kHub ||
                              (crowd.middle == Crowd::Middle::kRelay && dice.Percent(70));
    reader.reads_the_echo = i == 0 && dice.Percent(30);
    if (i == 0) continue;
    reader.habit = dice.Percent(12) ? Habit::kSlow : Habit::kStalled;
    reader.query = dice.OneOf(std::array{Query::kAll, Query::kComputed, Query::kComputed,
                                         Query::kWideUnion, Query::kSelfJoin});
    if (reader.query == Query::kSelfJoin) reader.habit = Habit::kPrompt;
    if (dice.Percent(25))
      reader.on_slow = crowd.allows_blocking && dice.Percent(50) ? OnSlow::kBlock : OnSlow::kDrop;
  }
  return crowd;
}

std::vector<Finding> Judge(const Crowd& crowd, const CrowdHistory& history,
                           std::map<std::string, int>& coverage) {
  std::vector<Finding> findings = history.findings;
  const bool may_be_held_up = MayBeHeldUp(crowd);
  coverage["seeds in which a node's queues were nearly full"] +=
      history.most_memory > Crowd::kMemoryBytes / 4 * 3 ? 1 : 0;
  for (size_t i = 0; i < crowd.readers.size(); ++i) {
    const Crowd::Reader& plan = crowd.readers[i];
    const CrowdHistory::Reader& reader = history.readers[i];
    const auto require = [&](bool holds, const char* kind, const char* otherwise) {
      if (!holds) findings.push_back({kind, Cat(plan.name, " ", otherwise)});
    };
    if (plan.query == Query::kSelfJoin) {
      ++coverage["joins that asked for too much"];
      require(reader.has_gap, "silent-loss", "cannot have kept all its rows, and has no Gap");
      continue;
    }
    require(reader.finished != Nanos::max(), "hang", "never had the last event");
    require(reader.is_in_order, "wrong-row", "had results out of order");
    require(reader.results <= crowd.events * plan.results(), "wrong-row", "had too many results");
    require(reader.has_gap || reader.results == crowd.events * plan.results(), "silent-loss",
            "lacks results, and has no Gap");
    if (plan.habit == Habit::kPrompt) {
      require(!reader.has_gap, "hurt", "kept up, and lost events");
      require(may_be_held_up || reader.finished < Crowd::kBadSpell, "hurt",
              "was starved by a stalled reader");
    } else if (!crowd.Blocks(plan)) {
      ++coverage["readers that dropped"];
    } else if (plan.habit == Habit::kSlow || plan.on_slow == OnSlow::kBlock) {
      ++coverage["readers that kept their right to block"];
      require(!reader.has_gap, "hurt", "had a right to block, and lost events");
    } else if (!may_be_held_up) {
      ++coverage["readers that were made to yield"];
      const std::string source = crowd.middle == Crowd::Middle::kHub ? "middle" : "origin";
      require(WasWarned(history, plan.name, plan.name), "unwarned",
              "was not told that it had yielded");
      require(WasWarned(history, source, plan.name) || WasWarned(history, "middle", plan.name),
              "unwarned", "was not named by the node that it held up");
    }
  }
  return findings;
}

}  // namespace dquob::sim
