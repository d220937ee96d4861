// How a large frame crosses a link in parts. Neither half has a socket, lock or clock.
#ifndef DQUOB_CHANNELS_WIRE_PARTS_H_
#define DQUOB_CHANNELS_WIRE_PARTS_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "channels/wire/frame.h"

namespace dquob {

// Begins a kPart frame, whose tail is a piece of the large frame's head or of its tail.
struct PartHeader {
  FramePrefix prefix{.kind = FrameKind::kPart};  // With the large frame's stream.
  uint64_t number = 0;                           // A session's parts count from 1, each way.
  uint64_t offset = 0;                           // In the large frame's head and tail together.
  uint32_t head_bytes = 0;
  uint32_t tail_bytes = 0;
};

static_assert(sizeof(PartHeader) == 32);

// Only tests use other sizes.
struct PartSizes {
  size_t whole_bytes = kMaxWholeFrameBytes;  // A larger frame is split.
  size_t part_bytes = kPartBytes;
  size_t window = kMaxWholeFrameBytes / kPartBytes;  // Parts that may await their receipts.
};

// The sending half. It keeps frames in order, and lets only a window of parts be on the way, so a
// ping that is sent past it waits for no more than those. Parts share the large frame's bytes. Each
// call appends the frames to send to `out`.
class Splitter {
 public:
  explicit Splitter(PartSizes sizes = {}) : sizes_(sizes) {}

  void Add(Frame frame, std::vector<Frame>& out);
  // A receipt is an Ack for stream 0. False if it is for a part that was never sent.
  bool OnReceipt(const Ack& receipt, std::vector<Frame>& out);
  // Sends all that waits, whatever the window.
  void Flush(std::vector<Frame>& out) { Transmit(SIZE_MAX, out); }
  // For a cut link: drops what waits, and expects no receipt for what was sent.
  void Clear();

  // Whether no frame waits, or is half sent.
  bool idle() const { return waiting_.empty(); }

 private:
  void Transmit(size_t window, std::vector<Frame>& out);
  Frame NextPart(const Frame& frame);

  const PartSizes sizes_;
  std::deque<Frame> waiting_;
  uint64_t offset_ = 0;  // In the first of `waiting_`.
  uint64_t last_sent_ = 0;
  uint64_t last_received_ = 0;
};

// The receiving half. It trusts nothing, and holds one frame at a time. A frame that lacks a part
// is lost whole, as any frame may be when a link is cut.
class Assembler {
 public:
  // The most that it may hold of the frame.
  struct Room {
    uint64_t head_bytes = 0;
    uint64_t tail_bytes = 0;
  };
  enum class Verdict : uint8_t {
    kTaken,      // Or ignored, as the part of a frame that is lost.
    kComplete,   // TakeFrame has the frame. A tail that had no room is only counted in it.
    kNoRoom,     // For the head. The frame's later parts are ignored.
    kMalformed,  // The frame is lost.
  };

  // `room` matters only for a frame's first part.
  Verdict Add(const PartHeader& header, Bytes piece, Room room);
  Frame TakeFrame();

  // What each part is answered with, whatever its verdict.
  static Frame ReceiptFor(const PartHeader& header);

 private:
  struct Partial {
    PartHeader next;  // As the next part must have it.
    // Each is absent if there is no room for it.
    std::optional<Chunk> head;
    std::optional<Chunk> tail;
  };

  std::optional<Partial> partial_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_PARTS_H_
