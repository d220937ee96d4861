#include "quoblet/subscriptions/standing_channels.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "query/script.h"

namespace dquob {

std::vector<std::string> StandingChannels(const NodeStats& node) {
  std::vector<std::string> all;
  const auto add = [&](std::string_view text) {
    const absl::StatusOr<Script> script = Script::Parse(text, "query");
    if (!script.ok()) return;
    for (std::string& channel : script->StandingSources()) all.push_back(std::move(channel));
  };
  for (const SubscriberStats& subscriber : node.subscribers) add(subscriber.text);
  for (const RuleStats& rule : node.rules) add(rule.text);
  return all;
}

}  // namespace dquob
