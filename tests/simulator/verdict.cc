#include "tests/simulator/verdict.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "base/status.h"
#include "tests/simulator/entitlement.h"
#include "tests/simulator/oracle.h"

namespace dquob::sim {
namespace {

using Owed = Entitlement::Rows;

bool Holds(const std::vector<Row>& rows, const Row& row) {
  return std::ranges::find(rows, row) != rows.end();
}

class ReaderJudge {
 public:
  ReaderJudge(size_t index, const Scenario& scenario, const History& history, const Answer& answer,
              Coverage& coverage, std::vector<Finding>& findings)
      : scenario_(scenario),
        history_(history),
        plan_(scenario.readers[index]),
        reader_(history.readers[index]),
        answer_(answer),
        entitlements_(EntitlementsOf(index, scenario, history)),
        was_told_(!reader_.gaps.empty() || !reader_.end.ok()),
        coverage_(coverage),
        findings_(findings) {}

  void Judge() {
    coverage_.Count(Covered::kReaders);
    coverage_.Count(Covered::kGaps, !reader_.gaps.empty());
    coverage_.Count(Covered::kErrors, !reader_.end.ok());
    CheckEachRow();
    for (size_t round = 0; round < scenario_.rounds; ++round) {
      const Entitlement& entitlement = entitlements_[round];
      if (entitlement.rows == Owed::kAll) CheckBarrier(round);
      if (entitlement.rows != Owed::kAny) CheckNoSilentLoss(round);
      if (!was_told_ && !reader_.was_stopped && !entitlement.may_have_holes) CheckSuffix(round);
    }
    CheckUndisturbed();
    CheckCounts();
    CheckEditions();
    CheckMoves();
  }

 private:
  void Report(const char* kind, const std::string& text) {
    findings_.push_back({kind, Cat(plan_.name, " ", text)});
  }

  bool GivesEvents() const { return plan_.query.kind == Scenario::Query::Kind::kEvents; }

  const Row* FirstMissing(size_t round) const {
    for (const Row& row : answer_[round]) {
      if (!Holds(reader_.rows, row)) return &row;
    }
    return nullptr;
  }

  void CheckEachRow() {
    // Losing events only takes rows from these, but it changes those of the others.
    const bool is_monotonic = GivesEvents() || plan_.query.kind == Scenario::Query::Kind::kPairs;
    const size_t before_gap = reader_.gaps.empty() ? SIZE_MAX : reader_.gaps.front().rows_before;
    std::set<std::string> seen;
    std::map<int64_t, int64_t> last_of_run;
    for (size_t i = 0; i < reader_.rows.size(); ++i) {
      const Row& row = reader_.rows[i];
      if (!row.has_id() && plan_.query.kind == Scenario::Query::Kind::kTotal) continue;
      if (!row.has_id() || row.round() >= scenario_.rounds) {
        return Report("wrong-row", Cat("got ", row.text, ", which nobody published"));
      }
      if (!seen.insert(row.text).second)
        return Report("wrong-row", Cat("got ", row.text, " twice"));
      const bool must_be_exact =
          entitlements_[row.round()].rows_are_exact && (is_monotonic || i < before_gap);
      if (must_be_exact && !Holds(answer_[row.round()], row)) {
        return Report("wrong-row", Cat("got ", row.text, ", which is not in the answer"));
      }
      if (GivesEvents() && std::exchange(last_of_run[row.id / 100], row.id) > row.id) {
        return Report("wrong-row", Cat("got ", row.text, " out of its producer's order"));
      }
    }
  }

  void CheckNoSilentLoss(size_t round) {
    coverage_.Count(Covered::kAnswerOrGap);
    coverage_.Count(Covered::kWholeDespiteFaults, !scenario_.faults.empty() && !was_told_);
    if (was_told_) return;
    if (const Row* missing = FirstMissing(round)) {
      Report("silent-loss",
             Cat("was waiting in time, and got neither ", missing->text, " nor a Gap"));
    }
  }

