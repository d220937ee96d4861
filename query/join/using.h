// USING, as the names and the terms that it stands for.
#ifndef DQUOB_QUERY_JOIN_USING_H_
#define DQUOB_QUERY_JOIN_USING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "query/expr/bind.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob::join {

// Both are for the last input of `scope`, which has the first inputs of `select`.

absl::StatusOr<std::vector<expr::SharedColumn>> ShareColumns(const ast::Select& select,
                                                             const expr::Scope& scope);

// An equality for each column. In an ASOF JOIN the last is `left >= right`, as in DuckDB.
absl::StatusOr<std::vector<expr::Term>> BindUsing(const ast::Select& select,
                                                  const expr::Scope& scope);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_USING_H_
