#include "quoblet/rules/rule_graph.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/status.h"

namespace dquob {
namespace {

struct ModelRule {
  std::vector<std::string> sources;
  std::vector<std::string> switches;
};
using ModelRules = std::map<std::string, ModelRule>;
// For each rule that is tied, all those that it is tied to.
using Machines = std::map<std::string, std::set<std::string>>;

Machines TieUp(const ModelRules& rules) {
  Machines machines;
  const auto tie = [&](const std::string& a, const std::string& b) {
    std::set<std::string> both = {a, b};
    for (const std::string& each : {a, b})
      both.insert(machines[each].begin(), machines[each].end());
    for (const std::string& each : both) machines[each] = both;
  };
  for (size_t pass = 0; pass <= rules.size(); ++pass) {
    for (const auto& [name, rule] : rules) {
      for (const std::string& target : rule.switches) {
        if (rules.contains(target)) tie(name, target);
      }
      for (const std::string& source : rule.sources) {
        if (machines.contains(name) && rules.contains(source)) tie(name, source);
      }
    }
  }
  return machines;
}

TEST(RuleGraph, LinkingWhatIsAffectedIsLinkingEverything) {
  std::mt19937 random(3);
  const auto any = [&] { return Cat("r", random() % 10); };
  RuleGraph graph;
  ModelRules rules;
  Machines linked;
  for (int change = 0; change < 600; ++change) {
    const std::string name = any();
    if (random() % 4 == 0) {
      rules.erase(name);
      graph.Erase(name);
    } else {
      ModelRule& rule = rules[name] = {{any()}};
      if (random() % 5 == 0) rule.switches = {any()};
      graph.Set(name, rule.sources, rule.switches);
    }
    if (!rules.contains(name)) linked.erase(name);
    ModelRules affected;
    for (const std::string& each :
         graph.TakeAffected([&](const std::string& rule) { return linked.contains(rule); })) {
      affected[each] = rules.at(each);
    }
    for (const auto& [each, rule] : affected) linked.erase(each);
    linked.merge(TieUp(affected));
    ASSERT_EQ(linked, TieUp(rules)) << "after change " << change;
  }
}

TEST(RuleGraph, APlainRuleAffectsNoOther) {
  RuleGraph graph;
  const auto is_tied = [](const std::string& /*rule*/) { return false; };
  graph.Set("view", {"s"}, {});
  graph.Set("first", {"View"}, {});
  graph.TakeAffected(is_tied);
  graph.Set("second", {"view"}, {});
  EXPECT_THAT(graph.TakeAffected(is_tied), testing::ElementsAre("second"));
  EXPECT_THAT(graph.ReadersOf("VIEW"), testing::ElementsAre("first", "second"));
}

}  // namespace
}  // namespace dquob
