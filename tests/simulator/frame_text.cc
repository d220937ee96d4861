#include "tests/simulator/frame_text.h"

#include <optional>

#include "base/status.h"
#include "channels/wire/frame.h"
#include "channels/wire_bfbs_generated.h"
#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob::sim {
namespace {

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
  return text.find("\"ping\":{") == std::string::npos ? text : "";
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
