#include "store/jetstream/traits.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/status.h"
#include "query/join/planner.h"
#include "query/plan/select.h"
#include "store/jetstream/partition_key.h"

namespace dquob::jetstream {
namespace {

// What is known of a channel, or of a rule's results.
struct Known {
  ChannelType type;
  std::vector<std::string> keys;  // Each gives the value that its events were split by.
  bool is_orderly = true;
};

expr::NodePtr ForInput(const expr::NodePtr& node, size_t input) {
  if (node->op == expr::Op::kInput) {
    expr::Node moved = *node;
    moved.index = input;
    return std::make_shared<const expr::Node>(std::move(moved));
  }
  if (node->children.empty()) return node;
  expr::Nodes children;
  for (const expr::NodePtr& child : node->children) children.push_back(ForInput(child, input));
  return expr::WithChildren(*node, std::move(children));
}

bool IsAmong(const expr::NodePtr& node, const expr::Nodes& nodes) {
  return std::ranges::any_of(nodes, [&](const auto& other) { return expr::Same(*node, *other); });
}

// Adds a stage that looks `extent` back by one clock, and so has no bound by the other.
void Lengthen(Reach& reach, bool by_steps, expr::Wide extent) {
  (by_steps ? reach.time_ns : reach.steps).reset();
  std::optional<int64_t>& total = by_steps ? reach.steps : reach.time_ns;
  if (total && *total + extent < INT64_MAX / 4) {
    *total += static_cast<int64_t>(extent);
  } else {
    total.reset();
  }
}

void Lengthen(Reach& reach, const join::StagePlan& stage) {
  const auto magnitude = [](expr::Wide n) { return n < 0 ? -n : n; };
  const bool by_steps = stage.index.left.step;
  expr::Wide extent = 0;
  for (const join::Band& band : {stage.index, stage.left_expiry, stage.right_expiry}) {
    const bool same_clock = band.left.step == by_steps && band.right.step == by_steps;
    extent = std::max(
        extent, same_clock ? magnitude(band.low) + magnitude(band.high) + 1 : join::kUnbounded);
  }
  Lengthen(reach, by_steps, extent);
}

class Analyser {
 public:
  Analyser(const ast::Script& script, CompileOptions options, Demands demands)
      : script_(script), options_(std::move(options)), definitions_(script), demands_(demands) {
    // Keys are compared as they are written.
    options_.optimise = false;
  }

  absl::StatusOr<Traits> Run(const std::vector<CompiledRule>& rules,
                             const std::vector<Description>& channels) {
    for (const Description& channel : channels) {
      known_[channel.type.name] = {channel.type, {channel.key}};
    }
    for (const CompiledRule& rule : rules) {
      DQUOB_ASSIGN_OR_RETURN(Known results, Statement(rule));
      traits_.is_stateful |= rule.stateful;
      if (rule.is_last) traits_.is_orderly = results.is_orderly;
      if (rule.is_last && !results.keys.empty()) traits_.key = results.keys.front();
      known_[rule.output.name] = std::move(results);
    }
    FindStanding(rules);
    return traits_;
  }

 private:
  absl::StatusOr<Known> Statement(const CompiledRule& rule) {
    const ast::Statement& statement = script_.statements[rule.position];
    for (const ast::Action& action : statement.actions) {
      if (action.kind == ast::Action::Kind::kFunc) continue;
      if (!demands_.splits_keys && !demands_.resumes) continue;
      return script_.source.Error(action.name.span, "a switch depends on every event before it, ",
                                  demands_.splits_keys ? "so it cannot be split by key"
                                                       : "so it cannot go on from a stored place");
    }
    const auto find = [&](const ast::Name& name) -> absl::StatusOr<ChannelType> {
      const std::optional<size_t> view = definitions_.FindSource(name.text, rule.position);
      if (view) return known_.at(definitions_.NameAt(*view)).type;
      return options_.find_channel(name.text);
    };
    const PlanContext context{script_.source, options_, definitions_, find};
    std::vector<BoundSelect> selects;
    for (const ast::Select& select : statement.query.selects) {
      DQUOB_ASSIGN_OR_RETURN(BoundSelect bound, BindSelect(select, context));
      selects.push_back(std::move(bound));
    }
    DQUOB_ASSIGN_OR_RETURN(Known results,
                           selects.size() == 1 ? Select(selects.front()) : Union(selects));
    results.type = rule.output;
    if (!statement.actions.empty()) results.keys.clear();
    return results;
  }

