#ifndef DQUOB_QUOBLET_RULES_RULE_BOOK_H_
#define DQUOB_QUOBLET_RULES_RULE_BOOK_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "channels/wire/control.h"
#include "quoblet/catalog/waits.h"
#include "quoblet/rules/deployment.h"
#include "quoblet/rules/rule_graph.h"

namespace dquob {

class StateFolder;

using Texts = std::vector<std::string>;

// The rules that are deployed on a node, which all its subscribers share. A rule stays until it is
// dropped, and runs whenever its inputs are there. For the loop's thread.
class RuleBook {
 public:
  using Answer = Done<absl::StatusOr<Texts>>;

  RuleBook(Engine& engine, Waits& waits, Directory& directory, StartBarrier& barrier,
           const RuleCompiler& compiler);
  ~RuleBook();

  // As DeploymentPlanner's.
  void AllowSystemName(std::string name) { planner_.AllowSystemName(std::move(name)); }
  // Takes up the rules in the node's state folder, if it has one, and keeps every change there from
  // now on. The rules deployed so far count as the node's own.
  absl::Status Restore();

  // Waits for the channels that the text reads, and then deploys all of it or none, unless the
  // request is `independent`. Gives the names of its rules.
  void Deploy(const DeployRequest& request, Instant deadline, const Answer& done);
  // Gives the rule's name or, for Explain, its plan.
  void Command(wire::RuleVerb verb, std::string_view name, const Answer& done);

  // By its exact name, whether it runs or waits.
  bool Has(const std::string& name) const { return rules_.contains(name); }
  // Whether a query would take `name` for one of them.
  bool Claims(std::string_view name) const { return MatchRuleName(rules_, name).has_value(); }
  const DeployedRules& deployed() const { return rules_; }
  // The rule that a query would take `name` for; null if there is none.
  const DeployedRule* Find(std::string_view name) const;
  // `listener` is called with the name of each rule that is dropped.
  void OnDropped(std::function<void(const std::string&)> listener) {
    on_dropped_ = std::move(listener);
  }
  std::vector<RuleStats> Stats() const;
  void Clear();

 private:
  using Input = RuleLifecycle::Input;
  using Watches = std::vector<std::shared_ptr<InputWatch>>;

  // What a rule was for a run of its inputs that is over, until its readers have had the end.
  struct Former {
    std::string name;
    std::shared_ptr<RunningRule> running;
  };
  // Where the other former rules still send their switches for one.
  struct FormerTask {
    std::shared_ptr<Task> task;
    Instant since;
    bool enabled = false;  // As its successor has been told.
  };

  std::shared_ptr<InputWatch> NewWatch(std::vector<std::string> channels, bool stays);
  void Apply(const std::string& name, Input input);
  bool ReplacesAwaitedResults(const DeployRequest& request);
  void DeployWhenFed(const DeployRequest& request, Instant deadline, const Answer& done);
  void Commit(Deployment deployment, Instant deadline, const Answer& done);
  bool RunsAlready(const PlannedRule& planned, const Feeds& feeds) const;
  // These two return the rule's channel. The first takes up a new text, and calls the second.
  std::shared_ptr<Feed> Define(PlannedRule& planned, Deployment& deployment, Rewiring& rewiring,
                               Watches& attaching);
  std::shared_ptr<Feed> Install(PlannedRule& planned, const Deployment& deployment,
                                Rewiring& rewiring);
  absl::Status Remove(const std::string& name);
  void Relink(StreamBatch& batch);
  void Listen(const std::string& name, StreamBatch& batch);
  // Gives `texts` once the streams are in place and the change is kept.
  void FinishWith(StreamBatch batch, Instant deadline, Texts texts, const Answer& done);
  Instant LeaseFromNow() const { return env_.clock().After(settings_.options.lease); }

  // In rule_book_independent.cc.
  absl::Status DeployEach(const DeployRequest& request, Instant deadline, const Answer& done);
  void AddWaiting(const std::string& name, const QueryText& text, bool enabled);
  absl::Status WhyUnproven(const std::string& name, const DeployedRule& rule,
                           const absl::Status& failure);

  // In rule_book_runs.cc.
  void OnChannelsChanged(const Directory::Change& change);
  void ReviewSoon(const std::string& name);
  void PostReview();
  static void EndIdleCopies(const DeployedRule& rule);
  void Review();
  bool IsEnding(const Feed& feed) const;
  // False if the rule is to go on as it is.
  bool StopIfOutlived(const std::string& name, DeployedRule& rule);
  void StandBy(const std::string& name, DeployedRule& rule);
  void AwaitWithdrawals(const std::string& name, DeployedRule& rule, const RunningRule& former);
  void HandOnSwitches();
  void WindUp();
  bool Revive(const std::string& name, DeployedRule& rule, Rewiring& rewiring);

  // In rule_book_state.cc.
  absl::Status TakeUp(std::string_view file);
  std::string Snapshot() const;
  void Keep(const Done<>& done);
  void CloseFolder();

  Engine& engine_;
  Env& env_;
  const NodeSettings& settings_;
  Waits& waits_;
  Directory& directory_;
  StartBarrier& barrier_;
  const Registry& registry_;
  DeployedRules rules_;
  RuleGraph graph_;
  DeploymentPlanner planner_;
  std::vector<Former> former_;
  std::map<std::string, FormerTask> former_tasks_;  // While there is any former rule.
  std::set<std::string> to_review_;
  bool review_is_posted_ = false;
  std::function<void(const std::string&)> on_dropped_;

  std::unique_ptr<StateFolder> folder_;
  std::map<std::string, bool> own_rules_;  // The node's, and whether each starts enabled.
  std::map<uint64_t, Done<>> keeping_;
  uint64_t last_keeping_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_RULE_BOOK_H_
