// The FROM and WHERE of a join, with every name resolved.
#ifndef DQUOB_QUERY_JOIN_BIND_H_
#define DQUOB_QUERY_JOIN_BIND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/expr/bind.h"
#include "query/expr/scope.h"
#include "query/join/plan.h"
#include "query/syntax/ast.h"

namespace dquob::join {

struct BoundInput {
  bool picks() const { return join == ast::Join::kAsOf || join == ast::Join::kNearest; }
  bool semi() const { return join == ast::Join::kSemi || join == ast::Join::kAnti; }

  ast::Join join = ast::Join::kCross;
  bool left = false;
  bool right = false;
  bool one_to_one = false;
  Span span;
  WindowPlan window;
  std::vector<expr::Term> on;       // Or what USING stands for.
  std::vector<expr::Term> implied;  // By [RANGE] windows; they count as part of ON.
  // For NEAREST: the input whose time or step it goes by, and how far from that.
  size_t reference = 0;
  bool by_steps = false;
  int64_t within = 0;
};

// Its terms are not optimised yet, so their shape does not depend on the values of parameters, and
// nor does that of a plan which is made from them. Inherit relies on that.
struct BoundJoin {
  std::vector<BoundInput> inputs;
  std::vector<expr::Term> where;
  std::shared_ptr<MemoryBudget> memory;
  std::optional<Nanos> max_wait;
  bool closes_early = true;  // As in CompileOptions.
};

// Refuses too many inputs, or two of one name.
absl::Status CheckInputs(const ast::Select& select, const Source& source);

// Tells `scope`, which has the select's inputs, what the joins make of them: which may be absent,
// which are hidden, and which columns USING shares. It does nothing to a single input.
absl::Status ApplyJoins(const ast::Select& select, expr::Scope& scope);

// `scope` has been through ApplyJoins.
absl::StatusOr<BoundJoin> BindJoin(const ast::Select& select, const expr::Scope& scope,
                                   const CompileOptions& options);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_BIND_H_
