#ifndef DQUOB_QUOBLET_RULES_RULE_GRAPH_H_
#define DQUOB_QUOBLET_RULES_RULE_GRAPH_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace dquob {

// Which deployed rules read or switch which names, so that a change concerns only its neighbours.
// Rules go by their exact names, and what they read and switch by any case.
class RuleGraph {
 public:
  using Names = std::set<std::string>;

  // Replaces what was known of the rule.
  void Set(const std::string& rule, const std::vector<std::string>& sources,
           const std::vector<std::string>& switches);
  void Erase(const std::string& rule);

  const Names& ReadersOf(std::string_view channel) const;

  // The rules that have been set since the last call, and all that a switch ties, or used to tie,
  // to one that was set or erased. `is_tied` says how a rule stood at the last call.
  Names TakeAffected(const std::function<bool(const std::string&)>& is_tied);

 private:
  using Index = std::map<std::string, Names>;  // By name in lower case.

  struct Edges {
    std::vector<std::string> sources;
    std::vector<std::string> switches;
  };

  void Forget(const std::string& rule);
  static const Names& Find(const Index& index, std::string_view name);
  static void Unfile(Index& index, const std::string& name, const std::string& rule);
  std::vector<std::string> NeighboursOf(
      const std::string& rule, const std::function<bool(const std::string&)>& is_tied) const;

  std::map<std::string, Edges> rules_;
  Index spellings_;
  Index readers_;
  Index switchers_;
  Names changed_;
  Names left_behind_;  // The former neighbours of those.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_RULE_GRAPH_H_
