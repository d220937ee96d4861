// Binding the aggregates whose results are arrays.
#ifndef DQUOB_QUERY_AGGREGATE_BIND_ARRAYS_H_
#define DQUOB_QUERY_AGGREGATE_BIND_ARRAYS_H_

#include <string_view>

#include "absl/status/status.h"
#include "query/aggregate/call.h"
#include "query/expr/array/cells.h"
#include "query/expr/coercion.h"

namespace dquob::aggregate {

// `function` is from kSum to kMax.
expr::Fold FoldOf(Function function);

// Each checks and converts the arguments of `call`, and sets its type. The first is for a function
// from kSum to kMax, of a sequence; its errors begin with `who`.
absl::Status BindArrayTotal(const expr::Context& context, std::string_view who, Call& call);
absl::Status BindAssembly(const expr::Context& context, Call& call);

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_BIND_ARRAYS_H_
