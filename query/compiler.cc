#include "query/compiler.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/definitions.h"
#include "query/plan/context.h"
#include "query/plan/order.h"
#include "query/plan/rule.h"
#include "query/plan/select.h"
#include "query/plan/union_all.h"
#include "query/push/needs.h"
#include "query/syntax/ast.h"
#include "query/syntax/printer.h"
#include "schemas/model.h"

namespace dquob {
namespace {

class Compiler {
 public:
  Compiler(const ast::Script& script, const CompileOptions& options)
      : script_(script),
        options_(options),
        definitions_(script),
        outputs_(script.statements.size()) {}

  absl::StatusOr<std::vector<CompiledRule>> Run() {
    DQUOB_ASSIGN_OR_RETURN(const std::vector<size_t> order, OrderStatements(script_, definitions_));
    std::vector<CompiledRule> rules;
    for (const size_t position : order) {
      DQUOB_ASSIGN_OR_RETURN(CompiledRule rule, Plan(position));
      Describe(position, rule);
      outputs_[position] = rule.output;
      rules.push_back(std::move(rule));
    }
    return rules;
  }

 private:
  absl::StatusOr<CompiledRule> Plan(size_t position) {
    const ast::Statement& statement = script_.statements[position];
    DQUOB_RETURN_IF_ERROR(CheckOnList(statement, script_.source));
    const PlanContext context{
        .source = script_.source,
        .options = options_,
        .definitions = definitions_,
        .find_channel = [&](const ast::Name& name) { return FindChannel(name, position); }};
    std::vector<BoundSelect> selects;
    std::vector<Need> needs;
    for (const ast::Select& select : statement.query.selects) {
      DQUOB_ASSIGN_OR_RETURN(selects.emplace_back(), BindSelect(select, context));
      DQUOB_RETURN_IF_ERROR(CountColumns(selects.back(), statement.query.selects.size() == 1));
      for (Need& need : FindNeeds(select, selects.back())) needs.push_back(std::move(need));
    }
    DQUOB_ASSIGN_OR_RETURN(CompiledRule rule, selects.size() == 1
                                                  ? PlanSelect(std::move(selects[0]))
                                                  : PlanUnionAll(std::move(selects)));
    SetNeeds(std::move(needs), options_.parameters, rule);
    DQUOB_RETURN_IF_ERROR(PlanActions(statement.actions, context, rule));
    for (const CompiledInput& input : rule.inputs) {
      if (!options_.outline && input.predicate != nullptr) input.predicate->outline = nullptr;
    }
    return rule;
  }

  // Through `*` and sub-tables, a short text could copy a large type any number of times.
  absl::Status CountColumns(const BoundSelect& select, bool is_alone) {
    constexpr size_t kMaxColumnsInAll = 1'000'000;
    if (select.forwarded && is_alone) return absl::OkStatus();
    columns_ += select.columns.size();
    const bool copies_types =
        select.forwarded || std::ranges::any_of(select.columns, [](const expr::Column& column) {
          return column.value->type.stored.index >= 0;
        });
    for (const expr::ScopeInput& input : select.scope.inputs) {
      if (!copies_types) break;
      const SchemaModel& model = ModelOf(input.channel.schema);
      columns_ += model.objects.size();
      if (select.forwarded) columns_ += model.root_table().fields.size();
    }
    const size_t most = std::max(kMaxColumnsInAll, script_.source.text.size());
    if (columns_ <= most) return absl::OkStatus();
    return script_.source.At(
        select.span, absl::ResourceExhaustedError(Cat("this passes the limit of ", most,
                                                      " columns and types in one text; split it")));
  }

  absl::StatusOr<ChannelType> FindChannel(const ast::Name& name, size_t reader) const {
    if (const std::optional<size_t> source = definitions_.FindSource(name.text, reader)) {
      return outputs_[*source];
    }
    absl::StatusOr<ChannelType> channel =
        options_.find_channel ? options_.find_channel(name.text)
                              : absl::NotFoundError(Cat("there is no channel '", name.text, "'"));
    if (channel.ok()) return channel;
    return script_.source.At(name.span, definitions_.Suggesting(name.text, channel.status()));
  }

  // Fills in what the statement says of itself.
  void Describe(size_t position, CompiledRule& rule) const {
    const ast::Statement& statement = script_.statements[position];
    rule.named = statement.kind != ast::Statement::Kind::kSelect;
    rule.replace = statement.replace;
    rule.enabled = !statement.disabled;
    rule.position = position;
    rule.is_last = position + 1 == script_.statements.size();
    rule.text = Print(statement);
    if (rule.named) {
      rule.output.name = statement.name.text;
    } else if (rule.is_last) {
      rule.output.name = "(select)";
    } else {
      rule.output.name = Cat("(select ", position + 1, ")");
      rule.warnings.push_back(Cat("nothing reads the results of statement ", position + 1,
                                  ", as only those of the last are delivered; use UNION ALL"));
    }
  }

  const ast::Script& script_;
  const CompileOptions& options_;
  const Definitions definitions_;
  size_t columns_ = 0;
  std::vector<ChannelType> outputs_;  // By position in the text, once planned.
};

}  // namespace

absl::StatusOr<std::vector<CompiledRule>> Compile(const Script& script,
                                                  const CompileOptions& options) {
  return Compiler(script.tree(), options).Run();
}

}  // namespace dquob
