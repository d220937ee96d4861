#ifndef DQUOB_QUERY_LOGICAL_UNNEST_BINDER_H_
#define DQUOB_QUERY_LOGICAL_UNNEST_BINDER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "query/expr/binder.h"
#include "query/logical/plan.h"

namespace dquob::logical {

// Gathers the calls of unnest() in a select list.
class UnnestBinder {
 public:
  // Their arguments are bound in `outer`. It adds the kinds of the values that it supplies to
  // `slots`. Both must outlive it.
  UnnestBinder(const expr::Scope& outer, std::vector<expr::Kind>& slots);

  // `outer`, with unnest() allowed.
  const expr::Scope& scope() const { return scope_; }

  // Nothing if there was no call.
  std::optional<Unnest> Finish();

 private:
  expr::Bound Add(const ast::Expr& syntax);

  expr::Binder binder_;
  expr::Scope scope_;
  std::vector<expr::Kind>& slots_;
  Unnest unnest_;
  absl::flat_hash_map<std::string, expr::NodePtr> elements_;  // By the text of the argument.
};

}  // namespace dquob::logical

#endif  // DQUOB_QUERY_LOGICAL_UNNEST_BINDER_H_
