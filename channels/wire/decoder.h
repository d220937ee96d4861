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
  // After kEvent: verifies that event again, as the schema may have been widened since.
  Found VerifyAgain();

  // After kEvent. The Event shares the whole frame; the Offer copies a small event if it is kept,
  // and is valid until the next call.
  Event SharedEvent();
  Offer OfferedEvent() const;
  // Null unless the sender timed the event.
  const EventTiming* timing() const { return is_timed_ ? &timing_ : nullptr; }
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

  ReceivedFrame current_;
  Bytes rest_;
  uint32_t items_left_ = 0;
  std::shared_ptr<const Schema> anchor_;  // Keeps the current frame's head alive.
  Progress progress_;

  Envelope envelope_;
  Bytes payload_;
  bool payload_is_tail_ = false;
  bool is_timed_ = false;
  EventTiming timing_;
  Item mark_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_DECODER_H_
