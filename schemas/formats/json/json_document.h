// One parsed JSON value. Numbers stay as text until the type that they must fit is known.
#ifndef DQUOB_SCHEMAS_FORMATS_JSON_JSON_DOCUMENT_H_
#define DQUOB_SCHEMAS_FORMATS_JSON_JSON_DOCUMENT_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace dquob::reading {

inline constexpr int kMaxJsonDepth = 256;

enum class JsonKind : uint8_t {
  kNull,
  kBool,
  kWord,  // Anything else without quotes: a number, or a name in flatc's dialect.
  kString,
  kArray,
  kObject,
};

// Values lie in one array, each followed by its content. That of an object is a key, a value, and
// so on.
struct JsonValue {
  const char* characters = nullptr;
  uint32_t size = 0;    // Of the text; or the count of elements or members.
  uint32_t extent = 1;  // The count of values here, with this one.
  uint32_t offset = 0;  // In the source.
  JsonKind kind = JsonKind::kNull;

  // Of all but an array or object. A string's is unescaped.
  std::string_view text() const { return {characters, size}; }
  bool is_container() const { return kind >= JsonKind::kArray; }

  const JsonValue* first() const { return this + 1; }
  const JsonValue* next() const { return this + extent; }
};

// Calls `visit(element)` for each, until one returns a fault.
template <typename Visit>
absl::Status ForEachElement(const JsonValue& array, Visit visit) {
  for (const JsonValue* at = array.first(); at != array.next(); at = at->next()) {
    if (absl::Status status = visit(*at); !status.ok()) return status;
  }
  return absl::OkStatus();
}

// Calls `visit(key, value)` for each, until one returns a fault.
template <typename Visit>
absl::Status ForEachMember(const JsonValue& object, Visit visit) {
  for (const JsonValue* key = object.first(); key != object.next(); key = key->next()->next()) {
    if (absl::Status status = visit(*key, *key->next()); !status.ok()) return status;
  }
  return absl::OkStatus();
}

// Appends `value` as compact JSON.
void AppendCompact(const JsonValue& value, std::string& out);

// What the two parsers fill in.
struct JsonTree {
  std::vector<JsonValue> values;
  std::deque<std::string> strings;  // Text that is not in the source as it stands.
  size_t fault_offset = 0;
};

// Parses JSON and flatc's dialect of it: comments, names without quotes, single quotes, trailing
// commas, \x escapes and functions such as rad(180). It says exactly what is wrong.
absl::Status ParseRelaxedJson(std::string_view source, JsonTree& tree);

// Parses strict JSON several times as fast, with simdjson.
class StrictJsonParser {
 public:
  StrictJsonParser();
  StrictJsonParser(const StrictJsonParser&) = delete;
  StrictJsonParser& operator=(const StrictJsonParser&) = delete;
  ~StrictJsonParser();

  // Whether `source` is a strict JSON object. InputBuffer::kPadding bytes after it must be
  // readable. Strings in `tree` are borrowed until the next call.
  bool Parse(std::string_view source, JsonTree& tree);

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_JSON_JSON_DOCUMENT_H_
