#include "query/compiler.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/cautions.h"
#include "query/definitions.h"
#include "query/logical/builder.h"
#include "query/plan/context.h"
#include "query/plan/lower.h"
#include "query/plan/order.h"
#include "query/plan/rule.h"
#include "query/push/flow.h"
#include "query/syntax/ast.h"
#include "query/syntax/printer.h"

namespace dquob {
namespace {

class Compiler {
 public:
  Compiler(const Script& script, const CompileOptions& options)
      : text_(script),
        script_(script.tree()),
        options_(options),
        definitions_(script_),
        builder_(script_, definitions_, options) {}

  absl::StatusOr<std::vector<CompiledRule>> Run() {
    DQUOB_ASSIGN_OR_RETURN(const std::vector<size_t> order, OrderStatements(script_, definitions_));
    std::vector<CompiledRule> rules;
    for (const size_t position : order) {
      DQUOB_ASSIGN_OR_RETURN(CompiledRule rule, Plan(position));
      rules.push_back(std::move(rule));
    }
    if (options_.reads_other_nodes) PassNeedsDown(flows_, rules);
    return rules;
  }

 private:
  absl::StatusOr<CompiledRule> Plan(size_t position) {
    const ast::Statement& statement = script_.statements[position];
    DQUOB_RETURN_IF_ERROR(CheckOnList(statement, script_.source));
    DQUOB_ASSIGN_OR_RETURN(const logical::NodePtr plan, builder_.Build(position));
    NeedFlow& flow = flows_.emplace_back();
    // An action is given the whole of each result.
    flow.is_private = options_.has_private_views && statement.actions.empty() &&
                      statement.kind != ast::Statement::Kind::kSelect &&
                      position + 1 < script_.statements.size();
    DQUOB_ASSIGN_OR_RETURN(CompiledRule rule, Lower(*plan, options_, flow));
    const PlanContext context{script_.source, options_, definitions_, builder_.NewScope()};
    DQUOB_RETURN_IF_ERROR(PlanActions(statement.actions, context, rule));
    Describe(position, rule);
    builder_.Define(position, *plan, rule.output);
    for (const CompiledInput& input : rule.inputs) {
      if (!options_.outline && input.predicate != nullptr) input.predicate->outline = nullptr;
    }
    return rule;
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
    for (std::string& caution : CautionsOf(text_, position))
      rule.warnings.push_back(std::move(caution));
    rule.calls = text_.statements()[position].calls;
    rule.has_parameters = !text_.statements()[position].parameters.empty();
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

  const Script& text_;
  const ast::Script& script_;
  const CompileOptions& options_;
  const Definitions definitions_;
  logical::PlanBuilder builder_;
  std::vector<NeedFlow> flows_;  // For each rule so far.
};

}  // namespace

absl::StatusOr<std::vector<CompiledRule>> Compile(const Script& script,
                                                  const CompileOptions& options) {
  return Compiler(script, options).Run();
}

}  // namespace dquob
