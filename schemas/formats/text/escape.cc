#include "schemas/formats/text/escape.h"

#include <cstddef>

#include "base/utf8.h"

namespace dquob {
namespace {

constexpr std::string_view kReplacementText = "\xEF\xBF\xBD";

enum class Mode { kJson, kTerminal, kPlain };

bool IsControl(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

void AppendEscape(char32_t c, std::string& out) {
  out += '\\';
  if (c == '"' || c == '\\') {
    out += static_cast<char>(c);
  } else if (c == '\n' || c == '\r' || c == '\t') {
    out += c == '\n' ? 'n' : c == '\r' ? 'r' : 't';
  } else {
    out += 'u';
    for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[(c >> shift) & 0xF];
  }
}

void Append(Mode mode, std::string_view text, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  while (true) {
    size_t run = 0;
    while (run < text.size() && is_plain(text[run])) ++run;
    out.append(text.data(), run);
    text.remove_prefix(run);
    if (text.empty()) return;

    const char* start = text.data();
    const char32_t c = PopFront(text);
    if (c >= kStrayByte) {
      out += kReplacementText;
    } else if (IsControl(c) ? mode != Mode::kPlain : mode == Mode::kJson && c < 0x80) {
      AppendEscape(c, out);
    } else {
      out.append(start, static_cast<size_t>(text.data() - start));
    }
  }
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  Append(Mode::kJson, text, out);
  out += '"';
}

void AppendPrintable(std::string_view text, std::string& out) {
  Append(Mode::kTerminal, text, out);
}

std::string Printable(std::string_view text) {
  std::string out;
  AppendPrintable(text, out);
  return out;
}

void AppendValidUtf8(std::string_view text, std::string& out) { Append(Mode::kPlain, text, out); }

}  // namespace dquob
