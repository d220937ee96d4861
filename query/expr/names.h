// What a name means.
#ifndef DQUOB_QUERY_EXPR_NAMES_H_
#define DQUOB_QUERY_EXPR_NAMES_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "query/expr/coercion.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob::expr {

// The inputs that names and `*` can mean.
std::vector<size_t> VisibleInputs(const Scope& scope);
// `scope` as the ON and the window of `input` see it: it has the inputs up to that one.
Scope ScopeUpTo(const Scope& scope, size_t input);

// The input with this alias; or else the only one on a channel of this name.
std::optional<size_t> FindInput(const Scope& scope, std::string_view name);
// The input that `name` stands for as a whole, because no field has that name.
std::optional<size_t> WholeInput(const Scope& scope, const ast::Expr& name);
// The input that qualifies `field`, if it is `alias.name`.
std::optional<size_t> Qualifier(const Scope& scope, const ast::Expr& field);
// An error that says that no input is called `name`.
absl::Status NoSuchInput(const Scope& scope, const ast::Expr& name);

NodePtr RootOf(const Scope& scope, size_t input, Span span);

// Whether `input` has a field or a part of its envelope that is called `name`.
bool Offers(const ScopeInput& input, std::string_view name);
// The column that the last USING of `name` made, or null.
const SharedColumn* FindShared(const Scope& scope, std::string_view name);
// The first value of `name` that is not NULL among the inputs `sources`.
Bound BindFirstOf(const Scope& scope, std::span<const size_t> sources, const ast::Expr& name);

// A lone name: a field, part of the envelope, or a whole input, in that order.
Bound BindName(const Scope& scope, const ast::Expr& name);
// The field or part of the envelope of `input` that `name.text` names.
Bound BindInInput(const Scope& scope, size_t input, const ast::Expr& name);
// `base.field`, where `base` is a value.
Bound BindField(const Context& context, const NodePtr& base, const ast::Expr& field);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_NAMES_H_
