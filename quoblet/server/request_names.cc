#include "quoblet/server/request_names.h"

#include "base/names.h"
#include "base/status.h"

namespace dquob {
namespace {

std::vector<std::string> ReadableNames(const Permissions& may, const Directory& directory,
                                       bool only_rules) {
  std::vector<std::string> names;
  for (const auto& [key, spec] : directory.Offered()) {
    if ((spec->is_rule || !only_rules) && may.May(Role::kSubscribe, key.first))
      names.push_back(key.first);
  }
  return names;
}

}  // namespace

RequestNames NamesInDeployment(const Script& script, const std::string& replaces) {
  RequestNames names{.channels = script.Sources()};
  if (!replaces.empty()) names.rules.push_back(replaces);
  for (const Script::Statement& statement : script.statements()) {
    if (!statement.name.empty()) names.created.push_back(statement.name);
    for (const auto& target : statement.switches) {
      if (!target.statement) names.rules.push_back(target.name);
    }
  }
  return names;
}

absl::Status NotFoundAmong(const RequestNames& names, const Permissions& may,
                           const Directory& directory, const RuleBook& rules) {
  const auto lacks = [&](std::string_view kind, const std::string& name, bool is_rule) {
    return absl::NotFoundError(Cat("there is no ", kind, " '", name, "'",
                                   Suggestion(name, ReadableNames(may, directory, is_rule))));
  };
  for (const std::string& name : names.channels) {
    if (directory.Offerings(name).empty()) return lacks("channel", name, /*is_rule=*/false);
  }
  for (const std::string& name : names.rules) {
    if (!rules.Claims(name)) return lacks("rule", name, /*is_rule=*/true);
  }
  return absl::NotFoundError("a run of one of the query's channels has gone");
}

}  // namespace dquob
