#include "query/logical/select.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/aggregate/calls.h"
#include "query/expr/call_names.h"
#include "query/expr/comparison.h"
#include "query/expr/cuts.h"
#include "query/expr/optimiser.h"
#include "query/expr/projection.h"
#include "query/join/planner.h"
#include "query/logical/aliases.h"
#include "query/logical/no_time.h"
#include "query/logical/unnest_binder.h"
#include "query/push/needs.h"
#include "query/script.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"

namespace dquob::logical {
namespace {

// Binds the clauses in the order in which their names depend on one another, and then stacks the
// operators in the order in which they run.
class SelectBinder {
 public:
  // `select` has its aliases written out, and `written` has not.
  SelectBinder(const ast::Select& written, const ast::Select& select, const expr::Scope& scope,
               const CompileOptions& options)
      : written_(written),
        select_(select),
        scope_(scope),
        source_(*scope.source),
        options_(options) {}

  absl::StatusOr<OpenSelect> Run(std::vector<NodePtr> inputs, bool lists_fields) {
    if (aggregate::Aggregates(select_, scope_.registry)) groups_.emplace(select_, scope_, slots_);
    if (!groups_) project_.forwarded = expr::ForwardedInput(select_.columns, scope_);
    DQUOB_RETURN_IF_ERROR(BindRows(std::move(inputs)));
    if (lists_fields) project_.forwarded.reset();
    Clocks clocks = top_->properties.clocks;
    if (groups_) {
      DQUOB_RETURN_IF_ERROR(groups_->BindKeys(options_.closes_early ? clocks : Clocks()));
      clocks = groups_->clocks();
    }

    const expr::Scope& base = groups_ ? groups_->scope() : scope_;
    over::OverBinder windows(base, clocks, slots_);
    expr::Scope windowed = base;
    windowed.intercept = [&](const ast::Expr& syntax) -> expr::Bound {
      if (expr::RoleOf(syntax, base.registry) == expr::CallRole::kWindow)
        return windows.Add(syntax);
      return base.intercept ? base.intercept(syntax) : nullptr;
    };
    UnnestBinder unnests(windowed, slots_);
    DQUOB_RETURN_IF_ERROR(BindList(unnests.scope()));
    if (groups_) DQUOB_RETURN_IF_ERROR(groups_->BindHaving());
    DQUOB_ASSIGN_OR_RETURN(const expr::NodePtr qualify, BindQualify(windowed, windows));
    DQUOB_RETURN_IF_ERROR(BindOrder(windowed));
    const size_t distinct_slot = slots_.size();
    slots_.push_back(expr::Kind::kInt);

    if (groups_) {
      Aggregate groups = groups_->Finish(top_->properties.has_own_order);
      groups.plan.memory = options_.memory;
      DQUOB_RETURN_IF_ERROR(Stack(std::move(groups), select_.span));
    }
    DQUOB_ASSIGN_OR_RETURN(std::vector<Over> stages, windows.Finish(qualify));
    for (Over& stage : stages) DQUOB_RETURN_IF_ERROR(StackOver(std::move(stage)));
    if (qualify) {
      DQUOB_RETURN_IF_ERROR(Stack(Keep{Optimised(qualify), "qualify " + Print(*select_.qualify)},
                                  select_.qualify->span));
    }
    if (std::optional<Unnest> unnest = unnests.Finish()) {
      DQUOB_RETURN_IF_ERROR(Stack(*std::move(unnest), select_.span));
    }
    if (select_.distinct) DQUOB_RETURN_IF_ERROR(StackDistinct(distinct_slot));
    DQUOB_RETURN_IF_ERROR(BindRange());
    if (project_.forwarded) project_.columns.clear();
    FindNeeds(select_, *top_, project_);
    return OpenSelect{top_, std::move(project_), select_.span};
  }

 private:
  expr::NodePtr Optimised(const expr::NodePtr& value) const {
    return scope_.optimise ? expr::Optimise(value) : value;
  }

  absl::Status Stack(decltype(Node::op) op, Span span) {
    top_ = Make({.op = std::move(op), .inputs = {top_}, .span = span});
    if (groups_ && top_->As<Aggregate>() == nullptr) {
      for (const expr::NodePtr& value : ExpressionsOf(*top_)) {
        DQUOB_RETURN_IF_ERROR(groups_->CheckGrouped(*value));
      }
    }
    return CheckHasTime(*top_);
  }

  absl::Status StackOver(Over stage) {
    stage.plan.slots = slots_;
    stage.plan.memory = options_.memory;
    stage.plan.breaks_ties = !stage.plan.order.empty() && !top_->properties.orderly;
    const Span span = stage.span;
    return Stack(std::move(stage), span);
  }

