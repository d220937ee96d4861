#ifndef DQUOB_QUERY_AGGREGATE_CALLS_H_
#define DQUOB_QUERY_AGGREGATE_CALLS_H_

#include "absl/status/statusor.h"
#include "query/aggregate/plan.h"
#include "query/expr/binder.h"
#include "query/syntax/ast.h"
#include "query/syntax/source.h"

namespace dquob::aggregate {

bool IsAggregateCall(const ast::Expr& syntax);

// Checks an aggregate call, and binds its argument with `rows`. It does not optimise.
absl::StatusOr<Call> BindCall(const ast::Expr& syntax, expr::Binder& rows, const Source& source);

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_CALLS_H_
