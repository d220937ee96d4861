#ifndef DQUOB_QUERY_LOGICAL_SELECT_H_
#define DQUOB_QUERY_LOGICAL_SELECT_H_

#include <vector>

#include "absl/status/statusor.h"
#include "query/logical/plan.h"
#include "query/syntax/ast.h"

namespace dquob::logical {

// A select whose results have no type yet, so that UNION ALL can align its columns.
struct OpenSelect {
  NodePtr rows;
  Project project;
  Span span;
};

// `scope` has no inputs yet, and `inputs` has a stream for each of the select's. `lists_fields`
// asks for columns even where the select could forward a record. Errors give their position.
absl::StatusOr<OpenSelect> BindSelect(const ast::Select& select, std::vector<NodePtr> inputs,
                                      expr::Scope scope, const CompileOptions& options,
                                      bool lists_fields);

absl::StatusOr<NodePtr> Close(OpenSelect select);

}  // namespace dquob::logical

#endif  // DQUOB_QUERY_LOGICAL_SELECT_H_
