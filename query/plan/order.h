#ifndef DQUOB_QUERY_PLAN_ORDER_H_
#define DQUOB_QUERY_PLAN_ORDER_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "query/definitions.h"
#include "query/syntax/ast.h"

namespace dquob {

// The positions of the statements, each after those that it reads and otherwise in the order of the
// text. Refuses a name that is defined twice, and a cycle of channels.
absl::StatusOr<std::vector<size_t>> OrderStatements(const ast::Script& script,
                                                    const Definitions& definitions);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_ORDER_H_
