// What the public handles are made by. Each runs on the caller's thread, and waits for the loop.
#ifndef DQUOB_QUOBLET_HANDLES_H_
#define DQUOB_QUOBLET_HANDLES_H_

#include <memory>
#include <string_view>
#include <vector>

#include "dquob/node.h"

namespace dquob {

class Core;

absl::StatusOr<Publisher> OpenPublisher(const std::shared_ptr<Core>& core, std::string_view channel,
                                        const Schema& schema, const ChannelOptions& options);

absl::StatusOr<Subscription> OpenSubscription(const std::shared_ptr<Core>& core,
                                              std::string_view sql,
                                              const SubscribeOptions& options);
absl::StatusOr<Plan> ExplainSubscription(Core& core, std::string_view sql,
                                         const SubscribeOptions& options);

absl::StatusOr<std::vector<Rule>> DeployRules(const std::shared_ptr<Core>& core,
                                              std::string_view text, const DeployOptions& options);
absl::StatusOr<Rule> OpenRule(const std::shared_ptr<Core>& core, std::string_view name,
                              const Target& target);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_HANDLES_H_
