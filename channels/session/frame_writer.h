#ifndef DQUOB_CHANNELS_SESSION_FRAME_WRITER_H_
#define DQUOB_CHANNELS_SESSION_FRAME_WRITER_H_

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/sync.h"
#include "channels/session/socket.h"
#include "channels/wire/parts.h"

namespace dquob {

// Sends one session's frames in order, and the large ones in parts. It drives a Splitter, which
// other frames pass through only while a large one is crossing. Thread-safe.
class FrameWriter {
 public:
  FrameWriter(std::shared_ptr<Socket> socket, std::string peer)
      : socket_(std::move(socket)), peer_(std::move(peer)) {}

  // Each is false if the peer is not connected just now; all that waits is then lost too.
  bool Send(std::span<const Frame> frames);
  // Passes what waits, unless `frame` is large itself.
  bool SendAhead(const Frame& frame);

  // These are as Splitter's.
  bool OnReceipt(const Ack& receipt);
  void Flush();
  void Clear();

 private:
  bool Transmit(std::span<const Frame> frames) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::shared_ptr<Socket> socket_;
  const std::string peer_;
  std::atomic<bool> is_idle_ = true;  // Set only once the socket has all that waited.

  Mutex mutex_;
  Splitter splitter_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_FRAME_WRITER_H_
