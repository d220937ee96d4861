#ifndef DQUOB_QUERY_AGGREGATE_BIND_GRID_H_
#define DQUOB_QUERY_AGGREGATE_BIND_GRID_H_

#include "absl/status/statusor.h"
#include "query/expr/scope.h"
#include "query/state/grid.h"
#include "query/syntax/ast.h"

namespace dquob::aggregate {

absl::StatusOr<Grid> BindGrid(const ast::GroupWindow& window, const expr::Scope& scope);

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_BIND_GRID_H_
