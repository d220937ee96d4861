#include "quoblet/server/withheld_rules.h"

#include <string>
#include <utility>
#include <vector>

#include "introspect/window_channels.h"
#include "quoblet/catalog/lookup.h"

namespace dquob {
namespace {

using Authored = std::vector<const DeployedRules::value_type*>;

// False if there is nothing to withhold.
bool WithholdFrom(Permissions& may, const Authored& authored) {
  std::multimap<std::string, std::string> readers;  // By the input's name, in lower case.
  std::vector<std::string> lost;
  for (const auto* entry : authored) {
    const auto& [name, rule] = *entry;
    // Otherwise the key reads it, if at all, as a view that it was given.
    if (!may.May(Role::kAdmin, name)) continue;
    for (const std::string& source : rule.sources) {
      readers.emplace(LowerCase(source), name);
      if (IsSystemName(source) || !may.May(Role::kSubscribe, source)) lost.push_back(name);
    }
  }
  for (size_t next = 0; next < lost.size(); ++next) {
    may.Withhold(lost[next]);
    const auto [first, last] = readers.equal_range(LowerCase(lost[next]));
    for (auto reader = first; reader != last; ++reader) lost.push_back(reader->second);
    readers.erase(first, last);
  }
  return !lost.empty();
}

}  // namespace

PermissionsByKey WithholdOwnRules(const DeployedRules& rules, const KeyList& keys) {
  std::map<Identity, Authored> by_author;
  for (const auto& entry : rules) {
    if (const std::optional<PublicKey>& author = entry.second.author)
      by_author[keys.Identify(*author)].push_back(&entry);
  }
  PermissionsByKey lessened;
  for (const auto& [author, authored] : by_author) {
    const std::shared_ptr<const Permissions> granted = keys.Find(author);
    if (granted == nullptr || granted->administers_all()) continue;
    auto may = std::make_shared<Permissions>(*granted);
    if (WithholdFrom(*may, authored)) lessened[author] = std::move(may);
  }
  return lessened;
}

}  // namespace dquob
