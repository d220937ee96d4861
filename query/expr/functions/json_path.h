// The paths that json_extract() takes.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_JSON_PATH_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_JSON_PATH_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "schemas/formats/json/json_document.h"

namespace dquob::expr {

inline constexpr size_t kMaxJsonPathBytes = 4 << 10;

// A step of a JSON Pointer may have both, as it suits whichever it meets.
struct JsonStep {
  std::optional<std::string> key;   // In an object.
  std::optional<int64_t> position;  // In an array; from its end if negative.
};
using JsonPath = std::vector<JsonStep>;

// Reads `$.a[0]`, the pointer `/a/0`, or any other text as one key. The error has no position.
absl::StatusOr<JsonPath> ParseJsonPath(std::string_view text);

// Null if there is nothing there. Of members with the same key, it takes the first.
const reading::JsonValue* FollowJsonPath(const reading::JsonValue& root, const JsonPath& path);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_JSON_PATH_H_
