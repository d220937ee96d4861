#ifndef DQUOB_CHANNELS_WIRE_DECODER_H_
#define DQUOB_CHANNELS_WIRE_DECODER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "channels/offer.h"
#include "channels/wire/receiver.h"
#include "dquob/item.h"
#include "dquob/limits.h"

namespace dquob {

// Turns received frames back into items. It trusts nothing: a record that fails verification, or
// the rest of a frame that cannot be parsed, becomes a Gap.
class Decoder {
 public:
  enum class Found : uint8_t { kNothing, kEvent, kMark, kMalformed };

  explicit Decoder(Schema schema, const Limits& limits = {});

  // Starts on a frame, once Next has found nothing more in the one before.
  void Start(ReceivedFrame frame);

  Found Next();

  // Verifies later events as `schema`.
  void Widen(Schema schema);
  // For a stream from a producer: a record with an annex counts as malformed.
  void RefuseAnnexes() { refuses_annexes_ = true; }
  // After kEvent: verifies that event again, as the schema may have been widened since.
  Found VerifyAgain();

  // After kEvent. The Event shares the whole frame; the Offer copies a small event if it is kept,
  // and is valid until the next call.
  Event SharedEvent();
  Offer OfferedEvent() const;
  // As SharedEvent, but once only, since the decoder lets go of a large event.
  Event TakeEvent();
  // Null unless the sender timed the event.
  const EventTiming* timing() const {
    return has_timing_ && items_left_ == timed_at_ ? &timing_ : nullptr;
  }
  // After kMark or kMalformed.
  Item TakeMark() { return std::move(mark_); }

 private:
  Found NextEvent();
  Found CheckPayload(size_t bytes_sent);
  Found NextMark();
  Found Refuse(uint32_t count, std::string detail);

  Schema schema_;
  size_t alignment_;
  const Limits limits_;
  bool refuses_annexes_ = false;

  ReceivedFrame current_;
  Bytes rest_;
  uint32_t items_left_ = 0;
  std::shared_ptr<const Schema> anchor_;  // Keeps the current frame's events alive.
  Progress progress_;

  Envelope envelope_;
  Bytes payload_;
  bool is_in_tail_ = false;       // Whether `rest_` is.
  bool payload_is_tail_ = false;  // All of it, as a large event's is.
  uint32_t timed_at_ = 0;         // `items_left_` when the timed event is the last found.
  bool has_timing_ = false;
  EventTiming timing_;
  Item mark_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_DECODER_H_
