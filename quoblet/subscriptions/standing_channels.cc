#include "quoblet/subscriptions/standing_channels.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "query/definitions.h"
#include "query/script.h"
#include "query/syntax/ast.h"

namespace dquob {

std::vector<std::string> StandingChannels(std::string_view text) {
  const absl::StatusOr<Script> script = Script::Parse(text, "query");
  if (!script.ok()) return {};
  const std::vector<ast::Statement>& statements = script->tree().statements;
  const Definitions definitions(script->tree());

  std::vector<std::string> channels;
  std::vector<bool> is_standing(statements.size());
  std::vector<size_t> to_visit;
  for (size_t i = 0; i < statements.size(); ++i) to_visit.push_back(i);
  while (!to_visit.empty()) {
    const size_t reader = to_visit.back();
    to_visit.pop_back();
    for (const ast::Select& select : statements[reader].query.selects) {
      for (const ast::Input& input : select.inputs) {
        const bool latest = input.window && input.window->kind == ast::Window::Kind::kLatest;
        if (!latest && !is_standing[reader]) continue;
        const std::optional<size_t> view = definitions.FindSource(input.channel.text, reader);
        if (!view) {
          channels.push_back(input.channel.text);
        } else if (!is_standing[*view]) {
          is_standing[*view] = true;
          to_visit.push_back(*view);
        }
      }
    }
  }
  return channels;
}

std::vector<std::string> StandingChannels(const NodeStats& node) {
  std::vector<std::string> all;
  const auto add = [&](std::string_view text) {
    for (std::string& channel : StandingChannels(text)) all.push_back(std::move(channel));
  };
  for (const SubscriberStats& subscriber : node.subscribers) add(subscriber.text);
  for (const RuleStats& rule : node.rules) add(rule.text);
  return all;
}

}  // namespace dquob