  absl::Status BindRows(std::vector<NodePtr> inputs) {
    Rows rows{.scope = scope_, .forwarded = project_.forwarded, .syntax = &written_};
    if (inputs.size() > 1) {
      DQUOB_ASSIGN_OR_RETURN(rows.join, join::BindJoin(select_, scope_, options_));
      DQUOB_ASSIGN_OR_RETURN(rows.envelopes,
                             join::EnvelopeInputs(*rows.join, scope_, rows.forwarded));
    } else if (select_.where) {
      DQUOB_ASSIGN_OR_RETURN(rows.where, expr::BindTerms(*select_.where, scope_));
    }
    top_ = Make({.op = std::move(rows), .inputs = std::move(inputs), .span = select_.span});
    return CheckHasTime(*top_);
  }

  absl::Status BindList(const expr::Scope& list) {
    const ast::Column& first = select_.columns[0];
    const auto is_position = [](const ast::Expr& key) {
      return key.children[0].kind == ast::Kind::kInteger;
    };
    if (groups_) {
      DQUOB_ASSIGN_OR_RETURN(project_.columns, groups_->BindList(list));
    } else if (!project_.forwarded || select_.distinct || !first.replaced.empty() ||
               std::ranges::any_of(select_.order, is_position)) {
      std::vector<ast::Column> columns = select_.columns;
      // The name of an input, alone, stands for its fields.
      if (top_->As<Rows>()->forwarded && first.value.kind != ast::Kind::kStar) {
        columns[0].value = {
            .kind = ast::Kind::kStar, .span = first.value.span, .children = {first.value}};
      }
      DQUOB_ASSIGN_OR_RETURN(project_.columns, expr::BindColumns(columns, list));
    }
    if (!project_.forwarded) return absl::OkStatus();
    DQUOB_ASSIGN_OR_RETURN(project_.replacements,
                           expr::BindReplacements(first, *project_.forwarded, list));
    return absl::OkStatus();
  }

  expr::Bound BindQualify(const expr::Scope& scope, const over::OverBinder& windows) const {
    if (!select_.qualify) return nullptr;
    DQUOB_ASSIGN_OR_RETURN(expr::NodePtr test, expr::Binder(scope).BindCondition(*select_.qualify));
    if (!windows.empty()) return test;
    return source_.Error(select_.qualify->span, "QUALIFY tests window functions, and this select ",
                         "has none; use ", groups_ ? "HAVING" : "WHERE");
  }

  // The column that a key of ORDER BY gives by its position or name; null if it gives none.
  absl::StatusOr<const expr::Column*> OrderedColumn(const ast::Expr& key) const {
    const std::vector<expr::Column>& columns = project_.columns;
    if (key.kind == ast::Kind::kInteger) {
      size_t position = 0;
      if (absl::SimpleAtoi(key.text, &position) && position - 1 < columns.size()) {
        return &columns[position - 1];
      }
      return source_.Error(key.span, "a number in ORDER BY is a position in the select list, from ",
                           "1 to ", columns.size());
    }
    if (key.kind != ast::Kind::kName) return nullptr;
    auto named = std::ranges::find(columns, key.text, &expr::Column::name);
    if (named == columns.end()) {
      named = std::ranges::find_if(columns, [&](const expr::Column& column) {
        return absl::EqualsIgnoreCase(column.name, key.text);
      });
    }
    return named != columns.end() ? &*named : nullptr;
  }

  absl::Status BindOrder(const expr::Scope& scope) {
    expr::Binder binder(scope);
    std::vector<std::string> texts;
    for (size_t i = 0; i < select_.order.size(); ++i) {
      const ast::Expr& key = written_.order[i];
      DQUOB_ASSIGN_OR_RETURN(const expr::Column* column, OrderedColumn(key.children[0]));
      DQUOB_ASSIGN_OR_RETURN(
          const expr::NodePtr value,
          column != nullptr ? column->value : binder.BindValue(select_.order[i].children[0]));
      DQUOB_RETURN_IF_ERROR(aggregate::CheckKey(*value, source_));
      if (groups_) DQUOB_RETURN_IF_ERROR(groups_->CheckGrouped(*value));
      if (column != nullptr) {
        DQUOB_RETURN_IF_ERROR(CheckRepeatable(*value, "ORDER BY"));
      } else if (value->op == expr::Op::kConstant) {
        return source_.Error(key.span,
                             "this is a value, which is the same in every row; to sort by ",
                             "a column, write its name with no single quotes");
      }
      project_.order.push_back({Optimised(value), key.negated, key.integer != 0});
      texts.push_back(Print(key));
    }
    project_.order_text = absl::StrJoin(texts, ", ");
    return absl::OkStatus();
  }

  absl::Status CheckRepeatable(const expr::Node& column, std::string_view clause) const {
    if (column.facts.pure) return absl::OkStatus();
    return source_.Error(column.span, clause, " would call an impure function again; compute the ",
                         "column in a subquery");
  }

