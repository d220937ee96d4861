// From the syntax of window functions to their plans. Errors give their position.
#ifndef DQUOB_QUERY_OVER_BIND_H_
#define DQUOB_QUERY_OVER_BIND_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "query/expr/binder.h"
#include "query/over/plan.h"
#include "query/state/clocks.h"
#include "query/syntax/ast.h"

namespace dquob::over {

struct BoundOver {
  Plan plan;
  Span span;
  bool may_wait = false;  // For later rows, with some value of its parameters.
  // For `explain`.
  std::vector<std::string> calls;
  std::string window;      // "PARTITION BY k ORDER BY t"
  std::string rising_key;  // If the plan has a grid.
};

// What it does, when it emits, and what bounds its state.
std::string Describe(const BoundOver& over);

// Gathers the window functions of one select.
class OverBinder {
 public:
  // Their parts are bound in `scope`. It adds the kinds of their results to `slots`. All three must
  // outlive it.
  OverBinder(const expr::Scope& scope, const Clocks& clocks, std::vector<expr::Kind>& slots)
      : scope_(scope), binder_(scope), clocks_(clocks), slots_(slots) {}

  // What reads the result of `syntax`, whose role is kWindow.
  expr::Bound Add(const ast::Expr& syntax);
  bool empty() const { return stages_.empty(); }

  // In the order in which to run them. `qualify`, which may be null, is the condition on their
  // rows.
  absl::StatusOr<std::vector<BoundOver>> Finish(const expr::NodePtr& qualify);

 private:
  absl::StatusOr<size_t> StageFor(const ast::Expr& syntax);

  const expr::Scope& scope_;
  expr::Binder binder_;
  const Clocks& clocks_;
  std::vector<expr::Kind>& slots_;
  std::vector<BoundOver> stages_;
  absl::flat_hash_map<std::string, expr::NodePtr> results_;  // By the text of the call.
};

}  // namespace dquob::over

#endif  // DQUOB_QUERY_OVER_BIND_H_
