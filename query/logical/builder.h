#ifndef DQUOB_QUERY_LOGICAL_BUILDER_H_
#define DQUOB_QUERY_LOGICAL_BUILDER_H_

#include <cstddef>
#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/definitions.h"
#include "query/logical/plan.h"
#include "query/logical/select.h"
#include "query/syntax/ast.h"

namespace dquob::logical {

// Makes the plans of a script's statements. Its arguments must outlive it, and the plans.
class PlanBuilder {
 public:
  PlanBuilder(const ast::Script& script, const Definitions& definitions,
              const CompileOptions& options)
      : script_(script),
        definitions_(definitions),
        options_(options),
        scans_(script.statements.size()) {}

  // The query of a statement, before its actions. Errors give their position. The statements that
  // it reads must have been defined.
  absl::StatusOr<NodePtr> Build(size_t position);

  // Says what the statement's channel holds, given its plan.
  void Define(size_t position, const Node& plan, const ChannelType& results);

  // With no inputs.
  expr::Scope NewScope() const;

 private:
  absl::StatusOr<NodePtr> Query(const ast::Query& query);
  absl::StatusOr<NodePtr> Input(const ast::Input& input);
  absl::StatusOr<std::vector<OpenSelect>> Selects(const ast::Query& query, bool lists_fields);
  absl::StatusOr<NodePtr> UnionOf(const ast::Query& query, std::vector<OpenSelect> selects);
  absl::Status CountColumns(const OpenSelect& select, bool is_alone);

  const ast::Script& script_;
  const Definitions& definitions_;
  const CompileOptions& options_;
  std::vector<NodePtr> scans_;  // By statement, once it is defined.
  std::map<const ast::Query*, NodePtr> subqueries_;
  size_t position_ = 0;  // Of the statement in hand.
  size_t columns_ = 0;
};

}  // namespace dquob::logical

#endif  // DQUOB_QUERY_LOGICAL_BUILDER_H_
