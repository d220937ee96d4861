#include "quoblet/dataflow/shared_queries.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/registry.h"
#include "query/syntax/ast.h"

namespace dquob {
namespace {

// It errs towards true, as the name may be there for another reason.
bool MayCallImpure(const std::string& text, const Registry& registry) {
  const std::string lower_text = absl::AsciiStrToLower(text);
  const auto names_one = [&](const std::vector<std::string>& names, const auto& is_pure) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return !is_pure(name) && lower_text.find(absl::AsciiStrToLower(name)) != std::string::npos;
    });
  };
  return names_one(registry.FunctionNames(),
                   [&](const std::string& name) { return registry.FindFunction(name)->pure; }) ||
         names_one(registry.ActionNames(),
                   [&](const std::string& name) { return registry.FindAction(name)->pure; });
}

// Whether it can give more than one result for an event.
bool MayMultiply(const ast::Statement& statement) {
  const ast::Select& select = statement.query.selects[0];
  return statement.query.selects.size() > 1 || !statement.actions.empty() ||
         select.inputs.size() > 1 || (select.group_window && select.group_window->slide);
}

}  // namespace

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
  if (blocks && std::ranges::any_of(script.tree().statements, MayMultiply)) return std::nullopt;
  std::string key = script.Canonical();
  if (MayCallImpure(key, registry)) return std::nullopt;
  key += Cat(" ", registry.EditionOf(key), blocks ? " block " : " drop ", limits.bytes);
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
