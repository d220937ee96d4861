// Binding and naming a select list.
#ifndef DQUOB_QUERY_EXPR_COLUMNS_H_
#define DQUOB_QUERY_EXPR_COLUMNS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "query/expr/scope.h"
#include "query/expr/tree.h"
#include "query/syntax/ast.h"

namespace dquob::expr {

struct Column {
  std::string name;
  NodePtr value;
  bool optional = false;       // Declared so, even if `value` is never NULL.
  bool has_parameter = false;  // Then what `value` is can change while a query runs.
};

// The input whose bytes the list forwards unchanged: for `*` of one input, or `alias.*` or a lone
// alias or channel name of an input that is never absent. Nothing if it makes a new type. A
// REPLACE is not looked at.
std::optional<size_t> ForwardedInput(std::span<const ast::Column> list, const Scope& scope);

// The columns of the new type, with distinct names. `alias.*`, and `*` of one input, stand for each
// field; `*` of several stands for a sub-table for each.
absl::StatusOr<std::vector<Column>> BindColumns(std::span<const ast::Column> list,
                                                const Scope& scope);

// For UNION ALL: gives every list the names of the first, and for each column the type that can
// hold them all, so that their projections have one schema.
absl::Status AlignColumns(std::span<std::vector<Column>> lists, const Source& source);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_COLUMNS_H_
