// The only file that includes simdjson, whose header is slow to compile.
#include <simdjson.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "schemas/formats/json/json_document.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::reading {

namespace ondemand = simdjson::ondemand;

static_assert(InputBuffer::kPadding >= simdjson::SIMDJSON_PADDING);

class StrictJsonParser::Walker {
 public:
  bool Parse(std::string_view source, JsonTree& tree) {
    source_ = source;
    values_ = &tree.values;
    values_->clear();
    ondemand::document document;
    ondemand::value root;
    return source.starts_with('{') &&
           Ok(parser_.iterate(source.data(), source.size(), source.size() + InputBuffer::kPadding)
                  .get(document)) &&
           Ok(document.get_value().get(root)) && Walk(root, 0) &&
           document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

 private:
  static bool Ok(simdjson::error_code error) { return error == simdjson::SUCCESS; }

  bool Walk(ondemand::value& value, int depth) {
    const std::string_view token = value.raw_json_token();
    if (token.empty() || depth > kMaxJsonDepth) return false;
    switch (token.front()) {
      case '{':
        return WalkObject(value, Add(JsonKind::kObject, token.data(), {}), depth);
      case '[':
        return WalkArray(value, Add(JsonKind::kArray, token.data(), {}), depth);
      case '"': {
        std::string_view text;
        if (!Ok(value.get_string().get(text))) return false;
        Add(JsonKind::kString, token.data(), text);
        return true;
      }
      default:
        return AddWord(token);
    }
  }

  // A token runs up to the next one, so it may end in blanks.
  bool AddWord(std::string_view token) {
    while (!token.empty() && static_cast<uint8_t>(token.back()) <= ' ') token.remove_suffix(1);
    if (token == "null") {
      Add(JsonKind::kNull, token.data(), token);
    } else if (token == "true" || token == "false") {
      Add(JsonKind::kBool, token.data(), token);
    } else {
      if (token.empty()) return false;
      for (const char c : token) {
        // From '+' to '9' are the signs, the point and the digits, with ',' and '/'.
        if ((c < '+' || c > '9' || c == ',' || c == '/') && c != 'e' && c != 'E') return false;
      }
      Add(JsonKind::kWord, token.data(), token);
    }
    return true;
  }

  bool WalkObject(ondemand::value& value, size_t index, int depth) {
    ondemand::object object;
    if (!Ok(value.get_object().get(object))) return false;
    uint32_t count = 0;
    for (auto member : object) {
      ondemand::field field;
      if (!Ok(std::move(member).get(field))) return false;
      const char* const start = field.key().raw() - 1;
      std::string_view key;
      if (!Ok(field.unescaped_key().get(key))) return false;
      Add(JsonKind::kString, start, key);
      if (!Walk(field.value(), depth + 1)) return false;
      ++count;
    }
    Close(index, count);
    return true;
  }

  bool WalkArray(ondemand::value& value, size_t index, int depth) {
    ondemand::array array;
    if (!Ok(value.get_array().get(array))) return false;
    uint32_t count = 0;
    for (auto result : array) {
      ondemand::value element;
      if (!Ok(std::move(result).get(element)) || !Walk(element, depth + 1)) return false;
      ++count;
    }
    Close(index, count);
    return true;
  }

  size_t Add(JsonKind kind, const char* start, std::string_view text) {
    values_->push_back({.characters = text.data(),
                        .size = static_cast<uint32_t>(text.size()),
                        .offset = static_cast<uint32_t>(start - source_.data()),
                        .kind = kind});
    return values_->size() - 1;
  }

  void Close(size_t index, uint32_t count) {
    (*values_)[index].size = count;
    (*values_)[index].extent = static_cast<uint32_t>(values_->size() - index);
  }

  ondemand::parser parser_;
  std::string_view source_;
  std::vector<JsonValue>* values_ = nullptr;
};

StrictJsonParser::StrictJsonParser() : walker_(std::make_unique<Walker>()) {}
StrictJsonParser::~StrictJsonParser() = default;

bool StrictJsonParser::Parse(std::string_view source, JsonTree& tree) {
  return walker_->Parse(source, tree);
}

}  // namespace dquob::reading
