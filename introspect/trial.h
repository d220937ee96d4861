// Finding what a query would cost by running it on a few recent events.
#ifndef DQUOB_INTROSPECT_TRIAL_H_
#define DQUOB_INTROSPECT_TRIAL_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/processor_use.h"
#include "dquob/item.h"
#include "introspect/cost_model.h"
#include "query/compiler.h"

namespace dquob {

class Registry;

// Consecutive events of one channel.
struct ChannelSample {
  std::string channel;
  double rate = 0;  // Events a second.
  std::vector<Event> events;
};

// The first function or action of `script` that `registry` has and that is not pure; or "". Such a
// query must not be tried, and may answer differently on another node.
std::string FirstImpureCall(const Script& script, const Registry& registry);

// Runs `rules` on the samples, which uses them up, and throws the results away. It stops at the
// first event after `budget` seconds of `clock`.
Workload TryQuery(std::span<CompiledRule> rules, std::span<const ChannelSample> samples,
                  double budget, const std::function<double()>& clock = ThreadSeconds);

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_TRIAL_H_