  // A column holds the key if it does so in every select. Between kinds of number, two keys from
  // different partitions could be rounded to one.
  absl::StatusOr<Known> Union(std::vector<BoundSelect>& selects) {
    std::map<size_t, size_t> holders;
    const std::vector<expr::Column>& first = selects.front().columns;
    for (BoundSelect& select : selects) {
      // A select whose fields cannot be listed has no columns, and so none that holds the key.
      if (demands_.splits_keys) ListForwardedFields(select).IgnoreError();
      DQUOB_ASSIGN_OR_RETURN(const Known branch, Select(select));
      for (size_t i = 0; i < std::min(first.size(), select.columns.size()); ++i) {
        const expr::Column& column = select.columns[i];
        holders[i] += column.value->kind() == first[i].value->kind() &&
                      std::ranges::count(branch.keys, QuoteName(column.name)) > 0;
      }
    }
    Known results{.is_orderly = false};
    for (const auto& [i, count] : holders) {
      if (count == selects.size()) results.keys.push_back(QuoteName(first[i].name));
    }
    return results;
  }

  const Known& InputOf(const BoundSelect& select, size_t input) const {
    return known_.at(select.scope.inputs[input].channel.name);
  }

  expr::Nodes KeysOf(const BoundSelect& select, size_t input) const {
    expr::Nodes keys;
    for (const std::string& text : InputOf(select, input).keys) {
      const auto key = BindKey(text, select.scope.inputs[input].channel);
      if (key.ok()) keys.push_back(ForInput(*key, input));
    }
    return keys;
  }

  std::string SplitOf(const BoundSelect& select, size_t input) const {
    const Known& known = InputOf(select, input);
    return Cat("'", known.type.name, "' ",
               known.keys.empty() ? "has no column that holds the partition key"
                                  : Cat("is partitioned by ", known.keys.front()));
  }

  absl::StatusOr<Known> Select(const BoundSelect& select) {
    Known results{.is_orderly = !select.join && InputOf(select, 0).is_orderly};
    expr::Nodes keys;
    if (select.join) {
      DQUOB_ASSIGN_OR_RETURN(keys, Join(select));
    } else if (demands_.splits_keys) {
      keys = KeysOf(select, 0);
    }
    if (select.aggregate) {
      results.is_orderly = true;
      DQUOB_ASSIGN_OR_RETURN(keys, Aggregate(select, keys));
    }
    if (!demands_.splits_keys) return results;
    if (select.forwarded) results.keys = InputOf(select, *select.forwarded).keys;
    for (const expr::Column& column : select.columns) {
      if (IsAmong(column.value, keys)) results.keys.push_back(QuoteName(column.name));
    }
    return results;
  }

  // These two give what holds the key in each of their rows.
  absl::StatusOr<expr::Nodes> Join(const BoundSelect& select) {
    CompiledRule scratch;
    DQUOB_ASSIGN_OR_RETURN(const join::JoinPlan plan,
                           join::PlanJoin(*select.join, select.scope, select.forwarded, scratch));
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      DQUOB_RETURN_IF_ERROR(CheckWindow(select, i, plan.inputs[i].window));
    }
    for (const join::StagePlan& stage : plan.stages) {
      if (!stage.standing) Lengthen(traits_.reach, stage);
    }
    if (!demands_.splits_keys) return expr::Nodes();

    expr::Nodes present = KeysOf(select, plan.first);
    expr::Nodes all = present;
    for (const join::StagePlan& stage : plan.stages) {
      const expr::Nodes own = KeysOf(select, stage.input);
      bool is_tied = false;
      for (size_t i = 0; i < stage.left_keys.size(); ++i) {
        is_tied |= IsAmong(stage.left_keys[i], all) && IsAmong(stage.right_keys[i], own);
      }
      if (!is_tied) {
        return script_.source.Error(
            select.syntax->inputs[stage.input].channel.span,
            "the join must set its inputs' partition keys equal, or it would miss the matches in "
            "other partitions: ",
            SplitOf(select, plan.first), ", and ", SplitOf(select, stage.input));
      }
      all.insert(all.end(), own.begin(), own.end());
      if (!stage.outer) present.insert(present.end(), own.begin(), own.end());
    }
    return present;
  }

