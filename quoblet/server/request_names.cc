#include "quoblet/server/request_names.h"

#include "base/names.h"
#include "base/status.h"
#include "query/definitions.h"
#include "query/syntax/ast.h"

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
  const Definitions definitions(script.tree());
  for (const ast::Statement& statement : script.tree().statements) {
    if (statement.kind != ast::Statement::Kind::kSelect)
      names.created.push_back(statement.name.text);
    for (const ast::Action& action : statement.actions) {
      if (action.kind != ast::Action::Kind::kFunc && !definitions.Find(action.name.text))
        names.rules.push_back(action.name.text);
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
