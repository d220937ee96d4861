// What the steps of the compiler share.
#ifndef DQUOB_QUERY_PLAN_CONTEXT_H_
#define DQUOB_QUERY_PLAN_CONTEXT_H_

#include <functional>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/definitions.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob {

// The surroundings of the statement being planned.
struct PlanContext {
  // With no inputs.
  expr::Scope NewScope() const {
    return {.source = &source,
            .parameters = &options.parameters,
            .registry = options.registry,
            .optimise = options.optimise};
  }

  const Source& source;
  const CompileOptions& options;
  const Definitions& definitions;
  // A rule of the script, or else a channel of the node. Its error has a position.
  std::function<absl::StatusOr<ChannelType>(const ast::Name& name)> find_channel;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_CONTEXT_H_
