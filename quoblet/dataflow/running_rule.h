#ifndef DQUOB_QUOBLET_DATAFLOW_RUNNING_RULE_H_
#define DQUOB_QUOBLET_DATAFLOW_RUNNING_RULE_H_

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "dquob/report.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/dataflow/engine.h"
#include "quoblet/dataflow/replaced_taps.h"
#include "quoblet/dataflow/rewiring.h"
#include "scheduler/strand.h"

namespace dquob {

class Switchboard;

// A rule in place on this node, deployed or private to a subscription: its task, its taps and its
// results. It stays the same object when the rule is replaced. For the loop's thread only.
class RunningRule : public std::enable_shared_from_this<RunningRule> {
 public:
  struct Input {
    std::shared_ptr<Feed> feed;
    QueueLimits limits;
    std::optional<Wait> wait;   // Nothing if its reader is not new to the feed.
    std::optional<Gap> missed;  // Given before anything from the feed.
  };

  // `reader` names it for people.
  RunningRule(Engine& engine, bool enabled, std::string reader);
  RunningRule(const RunningRule&) = delete;
  RunningRule& operator=(const RunningRule&) = delete;
  // Stops at once, unless it has been retired.
  ~RunningRule();

  // A channel for this rule's results. It is a new run, and of a new family unless one is given.
  std::shared_ptr<Feed> NewOutput(FeedSpec spec);

  // Starts `rule`, whose filter and predicates it takes, or has it succeed the one before. The
  // first output is the one for new readers.
  void Install(CompiledRule& rule, std::span<const Input> inputs,
               std::vector<std::shared_ptr<Feed>> outputs, bool inherits, Rewiring& rewiring);
  // Finishes the events that it has queued, then ends its results with `status`.
  void Retire(const absl::Status& status);

  // Connects the ENABLE and DISABLE actions of `running_rules` to their targets, and puts the rules
  // that this ties together on one strand. Call it before the Rewiring is committed.
  static void Link(const RunningRules& running_rules);

  // Takes effect with the next event to arrive, once Listen has been called.
  void SetEnabled(bool enabled);
  // Reads its inputs, and demands them of other nodes, only if it may need their events. A rule
  // that others switch always may, since it must be ready for the very next one.
  void Listen(StreamBatch& batch);
  void WantProgress();

  // For the Ticker. False if it needs no more ticks.
  bool Tick(Instant now);
  // As Feed::IdleAt, for its results.
  Instant IdleAt(Instant now) const;

  const std::shared_ptr<Task>& task() const { return task_; }
  const std::vector<Reader>& readers() const { return readers_; }
  const std::vector<std::shared_ptr<Feed>>& outputs() const { return outputs_; }
  // These three are as CompiledRule says.
  bool named() const { return named_; }
  bool stateful() const { return stateful_; }
  const std::vector<std::shared_ptr<WindowGauge>>& windows() const { return windows_; }
  // Whether a switch ties it to other rules, as of the last Link.
  bool is_tied() const { return is_tied_; }
  bool enabled() const { return task_->switches().enabled(); }
  Counters counters() const;
  // The inputs that have given it an event since it was last installed.
  std::set<std::string> ChannelsHeard() const;

 private:
  Reader NewReader(CompiledInput& compiled, const Input& input, bool inherits);
  void MoveTo(std::shared_ptr<Strand> strand);

  Engine& engine_;
  const std::string reader_;
  const std::shared_ptr<Task> task_;
  const std::shared_ptr<Switchboard> switchboard_;
  std::shared_ptr<Strand> strand_;
  std::vector<Reader> readers_;
  std::vector<std::shared_ptr<Feed>> outputs_;
  std::vector<std::string> switches_;
  std::vector<std::shared_ptr<WindowGauge>> windows_;
  bool named_ = false;
  bool stateful_ = false;
  bool is_switched_ = false;
  bool is_tied_ = false;  // To other rules, with which it must take events in order of arrival.
  bool progress_is_wanted_ = false;
  bool retired_ = false;
  bool is_ticked_ = false;
  // The last call of IdleAt and its result, since views may share inputs.
  mutable Instant idle_asked_at_ = Instant::min();
  mutable Instant idle_at_;
  ReplacedTaps replaced_;
};

// The rule whose results `feed` carries; null if there is none.
std::shared_ptr<RunningRule> RuleOf(const Feed& feed);

// Adds what a tap has seen to a reader's counters.
void AddTapStats(const TapStats& tap, Counters& counters);
// Works it out from the events in and out.
void SetPassProbability(Counters& counters);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_RUNNING_RULE_H_
