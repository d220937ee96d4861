#include "query/partitioning.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/status.h"
#include "query/definitions.h"
#include "query/join/planner.h"
#include "query/join/replay.h"
#include "query/logical/builder.h"
#include "query/logical/partition_key.h"

namespace dquob {
namespace {

// Expressions over a stream's records, each of which gives the value that its events were split by.
using StreamKeys = std::vector<std::string>;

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

class Analyser {
 public:
  Analyser(const Script& script, CompileOptions options, Demands demands)
      : script_(script),
        source_(script.source()),
        options_(std::move(options)),
        definitions_(script.tree()),
        demands_(demands) {
    // Keys are compared as they are written.
    options_.optimise = false;
  }

  absl::StatusOr<Traits> Run(const std::vector<CompiledRule>& rules,
                             const std::map<std::string, std::string>& keys) {
    for (const auto& [name, key] : keys) channels_[name] = {key};
    logical::PlanBuilder builder(script_.tree(), definitions_, options_);
    for (const CompiledRule& rule : rules) {
      const Script::Statement& statement = script_.statements()[rule.position];
      if (!statement.switches.empty() && (demands_.splits_keys || demands_.resumes)) {
        return source_.Error(statement.switches[0].span,
                             "a switch depends on every event before it, ",
                             demands_.splits_keys ? "so it cannot be split by key"
                                                  : "so it cannot go on from a stored place");
      }
      DQUOB_ASSIGN_OR_RETURN(const logical::NodePtr plan, builder.Build(rule.position));
      builder.Define(rule.position, *plan, rule.output);
      streams_.clear();
      DQUOB_ASSIGN_OR_RETURN(StreamKeys results, Stream(*plan));
      if (!statement.actions.empty()) results.clear();
      traits_.is_stateful |= rule.stateful;
      if (rule.is_last) traits_.is_orderly = plan->properties.orderly;
      if (rule.is_last && !results.empty()) traits_.key = results.front();
      channels_[rule.output.name] = std::move(results);
    }
    FindStanding(rules);
    return traits_;
  }

 private:
  absl::StatusOr<StreamKeys> Stream(const logical::Node& node) {
    if (const auto known = streams_.find(&node); known != streams_.end()) return known->second;
    StreamKeys keys;
    if (node.As<logical::Scan>() != nullptr) {
      keys = channels_.at(node.type.name);
    } else {
      traits_.reach += node.properties.reach;
      DQUOB_ASSIGN_OR_RETURN(keys,
                             node.As<logical::Union>() != nullptr ? Union(node) : Project(node));
    }
    return streams_[&node] = keys;
  }

  // A column holds the key if it does so in every select.
  absl::StatusOr<StreamKeys> Union(const logical::Node& node) {
    DQUOB_ASSIGN_OR_RETURN(StreamKeys keys, Stream(*node.inputs[0]));
    for (const logical::NodePtr& select : node.inputs) {
      DQUOB_ASSIGN_OR_RETURN(const StreamKeys own, Stream(*select));
      std::erase_if(keys,
                    [&](const std::string& key) { return std::ranges::count(own, key) == 0; });
    }
    return keys;
  }

  absl::StatusOr<StreamKeys> Project(const logical::Node& node) {
    const auto& project = *node.As<logical::Project>();
    DQUOB_ASSIGN_OR_RETURN(const expr::Nodes held, Rows(*node.inputs[0]));
    if (!demands_.splits_keys) return StreamKeys();
    if (!project.order.empty()) return RefuseWhole(node.span, "ORDER BY");
    StreamKeys keys;
    if (project.forwarded) {
      keys = streams_.at(node.Source().inputs[*project.forwarded].get());
      // A key that is no plain field may read one that is replaced.
      std::erase_if(keys, [&](const std::string& text) {
        const auto key = logical::BindKey(text, node.type);
        return std::ranges::any_of(project.replacements, [&](const expr::Replacement& replacement) {
          return !key.ok() || Reads(*key->value, *replacement.field);
        });
      });
    }
    for (const expr::Column& column : project.columns) {
      if (IsAmong(column.value, held)) keys.push_back(QuoteName(column.name));
    }
    return keys;
  }

