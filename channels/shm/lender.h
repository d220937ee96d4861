#ifndef DQUOB_CHANNELS_SHM_LENDER_H_
#define DQUOB_CHANNELS_SHM_LENDER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "channels/queue_memory.h"
#include "channels/shm/event_heap.h"
#include "channels/shm/ring.h"
#include "channels/wire/frame.h"

namespace dquob {

// The blocks that the other end of one link may be reading. The counts are in this process alone,
// so a reader that dies or freezes leaves nothing locked. For one thread at a time.
class Lender {
 public:
  // With a null `heap` it lends nothing. `side` outlives it.
  Lender(std::shared_ptr<EventHeap> heap, std::shared_ptr<QueueMemory> memory,
         const SideSocket& side);
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;
  // The reader may still see what it has not returned, so that memory is never reused.
  ~Lender();

  bool lends() const { return heap_ != nullptr; }
  // Puts the terms in `entry`, if the frame's tail can be lent.
  void Lend(const Frame& frame, RingEntry& entry);
  // Takes back what the other end has returned. False if that is impossible.
  bool Collect(const Ring& peer);

  // Counts what is lent just now against the node's memory, until it is returned.
  void CountLoans();
  // The segments that the other end was given, and that have gone since the last call.
  std::vector<uint32_t> TakeGoneSegments();

 private:
  // One event or page, however many frames have lent it.
  struct Pin {
    Buffer whole;
    uint32_t segment = 0;
    uint32_t loans = 0;
    QueueMemory::Share share;
  };
  struct Shown {
    std::weak_ptr<const EventHeap::Segment> segment;
    Bytes bytes;
    uint32_t id = 0;
  };

  // Gives the segment to the other end, if it is new there. Null if it cannot have it.
  const Shown* Show(const uint8_t* address);
  uint16_t PinFor(const Frame& frame, uint32_t segment);

  const std::shared_ptr<EventHeap> heap_;
  const SideSocket& side_;
  QueueMemory::Account account_;
  std::vector<Shown> shown_;
  std::vector<Pin> pins_;  // By loan.
  std::vector<uint16_t> free_pins_;
  absl::flat_hash_map<const void*, uint16_t> pin_at_;
  size_t pinned_bytes_ = 0;
  uint64_t lent_ = 0;
  uint64_t collected_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_LENDER_H_
