#ifndef DQUOB_QUERY_AGGREGATE_CALLS_H_
#define DQUOB_QUERY_AGGREGATE_CALLS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "query/aggregate/call.h"
#include "query/expr/binder.h"
#include "query/syntax/ast.h"

namespace dquob::aggregate {

// Checks a call whose role is kAggregate, and binds its parts with `rows`, a binder of `scope`. It
// does not optimise, and leaves the slots to the caller.
absl::StatusOr<Call> BindCall(const ast::Expr& syntax, expr::Binder& rows,
                              const expr::Scope& scope);

void Optimise(Call& call);
bool MayBeNull(const Call& call);

// Refuses a value that an operator could not keep from one row to another. `who` is what would.
absl::Status CheckKeepable(const expr::Node& value, std::string_view who, const Source& source);
// Refuses a value that cannot be compared.
absl::Status CheckKey(const expr::Node& value, const Source& source);

// Each of `keys` is a kSortKey.
absl::StatusOr<std::vector<SortKey>> BindSortKeys(std::span<const ast::Expr> keys,
                                                  expr::Binder& rows, const Source& source);

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_CALLS_H_