  static bool Reads(const expr::Node& value, const Field& field) {
    return value.field == &field || std::ranges::any_of(value.children, [&](const auto& child) {
             return Reads(*child, field);
           });
  }

  absl::Status RefuseWhole(Span span, std::string_view clause) const {
    return source_.Error(span, clause, " needs all the rows, so it cannot be split by key");
  }

  // These give what holds the key in each of their rows.
  absl::StatusOr<expr::Nodes> Rows(const logical::Node& node) {
    if (const auto* rows = node.As<logical::Rows>()) {
      for (const logical::NodePtr& input : node.inputs)
        DQUOB_RETURN_IF_ERROR(Stream(*input).status());
      return rows->join ? Join(node) : KeysOf(node, 0);
    }
    DQUOB_ASSIGN_OR_RETURN(expr::Nodes held, Rows(*node.inputs[0]));
    traits_.reach += node.properties.reach;
    if (const auto* groups = node.As<logical::Aggregate>()) return Groups(node, groups->plan, held);
    const auto* window = node.As<logical::Over>();
    const bool limits = node.As<logical::Limit>() != nullptr;
    if (limits && demands_.resumes && !demands_.splits_keys) {
      return source_.Error(node.span,
                           "LIMIT ends the query before its channels do, so it cannot go ",
                           "on from a stored place");
    }
    const bool goes_by_arrival =
        window != nullptr && window->plan.pace == over::Pace::kArrival && !window->plan.distinct;
    if (goes_by_arrival && demands_.resumes && !node.inputs[0]->properties.orderly) {
      return source_.Error(node.span,
                           "this goes by the order of a join's or union's rows, which a ",
                           "replay would not repeat; give it an ORDER BY, such as _time");
    }
    if (!demands_.splits_keys) return held;
    if (limits) return RefuseWhole(node.span, "LIMIT");
    const auto is_held = [&](const expr::NodePtr& key) { return IsAmong(key, held); };
    if (window == nullptr || std::ranges::any_of(window->plan.keys, is_held)) return held;
    return source_.Error(node.span,
                         window->plan.distinct ? "the columns of DISTINCT" : "PARTITION BY",
                         " must hold the partition key, or each partition would see only some of ",
                         "the rows: ", SplitOf(node.Source(), 0));
  }

  absl::StatusOr<expr::Nodes> Groups(const logical::Node& node, const aggregate::Plan& plan,
                                     const expr::Nodes& held) const {
    expr::Nodes keys;
    for (size_t i = 0; i < plan.keys.size(); ++i) {
      if (!IsAmong(plan.keys[i], held)) continue;
      keys.push_back(expr::MakeSupplied(aggregate::kFirstKeySlot + i, plan.keys[i]->type));
    }
    if (!keys.empty() || !demands_.splits_keys) return keys;
    return source_.Error(node.span,
                         "GROUP BY must hold the partition key, or each partition would give its "
                         "own part of a group: ",
                         SplitOf(node.Source(), 0));
  }

  absl::StatusOr<expr::Nodes> Join(const logical::Node& node) {
    const auto& rows = *node.As<logical::Rows>();
    CompiledRule scratch;
    DQUOB_ASSIGN_OR_RETURN(const join::JoinPlan plan,
                           join::PlanJoin(*rows.join, rows.scope, rows.forwarded, scratch));
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      DQUOB_RETURN_IF_ERROR(CheckWindow(node, i, plan.inputs[i].window));
      // What is latest among the results of an operator with state can be of any age.
      if (plan.inputs[i].window.standing() && node.inputs[i]->properties.stateful) {
        traits_.reach = Reach::Unbounded();
      }
    }
    for (const join::Lookback& back : join::LookbacksOf(plan)) {
      traits_.reach += Reach::By(back.by_steps, expr::Saturate(back.extent));
    }
    if (!demands_.splits_keys) return expr::Nodes();

