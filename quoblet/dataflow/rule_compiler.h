#ifndef DQUOB_QUOBLET_DATAFLOW_RULE_COMPILER_H_
#define DQUOB_QUOBLET_DATAFLOW_RULE_COMPILER_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "query/compiler.h"
#include "query/registry.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/settings.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// Compiles texts against a node's channels, functions and memory. For the loop's thread only, but
// for the registry, which is thread-safe.
class RuleCompiler {
 public:
  using SwitchCheck = decltype(CompileOptions::check_switch);

  RuleCompiler(const NodeSettings& settings, const Directory& directory);

  Registry& registry() { return registry_; }
  const Registry& registry() const { return registry_; }
  const MemoryBudget& join_memory() const { return *join_memory_; }

  // What every query that runs here is compiled with, but for its channels and parameters. `from`
  // is as in QueryRequest.
  CompileOptions NewOptions(const Suppliers& from = {}) const;
  // `text`, with the calls that mean this node's own functions among its `user_functions`.
  QueryText WithUserFunctions(QueryText text) const;
  // Compiles against the channels that `from` and `claims` lead to, and adds those that it finds to
  // `sources`.
  absl::StatusOr<std::vector<CompiledRule>> Compile(const QueryText& text, const Suppliers& from,
                                                    const Claims& claims,
                                                    const SwitchCheck& check_switch,
                                                    Sources& sources) const;

  // An action that changes the node itself, and so is for deployed rules alone.
  absl::Status AddNodeAction(Action action);
  // Refuses a subscription that calls one.
  absl::Status CheckSubscription(const Script& script) const;

 private:
  const NodeSettings& settings_;
  const Directory& directory_;
  Registry registry_;
  const std::shared_ptr<MemoryBudget> join_memory_;
  const std::shared_ptr<SharedWork> shared_work_;
  std::vector<std::string> node_actions_;
};

// Refuses a value for a parameter that the script does not have, and what CheckLists does.
absl::Status CheckParameterNames(const Script& script, const Parameters& parameters);
// Replaces the values that `changes` names, in whatever case, and keeps the others.
void Overwrite(Parameters& values, const Parameters& changes);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_RULE_COMPILER_H_
