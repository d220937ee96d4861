// Syntax trees to canonical text: keywords in upper case, single spaces, no comments, and only the
// quotes and parentheses that are needed. It parses to the same tree.
#ifndef DQUOB_QUERY_SYNTAX_PRINTER_H_
#define DQUOB_QUERY_SYNTAX_PRINTER_H_

#include <string>
#include <string_view>

#include "query/syntax/ast.h"

namespace dquob {

std::string Print(const ast::Expr& expr);
std::string Print(const ast::Select& select);
std::string Print(const ast::Query& query);
// With no semicolon.
std::string Print(const ast::Statement& statement);
std::string Print(const ast::Column& column);
std::string Print(const ast::Action& action);
std::string Print(const ast::GroupWindow& window);

// Text that an AND may join without changing its meaning.
std::string PrintConjunct(const ast::Expr& expr);

// The name of a field or alias, quoted unless it is a word that is not reserved.
std::string PrintName(std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_PRINTER_H_