  void CheckBarrier(size_t round) {
    if (const Row* missing = FirstMissing(round)) {
      return Report("barrier", Cat("was known to be waiting, and did not get ", missing->text));
    }
    if (answer_[round].empty()) return;
    const Scenario::Query& query = plan_.query;
    const auto is_relay = [](const std::string& node) { return node.starts_with("relay"); };
    const auto has_several = [&](size_t i) { return scenario_.channels[i].producers.size() > 1; };
    coverage_.Count(Covered::kStrict);
    coverage_.Count(Covered::kStrictBehindRelay, std::ranges::any_of(plan_.from, is_relay));
    coverage_.Count(Covered::kStrictOnHub, scenario_.HasHub(query));
    coverage_.Count(Covered::kStrictOnRule, !query.rules.empty());
    coverage_.Count(Covered::kStrictOnTwoChannels, query.channels.size() > 1);
    coverage_.Count(Covered::kStrictOnSeveralProducers,
                    std::ranges::any_of(query.channels, has_several));
    coverage_.Count(Covered::kStrictOnLaterRun, round > 0);
    coverage_.Count(Covered::kStrictAfterFaults, !scenario_.faults.empty());
    coverage_.Count(Covered::kStrictAndMoved, round == 0 && !reader_.moves.empty());
  }

  // A reader that is owed all of every round that it can meet has no reason for a Gap or an error.
  void CheckUndisturbed() {
    const bool goes_on = plan_.follow || scenario_.HasHub(plan_.query);
    const auto is_whole = [](const Entitlement& each) { return each.rows == Owed::kAll; };
    if (!scenario_.faults.empty() || !is_whole(entitlements_.front()) ||
        (goes_on && !std::ranges::all_of(entitlements_, is_whole))) {
      return;
    }
    if (was_told_) {
      Report("barrier", Cat("was known to be waiting, and got ",
                            reader_.end.ok() ? "a Gap" : reader_.end.ToString()));
    } else if (goes_on && reader_.ended < kNotYet) {
      Report("silent-loss", "got an End, though its stream should go on");
    }
  }

  // From its first row on, a reader that was told of no loss lacks none.
  void CheckSuffix(size_t round) {
    const bool gives_windows = plan_.query.kind == Scenario::Query::Kind::kWindows;
    if (!GivesEvents() && !(gives_windows && entitlements_[round].rows_are_exact)) return;
    std::set<size_t> begun;  // Producers, or 0 for the one series of windows.
    bool lacks_some = false;
    for (const Row& row : answer_[round]) {
      const size_t series = gives_windows ? 0 : row.producer();
      if (Holds(reader_.rows, row)) {
        begun.insert(series);
      } else if (begun.contains(series) || (!gives_windows && CameAfterSubscribing(row))) {
        return Report("silent-loss", Cat("was reading, and got neither ", row.text, " nor a Gap"));
      } else {
        lacks_some = true;
      }
    }
    coverage_.Count(Covered::kSuffixes, lacks_some && !begun.empty());
    for (const size_t producer : gives_windows ? std::set<size_t>() : begun) {
      if (reader_.ended < kNotYet && history_.runs[producer][round].closed == kNotYet) {
        Report("silent-loss", "got a clean End from a run that was not closed");
      }
    }
  }

  bool CameAfterSubscribing(const Row& row) const {
    const Scenario::Channel& channel =
        scenario_.channels[scenario_.producers[row.producer()].channel];
    return row.round() == 0 && plan_.query.rules.empty() && channel.producers.size() == 1 &&
           history_.runs[row.producer()][0].published[row.index()] > reader_.subscribed;
  }

  void CheckCounts() {
    if (!plan_.query.selects_all || reader_.gaps.empty() || !reader_.end.ok()) return;
    uint64_t counted = 0;
    for (const History::Reader::Loss& gap : reader_.gaps) {
      if (!gap.count) return;
      counted += *gap.count;
    }
    uint64_t missing = 0;
    for (size_t round = 0; round < scenario_.rounds; ++round) {
      if (entitlements_[round].rows == Owed::kAny) continue;
      for (const Row& row : answer_[round]) missing += Holds(reader_.rows, row) ? 0 : 1;
    }
    coverage_.Count(Covered::kCountedGaps, missing > 0);
    if (counted < missing) {
      Report("silent-loss", Cat("lacks ", missing, " events, and its Gaps count ", counted));
    }
  }

