#include "schemas/text/json_document.h"

#include "absl/strings/str_cat.h"

namespace dquob {

void AppendQuoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (static_cast<uint8_t>(c) < ' ') {
      absl::StrAppend(&out, "\\u", absl::Hex(c, absl::kZeroPad4));
    } else {
      out += c;
    }
  }
  out += '"';
}

void AppendCompact(const JsonValue& value, std::string& out) {
  if (value.kind == JsonKind::kString) {
    AppendQuoted(value.text(), out);
    return;
  }
  if (!value.is_container()) {
    out += value.text();
    return;
  }
  const bool object = value.kind == JsonKind::kObject;
  out += object ? '{' : '[';
  size_t count = 0;
  for (const JsonValue* at = value.first(); at != value.next(); at = at->next(), ++count) {
    if (count > 0) out += object && count % 2 == 1 ? ':' : ',';
    AppendCompact(*at, out);
  }
  out += object ? '}' : ']';
}

}  // namespace dquob
