// How an event crosses a socket once, however many of a client's streams have it. Neither half has
// a socket, lock or clock.
#ifndef DQUOB_CHANNELS_WIRE_SHARED_TAILS_H_
#define DQUOB_CHANNELS_WIRE_SHARED_TAILS_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "base/block_source.h"
#include "channels/wire/frame.h"

namespace dquob {

// Ends the head of a frame that has kTailIsKept. The frame's own tail is only what the receiver
// lacks of that page, up to the end of the stretch.
struct KeptTail {
  uint64_t page = 0;    // A session's pages count from 1. A large event is a page by itself.
  uint64_t oldest = 0;  // No earlier page is named again.
  uint32_t capacity = 0;
  uint32_t offset = 0;  // Of the stretch that is the frame's real tail.
  uint32_t bytes = 0;
  uint32_t reserved = 0;
};

static_assert(sizeof(KeptTail) == 32);

// A receiver keeps no more than this, or else one page.
inline constexpr size_t kMaxKeptTailBytes = size_t{32} << 20;

// The sending half.
class TailAbridger {
 public:
  // Leaves out of the frame's tail what the receiver has been sent already.
  void Abridge(Frame& frame);
  // No later frame relies on an earlier one. False if none could have.
  bool Clear();

 private:
  struct Known {
    std::weak_ptr<const void> owner;
    uint64_t page = 0;
    const uint8_t* begin = nullptr;  // Of what has been sent.
    const uint8_t* end = nullptr;
  };
  struct Sent {
    const void* key = nullptr;
    uint64_t page = 0;
    size_t capacity = 0;
  };

  void MakeRoom(size_t bytes);

  absl::flat_hash_map<const void*, Known> known_;
  std::deque<Sent> sent_;
  size_t sent_bytes_ = 0;
  uint64_t last_page_ = 0;
};

// The receiving half. It trusts nothing.
class TailStore {
 public:
  enum class Verdict : uint8_t {
    kWhole,
    kLost,  // It relies on a frame that a cut connection lost, and will be sent again.
    kMalformed,
  };

  // Makes `frame` what it was before Abridge.
  Verdict Restore(Frame& frame);
  void Clear();

 private:
  struct Kept {
    std::shared_ptr<const void> owner;  // Null for a large event that there was no room for.
    const uint8_t* data = nullptr;
    size_t filled = 0;
    size_t capacity = 0;
  };

  Verdict Add(const KeptTail& tail, const Frame& frame);
  void DropOldest();

  std::map<uint64_t, Kept> pages_;
  size_t kept_bytes_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_SHARED_TAILS_H_
