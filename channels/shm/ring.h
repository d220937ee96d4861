// The layout of a link in shared memory, which docs/shared-memory.md describes.
#ifndef DQUOB_CHANNELS_SHM_RING_H_
#define DQUOB_CHANNELS_SHM_RING_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "channels/shm/side_socket.h"

namespace dquob {

// All that one end of a link writes. The other end can only read it, and trusts none of it.
struct Ring {
  static constexpr size_t kBytes = size_t{128} << 10;
  static constexpr size_t kMaxLoans = 8192;  // That have not been returned.
  // In a returned loan: a forked process may go on reading it.
  static constexpr uint16_t kStillSeen = 0x8000;

  // Each only grows, and has a cache line to itself.
  alignas(64) std::atomic<uint64_t> written;
  alignas(64) std::atomic<uint64_t> read;      // Of the other end's bytes. It may lag.
  alignas(64) std::atomic<uint64_t> returned;  // Of the other end's loans.
  // Each new value of these asks for one wake: at the next bytes, or when there is room for more.
  alignas(64) std::atomic<uint64_t> sleeps;
  alignas(64) std::atomic<uint64_t> stalls;

  alignas(64) std::array<std::atomic<uint16_t>, kMaxLoans> returns;
  std::array<uint8_t, kBytes> bytes;
};

// Stands for a frame among a ring's bytes. Its head follows, and then its tail unless that is lent.
// Those may be larger than the ring, but the entry itself is written all at once.
struct RingEntry {
  static constexpr uint16_t kMustCopy = 1;  // The loan is to be returned at once.
  static constexpr uint16_t kForget = 2;    // There is no frame, and `segment` is not used again.

  uint32_t head_bytes = 0;
  uint32_t tail_bytes = 0;
  uint32_t segment = 0;  // Where the tail is, or 0.
  uint16_t loan = 0;
  uint16_t flags = 0;
  uint64_t offset = 0;
};

// A message on the side socket.
struct RingNote {
  enum class Kind : uint32_t {  // NOLINT(performance-enum-size): it is on the wire.
    kWake = 1,
    kRing = 2,     // It brings the file of its sender's ring, and comes first.
    kSegment = 3,  // It brings the file of a segment, before the first entry that names that.
  };

  bool SendOn(const SideSocket& socket, int file = -1) const {
    return socket.Send({reinterpret_cast<const uint8_t*>(this), sizeof(*this)}, file);
  }

  Kind kind = Kind::kWake;
  uint32_t segment = 0;
};

static_assert(sizeof(RingEntry) == 24 && sizeof(RingNote) == 8);

// Wakes the other end once for each new value of one of its counters.
class Waker {
 public:
  void WakeIfAsked(const std::atomic<uint64_t>& counter, const SideSocket& socket) {
    const uint64_t asked = counter.load();
    if (asked == answered_) return;
    answered_ = asked;
    // It fails only if earlier notes are waiting, or the other end has gone.
    RingNote().SendOn(socket);
  }

 private:
  uint64_t answered_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_RING_H_
