#include "quoblet/rules/running_plan.h"

#include <algorithm>
#include <map>

#include "query/adapt/ordering.h"
#include "query/push/tally.h"
#include "quoblet/client/plan_builder.h"

namespace dquob {

RunningPlan ExplainRule(const NodeSettings& settings, const CompiledRule& rule,
                        const Feeds& feeds) {
  PlanBuilder builder(settings.options.name, "here");
  std::map<std::string, PortionTally> needs;
  for (const CompiledInput& input : rule.inputs) {
    needs[input.channel].Add(settings.optimisations.push_back ? Portion::Of(input.need)
                                                              : Portion());
  }
  for (const CompiledInput& input : rule.inputs) {
    FeedSpec spec = *feeds.at(input.channel)->spec();
    spec.type.name = input.channel;
    builder.Read(spec, needs[input.channel].Union());
  }
  builder.AddRule(rule);
  builder.plan().schema = rule.output.schema;
  return {std::move(builder.plan()), rule.orderings};
}

std::string RunningPlan::ToText() const {
  Plan plan = compiled;
  std::string figures;
  // Two orderings may be spelt alike, as in a UNION ALL, so a step is given to only one.
  std::vector<bool> is_taken(plan.steps.size());
  for (const std::shared_ptr<Ordering>& ordering : orderings) {
    figures += ordering->Describe();
    const Order order = ordering->order();
    Order at_first = order;
    std::ranges::sort(at_first);
    const std::string before = ordering->Spell(at_first);
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      std::string& text = plan.steps[i].text;
      if (is_taken[i] || !text.ends_with(" " + before)) continue;
      text.replace(text.size() - before.size(), before.size(), ordering->Spell(order));
      is_taken[i] = true;
      break;
    }
  }
  return plan.ToText() + figures;
}

}  // namespace dquob
