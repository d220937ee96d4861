#include "query/expr/unicode.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>
#include <span>

#include "query/expr/unicode_cases.h"

namespace dquob::expr {
namespace {

bool Continues(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) == 0x80; }

char32_t Map(std::span<const CaseRun> runs, char32_t character) {
  const auto after = std::ranges::upper_bound(runs, character, {}, &CaseRun::first);
  if (after == runs.begin()) return character;
  const CaseRun& run = *std::prev(after);
  if (character > run.last || (character - run.first) % run.stride != 0) return character;
  return static_cast<char32_t>(static_cast<int32_t>(character) + run.shift);
}

}  // namespace

char32_t PopFront(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) {
    text.remove_prefix(1);
    return lead;
  }
  const auto size = static_cast<size_t>(std::countl_one(lead));
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  if (size >= 2 && size <= 4 && size <= text.size() &&
      std::all_of(text.begin() + 1, text.begin() + size, Continues)) {
    char32_t character = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; ++i) character = character << 6 | (text[i] & 0x3f);
    if (character >= kLeast[size] && character < kStrayByte) {
      text.remove_prefix(size);
      return character;
    }
  }
  text.remove_prefix(1);
  return kStrayByte + lead;
}

char32_t PopBack(std::string_view& text) {
  size_t size = 1;
  while (size < 4 && size < text.size() && Continues(text[text.size() - size])) ++size;
  std::string_view tail = text.substr(text.size() - size);
  char32_t character = PopFront(tail);
  if (!tail.empty()) {
    character = kStrayByte + static_cast<uint8_t>(text.back());
    size = 1;
  }
  text.remove_suffix(size);
  return character;
}

void AppendCharacter(char32_t character, std::string& out) {
  if (character < 0x80 || character >= kStrayByte) {
    out += static_cast<char>(character & 0xff);
    return;
  }
  int following = 1;
  if (character >= 0x800) following = character < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xff80U >> following) | character >> (6 * following));
  while (following-- > 0) out += static_cast<char>(0x80 | (character >> (6 * following) & 0x3f));
}

size_t CountCharacters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) PopFront(text);
  return count;
}

std::string_view FirstCharacters(std::string_view text, uint64_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) PopFront(rest);
  return text.substr(0, text.size() - rest.size());
}

char32_t ToLower(char32_t character) {
  if (character >= 0x80) return Map(kToLower, character);
  return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
}

char32_t ToUpper(char32_t character) {
  if (character >= 0x80) return Map(kToUpper, character);
  return character >= 'a' && character <= 'z' ? character - ('a' - 'A') : character;
}

size_t Find(std::string_view text, std::string_view part) {
  if (part.empty()) return 0;
  if (part.size() > text.size()) return std::string_view::npos;
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  if (found == nullptr) return std::string_view::npos;
  return static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

}  // namespace dquob::expr
