#ifndef DQUOB_QUERY_LOGICAL_ALIASES_H_
#define DQUOB_QUERY_LOGICAL_ALIASES_H_

#include "absl/status/statusor.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob::logical {

// `select`, with each use of a column's alias in WHERE, QUALIFY, ORDER BY or a later column
// replaced by the column's expression. As in DuckDB, a name that an input has is never taken for an
// alias.
absl::StatusOr<ast::Select> ExpandAliases(const ast::Select& select, const expr::Scope& scope);

}  // namespace dquob::logical

#endif  // DQUOB_QUERY_LOGICAL_ALIASES_H_
