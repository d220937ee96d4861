#ifndef DQUOB_QUOBLET_PROTOCOL_REMARK_H_
#define DQUOB_QUOBLET_PROTOCOL_REMARK_H_

#include <string>
#include <string_view>

#include "base/utf8.h"

namespace dquob {

// A peer's sentence that is kept to be shown to other people: short, valid UTF-8, and with nothing
// that a terminal would obey.
inline std::string AsRemark(std::string_view text) {
  constexpr size_t kMostCharacters = 400;
  std::string remark;
  for (text = FirstCharacters(text, kMostCharacters); !text.empty();) {
    const char32_t next = PopFront(text);
    const bool is_printable = next >= U' ' && (next < 0x7F || next >= 0xA0) && next < kStrayByte;
    AppendCharacter(is_printable ? next : U'?', remark);
  }
  return remark;
}

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PROTOCOL_REMARK_H_
