#include "quoblet/subscriptions/movable.h"

#include <vector>

#include "base/status.h"
#include "introspect/trial.h"
#include "introspect/window_channels.h"

namespace dquob {

std::string WhyFixed(const Script& script, std::span<const CompiledRule> rules,
                     const Registry& registry) {
  constexpr char kSeveralInputs[] = "it has several inputs, which have no one order";
  for (const CompiledRule& rule : rules) {
    if (rule.stateful) return "it keeps state between events";
    if (!rule.enabled || !rule.switches.empty()) return "its rules are switched on and off";
    if (rule.inputs.size() != 1) return kSeveralInputs;
  }
  const std::vector<std::string> sources = script.Sources();
  if (sources.size() != 1) return kSeveralInputs;
  if (IsSystemName(sources.front())) return "it reads a node's own statistics";
  // A query that is already running keeps the earlier definition, which it would lose by coming
  // here.
  if (registry.EditionOf(script.Calls()) > 0) return "a function that it calls has been replaced";
  const std::string impure = FirstImpureCall(script, registry);
  return impure.empty() ? "" : Cat(impure, " is not pure");
}

}  // namespace dquob
