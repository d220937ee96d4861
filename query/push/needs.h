// Works out what a select needs of each of its inputs.
#ifndef DQUOB_QUERY_PUSH_NEEDS_H_
#define DQUOB_QUERY_PUSH_NEEDS_H_

#include <span>
#include <string>
#include <vector>

#include "query/compiler.h"
#include "query/expr/bind.h"
#include "query/join/bind.h"
#include "query/need.h"
#include "query/syntax/ast.h"

namespace dquob {

// For each input: its columns, and the conditions that follow from those on other inputs.
std::vector<Need> FindNeeds(const ast::Select& select, const expr::Scope& scope,
                            const std::optional<join::BoundJoin>& join,
                            std::span<const expr::Term> where);

// Gives each input of a planned rule its need, with the terms that the planner found for it.
void SetNeeds(std::vector<Need> needs, const Parameters& parameters, CompiledRule& rule);

// The parts of FindNeeds.
void NoteColumnsRead(const ast::Select& select, const expr::Scope& scope, std::span<Need> needs);
void NoteImpliedTerms(const join::BoundJoin& join, const expr::Scope& scope, std::span<Need> needs);

// Adds `term`, which binds at least as tightly as AND, to a conjunction. Either may be empty.
void AddConjunct(const std::string& term, std::string& condition);

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_NEEDS_H_
