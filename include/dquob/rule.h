#ifndef DQUOB_RULE_H_
#define DQUOB_RULE_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/parameter.h"

namespace dquob {

// Which node a request is for.
struct Target {
  std::string endpoint;  // Empty for this node.
  // How long to wait for it to answer, and for the channels that a rule reads to appear.
  absl::Duration timeout = absl::Seconds(10);
};

struct DeployOptions {
  Target target;
  Parameters parameters;
  // What errors call the text, such as the name of its file.
  std::string text_name = "query";
  // Deploys every statement at once, and starts each when its own channels are there. Those that
  // lack a channel at the target's timeout go on waiting, which is no error.
  bool independent = false;
};

// Names a rule that is deployed on a node. The rule outlives the handle. Every change takes effect
// between two events. Safe to use from several threads.
class Rule {
 public:
  class Impl;

  Rule(Rule&&) noexcept;
  Rule& operator=(Rule&&) noexcept;
  ~Rule();

  const std::string& name() const;

  // Its plan, for people.
  absl::StatusOr<std::string> Explain();

  // `text` is one CREATE statement for this name, or a bare SELECT. If it does not compile, or its
  // results would break a current reader, it is refused and the old rule runs on.
  absl::Status Replace(std::string_view text, const Parameters& parameters = {});

  absl::Status Enable();
  absl::Status Disable();

  // Ends the rule's channel with an error, after the results that are due. Refused while another
  // deployed rule reads it.
  absl::Status Remove();

 private:
  explicit Rule(std::shared_ptr<Impl> impl);
  std::shared_ptr<Impl> impl_;
};

}  // namespace dquob

#endif  // DQUOB_RULE_H_
