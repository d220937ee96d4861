// Binding calls of built-in and user functions. For two of one name, see Library::yields.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_FUNCTIONS_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_FUNCTIONS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "query/expr/coercion.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob::expr {

// In lower case and in order.
std::vector<std::string> BuiltinFunctionNames();

// Whether `call` names a function that can be used here.
absl::Status CheckFunctionName(const Scope& scope, const ast::Expr& call);

// Whether the function `name`, in lower case, is bound for each member of a union by itself.
bool FunctionTakesEachMember(std::string_view name);

// `name` is in lower case, and has passed that check.
Bound BindFunction(const Scope& scope, const Context& context, std::string_view name,
                   Nodes arguments, Span span);

// The argument that the function `name` takes by name; empty if there is none.
std::string_view OptionOfFunction(const Scope& scope, std::string_view name);
// As BindFunction, with that argument.
Bound BindFunctionWithOption(const Context& context, std::string_view name, const Nodes& arguments,
                             const NodePtr& option, Span span);

// `left || right`
Bound BindConcatenation(const Context& context, Nodes operands, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_FUNCTIONS_H_
