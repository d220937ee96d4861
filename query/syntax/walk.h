#ifndef DQUOB_QUERY_SYNTAX_WALK_H_
#define DQUOB_QUERY_SYNTAX_WALK_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "query/syntax/ast.h"

namespace dquob::ast {

// The selects of `query`, and of the subqueries and WITH names that it reads, each once.
std::vector<const Select*> AllSelects(const Query& query);

// The inputs of those selects that are channels.
std::vector<const Input*> ChannelInputs(const Query& query);

// Visits each outermost expression of `select`, but none of its subqueries.
void ForEachExpr(const Select& select, absl::FunctionRef<void(const Expr&)> visit);

// Whether `test` holds for `expr` or for any part of it.
bool AnyPart(const Expr& expr, absl::FunctionRef<bool(const Expr&)> test);

// Adds the `text` of each part of `expr` that is of `kind`.
void AddNames(const Expr& expr, Kind kind, std::vector<std::string>& names);

bool HoldsParameter(const Expr& expr);

}  // namespace dquob::ast

#endif  // DQUOB_QUERY_SYNTAX_WALK_H_
