#include "channels/wire/control.h"

#include <string>
#include <utility>

#include "absl/strings/cord.h"
#include "base/status.h"
#include "channels/late_join.h"
#include "channels/seam.h"
#include "channels/wire/marks.h"
#include "channels/wire_bfbs_generated.h"
#include "dquob/schema.h"

namespace dquob {
namespace {

constexpr char kSupersededPayload[] = "dquob/superseded";

template <typename Header>
Chunk Encode(const Header& header, const wire::MessageT& message) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(wire::Message::Pack(builder, &message));
  Chunk chunk(sizeof(header) + builder.GetSize());
  chunk.Append(&header, sizeof(header));
  chunk.Append(builder.GetBufferPointer(), builder.GetSize());
  return chunk;
}

std::unique_ptr<wire::MessageT> Decode(Bytes body) {
  // Our verifier, unlike the generated one, stops shared strings from multiplying when unpacked.
  static const Schema* const schema = new Schema(
      Schema::FromBinary({wire::MessageBinarySchema::data(), wire::MessageBinarySchema::size()})
          .value());
  if (!schema->Verify(body).ok()) return nullptr;
  return std::unique_ptr<wire::MessageT>(wire::GetMessage(body.data())->UnPack());
}

}  // namespace

Frame EncodeControl(const wire::MessageT& message) {
  return {.head = Encode(FramePrefix(), message).Finish()};
}

std::unique_ptr<wire::MessageT> DecodeControl(const Frame& frame) {
  const Bytes bytes = frame.head.bytes();
  const std::optional<FramePrefix> prefix = ReadHeader<FramePrefix>(bytes);
  if (!prefix || prefix->magic != FramePrefix::kMagic || prefix->kind != FrameKind::kControl) {
    return nullptr;
  }
  return Decode(bytes.subspan(sizeof(FramePrefix)));
}

std::unique_ptr<wire::StatusT> ToWire(const absl::Status& status) {
  auto result = std::make_unique<wire::StatusT>();
  result->code = status.raw_code();
  result->message = std::string(status.message());
  result->superseded = IsSuperseded(status);
  return result;
}

absl::Status VersionMismatch(std::string_view one, uint32_t its_version, std::string_view other,
                             uint32_t other_version) {
  return absl::UnavailableError(Cat(one, " speaks version ", its_version,
                                    " of the wire protocol, and ", other, " speaks version ",
                                    other_version, "; upgrade dquob on ",
                                    its_version < other_version ? one : other));
}

absl::Status Superseded() {
  absl::Status status = absl::AbortedError("another stream has taken over");
  status.SetPayload(kSupersededPayload, absl::Cord());
  return status;
}

bool IsSuperseded(const absl::Status& status) {
  return status.GetPayload(kSupersededPayload).has_value();
}

absl::Status FromWire(const wire::StatusT& status) {
  if (status.superseded) return Superseded();
  const bool known =
      status.code >= 0 && status.code <= static_cast<int>(absl::StatusCode::kUnauthenticated);
  return {known ? static_cast<absl::StatusCode>(status.code) : absl::StatusCode::kUnknown,
          status.message};
}

Chunk EncodeMark(const Item& mark) {
  wire::MessageT message;
  if (const Gap* gap = mark.gap()) {
    message.gap = std::make_unique<wire::GapT>();
    message.gap->reason = static_cast<uint8_t>(gap->reason);
    message.gap->counted = gap->count.has_value();
    message.gap->count = gap->count.value_or(0);
    message.gap->detail = gap->detail;
    if (const std::optional<Progress>& until = gap->until) {
      message.gap->until = std::make_unique<wire::Progress>(until->time_ns, until->step);
    }
  } else {
    message.end = ToWire(mark.end()->status);
  }
  return Encode(ItemsHeader(), message);
}

std::optional<Item> DecodeMark(FrameKind kind, Bytes body) {
  const std::unique_ptr<wire::MessageT> message = Decode(body);
  if (message == nullptr) return std::nullopt;
  if (kind == FrameKind::kEnd && message->end) return End{FromWire(*message->end)};
  if (kind != FrameKind::kGap || !message->gap) return std::nullopt;
  wire::GapT& gap = *message->gap;
  const auto reason = static_cast<Gap::Reason>(gap.reason);
  if (reason > Gap::Reason::kMissedStart && reason != kLateJoin && reason != kSeam)
    return std::nullopt;
  std::optional<Progress> until;
  if (gap.until) until = {gap.until->time_ns(), gap.until->step()};
  return Gap{.reason = reason,
             .count = gap.counted ? std::optional(gap.count) : std::nullopt,
             .detail = std::move(gap.detail),
             .until = until};
}

}  // namespace dquob
