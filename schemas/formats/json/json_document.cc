#include "schemas/formats/json/json_document.h"

#include "schemas/formats/text/escape.h"

namespace dquob::reading {

void AppendCompact(const JsonValue& value, std::string& out) {
  if (value.kind == JsonKind::kString) {
    AppendJsonString(value.text(), out);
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

}  // namespace dquob::reading
