// From the syntax of a select with aggregates to its plan. Errors give their position.
#ifndef DQUOB_QUERY_AGGREGATE_BIND_H_
#define DQUOB_QUERY_AGGREGATE_BIND_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "query/aggregate/plan.h"
#include "query/compiler.h"
#include "query/expr/columns.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob::aggregate {

// Whether it has GROUP BY, HAVING or an aggregate in its list.
bool Aggregates(const ast::Select& select);

struct BoundAggregate {
  Plan plan;
  std::vector<std::string> steps;  // For `explain`.
};

// Binds GROUP BY and HAVING, and sets `columns` to the select list, which then reads only what the
// operator supplies. `scope` is that of the rows.
absl::StatusOr<BoundAggregate> BindAggregate(const ast::Select& select, const expr::Scope& scope,
                                             const CompileOptions& options,
                                             std::vector<expr::Column>& columns);

// If `window_start` is among `columns`, declares it to be the results' `_time` or `_step`.
void DeclareWindowStart(const Plan& plan, const std::vector<expr::Column>& columns,
                        ChannelType& results);

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_BIND_H_
