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

// `offered`, guarded and keyed, if no name is used twice or is already in `known`.
template <typename T>
absl::StatusOr<Table<T>> Prepare(const char* kind, std::vector<T>& offered, const Table<T>& known) {
  Table<T> added;
  for (T& one : offered) {
    std::string key = Key(one.name);
    if (known.contains(key) || added.contains(key)) {
      return absl::AlreadyExistsError(Cat("there is already ", kind, " named '", one.name, "'"));
    }
    DQUOB_ASSIGN_OR_RETURN(T guarded, Guarded(std::move(one)));
    added.emplace(std::move(key), std::make_shared<const T>(std::move(guarded)));
  }
  return added;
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
  const std::lock_guard lock(mutex_);
  DQUOB_ASSIGN_OR_RETURN(auto new_functions, Prepare("a function", functions, functions_));
  DQUOB_ASSIGN_OR_RETURN(auto new_actions, Prepare("an action", actions, actions_));
  functions_.merge(new_functions);
  actions_.merge(new_actions);
  return absl::OkStatus();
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
