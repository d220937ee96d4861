#include "query/logical/builder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status.h"
#include "schemas/common_type.h"
#include "schemas/model.h"

namespace dquob::logical {
namespace {

constexpr uint64_t kMaxPaths = 1000;

const expr::Scope& ScopeOf(const OpenSelect& select) {
  return select.rows->Source().As<Rows>()->scope;
}

NodePtr ScanOf(const ChannelType& channel) {
  Clocks clocks{.lead = 0};
  for (const bool steps : {false, true}) {
    const std::string& path = steps ? channel.step_field : channel.time_field;
    if (!path.empty()) clocks.holders.push_back({.path = path, .reading = {{.steps = steps}}});
  }
  return Make({.op = Scan(), .type = channel, .properties = {.clocks = std::move(clocks)}});
}

bool ForwardOneType(const std::vector<OpenSelect>& selects) {
  const auto type = [](const OpenSelect& select) {
    return ScopeOf(select).inputs[*select.project.forwarded].channel.schema.fingerprint();
  };
  return std::ranges::all_of(selects, [&](const OpenSelect& select) {
    return select.project.forwarded && type(select) == type(selects[0]);
  });
}

}  // namespace

expr::Scope PlanBuilder::NewScope() const {
  return {.source = &script_.source,
          .parameters = &options_.parameters,
          .registry = options_.registry,
          .optimise = options_.optimise};
}

absl::StatusOr<NodePtr> PlanBuilder::Build(size_t position) {
  position_ = position;
  subqueries_.clear();
  return Query(script_.statements[position].query);
}

void PlanBuilder::Define(size_t position, const Node& plan, const ChannelType& results) {
  const auto& actions = script_.statements[position].actions;
  // An action may change any field.
  const bool is_changed =
      std::ranges::count(actions, ast::Action::Kind::kFunc, &ast::Action::kind) > 0;
  auto scan = std::make_shared<Node>(*ScanOf(results));
  if (!is_changed) {
    scan->properties.clocks = plan.properties.clocks;
    scan->properties.has_own_order = plan.properties.has_own_order;
  }
  scan->properties.orderly = plan.properties.orderly;
  scans_[position] = std::move(scan);
}

absl::StatusOr<NodePtr> PlanBuilder::Input(const ast::Input& input) {
  if (input.query) {
    if (!subqueries_.contains(input.query.get())) {
      DQUOB_ASSIGN_OR_RETURN(NodePtr plan, Query(*input.query));
      // Names that each read the last one twice would double the work for an event every time.
      const uint64_t most = std::max<uint64_t>(kMaxPaths, script_.source.text.size());
      if (plan->properties.paths > most) {
        return script_.source.At(
            input.channel.span,
            absl::ResourceExhaustedError(Cat(
                "this reads its channels by more ways than the limit of ", most, "; use views")));
      }
      subqueries_[input.query.get()] = std::move(plan);
    }
    return subqueries_[input.query.get()];
  }
  const ast::Name& name = input.channel;
  if (const std::optional<size_t> view = definitions_.FindSource(name.text, position_)) {
    return scans_[*view];
  }
  const absl::StatusOr<ChannelType> channel =
      options_.find_channel ? options_.find_channel(name.text)
                            : absl::NotFoundError(Cat("there is no channel '", name.text, "'"));
  if (channel.ok()) return ScanOf(*channel);
  return script_.source.At(name.span, definitions_.Suggesting(name.text, channel.status()));
}

absl::StatusOr<std::vector<OpenSelect>> PlanBuilder::Selects(const ast::Query& query,
                                                             bool lists_fields) {
  std::vector<OpenSelect> selects;
  for (const ast::Select& select : query.selects) {
    if (select.inputs.size() > 1) {
      DQUOB_RETURN_IF_ERROR(join::CheckInputs(select, script_.source));
    } else if (const std::optional<ast::Window>& window = select.inputs[0].window) {
      return script_.source.Error(window->span, "a window applies only to an input of a join");
    }
    std::vector<NodePtr> inputs;
    for (const ast::Input& input : select.inputs) {
      DQUOB_ASSIGN_OR_RETURN(inputs.emplace_back(), Input(input));
    }
    DQUOB_ASSIGN_OR_RETURN(selects.emplace_back(), BindSelect(select, std::move(inputs), NewScope(),
                                                              options_, lists_fields));
    if (!lists_fields)
      DQUOB_RETURN_IF_ERROR(CountColumns(selects.back(), query.selects.size() == 1));
  }
  return selects;
}

absl::StatusOr<NodePtr> PlanBuilder::Query(const ast::Query& query) {
  DQUOB_ASSIGN_OR_RETURN(std::vector<OpenSelect> selects, Selects(query, /*lists_fields=*/false));
  return selects.size() == 1 ? Close(std::move(selects[0])) : UnionOf(query, std::move(selects));
}

absl::StatusOr<NodePtr> PlanBuilder::UnionOf(const ast::Query& query,
                                             std::vector<OpenSelect> selects) {
  if (!ForwardOneType(selects)) {
    const auto forwards = [](const OpenSelect& select) {
      return select.project.forwarded.has_value();
    };
    if (std::ranges::any_of(selects, forwards)) {
      DQUOB_ASSIGN_OR_RETURN(selects, Selects(query, /*lists_fields=*/true));
    }
    std::vector<std::vector<expr::Column>> lists;
    for (OpenSelect& select : selects) lists.push_back(std::move(select.project.columns));
    DQUOB_RETURN_IF_ERROR(expr::AlignColumns(lists, script_.source));
    for (size_t i = 0; i < selects.size(); ++i) selects[i].project.columns = std::move(lists[i]);
  }
  Node all{.op = Union(), .span = selects[0].span};
  for (OpenSelect& select : selects) {
    DQUOB_ASSIGN_OR_RETURN(const NodePtr branch, Close(std::move(select)));
    Schema& schema = all.type.schema;
    if (all.inputs.empty()) schema = branch->type.schema;
    // Readers trust every record of a channel to be of its type.
    if (branch->type.schema.fingerprint() != schema.fingerprint()) {
      return script_.source.Error(
          branch->span, "the columns of this select differ in type from ",
          "those of the first in the UNION ALL; use CAST to make them the same");
    }
    // Types with one fingerprint can still differ in whether their writers store a 0.
    DQUOB_ASSIGN_OR_RETURN(schema, CommonType(schema, branch->type.schema));
    all.inputs.push_back(branch);
  }
  return Make(std::move(all));
}

// Through `*` and sub-tables, a short text could copy a large type any number of times.
absl::Status PlanBuilder::CountColumns(const OpenSelect& select, bool is_alone) {
  constexpr size_t kMaxColumnsInAll = 1'000'000;
  const Project& project = select.project;
  const ast::Select& syntax = *select.rows->Source().As<Rows>()->syntax;
  if (project.forwarded && is_alone && project.replacements.empty() && !syntax.distinct) {
    return absl::OkStatus();
  }
  columns_ += project.columns.size();
  const bool copies_types =
      project.forwarded || std::ranges::any_of(project.columns, [](const expr::Column& column) {
        return column.value->type.stored.index >= 0;
      });
  for (const expr::ScopeInput& input : ScopeOf(select).inputs) {
    if (!copies_types) break;
    const SchemaModel& model = ModelOf(input.channel.schema);
    columns_ += model.objects.size();
    if (project.forwarded) columns_ += model.root_table().fields.size();
  }
  const size_t most = std::max(kMaxColumnsInAll, script_.source.text.size());
  if (columns_ <= most) return absl::OkStatus();
  return script_.source.At(
      select.span, absl::ResourceExhaustedError(Cat("this passes the limit of ", most,
                                                    " columns and types in one text; split it")));
}

}  // namespace dquob::logical
