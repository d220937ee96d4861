#include "query/registry.h"

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/extensions/guard.h"
#include "query/extensions/loader.h"

namespace dquob {
namespace {

template <typename T>
using Table = std::map<std::string, std::shared_ptr<const T>>;

std::string Key(std::string_view name) { return absl::AsciiStrToLower(ToAbsl(name)); }

// `offered`, guarded and keyed, if no name is used twice or is taken in `known`.
template <typename T>
absl::StatusOr<Table<T>> Prepare(const char* kind, std::vector<T>& offered, const Table<T>& known) {
  Table<T> added;
  for (T& one : offered) {
    std::string key = Key(one.name);
    const auto old = known.find(key);
    const bool is_taken = old != known.end() && !(old->second->replaceable && one.replaceable);
    if (is_taken || added.contains(key)) {
      return absl::AlreadyExistsError(Cat("there is already ", kind, " named '", one.name, "'"));
    }
    DQUOB_ASSIGN_OR_RETURN(T guarded, Guarded(std::move(one)));
    added.emplace(std::move(key), std::make_shared<const T>(std::move(guarded)));
  }
  return added;
}

// Leaves in `added` the entries that it replaces.
template <typename T>
void Enter(Table<T>& added, Table<T>& known, std::map<std::string, uint64_t>& replacements) {
  known.merge(added);
  for (auto& [key, entry] : added) {
    entry.swap(known.at(key));
    ++replacements[key];
  }
}

template <typename T>
std::shared_ptr<const T> Find(const Table<T>& table, std::string_view name) {
  const auto found = table.find(Key(name));
  return found == table.end() ? nullptr : found->second;
}

template <typename T>
std::vector<std::string> Names(const Table<T>& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& [key, entry] : table) names.push_back(entry->name);
  return names;
}

}  // namespace

absl::Status Registry::Add(Function function) { return AddAll({std::move(function)}, {}); }

absl::Status Registry::Add(Action action) { return AddAll({}, {std::move(action)}); }

absl::Status Registry::LoadPlugins(const std::string& folder) {
  DQUOB_ASSIGN_OR_RETURN(Extensions linked, LinkPlugins(folder));
  const absl::Status added = AddAll(std::move(linked.functions), std::move(linked.actions));
  if (added.ok()) linked.KeepLinked();
  return Prefixed(folder, added);
}

absl::Status Registry::AddAll(std::vector<Function> functions, std::vector<Action> actions) {
  // These outlive the lock, since freeing a function that was replaced can run a user's code.
  Table<Function> new_functions;
  Table<Action> new_actions;
  const std::lock_guard lock(mutex_);
  DQUOB_ASSIGN_OR_RETURN(new_functions, Prepare("a function", functions, functions_));
  DQUOB_ASSIGN_OR_RETURN(new_actions, Prepare("an action", actions, actions_));
  Enter(new_functions, functions_, replacements_);
  Enter(new_actions, actions_, replacements_);
  return absl::OkStatus();
}

uint64_t Registry::EditionOf(const std::vector<std::string>& names) const {
  const std::lock_guard lock(mutex_);
  uint64_t edition = 0;
  for (const std::string& name : names) {
    const auto found = replacements_.find(Key(name));
    if (found != replacements_.end()) edition += found->second;
  }
  return edition;
}

std::shared_ptr<const Function> Registry::FindFunction(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return Find(functions_, name);
}

std::shared_ptr<const Action> Registry::FindAction(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return Find(actions_, name);
}

std::vector<std::string> Registry::FunctionNames() const {
  const std::lock_guard lock(mutex_);
  return Names(functions_);
}

std::vector<std::string> Registry::ActionNames() const {
  const std::lock_guard lock(mutex_);
  return Names(actions_);
}

}  // namespace dquob
