// Syntax trees to canonical text: keywords in upper case, single spaces, no comments, and only the
// quotes and parentheses that are needed. It parses to the same tree.
#ifndef DQUOB_QUERY_SYNTAX_PRINTER_H_
#define DQUOB_QUERY_SYNTAX_PRINTER_H_

#include <string>

#include "query/syntax/ast.h"

namespace dquob {

std::string Print(const ast::Expr& expr);
std::string Print(const ast::Select& select);
// With no semicolon.
std::string Print(const ast::Statement& statement);

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_PRINTER_H_
