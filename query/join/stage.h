#ifndef DQUOB_QUERY_JOIN_STAGE_H_
#define DQUOB_QUERY_JOIN_STAGE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "query/join/buckets.h"
#include "query/join/deadline_reader.h"
#include "query/join/key.h"
#include "query/join/plan.h"
#include "query/join/skews.h"
#include "query/join/store.h"
#include "query/join/workspace.h"

namespace dquob::join {

// For each clock, by position, the least value that a tuple still to come can have.
using Frontier = std::vector<Wide>;

// What follows a stage: another, or the join's results.
class Successor {
 public:
  virtual ~Successor() = default;

  // Takes the workspace's tuple. It changes no row that is already set there, and removes no
  // entry, so the caller may be in the middle of a search.
  virtual void AddLeft() = 0;

  // Tuples that it should have been given will never come. Each has, or depends on, a row of
  // `input` that is no later than `newest`.
  virtual void NoteMissing(size_t /*input*/, Progress /*newest*/) {}
};

// One link of the chain that plan.h describes.
class Stage : public Successor {
 public:
  struct Setting {
    const StagePlan& plan;  // Outlives the stage, as do the two below.
    Workspace& work;
    Successor& next;
    std::vector<size_t> left_inputs;
  };

  size_t input() const { return plan_.input; }

  // Takes the row of its input that is in the workspace's tuple.
  virtual void AddRight() = 0;

  // Gives every result that progress has made certain, and drops what can no longer match.
  // `frontier` holds for its two sides on entry, and for its results on return.
  void Settle(Frontier& frontier);

  // Removes an entry because one of its rows leaves an explicit window. A tuple gets the
  // result that it has earned so far.
  virtual void Dismiss(Entry& entry) = 0;
  // Removes an entry that could still have matched, because `row` of `input` is evicted. No result
  // that depends on it will be given.
  virtual void Evict(Entry& entry, size_t input, const Row& row);
  void NoteMissing(size_t input, Progress newest) override;
  // Whether progress that is likely to be on its way would remove the entry, with no loss.
  virtual bool AwaitsProgress(Entry& entry) const = 0;

  // Removes every entry, with no result.
  void Clear() {
    left_.Clear();
    right_.Clear();
  }
  // As for a Pool.
  void Trim() {
    left_.Trim();
    right_.Trim();
    buckets_.Trim();
  }

  // Stops waiting for a right side that has been silent for `max_wait`, on behalf of the tuples
  // that have waited as long, and since before its producers last had nothing to send.
  virtual void Tick(Instant /*now*/, Nanos /*max_wait*/) {}

  // Gap::until, for the loss of a right row that a later row of its key is to take the place of;
  // otherwise kForEver.
  Progress UntilSuperseded(const Entry& right) const;

  // Takes over the entries of the same stage of a plan that differs in its parameters. The
  // workspace already has the windows of their rows.
  virtual void Inherit(Stage& previous);

 protected:
  // What a kind of stage adds to the entries of one side. A deadline adds a last agenda.
  struct Extras {
    size_t agendas = 0;
    size_t note_bytes = 0;
  };

  Stage(const Setting& setting, Extras left, Extras right);

  virtual void Expire() = 0;
  // Called on each entry that is inherited.
  virtual void Adopt(Entry& /*entry*/) {}

  // These apply to the workspace's tuple.

  // Nothing if no row can match it.
  std::optional<Key> LeftKey();
  std::optional<Key> RightKey() {
    return work_.Passes(right_gate_) ? work_.KeyOf(right_key_) : std::nullopt;
  }
  // Each is kUnbounded if the side has none.
  Wide LeftDeadline() {
    return plan_.left_deadline.exists() ? left_deadline_.Read(work_.tuple.row()) : kUnbounded;
  }
  Wide RightDeadline() {
    return plan_.right_deadline.exists() ? right_deadline_.Read(work_.tuple.row()) : kUnbounded;
  }
  // Whether the two sides match, given that their keys do and they lie within the index's band.
  bool Matches() { return work_.Passes(condition_); }
  void CountMatch();
  void PassOn();
  void PassOnMatch();
  // If the stage is an outer one.
  void PassOnUnmatched();
  // In place of a result that an evicted row might have changed.
  void WithholdLeft() { Withhold(FirstOnLeft()); }
  void Withhold(size_t input);
  // The first input that the left side has.
  size_t FirstOnLeft() const;
  // Tells the stages that follow that results with the row of `input` were not passed on.
  void Omit(size_t input);

  // Whether a right row was evicted whose index may lie in that range, ends included.
  bool MayHaveEvicted(Wide low, Wide high) const {
    return evicted_low_ <= high && low <= evicted_high_;
  }
  // Whether no left tuple from `least_left` on can match a right row at `right`.
  bool RightIsDone(int64_t right, Wide least_left) const {
    return right - plan_.right_expiry.low < least_left;
  }
  Wide Unreported(Clock clock) const { return work_.windows[clock.input]->Unreported(clock); }
  // A clock's frontier may be held back by any input of the left side.
  Wide UnreportedOnLeft(Clock clock) const;

  // The entries of a side that has deadlines, by those.
  static const Ordered& DeadlinesOf(const Store& store) {
    return store.agenda(store.layout().agendas - 1);
  }
  static int64_t DeadlineOf(Entry& entry) {
    return entry.store->InAgenda(entry, entry.store->layout().agendas - 1).value;
  }
  static void SetDeadline(Entry& entry, Wide deadline) {
    entry.store->Schedule(entry, expr::Saturate(deadline), entry.store->layout().agendas - 1);
  }
  // How many stages come before it.
  size_t Depth() const;

  Window& left_window() const { return *work_.windows[left_.layout().inputs[0]]; }
  Window& right_window() const { return *work_.windows[plan_.input]; }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): each kind of stage works on them.
  const StagePlan& plan_;
  Workspace& work_;
  Buckets buckets_;
  Store left_;
  Store right_;
  Frontier frontier_;  // Of the left side, as of the last Settle.
  // By input: the newest rows that NoteMissing has named. Empty until it names one.
  std::vector<std::optional<Progress>> missing_;
  SkewSampler skews_;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

 private:
  Successor& next_;
  // For each clock that the plan watches: its position, and the entries in order of it.
  std::vector<std::pair<size_t, const Ordered*>> watched_;
  std::vector<size_t> needed_;  // The inputs of the bands' left clocks, if a tuple may lack them.
  KeyReader left_key_;
  KeyReader right_key_;
  DeadlineReader left_deadline_;
  DeadlineReader right_deadline_;
  Test gate_;
  Test right_gate_;
  Test condition_;
  Test after_;
  Wide evicted_low_ = kEnded;
  Wide evicted_high_ = -kEnded;
};

// Inner and outer joins, which pass on every match as soon as both its sides are there.
std::unique_ptr<Stage> MakeMatchStage(const Stage::Setting& setting);
// SEMI and ANTI, which hold a left tuple only until its first match.
std::unique_ptr<Stage> MakeSemiStage(const Stage::Setting& setting);
// ONE TO ONE, which passes on a pair once progress shows that neither row can do better.
std::unique_ptr<Stage> MakePairStage(const Stage::Setting& setting);
// ASOF and NEAREST, which pass on one match once progress shows that it is the best.
std::unique_ptr<Stage> MakePickStage(const Stage::Setting& setting);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_STAGE_H_
