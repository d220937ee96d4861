// Works out what a select needs of each of its inputs.
#ifndef DQUOB_QUERY_PUSH_NEEDS_H_
#define DQUOB_QUERY_PUSH_NEEDS_H_

#include <set>
#include <span>
#include <string>
#include <vector>

#include "query/compiler.h"
#include "query/expr/bind.h"
#include "query/join/bind.h"
#include "query/logical/plan.h"
#include "query/need.h"
#include "query/syntax/ast.h"

namespace dquob {

// Sets the `needs` and `own_needs` of `project`. All of `select` has been bound, with its aliases
// written out, as the operators from `top` down and then `project`.
void FindNeeds(const ast::Select& select, const logical::Node& top, logical::Project& project);

// Gives each input of a planned rule its need, with the terms that the planner found for it.
void SetNeeds(std::vector<Need> needs, const Parameters& parameters, CompiledRule& rule);

// The parts of FindNeeds. The columns of cuts are left out.
void NoteColumnsRead(const ast::Select& select, const expr::Scope& scope, std::span<Need> needs);
// The same, but for the items of its list that are just an input or its fields.
void NoteColumnsUsed(const ast::Select& select, const expr::Scope& scope, std::span<Need> needs);
void NoteImpliedTerms(const join::BoundJoin& join, const expr::Scope& scope, std::span<Need> needs);

bool HasColumnsOf(const std::set<std::string>& columns, const Cut& cut);

// Adds `term`, which binds at least as tightly as AND, to a conjunction. Either may be empty.
void AddConjunct(const std::string& term, std::string& condition);

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_NEEDS_H_
