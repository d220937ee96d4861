#include "dquob/node.h"

namespace dquob {

absl::Status Node::Work(std::string_view /*text*/, const WorkOptions& /*options*/) {
  return absl::UnimplementedError("this build has no JetStream");
}

absl::Status Subscription::Commit() {
  return absl::FailedPreconditionError("the subscription has no durable name");
}

}  // namespace dquob
