// The columns that printable text takes on a terminal.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_WIDTH_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_WIDTH_H_

#include <array>
#include <cstddef>
#include <string_view>

#include "schemas/formats/text/escape.h"

namespace dquob {

// The main blocks of combining and of double-width characters. wcwidth knows them all, but only in
// a UTF-8 locale, which a library cannot set.
inline size_t WidthOf(char32_t c) {
  struct Block {
    char32_t first, last;
    size_t width;
  };
  static constexpr std::array<Block, 16> kBlocks = {{
      {0x0300, 0x036F, 0},
      {0x1100, 0x115F, 2},
      {0x200B, 0x200F, 0},
      {0x20D0, 0x20FF, 0},
      {0x2E80, 0x303E, 2},
      {0x3041, 0xA4CF, 2},
      {0xAC00, 0xD7A3, 2},
      {0xF900, 0xFAFF, 2},
      {0xFE00, 0xFE0F, 0},
      {0xFE30, 0xFE6F, 2},
      {0xFF01, 0xFF60, 2},
      {0xFFE0, 0xFFE6, 2},
      {0x1F300, 0x1F64F, 2},
      {0x1F680, 0x1F6FF, 2},
      {0x1F900, 0x1FAFF, 2},
      {0x20000, 0x3FFFD, 2},
  }};
  for (const Block& block : kBlocks) {
    if (c < block.first) break;
    if (c <= block.last) return block.width;
  }
  return 1;
}

inline size_t WidthOf(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += WidthOf(TakeCharacter(text));
  return width;
}

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_WIDTH_H_
