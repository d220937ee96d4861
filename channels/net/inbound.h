#ifndef DQUOB_CHANNELS_NET_INBOUND_H_
#define DQUOB_CHANNELS_NET_INBOUND_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "channels/net/socket.h"
#include "channels/sync.h"
#include "channels/wire/receiver.h"

namespace dquob {

// A stream from another node. It drives a Receiver, between whichever thread reads the socket and
// the one that takes the frames.
class Inbound {
 public:
  Inbound(std::shared_ptr<Socket> socket, std::string peer, uint32_t stream, size_t window_bytes)
      : socket_(std::move(socket)), peer_(std::move(peer)), receiver_(stream, window_bytes) {}

  // `listener` is called, with a lock held, when Take has something again.
  void SetListener(std::function<void()> listener);

  // False if the sender broke the protocol.
  bool OnFrame(const ItemsHeader& header, Frame frame);
  void Fail(absl::Status status);
  void Acknowledge();
  void Resume();

  bool has_frames() const { return has_frames_.load(); }
  std::optional<ReceivedFrame> Take();

 private:
  void Send(const std::optional<Ack>& ack) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Announce() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::shared_ptr<Socket> socket_;
  const std::string peer_;
  std::atomic<bool> has_frames_ = false;

  Mutex mutex_;
  Receiver receiver_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> listener_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_NET_INBOUND_H_
