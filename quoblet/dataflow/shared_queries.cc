#include "quoblet/dataflow/shared_queries.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "query/registry.h"

namespace dquob {

std::optional<Traffic> SharedQuery::RejectedIfFresh() const {
  Traffic rejected;
  for (const auto& [name, running_rule] : running_rules) {
    for (const Reader& reader : running_rule->readers()) {
      const Channel& channel = *reader.feed->channel();
      // A channel with no room left may have events for the tap that it has not yet handed over.
      if (channel.InlineRoom() == Nanos::zero()) return std::nullopt;
      const TapStats stats = reader.feed->StatsOf(*reader.tap);
      if (stats.passed.events > 0) return std::nullopt;
      rejected += stats.offered;
    }
  }
  return rejected;
}

std::optional<std::string> SharedQueries::KeyOf(const Script& script,
                                                const std::vector<CompiledRule>& rules,
                                                const Feeds& sources, QueueLimits limits,
                                                const Registry& registry) {
  // State cannot be copied for one subscriber that goes on with other values.
  if (std::ranges::none_of(rules, &CompiledRule::stateful) || !script.ParameterNames().empty()) {
    return std::nullopt;
  }
  // One that blocks holds up the others once it is two queues behind. Unless results multiply, it
  // would by then have been holding up the producer.
  const bool blocks = limits.overflow == Overflow::kBlock;
  if (blocks && std::ranges::any_of(rules, &CompiledRule::multiplies)) return std::nullopt;
  if (!std::ranges::all_of(rules, &CompiledRule::pure)) return std::nullopt;
  std::string key = Cat(script.Canonical(), " ", registry.EditionOf(script.Calls()),
                        blocks ? " block " : " drop ", limits.bytes);
  for (const auto& [name, feed] : sources) key += Cat(" ", reinterpret_cast<uintptr_t>(feed.get()));
  return key;
}

std::shared_ptr<const SharedQuery> SharedQueries::Find(const std::string& key) const {
  const auto found = queries_.find(key);
  return found != queries_.end() ? found->second.lock() : nullptr;
}

std::shared_ptr<const SharedQuery> SharedQueries::Add(const std::string& key, SharedQuery query) {
  const auto forget = [this, key](const SharedQuery* gone) {
    const auto found = queries_.find(key);
    if (found != queries_.end() && found->second.expired()) queries_.erase(found);
    delete gone;
  };
  std::shared_ptr<const SharedQuery> added(new SharedQuery(std::move(query)), forget);
  queries_[key] = added;
  return added;
}

}  // namespace dquob
