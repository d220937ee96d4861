#ifndef DQUOB_CHANNELS_SHM_RING_WRITER_H_
#define DQUOB_CHANNELS_SHM_RING_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>

#include "channels/shm/lender.h"
#include "channels/shm/ring.h"

namespace dquob {

// Puts frames in this end's ring, and keeps those that there is no room for yet. Each call is false
// if the other end's ring is damaged. For one thread at a time.
class RingWriter {
 public:
  // These outlive it.
  RingWriter(Ring& own, const Ring& peer, const SideSocket& side, Lender& lender)
      : own_(own), peer_(peer), side_(side), lender_(lender) {}

  bool Send(std::span<const Frame> frames);
  // Goes on with what waits.
  bool Resume();
  // Also has the other end unmap the segments that have gone.
  bool Tidy();

 private:
  struct Waiting {
    RingEntry entry;
    Frame frame;
    size_t done = 0;  // Bytes, with the entry's.
  };

  void Add(const RingEntry& entry, const Frame& frame);
  // Writes what there is room for, and says whether that was all.
  bool Write(const RingEntry& entry, const Frame& frame, size_t& done);
  void Copy(Bytes bytes);
  // Looks at the other end's count only if there is less than `wanted` by the last look.
  size_t Room(size_t wanted);

  Ring& own_;
  const Ring& peer_;
  const SideSocket& side_;
  Lender& lender_;
  Waker waker_;
  std::deque<Waiting> waiting_;
  uint64_t written_ = 0;
  uint64_t announced_ = 0;
  uint64_t read_ = 0;
  bool is_sound_ = true;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_RING_WRITER_H_
