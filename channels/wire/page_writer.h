#ifndef DQUOB_CHANNELS_WIRE_PAGE_WRITER_H_
#define DQUOB_CHANNELS_WIRE_PAGE_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/block_source.h"
#include "channels/offer.h"
#include "channels/tap_group.h"
#include "channels/wire/frame.h"

namespace dquob {

// The most that goes before an event's payload.
inline constexpr size_t kMaxEventHeaderBytes =
    sizeof(EventHeader) + sizeof(uint64_t) + Padded(Producer::kMaxNameBytes) + sizeof(EventTiming);

// Writes an event's header, and its producer if `flags` say so. Gives the end of what it wrote.
uint8_t* WriteEventHeader(uint8_t* at, const Offer& event, uint8_t flags, uint16_t advance = 0);

// Small events, encoded one after another. It only grows, so any stream can send a stretch of it
// while more is written.
struct Page {
  Block block;
  size_t capacity = 0;
};

// Encodes each event of a TapGroup once. It keeps no page alive, so an idle stream holds no memory.
class PageWriter final : public TapGroup::Work {
 public:
  // Offsets in a page.
  struct Place {
    uint32_t header = 0;
    uint32_t payload = 0;
    uint32_t end = 0;
  };

  static PageWriter& Of(TapGroup& group);

  // Puts the event of that turn in `page`, unless it is there. False if that is not the present
  // page, or is full.
  bool Continue(const Page& page, const Offer& event, uint64_t turn) {
    return &page == page_ && (turn == turn_ || Write(event, turn));
  }
  // The same, in the present page or else a new one, whose size is within those bounds. It doubles
  // while pages fill.
  std::shared_ptr<const Page> Begin(const Offer& event, uint64_t turn, size_t least_bytes,
                                    size_t most_bytes, BlockSource* blocks);
  // Of the last event.
  const Place& place() const { return place_; }

 private:
  bool Write(const Offer& event, uint64_t turn);

  std::weak_ptr<const Page> weak_page_;
  const Page* page_ = nullptr;  // No other page can have this address while `weak_page_` is set.
  // Of the last event.
  Place place_;
  std::optional<uint64_t> turn_;
  uint64_t epoch_ = 0;
  uint64_t sequence_ = 0;
  int64_t step_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_PAGE_WRITER_H_
