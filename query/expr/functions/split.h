#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_SPLIT_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_SPLIT_H_

#include <cstddef>
#include <string_view>

#include "base/utf8.h"
#include "query/expr/like_search.h"

namespace dquob::expr {

// Takes the next part, and gives whether more follow. An empty separator splits characters.
inline bool TakePart(std::string_view& text, std::string_view separator, std::string_view& part) {
  const size_t at = separator.empty() ? FirstCharacters(text, 1).size() : Find(text, separator);
  part = text.substr(0, at);
  if (at == std::string_view::npos) return false;
  text.remove_prefix(at + separator.size());
  return !separator.empty() || !text.empty();
}

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_SPLIT_H_
