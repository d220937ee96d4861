#ifndef DQUOB_QUOBLET_RULES_RULE_BOOK_H_
#define DQUOB_QUOBLET_RULES_RULE_BOOK_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "channels/wire/control.h"
#include "quoblet/dataflow/running_rule.h"
#include "quoblet/rules/deployment.h"

namespace dquob {

class StateFolder;

using Texts = std::vector<std::string>;

// The rules that are deployed on a node, which all its subscribers share. A rule stays until it is
// dropped, and runs whenever its inputs are there. For the loop's thread.
class RuleBook {
 public:
  explicit RuleBook(Core& core);
  ~RuleBook();

  // Takes up the rules in the node's state folder, if it has one, and keeps every change there from
  // now on. The rules deployed so far count as the node's own.
  absl::Status Restore();

  // Waits for the channels that the text reads, and then deploys all of it or none. Gives the names
  // of its rules.
  void Deploy(const DeployRequest& request, Instant deadline,
              const Done<absl::StatusOr<Texts>>& done);

  // Gives the rule's name or, for Explain, its plan.
  void Command(wire::RuleVerb verb, std::string_view name, const Done<absl::StatusOr<Texts>>& done);

  // A channel has come, gone or ended.
  void ChannelsChanged();

  // By its exact name, whether it runs or waits.
  bool Has(const std::string& name) const { return rules_.contains(name); }
  // Whether a query would take `name` for one of them.
  bool Claims(std::string_view name) const { return MatchRuleName(rules_, name).has_value(); }
  std::vector<RuleStats> Stats() const;
  void Clear();

 private:
  // The running_rule of a run that is over, until its readers have been told so.
  struct Parked {
    std::string name;
    std::shared_ptr<RunningRule> running_rule;
  };
  // Where the rules that were parked with a rule still send their switches.
  struct FormerTask {
    std::shared_ptr<Task> task;
    Instant parked_at;
    bool enabled = false;  // As its successor has been told.
  };

  void DeployWhenFed(const DeployRequest& request, Instant deadline,
                     const Done<absl::StatusOr<Texts>>& done);
  void Commit(Deployment deployment, Instant deadline, const Done<absl::StatusOr<Texts>>& done);
  std::shared_ptr<Feed> Install(PlannedRule& planned, const Deployment& deployment,
                                Rewiring& rewiring);
  absl::Status Remove(const std::string& name);
  void Relink(StreamBatch& batch);
  void Listen(StreamBatch& batch);
  // Gives `texts` once the streams are in place and the change is kept.
  void FinishWith(StreamBatch batch, Instant deadline, Texts texts,
                  const Done<absl::StatusOr<Texts>>& done);
  bool IsEnabled(const std::string& name) const {
    return RunningRuleOf(rules_, running_rules_, name).enabled();
  }

  // In rule_book_runs.cc.
  //
  // A copy of another node's channel that no rule is listening to has no stream to bring its end.
  void EndIdleCopies();
  void Review();
  bool IsEnding(const Feed& feed) const;
  bool HasOutlivedItsInput(const RunningRule& running_rule) const;
  void Park(const std::string& name);
  void HandOnSwitches();
  void WindUp();
  bool Revive(const std::string& name, DeployedRule& rule, Rewiring& rewiring);

  // In rule_book_state.cc.
  absl::Status TakeUp(std::string_view file);
  std::string Snapshot() const;
  void Keep(const Done<>& done);
  void CloseFolder();

  Core& core_;
  DeployedRules rules_;
  RunningRules running_rules_;  // Of those that run.
  std::vector<Parked> parked_;
  std::map<std::string, FormerTask> former_tasks_;  // While any running_rule is parked.
  bool review_is_posted_ = false;

  std::unique_ptr<StateFolder> folder_;
  std::map<std::string, bool> own_rules_;  // The node's, and whether each starts enabled.
  std::map<uint64_t, Done<>> keeping_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_RULE_BOOK_H_
