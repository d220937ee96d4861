#ifndef DQUOB_QUERY_REGISTRY_H_
#define DQUOB_QUERY_REGISTRY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/extension.h"

namespace dquob {

// The user functions and actions of one node. Names ignore case. Safe to use from several threads.
//
// What it hands out is safe to call: an exception comes back as an error, a result has the declared
// type, and an error's message begins with the name of the function or action.
class Registry {
 public:
  // AlreadyExists if the name is taken, unless both the old and the new are `replaceable`.
  absl::Status Add(Function function);
  absl::Status Add(Action action);

  // Links every shared library that is directly in `folder`, in order of name, and adds what each
  // offers. If one is faulty, nothing is added.
  absl::Status LoadPlugins(const std::string& folder);

  // Null if there is none. The result may outlive the registry.
  std::shared_ptr<const Function> FindFunction(std::string_view name) const;
  std::shared_ptr<const Action> FindAction(std::string_view name) const;

  // A number that rises whenever a function or action with one of these names is replaced.
  // So two compilations of one text do the same only if they have the same edition.
  uint64_t EditionOf(const std::vector<std::string>& names) const;

  // In order.
  std::vector<std::string> FunctionNames() const;
  std::vector<std::string> ActionNames() const;

 private:
  // All or none.
  absl::Status AddAll(std::vector<Function> functions, std::vector<Action> actions);

  mutable std::mutex mutex_;
  // By name in lower case.
  std::map<std::string, std::shared_ptr<const Function>> functions_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<const Action>> actions_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, uint64_t> replacements_ ABSL_GUARDED_BY(mutex_);  // Counts, by name too.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_REGISTRY_H_
