#include "tests/simulator/frame_text.h"

#include <optional>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "channels/wire/frame.h"
#include "channels/wire_bfbs_generated.h"
#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob::sim {
namespace {

// Erases each field of the JSON `text` whose value is `value`.
void EraseFields(std::string& text, std::string_view value) {
  const std::string ending = Cat("\":", value);
  for (size_t at = 0; (at = text.find(ending, at)) != std::string::npos;) {
    const size_t end = at + ending.size();
    if (text[end] != ',' && text[end] != '}') {
      at = end;
      continue;
    }
    at = text.rfind('"', at - 1);
    text.erase(at, end - at + (text[end] == ',' ? 1 : 0));
  }
}

std::string MessageText(Bytes body) {
  static const Schema* const schema = new Schema(
      Schema::FromBinary({wire::MessageBinarySchema::data(), wire::MessageBinarySchema::size()})
          .value());
  const absl::StatusOr<Record> message = Record::Copy(*schema, body);
  if (!message.ok()) return "malformed";
  std::string text = message->ToJson();
  constexpr std::string_view kSchema = "\"schema\":[";
  for (size_t at = 0; (at = text.find(kSchema, at)) != std::string::npos;) {
    at += kSchema.size();
    text.erase(at, text.find(']', at) - at);
  }
  for (const char* absent : {"null", "false", "0", "[]"}) EraseFields(text, absent);
  text = absl::StrReplaceAll(text, {{",}", "}"}, {"\"", ""}});
  return text.starts_with("{ping:") || text.starts_with("{beat:") ? "" : text;
}

}  // namespace

std::string FrameText(Bytes frame) {
  const std::optional<FramePrefix> prefix = ReadHeader<FramePrefix>(frame);
  if (!prefix) return "a new connection";
  if (prefix->kind == FrameKind::kControl) return MessageText(frame.subspan(sizeof(FramePrefix)));
  const std::optional<ItemsHeader> header = ReadHeader<ItemsHeader>(frame);
  if (!header) return "";
  const std::string stream = Cat("stream ", prefix->stream, ", item ", header->first, ": ");
  if (prefix->kind != FrameKind::kEvents) {
    return stream + MessageText(frame.subspan(sizeof(ItemsHeader)));
  }
  return Cat(stream, header->count, " events");
}

}  // namespace dquob::sim