  // The first row of each partition by all the columns.
  absl::Status StackDistinct(size_t slot) {
    Over stage{.plan = {.calls = {{.slot = slot}}, .distinct = true}, .span = select_.span};
    for (const expr::Column& column : project_.columns) {
      if (!IsComparable(column.value->kind())) {
        return source_.Error(column.value->span, "DISTINCT cannot compare '", column.name,
                             "', which is ", column.value->type.Describe(),
                             "; select fields or elements of it");
      }
      DQUOB_RETURN_IF_ERROR(CheckRepeatable(*column.value, "DISTINCT"));
      stage.plan.keys.push_back(column.value);
    }
    bool is_steady = true;
    for (const ast::Column& column : select_.columns) {
      is_steady &= !HoldsParameter(column.value) && column.replaced.empty();
    }
    const std::optional<RisingKey> rising = FindRisingKey(stage.plan.keys, top_->properties.clocks);
    if (rising && is_steady) {
      stage.plan.grid = rising->grid;
      stage.plan.clock = rising->grid.clock;
      stage.rising_key = QuoteName(project_.columns[rising->position].name);
    }
    DQUOB_RETURN_IF_ERROR(StackOver(std::move(stage)));
    const expr::ValueType integer = expr::ValueType::Of(expr::Kind::kInt);
    return Stack(Keep{MakeComparison(expr::Comparison::kEqual, MakeSupplied(slot, integer),
                                     MakeConstant(integer, expr::Value::Int(1)), select_.span)},
                 select_.span);
  }

  // NULL is no bound.
  absl::StatusOr<std::optional<uint64_t>> BindCount(const std::optional<ast::Expr>& syntax) const {
    if (!syntax) return std::nullopt;
    DQUOB_ASSIGN_OR_RETURN(const Parameter value, BindConstant(*syntax, scope_, expr::Kind::kInt));
    const int64_t* count = std::get_if<int64_t>(&value);
    if (count == nullptr) return std::nullopt;
    if (*count >= 0) return *count;
    return source_.Error(syntax->span, "LIMIT and OFFSET cannot be negative");
  }

  absl::Status BindRange() {
    DQUOB_ASSIGN_OR_RETURN(project_.range.limit, BindCount(select_.limit));
    DQUOB_ASSIGN_OR_RETURN(const std::optional<uint64_t> offset, BindCount(select_.offset));
    project_.range.offset = offset.value_or(0);
    if (!select_.order.empty() || (!select_.limit && !select_.offset)) return absl::OkStatus();
    return Stack(Limit{project_.range}, (select_.limit ? select_.limit : select_.offset)->span);
  }

  const ast::Select& written_;
  const ast::Select& select_;
  const expr::Scope& scope_;
  const Source& source_;
  const CompileOptions& options_;
  std::vector<expr::Kind> slots_;
  std::optional<aggregate::GroupBinder> groups_;
  NodePtr top_;
  Project project_;
};

}  // namespace

absl::StatusOr<OpenSelect> BindSelect(const ast::Select& select, std::vector<NodePtr> inputs,
                                      expr::Scope scope, const CompileOptions& options,
                                      bool lists_fields) {
  size_t unnamed = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ast::Input& input = select.inputs[i];
    expr::ScopeInput named{input.alias.value_or(input.channel).text, inputs[i]->type};
    if (named.alias.empty()) named.alias = ++unnamed == 1 ? "subquery" : Cat("subquery", unnamed);
    if (input.query)
      named.channel.name = input.channel.text.empty() ? named.alias : input.channel.text;
    scope.inputs.push_back(std::move(named));
  }
  if (options.reads_other_nodes) scope.cuts = std::make_shared<expr::CutLog>(inputs.size());
  DQUOB_RETURN_IF_ERROR(join::ApplyJoins(select, scope));
  DQUOB_ASSIGN_OR_RETURN(const ast::Select expanded, ExpandAliases(select, scope));
  return SelectBinder(select, expanded, scope, options).Run(std::move(inputs), lists_fields);
}

absl::StatusOr<NodePtr> Close(OpenSelect select) {
  const expr::Scope& scope = select.rows->Source().As<Rows>()->scope;
  const Project& project = select.project;
  absl::StatusOr<Schema> schema = project.forwarded
                                      ? scope.inputs[*project.forwarded].channel.schema
                                      : expr::Projection::SchemaOf(project.columns);
  if (!schema.ok()) return scope.source->At(select.span, schema.status());
  return Make({.op = std::move(select.project),
               .inputs = {std::move(select.rows)},
               .span = select.span,
               .type = {.schema = *std::move(schema)}});
}

}  // namespace dquob::logical
