// Joins the filters of a statement's subqueries into one.
#include "query/plan/lower.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/operators/network.h"

namespace dquob {
namespace {

class NetworkPlanner {
 public:
  NetworkPlanner(const CompileOptions& options, NeedFlow& flow) : options_(options), flow_(flow) {}

  absl::StatusOr<CompiledRule> Run(const logical::Node& plan) {
    top_ = &plan;
    DQUOB_RETURN_IF_ERROR(Add(plan, "").status());
    PassDemandsDown();
    // Alone, a select may need no filter. A network frees the state that is before a LIMIT.
    const bool is_alone = nodes_.size() == 1 && !EndsEarly(plan);
    rule_.filter = is_alone ? std::move(nodes_[0].filter) : MakeNetwork(std::move(nodes_));
    return std::move(rule_);
  }

 private:
  // How a node reads one of its sources, or how all its own readers read it.
  struct Demand {
    bool needs_progress = false;
    bool keeps_rows = false;
    bool standing = false;
  };
  struct Planned {
    std::vector<Demand> sources;
    bool stateful;
  };

  static bool EndsEarly(const logical::Node& plan) {
    return plan.inputs[0]->As<logical::Limit>() != nullptr;
  }

  // Gives its position among the nodes. `name` is what its first reader calls it.
  absl::StatusOr<size_t> Add(const logical::Node& plan, const std::string& name) {
    if (const auto known = positions_.find(&plan); known != positions_.end()) return known->second;
    std::vector<const logical::Node*> streams;
    const bool carries = options_.reads_other_nodes && (&plan != top_ || flow_.is_private);
    DQUOB_ASSIGN_OR_RETURN(CompiledRule part, LowerOne(plan, options_, carries, streams));
    NetworkNode node{.filter = std::move(part.filter),
                     .sources = std::vector<NetworkNode::Source>(streams.size())};
    Planned planned{.stateful = plan.properties.stateful};
    std::vector<std::string> tests;
    for (size_t i = 0; i < streams.size(); ++i) {
      CompiledInput& input = part.inputs[i];
      planned.sources.push_back({input.needs_progress, input.keeps_rows, input.standing});
      if (streams[i]->As<logical::Scan>() != nullptr) continue;
      DQUOB_ASSIGN_OR_RETURN(const size_t inner, Add(*streams[i], input.channel));
      node.sources[i] = {.is_node = true, .index = inner, .predicate = std::move(input.predicate)};
      if (!part.predicate_text[i].empty()) tests.push_back("select " + part.predicate_text[i]);
    }
    part.steps.insert(part.steps.begin(), tests.begin(), tests.end());
    AbsorbReports(part, name.empty() ? "" : Cat("in ", QuoteName(name), ": "), rule_);
    if (options_.reads_other_nodes) AddFlow(plan, carries, node, part);
    for (size_t i = 0; i < streams.size(); ++i) {
      if (node.sources[i].is_node) continue;
      node.sources[i].index = rule_.inputs.size();
      rule_.inputs.push_back(std::move(part.inputs[i]));
      rule_.predicate_text.push_back(std::move(part.predicate_text[i]));
    }
    nodes_.push_back(std::move(node));
    planned_.push_back(std::move(planned));
    return positions_[&plan] = nodes_.size() - 1;
  }

  // The channels that `part` reads are about to become the rule's next inputs.
  void AddFlow(const logical::Node& plan, bool carries, const NetworkNode& node,
               const CompiledRule& part) {
    std::vector<std::optional<Passage>> passages(part.inputs.size());
    if (carries) passages = PassagesOf(plan);
    std::vector<NeedFlow::Source>& sources = flow_.streams.emplace_back();
    size_t next_input = rule_.inputs.size();
    for (size_t i = 0; i < part.inputs.size(); ++i) {
      const NetworkNode::Source& source = node.sources[i];
      sources.push_back({source.is_node, source.is_node ? source.index : next_input++,
                         part.inputs[i].need, std::move(passages[i])});
    }
  }

  void PassDemandsDown() {
    std::vector<Demand> on_results(nodes_.size(), {.standing = true});
    on_results.back() = {};
    for (size_t node = nodes_.size(); node-- > 0;) {
      const Demand& above = on_results[node];
      for (size_t i = 0; i < nodes_[node].sources.size(); ++i) {
        Demand demand = planned_[node].sources[i];
        demand.needs_progress |= above.needs_progress;
        demand.keeps_rows |= above.keeps_rows;
        demand.standing |= above.standing && !planned_[node].stateful;
        const NetworkNode::Source& source = nodes_[node].sources[i];
        if (source.is_node) {
          Demand& below = on_results[source.index];
          below = {below.needs_progress || demand.needs_progress,
                   below.keeps_rows || demand.keeps_rows, below.standing && demand.standing};
        } else {
          CompiledInput& input = rule_.inputs[source.index];
          input.needs_progress = demand.needs_progress;
          input.keeps_rows = demand.keeps_rows;
          input.standing = demand.standing;
        }
      }
    }
  }

  const CompileOptions& options_;
  NeedFlow& flow_;
  const logical::Node* top_ = nullptr;
  CompiledRule rule_;
  std::vector<NetworkNode> nodes_;
  std::vector<Planned> planned_;  // By node.
  std::map<const logical::Node*, size_t> positions_;
};

}  // namespace

absl::StatusOr<CompiledRule> Lower(const logical::Node& plan, const CompileOptions& options,
                                   NeedFlow& flow) {
  DQUOB_ASSIGN_OR_RETURN(CompiledRule rule, NetworkPlanner(options, flow).Run(plan));
  rule.output = plan.type;
  rule.stateful = plan.properties.stateful;
  rule.pure = plan.properties.pure;
  rule.multiplies = plan.properties.multiplies;
  return rule;
}

}  // namespace dquob