  absl::StatusOr<expr::Nodes> Aggregate(const BoundSelect& select, const expr::Nodes& row_keys) {
    const aggregate::Plan& plan = select.aggregate->plan;
    Lengthen(traits_.reach, plan.grid && plan.grid->steps,
             plan.grid ? plan.grid->size : join::kUnbounded);
    expr::Nodes keys;
    for (size_t i = 0; i < plan.keys.size(); ++i) {
      if (!IsAmong(plan.keys[i], row_keys)) continue;
      keys.push_back(expr::MakeSupplied(aggregate::kFirstKeySlot + i, plan.keys[i]->type));
    }
    if (!keys.empty() || !demands_.splits_keys) return keys;
    return script_.source.Error(select.span,
                                "GROUP BY must hold the partition key, or each partition would "
                                "give its own part of a group: ",
                                SplitOf(select, 0));
  }

  absl::Status CheckWindow(const BoundSelect& select, size_t input,
                           const join::WindowPlan& window) {
    if (window.info.sized() || (!demands_.splits_keys && !demands_.resumes)) {
      return absl::OkStatus();
    }
    const Span span = select.syntax->inputs[input].window->span;
    if (!window.standing()) {
      return script_.source.Error(span,
                                  "what this window holds depends on the other events and on when "
                                  "they are read, so it cannot be split by key or rebuilt by "
                                  "replay; use a time bound");
    }
    const expr::Nodes own = KeysOf(select, input);
    const auto is_own = [&](const expr::NodePtr& key) {
      return IsAmong(ForInput(key, input), own);
    };
    if (!demands_.splits_keys || std::ranges::any_of(window.keys, is_own)) return absl::OkStatus();
    return script_.source.Error(span,
                                "this must be LATEST BY the partition key, as the latest event may "
                                "be in another partition: ",
                                SplitOf(select, input));
  }

  void FindStanding(const std::vector<CompiledRule>& rules) {
    std::map<std::string, bool> is_standing;
    for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
      const auto own = is_standing.extract(rule->output.name);
      const bool passes_on = own && own.mapped() && !rule->stateful && !rule->is_last;
      for (const CompiledInput& input : rule->inputs) {
        is_standing.try_emplace(input.channel, true).first->second &= input.standing || passes_on;
      }
    }
    for (const auto& [name, standing] : is_standing) {
      if (standing) traits_.standing.insert(name);
    }
    // What is latest can be of any age.
    for (const CompiledRule& rule : rules) {
      for (const CompiledInput& input : rule.inputs) {
        if (input.standing && !traits_.standing.contains(input.channel)) {
          traits_.reach = {std::nullopt, std::nullopt};
        }
      }
    }
  }

  const ast::Script& script_;
  CompileOptions options_;
  const Definitions definitions_;
  const Demands demands_;
  std::map<std::string, Known> known_;
  Traits traits_;
};

}  // namespace

absl::StatusOr<Traits> Analyse(const Script& script, const CompileOptions& options,
                               const std::vector<CompiledRule>& rules,
                               const std::vector<Description>& channels, Demands demands) {
  return Analyser(script.tree(), options, demands).Run(rules, channels);
}

absl::Status CheckStateless(const Script& script, const std::vector<CompiledRule>& rules) {
  const Source& source = script.tree().source;
  for (const CompiledRule& rule : rules) {
    const Span span = script.tree().statements[rule.position].query.selects.front().span;
    if (rule.stateful) {
      return source.Error(span,
                          "a group cannot share a join or aggregate, since each member sees only "
                          "some of the events; partition its channels by its key instead");
    }
    if (!rule.switches.empty()) {
      return source.Error(span,
                          "a group cannot share a rule that switches rules, since only the "
                          "member that saw the event would switch");
    }
  }
  return absl::OkStatus();
}

}  // namespace dquob::jetstream
