#ifndef DQUOB_QUERY_OVER_CALLS_H_
#define DQUOB_QUERY_OVER_CALLS_H_

#include "absl/status/statusor.h"
#include "query/expr/binder.h"
#include "query/over/plan.h"
#include "query/syntax/ast.h"

namespace dquob::over {

struct BoundCall {
  Call call;  // With no slot.
  expr::ValueType type;
  bool nullable = false;
};

// Checks a call whose role is kWindow, and binds its arguments and frame with `rows`, a binder of
// `scope`. `stage` has its partition and order. It does not optimise.
absl::StatusOr<BoundCall> BindCall(const ast::Expr& syntax, const Plan& stage, expr::Binder& rows,
                                   const expr::Scope& scope);

}  // namespace dquob::over

#endif  // DQUOB_QUERY_OVER_CALLS_H_
