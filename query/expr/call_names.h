#ifndef DQUOB_QUERY_EXPR_CALL_NAMES_H_
#define DQUOB_QUERY_EXPR_CALL_NAMES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "query/syntax/ast.h"

namespace dquob {
class Registry;
}

namespace dquob::expr {

// What computes a call. An operator does, for any but a scalar.
enum class CallRole : uint8_t { kScalar, kAggregate, kWindow, kUnnest };

// The call itself, within its ORDER BY, FILTER and OVER.
const ast::Expr& BareCall(const ast::Expr& syntax);

// kWindow for anything with OVER, and kScalar for what is no call. A user's function hides any but
// the core aggregates. `registry` may be null.
CallRole RoleOf(const ast::Expr& syntax, const Registry* registry);

// In lower case: the names of all that are not kScalar.
std::vector<std::string> OperatorCallNames();

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_CALL_NAMES_H_
