// `SELECT * REPLACE (...)`, whose results have the type of its input.
#ifndef DQUOB_QUERY_EXPR_REPLACEMENT_H_
#define DQUOB_QUERY_EXPR_REPLACEMENT_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "query/expr/projection.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob::expr {

struct Replacement {
  const Field* field = nullptr;  // Of the input's root table.
  NodePtr value;
};

// Binds the REPLACE of `star`, which stands for the fields of `input`. Refuses a value whose type
// could never fit its field.
absl::StatusOr<std::vector<Replacement>> BindReplacements(const ast::Column& star, size_t input,
                                                          const Scope& scope);

// Copies the record of `input`, which is of `schema`, with those fields changed. It fails for a
// value that does not fit its field.
std::unique_ptr<Projection> MakeReplacing(const Schema& schema, size_t input,
                                          std::vector<Replacement> replacements);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_REPLACEMENT_H_
