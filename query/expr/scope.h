#ifndef DQUOB_QUERY_EXPR_SCOPE_H_
#define DQUOB_QUERY_EXPR_SCOPE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/parameter.h"
#include "query/compiler.h"
#include "query/expr/tree.h"
#include "query/syntax/ast.h"
#include "query/syntax/source.h"

namespace dquob::expr {

class CutLog;

// What a bare name means after `USING (name)`.
struct SharedColumn {
  std::string name;
  std::vector<size_t> owners;   // The inputs whose columns of that name it stands for.
  std::vector<size_t> sources;  // It has the value of the first of these that is not NULL.
};

struct ScopeInput {
  std::string alias;  // The channel's name, if the query gives no other.
  ChannelType channel;
  bool optional = false;             // It may be absent, as the right side of a left join may.
  bool hidden = false;               // No name means it, as for a SEMI or ANTI join outside its ON.
  std::vector<SharedColumn> shared;  // From the USING of its join.
};

// What the names in an expression can mean. Nothing that is bound or compiled refers back to it.
struct Scope {
  const Source* source = nullptr;  // What spans point into. Required.
  std::vector<ScopeInput> inputs;  // With none, only constants can be bound.
  const Parameters* parameters = nullptr;
  const Registry* registry = nullptr;
  bool optimise = true;
  // If set, each cut is bound so that it can take its value from a record's annex, and noted here.
  std::shared_ptr<CutLog> cuts;
  // Set once an array is bound in this scope or a copy of it. Only arrays give warnings.h anything.
  std::shared_ptr<bool> has_arrays = std::make_shared<bool>();

  // If set, is offered each expression, outermost first, before it is bound. It gives null to
  // decline, or the node to use. An aggregating operator answers its keys, aggregate calls and
  // `window_start` with MakeSupplied. Without it, an aggregate call is an error.
  std::function<absl::StatusOr<NodePtr>(const ast::Expr& syntax)> intercept;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_SCOPE_H_
