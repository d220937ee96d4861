#include "channels/wire/decoder.h"

#include <cstring>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "channels/stamping.h"
#include "channels/wire/marks.h"
#include "schemas/annex_mark.h"
#include "schemas/limit_table.h"
#include "schemas/model.h"

namespace dquob {

namespace {

size_t SizeOf(const EventHeader& header) {
  return (header.flags & EventHeader::kBrief) != 0 ? EventHeader::kBriefBytes : sizeof(header);
}

// A brief header is completed from the event before it.
std::optional<EventHeader> ReadEventHeader(Bytes bytes, const Envelope& last) {
  if (bytes.size() < EventHeader::kBriefBytes) return std::nullopt;
  EventHeader header;
  std::memcpy(static_cast<void*>(&header), bytes.data(), EventHeader::kBriefBytes);
  if ((header.flags & EventHeader::kBrief) == 0) return ReadHeader<EventHeader>(bytes);
  header.step = static_cast<int64_t>(static_cast<uint64_t>(last.step) + header.advance);
  header.sequence = last.sequence + header.advance;
  return header;
}

}  // namespace

Decoder::Decoder(Schema schema, const Limits& limits)
    : schema_(std::move(schema)), alignment_(AlignmentOf(schema_)), limits_(limits) {}

void Decoder::Start(ReceivedFrame frame) {
  current_ = std::move(frame);
  items_left_ = current_.header.count;
  is_in_tail_ = has_timing_ = false;
  anchor_.reset();
  rest_ = items_left_ > 0 ? current_.frame.head.bytes().subspan(sizeof(ItemsHeader)) : Bytes();
}

void Decoder::Widen(Schema schema) {
  schema_ = std::move(schema);
  alignment_ = AlignmentOf(schema_);
  anchor_.reset();
}

Decoder::Found Decoder::VerifyAgain() {
  const absl::Status verdict = schema_.Verify(payload_);
  if (verdict.ok()) return Found::kEvent;
  mark_ =
      Gap{.reason = Gap::Reason::kMalformed, .count = 1, .detail = std::string(verdict.message())};
  return Found::kMalformed;
}

Decoder::Found Decoder::Next() {
  const FrameKind kind = current_.header.prefix.kind;
  if (items_left_ > 0 && kind == FrameKind::kEvents) return NextEvent();
  if (items_left_ > 0 && kind == FrameKind::kGap) return NextMark();
  const Progress before = progress_;
  Raise(progress_, current_.header.progress);
  if (progress_ != before) {
    mark_ = progress_;
    return Found::kMark;
  }
  if (items_left_ > 0) return NextMark();
  if (!current_.failure.ok()) {
    mark_ = End{std::exchange(current_.failure, absl::OkStatus())};
    return Found::kMark;
  }
  current_.frame = {};
  anchor_.reset();
  return Found::kNothing;
}

Decoder::Found Decoder::NextEvent() {
  const std::optional<EventHeader> header = ReadEventHeader(rest_, envelope_);
  if (!header) return Refuse(items_left_, "a frame is cut short");
  const bool names_producer = (header->flags & EventHeader::kNewProducer) != 0;
  const bool is_timed = (header->flags & EventHeader::kTimed) != 0;
  const size_t timing_at =
      SizeOf(*header) + (names_producer ? sizeof(uint64_t) + Padded(header->name_size) : 0);
  const size_t payload_at = timing_at + (is_timed ? sizeof(EventTiming) : 0);
  if (payload_at > rest_.size()) return Refuse(items_left_, "a frame is cut short");
  Bytes from_payload = rest_.subspan(payload_at);
  payload_is_tail_ = false;
  if ((header->flags & EventHeader::kInTail) != 0) {
    // Events that shared their bytes would multiply what the frame's credit paid for.
    if (items_left_ != current_.header.count)
      return Refuse(items_left_, "a frame's parts do not agree");
    is_in_tail_ = true;
    from_payload = current_.frame.tail.bytes();
    payload_is_tail_ = items_left_ == 1 && header->size >= BlockSource::kLeastBytes &&
                       header->size == from_payload.size() + current_.frame.discarded_bytes;
  }
  if (!payload_is_tail_ && Padded(header->size) > from_payload.size()) {
    return Refuse(items_left_,
                  is_in_tail_ ? "a frame's parts do not agree" : "a frame is cut short");
  }

  if (names_producer) {
    const uint8_t* producer = rest_.data() + SizeOf(*header);
    const auto* name = reinterpret_cast<const char*>(producer + sizeof(uint64_t));
    envelope_.producer = Producer({name, header->name_size}, Load<uint64_t>(producer));
  }
  if (is_timed) {
    timing_ = Load<EventTiming>(rest_.data() + timing_at);
    timed_at_ = items_left_ - 1 - header->advance;
    has_timing_ = true;
  }
  envelope_.time_ns = header->time_ns;
  envelope_.step = header->step;
  envelope_.sequence = header->sequence;
  envelope_.late_time = (header->flags & EventHeader::kLateTime) != 0;
  envelope_.late_step = (header->flags & EventHeader::kLateStep) != 0;
  payload_ = payload_is_tail_ ? from_payload : from_payload.first(header->size);
  rest_ = payload_is_tail_ ? Bytes() : from_payload.subspan(Padded(header->size));
  return CheckPayload(header->size);
}

Decoder::Found Decoder::CheckPayload(size_t bytes_sent) {
  if (bytes_sent > limits_.event_bytes) {
    return Refuse(1, std::string(EventTooLarge(limits_, bytes_sent).message()));
  }
  if (payload_.size() != bytes_sent) {
    return Refuse(1, Cat("there was no memory for an event of ", bytes_sent, " bytes"));
  }
  if (const absl::Status verdict = schema_.Verify(payload_); !verdict.ok()) {
    return Refuse(1, std::string(verdict.message()));
  }
  if (refuses_annexes_ && HasAnnexMark(payload_.data())) {
    return Refuse(1, std::string(AnnexRefused().message()));
  }
  --items_left_;
  return Found::kEvent;
}

Decoder::Found Decoder::NextMark() {
  items_left_ = 0;
  const FrameKind kind = current_.header.prefix.kind;
  if (std::optional<Item> mark = DecodeMark(kind, rest_)) {
    mark_ = *std::move(mark);
    return Found::kMark;
  }
  if (kind == FrameKind::kEnd) {
    mark_ = End{absl::DataLossError("the stream's end is malformed")};
  } else {
    mark_ = Gap{.reason = Gap::Reason::kMalformed, .detail = "a gap is malformed"};
  }
  return Found::kMalformed;
}

Decoder::Found Decoder::Refuse(uint32_t count, std::string detail) {
  items_left_ -= count;
  mark_ = Gap{.reason = Gap::Reason::kMalformed, .count = count, .detail = std::move(detail)};
  return Found::kMalformed;
}

Event Decoder::SharedEvent() {
  if (payload_is_tail_) return {envelope_, TrustedRecord::Share(schema_, current_.frame.tail)};
  if ((reinterpret_cast<uintptr_t>(payload_.data()) & (alignment_ - 1)) != 0) {
    return {envelope_, TrustedRecord::Copy(schema_, payload_)};
  }
  if (anchor_ == nullptr) {
    anchor_ = TrustedRecord::Anchor(
        schema_, (is_in_tail_ ? current_.frame.tail : current_.frame.head).owner());
  }
  return {envelope_, TrustedRecord::Within(anchor_, payload_)};
}

Event Decoder::TakeEvent() {
  Event event = SharedEvent();
  if (payload_is_tail_) current_.frame.tail = {};
  return event;
}

Offer Decoder::OfferedEvent() const {
  Offer offer = payload_is_tail_ ? Offer(schema_, current_.frame.tail) : Offer(schema_, payload_);
  offer.envelope = envelope_;
  return offer;
}

}  // namespace dquob
