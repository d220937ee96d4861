// Text to syntax trees. Any text is safe: time and memory grow in proportion to its length.
#ifndef DQUOB_QUERY_SYNTAX_PARSER_H_
#define DQUOB_QUERY_SYNTAX_PARSER_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "query/syntax/ast.h"
#include "query/syntax/source.h"

namespace dquob {

// Passing one of these, or ast::kMaxHeight, is ResourceExhausted. Other faults are InvalidArgument.
inline constexpr size_t kMaxQueryBytes = size_t{4} << 20;
inline constexpr size_t kMaxNesting = 256;  // Of brackets, calls, CASE and prefix operators.

// One or more statements, separated by semicolons.
absl::StatusOr<std::vector<ast::Statement>> ParseStatements(const Source& source);

// Text that is one expression and nothing else.
absl::StatusOr<ast::Expr> ParseExpression(const Source& source);

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_PARSER_H_
