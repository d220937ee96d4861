// What the steps of the compiler share.
#ifndef DQUOB_QUERY_PLAN_CONTEXT_H_
#define DQUOB_QUERY_PLAN_CONTEXT_H_

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/definitions.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob {

// The surroundings of the statement being planned.
struct PlanContext {
  const Source& source;
  const CompileOptions& options;
  const Definitions& definitions;
  expr::Scope scope;  // With no inputs.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_CONTEXT_H_
