// Plans one SELECT, in two steps so that UNION ALL can align the columns between them.
#ifndef DQUOB_QUERY_PLAN_SELECT_H_
#define DQUOB_QUERY_PLAN_SELECT_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "query/aggregate/bind.h"
#include "query/compiler.h"
#include "query/expr/bind.h"
#include "query/expr/columns.h"
#include "query/expr/scope.h"
#include "query/join/bind.h"
#include "query/plan/context.h"
#include "query/syntax/ast.h"

namespace dquob {

struct BoundSelect {
  Span span;
  expr::Scope scope;
  const ast::Select* syntax = nullptr;
  const CompileOptions* options = nullptr;
  // Its rows are the events of one input that meet `where`, or else those of `join`.
  std::vector<expr::Term> where;
  std::optional<join::BoundJoin> join;
  // If it is set, `columns` are computed for each group of rows.
  std::optional<aggregate::BoundAggregate> aggregate;
  // Its results are the records of one input, or else are made of `columns`.
  std::optional<size_t> forwarded;
  std::vector<expr::Column> columns;
};

absl::StatusOr<BoundSelect> BindSelect(const ast::Select& select, const PlanContext& context);

// Makes a select that forwards its input list the fields instead.
absl::Status ListForwardedFields(BoundSelect& select);

// A rule with no name or actions.
absl::StatusOr<CompiledRule> PlanSelect(BoundSelect select);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_SELECT_H_
