#ifndef DQUOB_CHANNELS_SHM_RING_READER_H_
#define DQUOB_CHANNELS_SHM_RING_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "channels/shm/peer_segment.h"
#include "channels/shm/ring.h"
#include "channels/wire/frame.h"
#include "channels/wire/parts.h"

namespace dquob {

// Takes frames from the other end's ring, and its notes from the side socket. It trusts neither,
// and gives nothing more once one is damaged. For one thread at a time, but the frames that it
// gives may outlive it and go on any thread.
class RingReader {
 public:
  // `own` is this end's ring. `peer` and `side` outlive it. A tail that there is no room for is
  // only counted in its frame.
  RingReader(std::shared_ptr<const Mapping> own, const Ring& peer, const SideSocket& side,
             Assembler::Room room);
  ~RingReader();

  std::optional<Frame> Receive();
  // Only if that is the next frame.
  std::optional<Ack> TakeQuietAck(uint32_t stream);
  // Empties the side socket, and asks for it to be signalled at the next bytes.
  void Arm();

  bool is_damaged() const { return is_damaged_; }
  bool has_heard_hang_up() const { return has_heard_hang_up_; }
  uint64_t bytes_read() const { return read_; }

 private:
  // A head or tail on its way out of the ring.
  struct Piece {
    std::optional<Chunk> chunk;  // Absent if it is skipped.
    size_t left = 0;
  };

  bool AwaitsNoBytes() const { return head_.left == 0 && tail_.left == 0; }
  // Each is false if the ring is damaged.
  bool Begin();
  bool Borrow(const RingEntry& entry);
  bool Map(uint32_t id, const Descriptor& file);
  void Fill(Piece& piece);
  void CopyOut(void* to, size_t count);
  void AnnounceRoom();

  Ring& own_;
  const Ring& peer_;
  const SideSocket& side_;
  const Assembler::Room room_;
  const std::shared_ptr<LoanReturns> returns_;
  absl::flat_hash_map<uint32_t, std::shared_ptr<PeerSegment>> segments_;
  Waker waker_;

  uint64_t written_ = 0;
  uint64_t read_ = 0;
  uint64_t announced_ = 0;
  bool is_damaged_ = false;
  bool has_heard_hang_up_ = false;

  Frame frame_;
  Piece head_;
  Piece tail_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_RING_READER_H_
