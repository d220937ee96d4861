// From syntax to bound trees, which are optimised if the scope asks for that.
//
// Errors give their position. An unknown function is Unimplemented, a limit is ResourceExhausted,
// and the rest are InvalidArgument.
#ifndef DQUOB_QUERY_EXPR_BIND_H_
#define DQUOB_QUERY_EXPR_BIND_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/parameter.h"
#include "query/expr/scope.h"
#include "query/expr/tree.h"
#include "query/syntax/ast.h"

namespace dquob::expr {

// A value of any type. Its type does not depend on the values of parameters.
absl::StatusOr<NodePtr> BindValue(const ast::Expr& syntax, const Scope& scope);

// The value of an expression that reads no event, such as an action's argument or a window's size.
// A timestamp or duration is given in nanoseconds. A lone parameter keeps its own type, unless
// `wanted` is set: then the expression must be of that kind, or able to become it.
absl::StatusOr<Parameter> BindConstant(const ast::Expr& syntax, const Scope& scope,
                                       Kind wanted = Kind::kNull);

// The same of a window's size or bound, in nanoseconds; see ExpectLength.
absl::StatusOr<Parameter> BindLength(const ast::Expr& syntax, const Scope& scope, bool takes_steps);

// One of the conditions that a WHERE, ON or HAVING joins by AND.
struct Term {
  const Facts& facts() const { return condition->facts; }

  // Of Kind::kBool. BETWEEN and the temporal operators are a kAnd of plain comparisons.
  NodePtr condition;
  std::string text;  // Canonical SQL, for `explain`.
  // The same with no alias, for another node to apply to the one input that it reads. Empty if it
  // reads several or none, calls user code or is not movable.
  std::string pushdown;
  // Whether it may be tested ahead of the terms before it: it is pure, and so are they.
  bool movable = true;
};

// The terms of `condition`, in the order in which to test them. The optimiser puts cheap ones first
// and leaves out those that are always true.
absl::StatusOr<std::vector<Term>> BindTerms(const ast::Expr& condition, const Scope& scope);

// Takes out of `terms` those for a Predicate on `input`: movable, inline-safe, reading no other
// input, and together cheap enough to run inside Publish.
std::vector<Term> TakeInlineTerms(std::vector<Term>& terms, size_t input);

// The AND of `terms`, in order; TRUE if there are none.
NodePtr AllOf(std::span<const Term> terms);
// The AND of their `text`, or of those `pushdown`s that are not empty.
std::string TextOf(std::span<const Term> terms);
std::string PushdownOf(std::span<const Term> terms);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_BIND_H_