  // Whatever is published after a change has returned meets the new value, and no later event of a
  // run meets an older one.
  void CheckEditions() {
    if (!plan_.has_edition) return;
    // A change that failed may have been made, and then be undone when the query is put back.
    const bool all_were_made = std::ranges::count(reader_.editions, kNotYet) == 0;
    std::map<int64_t, int64_t> last_of_run;
    for (const Row& row : reader_.rows) {
      if (!row.has_id() || row.round() >= scenario_.rounds) return;
      const Nanos published = history_.runs[row.producer()][row.round()].published.at(row.index());
      const int64_t before = std::exchange(last_of_run[row.id / 100], row.edition);
      int64_t least = all_were_made ? before : 0;
      for (int64_t i = 0; i < std::ssize(reader_.editions); ++i) {
        if (reader_.editions[static_cast<size_t>(i)] < published) least = std::max(least, i + 1);
      }
      if (row.edition < least) {
        return Report("wrong-row",
                      Cat("got ", row.text, " in edition ", row.edition, ", not ", least));
      }
    }
  }

  // The other checks hold a reader that was moved to the same answer as one that was not.
  void CheckMoves() {
    if (plan_.query.has_state && reader_.moves_begun > 0)
      Report("wrong-row", "was moved with its state");
    coverage_.Count(Covered::kMovesCalledOff, reader_.moves_begun > reader_.moves.size());
    const auto is_amid_rows = [&](size_t before) {
      return before > 0 && before < reader_.rows.size();
    };
    if (std::ranges::none_of(reader_.moves, is_amid_rows)) return;
    const auto is_relay = [](const std::string& node) { return node.starts_with("relay"); };
    const auto has_several = [&](size_t i) { return scenario_.channels[i].producers.size() > 1; };
    coverage_.Count(Covered::kMoved);
    coverage_.Count(Covered::kMovedBehindRelay, std::ranges::any_of(plan_.from, is_relay));
    coverage_.Count(Covered::kMovedOnRule, !plan_.query.rules.empty());
    coverage_.Count(Covered::kMovedOnSeveralProducers,
                    std::ranges::any_of(plan_.query.channels, has_several));
    coverage_.Count(Covered::kMovedAndChanged, !reader_.editions.empty());
    coverage_.Count(Covered::kMovedAmidFaults, !scenario_.faults.empty());
  }

  const Scenario& scenario_;
  const History& history_;
  const Scenario::Reader& plan_;
  const History::Reader& reader_;
  const Answer& answer_;
  const std::vector<Entitlement> entitlements_;
  const bool was_told_;  // Of a loss.
  Coverage& coverage_;
  std::vector<Finding>& findings_;
};

// Without faults, a producer that waits for all its readers finds them once they have subscribed.
void JudgeWait(size_t index, const Scenario& scenario, const History& history, Coverage& coverage,
               std::vector<Finding>& findings) {
  const Scenario::Producer& producer = scenario.producers[index];
  const History::Run& run = history.runs[index][0];
  if (!scenario.faults.empty() || !producer.runs[0].awaits_every_reader) return;
  coverage.Count(Covered::kWaits, run.found_subscribers);
  if (run.gave_up_waiting == kNotYet) return;
  for (size_t i = 0; i < scenario.readers.size(); ++i) {
    const History::Reader& reader = history.readers[i];
    const bool was_there = reader.subscribed + scenario.settle < run.gave_up_waiting &&
                           reader.ended > run.gave_up_waiting && reader.gaps.empty();
    if (scenario.readers[i].query.channels.contains(producer.channel) && !was_there) return;
  }
  findings.push_back({"hang", Cat(producer.name, " waited in vain for readers that were there")});
}

}  // namespace

std::vector<Finding> Judge(const Scenario& scenario, const History& history, Coverage& coverage) {
  std::vector<Finding> findings;
  for (const std::string& hang : history.hangs) findings.push_back({"hang", hang});
  const std::vector<Answer> answers = AskOracle(scenario, history);
  for (size_t i = 0; i < scenario.readers.size(); ++i) {
    ReaderJudge(i, scenario, history, answers[i], coverage, findings).Judge();
  }
  for (size_t i = 0; i < scenario.producers.size(); ++i) {
    JudgeWait(i, scenario, history, coverage, findings);
  }
  return findings;
}

}  // namespace dquob::sim
