// The layout of frames, which docs/protocol.md describes. Everything is little-endian.
#ifndef DQUOB_CHANNELS_WIRE_FRAME_H_
#define DQUOB_CHANNELS_WIRE_FRAME_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "dquob/buffer.h"
#include "dquob/item.h"
#include "schemas/access.h"

namespace dquob {

inline constexpr uint32_t kProtocolVersion = 2;

// A listener takes no larger frame, since it must hold one before it knows who sent it. Those that
// are larger cross in parts of kPartBytes, which costs their receiver a copy.
inline constexpr size_t kMaxWholeFrameBytes = size_t{4} << 20;
inline constexpr size_t kPartBytes = size_t{256} << 10;

// Its head and its tail are each a piece of a ZeroMQ message. A tail is a large event's payload, or
// a batch of small events from its first payload on.
struct Frame {
  Buffer head;
  Buffer tail;
  size_t discarded_bytes = 0;  // Of a tail that came in parts, and that there was no room for.
  // These two do not cross. The page of which the tail is a stretch, if it is one; and whether
  // other streams have that page or event too.
  Bytes page;
  bool is_shared = false;

  // What the tail keeps alive.
  Bytes whole() const { return page.empty() ? tail.bytes() : page; }
  size_t size() const { return head.bytes().size() + tail.bytes().size() + discarded_bytes; }
};

enum class FrameKind : uint8_t {
  kControl = 1,
  kEvents = 2,
  kGap = 3,
  kEnd = 4,
  kPart = 5,
  kAck = 6,
};

struct FramePrefix {
  static constexpr uint16_t kMagic = 0x5164;  // "dQ"
  static constexpr uint8_t kHasTail = 2;
  static constexpr uint8_t kTailIsKept = 4;  // As in shared_tails.h.
  static constexpr uint8_t kWantsAck =
      64;  // The sender is short of memory or credit, and waits for an Ack.

  uint16_t magic = kMagic;
  FrameKind kind = FrameKind::kControl;
  uint8_t flags = 0;
  uint32_t stream = 0;
};

// Begins a kEvents, kGap or kEnd frame.
struct ItemsHeader {
  FramePrefix prefix;
  uint64_t first = 0;  // The number of its first item within the stream.
  uint32_t count = 0;  // With none, the frame only carries progress.
  uint32_t reserved = 0;
  Progress progress;  // Holds after its last item.
};

struct EventHeader {
  static constexpr uint8_t kLateTime = 1;
  static constexpr uint8_t kLateStep = 2;
  static constexpr uint8_t kNewProducer = 4;  // An epoch and a padded name follow the header.
  static constexpr uint8_t kInTail =
      8;  // Its payload begins the tail, and the other events follow.
  // An EventTiming comes last before the payload. It is that of the event `advance` places on.
  static constexpr uint8_t kTimed = 16;
  // The header stops before `step`, which like `sequence` is the last event's plus `advance`.
  static constexpr uint8_t kBrief = 32;
  static constexpr size_t kBriefBytes = 16;

  uint32_t size = 0;
  uint8_t flags = 0;
  uint8_t name_size = 0;
  uint16_t advance = 0;
  int64_t time_ns = 0;
  int64_t step = 0;
  uint64_t sequence = 0;
};

struct EventTiming {
  int64_t queued_ns = 0;  // On the clock that the sender's pings show.
  int64_t age_ns = 0;     // By then, since it was published.
};

struct Ack {
  static constexpr uint8_t kResume = 1;  // The link was cut: send again from `received`.
  static constexpr uint8_t kQuiet = 8;  // The sender is not waiting for it, so it need wake nobody.

  bool IsQuiet() const { return prefix.kind == FrameKind::kAck && prefix.flags == kQuiet; }

  FramePrefix prefix{.kind = FrameKind::kAck};
  uint64_t received = 0;  // Items.
  uint64_t limit = 0;     // A frame may be sent while the charges of all before it are below this.
};

static_assert(sizeof(FramePrefix) == 8 && sizeof(ItemsHeader) == 40 && sizeof(EventHeader) == 32 &&
              sizeof(Ack) == 24);

constexpr size_t Padded(size_t bytes) { return (bytes + 7) & ~size_t{7}; }

// What a frame costs in credit. The constant stands for the bookkeeping that it needs.
constexpr size_t ChargeFor(size_t frame_bytes) { return frame_bytes + 128; }

// The header at the start of `bytes`, if they are long enough.
template <typename Header>
std::optional<Header> ReadHeader(Bytes bytes) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  return Load<Header>(bytes.data());
}

// Uninitialised bytes, aligned to 8, which are filled and then shared.
class Chunk {
 public:
  Chunk() = default;
  explicit Chunk(size_t capacity)
      : data_(std::make_shared_for_overwrite<Block[]>(capacity / sizeof(Block) + 1)),
        capacity_(capacity) {}

  static Buffer CopyOf(Bytes bytes) {
    Chunk chunk(bytes.size());
    chunk.Append(bytes.data(), bytes.size());
    return std::move(chunk).Finish();
  }

  template <typename Header>
  static Buffer CopyOfHeader(const Header& header) {
    return CopyOf({reinterpret_cast<const uint8_t*>(&header), sizeof(header)});
  }

  uint8_t* data() { return reinterpret_cast<uint8_t*>(data_.get()); }
  size_t size() const { return size_; }
  size_t spare() const { return capacity_ - size_; }

  // The caller has checked `spare`.
  void Append(const void* bytes, size_t count) {
    if (count > 0) std::memcpy(data() + size_, bytes, count);
    size_ += count;
  }
  // Where the caller is to write that many more.
  uint8_t* Extend(size_t count) { return data() + std::exchange(size_, size_ + count); }
  void AppendPadded(const void* bytes, size_t count) {
    if (count % 8 != 0) std::memset(data() + size_ + Padded(count) - 8, 0, 8);
    Append(bytes, count);
    size_ += Padded(count) - count;
  }

  Buffer Finish() && {
    const Bytes bytes(data(), size_);
    return {std::move(data_), bytes};
  }

 private:
  using Block = uint64_t;

  std::shared_ptr<Block[]> data_;
  size_t capacity_ = 0;
  size_t size_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_FRAME_H_