    expr::Nodes all = KeysOf(node, plan.first);
    expr::Nodes present = IsAlwaysPresent(plan, plan.first) ? all : expr::Nodes();
    for (const join::StagePlan& stage : plan.stages) {
      const expr::Nodes own = KeysOf(node, stage.input);
      bool is_tied = false;
      for (size_t i = 0; i < stage.left_keys.size(); ++i) {
        is_tied |= IsAmong(stage.left_keys[i], all) && IsAmong(stage.right_keys[i], own);
      }
      if (!is_tied) {
        return source_.Error(rows.syntax->inputs[stage.input].channel.span,
                             "the join must set its inputs' partition keys equal, or it would miss "
                             "the matches in other partitions: ",
                             SplitOf(node, plan.first), ", and ", SplitOf(node, stage.input));
      }
      all.insert(all.end(), own.begin(), own.end());
      if (IsAlwaysPresent(plan, stage.input)) present.insert(present.end(), own.begin(), own.end());
    }
    return present;
  }

  absl::Status CheckWindow(const logical::Node& rows, size_t input,
                           const join::WindowPlan& window) {
    if (window.info.sized() || (!demands_.splits_keys && !demands_.resumes)) {
      return absl::OkStatus();
    }
    const Span span = rows.As<logical::Rows>()->syntax->inputs[input].window->span;
    if (!window.standing()) {
      return source_.Error(span,
                           "what this window holds depends on the other events and on when they "
                           "are read, so it cannot be split by key or rebuilt by replay; use a "
                           "time bound");
    }
    const expr::Nodes own = KeysOf(rows, input);
    const auto is_own = [&](const expr::NodePtr& key) {
      return IsAmong(ForInput(key, input), own);
    };
    if (!demands_.splits_keys || std::ranges::any_of(window.keys, is_own)) return absl::OkStatus();
    return source_.Error(span,
                         "this must be LATEST BY the partition key, as the latest event may be in "
                         "another partition: ",
                         SplitOf(rows, input));
  }

  expr::Nodes KeysOf(const logical::Node& rows, size_t input) const {
    expr::Nodes keys;
    for (const std::string& text : streams_.at(rows.inputs[input].get())) {
      const auto key =
          logical::BindKey(text, rows.As<logical::Rows>()->scope.inputs[input].channel);
      if (key.ok()) keys.push_back(ForInput(key->value, input));
    }
    return keys;
  }

  std::string SplitOf(const logical::Node& rows, size_t input) const {
    const StreamKeys& keys = streams_.at(rows.inputs[input].get());
    return Cat("'", rows.As<logical::Rows>()->scope.inputs[input].channel.name, "' ",
               keys.empty() ? "has no column that holds the partition key"
                            : Cat("is partitioned by ", keys.front()));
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
          traits_.reach = Reach::Unbounded();
        }
      }
    }
  }

  const Script& script_;
  const Source& source_;
  CompileOptions options_;
  const Definitions definitions_;
  const Demands demands_;
  std::map<std::string, StreamKeys> channels_;          // And the statements so far, by name.
  std::map<const logical::Node*, StreamKeys> streams_;  // Of the statement in hand.
  Traits traits_;
};

}  // namespace

absl::StatusOr<Traits> Analyse(const Script& script, const CompileOptions& options,
                               const std::vector<CompiledRule>& rules,
                               const std::map<std::string, std::string>& keys, Demands demands) {
  return Analyser(script, options, demands).Run(rules, keys);
}

absl::Status CheckStateless(const Script& script, const std::vector<CompiledRule>& rules) {
  const Source& source = script.source();
  for (const CompiledRule& rule : rules) {
    const Span span = script.tree().statements[rule.position].query.selects.front().span;
    if (rule.stateful) {
      return source.Error(span,
                          "a group cannot share a join, an aggregate or anything else that holds "
                          "rows, since each member sees only "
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

}  // namespace dquob
