#include "query/expr/functions/json_path.h"

#include <charconv>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/utf8.h"

namespace dquob::expr {
namespace {

std::optional<int64_t> ReadPosition(std::string_view text) {
  int64_t position = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), position);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return position;
}

JsonPath ParsePointer(std::string_view text) {
  JsonPath path;
  for (const absl::string_view part : absl::StrSplit(ToAbsl(text.substr(1)), '/')) {
    JsonStep& step = path.emplace_back();
    step.key = absl::StrReplaceAll(part, {{"~1", "/"}, {"~0", "~"}});
    if (part == "0" || (!part.empty() && part[0] >= '1')) step.position = ReadPosition(ToStd(part));
  }
  return path;
}

// These take a step from `rest`, which starts just after its `.` or `[`.

std::optional<JsonStep> TakeKeyStep(std::string_view& rest) {
  if (!rest.starts_with('"')) {
    const std::string_view key = rest.substr(0, rest.find_first_of(".["));
    if (key.empty() || key.starts_with('*')) return std::nullopt;
    rest.remove_prefix(key.size());
    return JsonStep{.key = std::string(key)};
  }
  std::string key;
  for (size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == '"') {
      rest.remove_prefix(at + 1);
      return JsonStep{.key = std::move(key)};
    }
    if (rest.substr(at, 2) == "\\\"" || rest.substr(at, 2) == "\\\\") ++at;
    key += rest[at];
  }
  return std::nullopt;
}

std::optional<JsonStep> TakePositionStep(std::string_view& rest) {
  const size_t end = rest.find(']');
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view inside = rest.substr(0, end);
  if (inside.starts_with("#-")) inside.remove_prefix(1);
  JsonStep step{.position = ReadPosition(inside)};
  // `#` is the place after the last element.
  if (!step.position && inside != "#") return std::nullopt;
  rest.remove_prefix(end + 1);
  return step;
}

const reading::JsonValue* FollowStep(const reading::JsonValue& value, const JsonStep& step) {
  if (value.kind == reading::JsonKind::kObject && step.key) {
    for (const auto* key = value.first(); key != value.next(); key = key->next()->next()) {
      if (key->text() == *step.key) return key->next();
    }
  }
  if (value.kind != reading::JsonKind::kArray || !step.position) return nullptr;
  int64_t position = *step.position + (*step.position < 0 ? value.size : 0);
  if (position < 0 || position >= value.size) return nullptr;
  const reading::JsonValue* element = value.first();
  for (; position > 0; --position) element = element->next();
  return element;
}

}  // namespace

absl::StatusOr<JsonPath> ParseJsonPath(std::string_view text) {
  if (text.size() > kMaxJsonPathBytes) {
    return absl::ResourceExhaustedError(
        Cat("this path passes the limit of ", kMaxJsonPathBytes, " bytes"));
  }
  if (text.empty()) return JsonPath();
  if (text.front() == '/') return ParsePointer(text);
  if (text.front() != '$') return JsonPath{{.key = std::string(text)}};
  JsonPath path;
  for (std::string_view rest = text.substr(1); !rest.empty();) {
    const std::string_view here = std::exchange(rest, rest.substr(1));
    std::optional<JsonStep> step;
    if (here.front() == '.') step = TakeKeyStep(rest);
    if (here.front() == '[') step = TakePositionStep(rest);
    if (step) {
      path.push_back(*std::move(step));
    } else if (here.substr(1).starts_with('*')) {
      return Invalid("a path cannot have the wildcard *; name one key or position");
    } else {
      constexpr size_t kMostShown = 20;
      return Invalid("the path goes wrong at '", FirstCharacters(here, kMostShown),
                     "'; write one such as $.a[0] or $.\"a key\"");
    }
  }
  return path;
}

const reading::JsonValue* FollowJsonPath(const reading::JsonValue& root, const JsonPath& path) {
  const reading::JsonValue* value = &root;
  for (size_t i = 0; i < path.size() && value != nullptr; ++i) value = FollowStep(*value, path[i]);
  return value;
}

}  // namespace dquob::expr
