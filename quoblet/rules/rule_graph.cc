#include "quoblet/rules/rule_graph.h"

#include <algorithm>
#include <utility>

#include "quoblet/catalog/lookup.h"

namespace dquob {

const RuleGraph::Names& RuleGraph::Find(const Index& index, std::string_view name) {
  static const Names& none = *new Names();
  const auto found = index.find(LowerCase(name));
  return found != index.end() ? found->second : none;
}

void RuleGraph::Unfile(Index& index, const std::string& name, const std::string& rule) {
  const auto found = index.find(LowerCase(name));
  if (found == index.end()) return;
  found->second.erase(rule);
  if (found->second.empty()) index.erase(found);
}

const RuleGraph::Names& RuleGraph::ReadersOf(std::string_view channel) const {
  return Find(readers_, channel);
}

void RuleGraph::Set(const std::string& rule, const std::vector<std::string>& sources,
                    const std::vector<std::string>& switches) {
  Forget(rule);
  rules_[rule] = {sources, switches};
  spellings_[LowerCase(rule)].insert(rule);
  for (const std::string& name : sources) readers_[LowerCase(name)].insert(rule);
  for (const std::string& name : switches) switchers_[LowerCase(name)].insert(rule);
  changed_.insert(rule);
}

void RuleGraph::Erase(const std::string& rule) {
  left_behind_.insert(ReadersOf(rule).begin(), ReadersOf(rule).end());
  Forget(rule);
}

void RuleGraph::Forget(const std::string& rule) {
  if (!rules_.contains(rule)) return;
  for (std::string& neighbour : NeighboursOf(rule, nullptr))
    left_behind_.insert(std::move(neighbour));
  const Edges edges = std::move(rules_.extract(rule).mapped());
  Unfile(spellings_, rule, rule);
  for (const std::string& name : edges.sources) Unfile(readers_, name, rule);
  for (const std::string& name : edges.switches) Unfile(switchers_, name, rule);
  changed_.erase(rule);
}

// A reader counts only if it is tied, since a tie spreads to what feeds a rule and no further.
std::vector<std::string> RuleGraph::NeighboursOf(
    const std::string& rule, const std::function<bool(const std::string&)>& is_tied) const {
  std::vector<std::string> neighbours;
  const auto add = [&](const Names& more) {
    neighbours.insert(neighbours.end(), more.begin(), more.end());
  };
  const Edges& edges = rules_.at(rule);
  for (const std::string& name : edges.switches) add(Find(spellings_, name));
  for (const std::string& name : edges.sources) add(Find(spellings_, name));
  add(Find(switchers_, rule));
  if (!is_tied) return neighbours;
  for (const std::string& reader : ReadersOf(rule)) {
    if (is_tied(reader)) neighbours.push_back(reader);
  }
  return neighbours;
}

RuleGraph::Names RuleGraph::TakeAffected(const std::function<bool(const std::string&)>& is_tied) {
  Names affected = std::exchange(changed_, {});
  std::vector<std::string> frontier;
  for (const std::string& rule : affected) {
    const bool switches = !rules_.at(rule).switches.empty() || !Find(switchers_, rule).empty();
    if (switches || is_tied(rule) || std::ranges::any_of(ReadersOf(rule), is_tied))
      frontier.push_back(rule);
  }
  for (const std::string& rule : std::exchange(left_behind_, {})) {
    if (rules_.contains(rule) && is_tied(rule)) frontier.push_back(rule);
  }
  for (Names seen; !frontier.empty();) {
    const std::string rule = std::move(frontier.back());
    frontier.pop_back();
    if (!seen.insert(rule).second) continue;
    affected.insert(rule);
    for (std::string& neighbour : NeighboursOf(rule, is_tied))
      frontier.push_back(std::move(neighbour));
  }
  return affected;
}

}  // namespace dquob
