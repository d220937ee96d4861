// The functions that SQL has and dquob lacks, so that none is taken for a misspelling.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_MISSING_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_MISSING_H_

#include <optional>
#include <string>
#include <string_view>

namespace dquob::expr {

// What follows "there is no function 'name'", if `name`, in lower case, is such a function.
std::optional<std::string> WhyMissing(std::string_view name);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_MISSING_H_
