// From the syntax of a select with aggregates to its plan. Errors give their position.
#ifndef DQUOB_QUERY_AGGREGATE_BIND_H_
#define DQUOB_QUERY_AGGREGATE_BIND_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "query/aggregate/plan.h"
#include "query/aggregate/shapes.h"
#include "query/expr/binder.h"
#include "query/expr/columns.h"
#include "query/expr/scope.h"
#include "query/state/clocks.h"
#include "query/syntax/ast.h"

namespace dquob::aggregate {

// Whether it has GROUP BY, HAVING, or an aggregate that is no window function.
bool Aggregates(const ast::Select& select, const Registry* registry);

struct BoundAggregate {
  Plan plan;
  Clocks clocks;                   // Of its results.
  std::vector<std::string> steps;  // For `explain`.
};

// Binds what a select says of its groups. Call BindKeys first and Finish last. In between, whatever
// is bound in scope() adds the aggregates that it calls.
class GroupBinder {
 public:
  // `scope` is that of the rows. It adds the kinds of the values that it supplies to `slots`, which
  // is empty. All three must outlive it.
  GroupBinder(const ast::Select& select, const expr::Scope& scope, std::vector<expr::Kind>& slots);

  absl::Status BindKeys(const Clocks& of_rows);
  // `list` is scope(), or one that falls back on it.
  absl::StatusOr<std::vector<expr::Column>> BindList(const expr::Scope& list);
  // From here on, an alias can be used unless a key has its name.
  absl::Status BindHaving();
  // `by_arrival` says that first() and last() are to go by the order in which the rows come.
  BoundAggregate Finish(bool by_arrival);

  const expr::Scope& scope() const { return groups_; }
  const Clocks& clocks() const { return clocks_; }  // Of its results.
  // Catches what reads a row without naming a field, as `*` and PRECEDES do.
  absl::Status CheckGrouped(const expr::Node& node) const;

 private:
  bool IsField(const ast::Expr& name) const;
  // The column that `syntax` is the alias of, or null.
  const ast::Expr* Aliased(const ast::Expr& syntax) const;
  // Whether `syntax` cannot be a value of a row.
  bool OfGroup(const ast::Expr& syntax) const;
  // A key may give a column by its alias or position.
  absl::StatusOr<const ast::Expr*> Resolve(const ast::Expr& key) const;
  absl::Status AddKey(const ast::Expr& key);
  absl::Status Ungrouped(Span span) const;
  // For the parts of keys and arguments.
  expr::Bound InRow(const ast::Expr& syntax) const;
  // For the parts of the select list and HAVING.
  expr::Bound InGroup(const ast::Expr& syntax);
  expr::Bound BindAlias(const ast::Expr& alias);
  expr::Bound AddCall(const ast::Expr& syntax);
  std::vector<std::string> Describe() const;

  const ast::Select& select_;
  const Source& source_;
  std::vector<expr::Kind>& slots_;
  expr::Scope rows_;
  expr::Scope groups_;
  expr::Binder row_binder_{rows_};
  expr::Binder having_binder_{groups_};
  Shapes shapes_{rows_, [this](const ast::Expr& syntax) { return OfGroup(syntax); }};
  // By name in lower case.
  absl::flat_hash_set<std::string> fields_;
  absl::flat_hash_map<std::string, const ast::Expr*> aliases_;
  bool naming_ = false;
  bool in_having_ = false;

  Plan plan_;
  Clocks clocks_;
  // Positions in the plan, by shape and by text.
  absl::flat_hash_map<size_t, size_t> keys_;
  absl::flat_hash_map<std::string, size_t> calls_;
  expr::Nodes steady_keys_;  // By key; null for one that holds a parameter.
  std::vector<std::string> key_texts_;
  std::vector<std::string> call_texts_;
  std::string closer_ = "each window";  // For `explain`: what progress has to pass.
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_BIND_H_
