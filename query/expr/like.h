#ifndef DQUOB_QUERY_EXPR_LIKE_H_
#define DQUOB_QUERY_EXPR_LIKE_H_

#include "query/expr/coercion.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// `operands` are the text, the pattern and perhaps the escape character. Matching never goes back
// past a `%`, so it takes at most the product of the two lengths.
Bound BindLike(const Context& context, Nodes operands, bool ignore_case, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_LIKE_H_
