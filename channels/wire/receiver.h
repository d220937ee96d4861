#ifndef DQUOB_CHANNELS_WIRE_RECEIVER_H_
#define DQUOB_CHANNELS_WIRE_RECEIVER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "absl/status/status.h"
#include "channels/wire/frame.h"

namespace dquob {

// A frame that has been accepted in order, and not yet decoded.
struct ReceivedFrame {
  ItemsHeader header;
  Frame frame;
  absl::Status failure;  // If not OK, there is no frame and the stream ends with this.
};

// The receiving half of a stream, as a state machine with no socket, lock or clock. It keeps frames
// in order and each once, and returns credit as they leave its queue.
class Receiver {
 public:
  Receiver(uint32_t stream, size_t window_bytes)
      : stream_(stream), window_bytes_(window_bytes), announced_limit_(window_bytes) {}

  // Ignores a frame that is repeated, or that follows one lost with a connection. False if the
  // sender broke the protocol, which fails the stream.
  bool OnFrame(const ItemsHeader& header, Frame frame);

  // Ends the stream after what has arrived, unless its End is among that.
  void Fail(absl::Status status);

  uint64_t received() const { return received_; }
  // The charges of the frames that wait to be taken.
  uint64_t held() const { return received_charge_ - taken_charge_; }
  bool empty() const { return frames_.empty(); }
  // Whether its last item has arrived.
  bool closed() const { return closed_; }
  std::optional<ReceivedFrame> Take();

  // An acknowledgement that the sender may be waiting for.
  std::optional<Ack> UrgentAck();
  // One that says anything new.
  std::optional<Ack> IdleAck();
  // One that asks for all that is missing, after a reconnection.
  Ack ResumeAck();

 private:
  uint64_t limit() const { return taken_charge_ + window_bytes_; }
  Ack Announce();

  const uint32_t stream_;
  const size_t window_bytes_;

  std::deque<ReceivedFrame> frames_;
  uint64_t received_ = 0;
  uint64_t received_charge_ = 0;
  uint64_t taken_charge_ = 0;
  int free_gaps_ = 0;
  bool closed_ = false;
  bool ack_is_wanted_ = false;

  uint64_t announced_received_ = 0;
  uint64_t announced_limit_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_RECEIVER_H_
