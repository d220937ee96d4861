#ifndef DQUOB_QUERY_EXPR_BINDER_H_
#define DQUOB_QUERY_EXPR_BINDER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "query/expr/coercion.h"
#include "query/expr/scope.h"
#include "query/expr/tree.h"
#include "query/syntax/ast.h"

namespace dquob::expr {

// The most nodes in what one Binder makes, counting a shared node each time it is used. A longer
// text may make one for each of its bytes.
inline constexpr uint64_t kMaxBoundNodes = 1'000'000;

// Resolves names and types. It does not optimise. For errors see bind.h.
class Binder {
 public:
  explicit Binder(const Scope& scope) : scope_(scope) {}

  // The result may be open.
  Bound Bind(const ast::Expr& syntax, const Context& context);
  // The result is not.
  Bound BindValue(const ast::Expr& syntax);
  // The result is of Kind::kBool.
  Bound BindCondition(const ast::Expr& syntax);

 private:
  using Body = std::function<Bound(const NodePtr& value)>;

  Bound BindPart(const ast::Expr& syntax, const Context& context);
  // For the kinds whose children are not all plain values; null for the rest.
  Bound BindSpecial(const ast::Expr& syntax, const Context& context);
  // For the rest, given their bound children.
  Bound Combine(const ast::Expr& syntax, const Context& context, Nodes& children);
  Bound CombineTest(const ast::Expr& syntax, const Context& context, Nodes& children);

  // The name and value of the parameter that `syntax` is; null if it is none, or has no value.
  const Parameters::value_type* FindParameter(const ast::Expr& syntax) const;
  Bound BindParameter(const ast::Expr& syntax) const;
  // An IN, with the values of each list among its choices in place of that list.
  Bound BindChoices(const ast::Expr& syntax, const Context& context);
  Bound BindIndex(const ast::Expr& syntax, const Context& context);
  Bound BindCall(const ast::Expr& syntax, const Context& context, Nodes& arguments);
  // A call of which some arguments are kNamed.
  Bound BindNamedCall(const ast::Expr& syntax, const Context& context);
  Bound BindBetween(const Context& context, const Nodes& children, Span span);
  Bound BindIn(const Context& context, const Nodes& children, Span span);
  Bound BindCaseOf(const Context& context, const Nodes& children, Span span);
  Bound BindNullIf(const Context& context, const Nodes& arguments, Span span);
  Bound BindInputRelation(const ast::Expr& syntax, const Context& context);
  Bound BindPeriodRelation(const ast::Expr& syntax, const Context& context);

  // What `body` makes of `value`, which it may use often although it is computed once.
  Bound Share(const Context& context, const NodePtr& value, const Body& body);
  absl::Status TooLarge(Span span) const;
  Bound Counted(Bound node);
  // `node` with its cuts in place, if it is a whole expression and the scope asks for them.
  Bound WithCuts(Bound node);

  const Scope& scope_;
  const uint64_t most_nodes_ = std::max<uint64_t>(kMaxBoundNodes, scope_.source->text.size());
  size_t locals_ = 0;
  size_t depth_ = 0;      // The calls of Bind and BindValue that are under way.
  uint64_t visited_ = 0;  // Nodes of syntax, and of the open values that they stand for.
  uint64_t made_ = 0;     // Nodes in finished results.
  // The parts of the expression in hand that may be cuts, with their syntax.
  std::vector<std::pair<NodePtr, const ast::Expr*>> cuttable_;
};

// NOT, AND and OR of what may be open, or an array.
Bound BindNot(const Context& context, const NodePtr& term, Span span);
Bound BindJunction(const Context& context, Op op, Nodes terms, Span span);
// (when, then, ..., else). `function` is what the query called instead of writing CASE, if
// anything.
Bound BindCase(const Context& context, Nodes children, Span span, std::string_view function = {});

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_BINDER_H_
