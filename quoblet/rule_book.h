#ifndef DQUOB_QUOBLET_RULE_BOOK_H_
#define DQUOB_QUOBLET_RULE_BOOK_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "channels/wire/control.h"
#include "quoblet/deployment.h"
#include "quoblet/explain.h"
#include "quoblet/stage.h"

namespace dquob {

using Texts = std::vector<std::string>;

// The rules that are deployed on a node, which all its subscribers share. For the loop's thread.
class RuleBook {
 public:
  explicit RuleBook(Core& core) : core_(core) {}

  // Waits for the channels that the text reads, and then deploys all of it or none. Gives the names
  // of its rules.
  void Deploy(const DeployRequest& request, Instant deadline,
              const Done<absl::StatusOr<Texts>>& done);

  // Gives the rule's name or, for Explain, its plan.
  void Command(wire::RuleVerb verb, std::string_view name, const Done<absl::StatusOr<Texts>>& done);

  std::vector<RuleStats> Stats() const;
  void Clear();

 private:
  struct Description {
    std::string text;
    RunningPlan plan;
  };

  void DeployWhenFed(const DeployRequest& request, Instant deadline,
                     const Done<absl::StatusOr<Texts>>& done);
  void Commit(Deployment deployment, Instant deadline, const Done<absl::StatusOr<Texts>>& done);
  std::shared_ptr<Feed> Install(PlannedRule& planned, const Feeds& feeds, Rewiring& rewiring);
  absl::Status Remove(const std::string& name);
  void Relink(StreamBatch& batch);

  Core& core_;
  Stages stages_;
  std::map<std::string, Description> descriptions_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULE_BOOK_H_
