#include "query/logical/plan.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "query/script.h"

namespace dquob::logical {
namespace {

void Append(const expr::Nodes& nodes, expr::Nodes& all) {
  all.insert(all.end(), nodes.begin(), nodes.end());
}

// Where in `column` the results hold what the lead input holds at `path`; empty if nowhere.
std::string CarriedPath(const expr::Column& column, size_t lead, const std::string& path) {
  const std::string selected = expr::PathOf(*column.value);
  if (selected.empty() || column.value->facts.inputs != uint64_t{1} << lead ||
      !path.starts_with(selected)) {
    return "";
  }
  // The column may be a table or vector that holds the field.
  const std::string rest = path.substr(selected.size());
  return !rest.empty() && (rest[0] == '.' || rest[0] == '[') ? QuoteName(column.name) + rest : "";
}

Clocks ClocksOfRecords(const Project& project, const Clocks& rows) {
  Clocks records{.lead = 0};
  if (project.forwarded) {
    if (project.forwarded == rows.lead) records.holders = rows.holders;
    for (const expr::Replacement& replacement : project.replacements) {
      const std::string name = QuoteName(replacement.field->name);
      std::erase_if(records.holders, [&](const Clocks::Holder& holder) {
        return holder.path == name || holder.path.starts_with(name + ".") ||
               holder.path.starts_with(name + "[");
      });
    }
  }
  for (const expr::Column& column : project.columns) {
    if (column.has_parameter) continue;
    if (const std::optional<ClockReading> reading = rows.ReadingOf(*column.value)) {
      records.holders.push_back({.path = QuoteName(column.name), .reading = *reading});
    }
    for (const Clocks::Holder& holder : rows.holders) {
      std::string path = rows.lead ? CarriedPath(column, *rows.lead, holder.path) : "";
      if (!path.empty()) records.holders.push_back({std::move(path), {}, holder.reading});
    }
  }
  return records;
}

// Adds what one operator does to the properties that it has from its inputs.
struct Deriver {
  void operator()(const Scan& /*scan*/) const {}
  void operator()(const Keep& /*keep*/) const {}

  void operator()(const Rows& rows) const {
    own.clocks = node.inputs[rows.lead()]->properties.clocks;
    own.clocks.lead = rows.lead();
    if (rows.scope.inputs[rows.lead()].optional) own.clocks = {};
    if (!rows.join) return;
    own.stateful = own.multiplies = true;
    own.orderly = own.has_own_order = false;
    const auto is_pure = [](const expr::Term& term) { return term.facts().pure; };
    own.pure &= std::ranges::all_of(rows.join->where, is_pure);
    for (const join::BoundInput& input : rows.join->inputs) {
      own.pure &= std::ranges::all_of(input.on, is_pure);
      for (const expr::NodePtr& key : input.window.keys) own.pure &= key->facts.pure;
    }
  }

  void operator()(const Aggregate& groups) const {
    const aggregate::Plan& plan = groups.plan;
    own.stateful = own.orderly = true;
    own.has_own_order = false;
    own.multiplies |= plan.grid && plan.grid->size > plan.grid->slide;
    own.clocks = groups.clocks;
    const bool forgets = plan.closing == aggregate::Closing::kWindow ||
                         plan.closing == aggregate::Closing::kRisingKey;
    own.reach = forgets ? ReachOf(*plan.grid) : Reach::Unbounded();
  }

  void operator()(const Over& window) const {
    const over::Plan& plan = window.plan;
    const over::Lookout lookout(plan);
    own.stateful = true;
    own.reach = plan.grid ? ReachOf(*plan.grid) : Reach::Unbounded();
    if (!lookout.clock_behind) return;
    own.reach = Reach::By(plan.clock.steps,
                          expr::Saturate(Wide{*lookout.clock_behind} + lookout.clock_ahead + 1));
  }

  void operator()(const Unnest& /*unnest*/) const { own.multiplies = own.has_own_order = true; }

  void operator()(const Limit& /*limit*/) const {
    own.stateful = true;
    own.reach = Reach::Unbounded();
  }

  void operator()(const Project& project) const {
    own.clocks = ClocksOfRecords(project, own.clocks);
    const Rows& rows = *node.Source().As<Rows>();
    node.type.no_time = rows.scope.inputs[rows.lead()].channel.no_time;
    if (project.order.empty()) return;
    own.stateful = own.has_own_order = own.orderly = true;
    own.reach = Reach::Unbounded();
  }

  void operator()(const Union& /*all*/) const {
    own.multiplies = true;
    own.orderly = own.has_own_order = false;
    // Two windows' ends say nothing of which began first.
    std::erase_if(own.clocks.holders, [&](const Clocks::Holder& holder) {
      const auto agrees = [&](const Clocks::Holder& other) {
        return other.path == holder.path && other.reading.exact &&
               other.reading.clock == holder.reading.clock;
      };
      return std::ranges::any_of(node.inputs, [&](const NodePtr& input) {
        return std::ranges::none_of(input->properties.clocks.holders, agrees);
      });
    });
    for (const NodePtr& input : node.inputs) {
      if (node.type.no_time.empty()) node.type.no_time = input->type.no_time;
    }
  }

  static Reach ReachOf(const Grid& grid) {
    return Reach::By(grid.clock.steps, expr::Saturate(grid.Longest()));
  }

  Node& node;
  Properties& own;
};

}  // namespace

expr::Nodes ExpressionsOf(const Node& node) {
  expr::Nodes all;
  if (const auto* rows = node.As<Rows>()) {
    for (const expr::Term& term : rows->where) all.push_back(term.condition);
  } else if (const auto* groups = node.As<Aggregate>()) {
    all = groups->plan.keys;
    for (const aggregate::Call& call : groups->plan.calls) Append(call.Inputs(), all);
    if (groups->plan.having) all.push_back(groups->plan.having);
  } else if (const auto* window = node.As<Over>()) {
    all = window->plan.keys;
    Append(ValuesOf(window->plan.order), all);
    for (const over::Call& call : window->plan.calls) Append(call.Inputs(), all);
  } else if (const auto* keep = node.As<Keep>()) {
    all = {keep->condition};
  } else if (const auto* unnest = node.As<Unnest>()) {
    for (const Unnesting& call : unnest->plan.calls) all.push_back(call.sequence);
  } else if (const auto* project = node.As<Project>()) {
    all = ValuesOf(project->order);
    for (const expr::Column& column : project->columns) all.push_back(column.value);
    for (const expr::Replacement& replacement : project->replacements) {
      all.push_back(replacement.value);
    }
  }
  return all;
}

NodePtr Make(Node node) {
  Properties& own = node.properties;
  if (!node.inputs.empty()) own = node.inputs[0]->properties;
  own.reach = {};
  own.paths = node.inputs.empty() ? 1 : 0;
  for (const NodePtr& input : node.inputs) {
    own.paths += input->properties.paths;
    own.pure &= input->properties.pure;
    own.stateful |= input->properties.stateful;
    own.multiplies |= input->properties.multiplies;
  }
  for (const expr::NodePtr& value : ExpressionsOf(node)) own.pure &= value->facts.pure;
  std::visit(Deriver{node, own}, node.op);
  if (node.As<Project>() != nullptr || node.As<Union>() != nullptr) {
    for (const Clocks::Holder& holder : own.clocks.holders) {
      std::string& field = holder.reading.clock.steps ? node.type.step_field : node.type.time_field;
      if (holder.reading.exact && field.empty()) field = holder.path;
    }
  }
  return std::make_shared<const Node>(std::move(node));
}

}  // namespace dquob::logical
