// The parts of a rule that surround its query.
#ifndef DQUOB_QUERY_PLAN_RULE_H_
#define DQUOB_QUERY_PLAN_RULE_H_

#include <span>

#include "absl/status/status.h"
#include "query/compiler.h"
#include "query/plan/context.h"
#include "query/syntax/ast.h"

namespace dquob {

// An ON list, if there is one, must name exactly the channels that the query reads.
absl::Status CheckOnList(const ast::Statement& statement, const Source& source);

// Makes `rule`, which holds a planned query, run `actions` on its results.
absl::Status PlanActions(std::span<const ast::Action> actions, const PlanContext& context,
                         CompiledRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_RULE_H_
