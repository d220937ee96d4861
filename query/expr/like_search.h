// Finding a text, or a part of a LIKE pattern, in texts that nearly match it again and again.
#ifndef DQUOB_QUERY_EXPR_LIKE_SEARCH_H_
#define DQUOB_QUERY_EXPR_LIKE_SEARCH_H_

#include <cstddef>
#include <string_view>

#include "base/utf8.h"
#include "query/expr/kernel.h"

namespace dquob::expr {

// Where `part` first is in `text`, or npos. Unlike string_view::find, it takes linear time.
size_t Find(std::string_view text, std::string_view part);

// What `_` becomes. No text holds it.
inline constexpr char32_t kAnyCharacter = kStrayByte + 0x100;

// Removes from `text` all up to the end of the first match of `part`, which is not empty, and is in
// lower case if `ignore_case`. False if there is none, or the frame's work runs out.
//
// It takes time in proportion to the text; if `part` holds `_`, once for each 64 of its characters.
bool SkipPastMatch(std::u32string_view part, bool ignore_case, std::string_view& text,
                   Frame& frame);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_LIKE_SEARCH_H_
