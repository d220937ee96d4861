// Text to syntax trees. Any text is safe: time and memory grow in proportion to its length.
#ifndef DQUOB_QUERY_SYNTAX_PARSER_H_
#define DQUOB_QUERY_SYNTAX_PARSER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "dquob/limits.h"
#include "query/syntax/ast.h"
#include "query/syntax/source.h"

namespace dquob {

// Passing a limit, or ast::kMaxHeight, is ResourceExhausted. Other faults are InvalidArgument.

// One or more statements, separated by semicolons.
absl::StatusOr<std::vector<ast::Statement>> ParseStatements(const Source& source,
                                                            const Limits& limits = {});

// Text that is one expression and nothing else.
absl::StatusOr<ast::Expr> ParseExpression(const Source& source);

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_PARSER_H_
