#ifndef DQUOB_CHANNELS_SESSION_FRAME_WRITER_H_
#define DQUOB_CHANNELS_SESSION_FRAME_WRITER_H_

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/sync.h"
#include "channels/session/local_link.h"
#include "channels/session/socket.h"
#include "channels/wire/parts.h"
#include "channels/wire/shared_tails.h"

namespace dquob {

// Sends one session's frames in order, through its LocalLink if it has one. On the socket, large
// frames go in parts. A tail that several streams have goes once, unless it is lent. Thread-safe.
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

  // Sends all that waits and then `last` on the socket, and everything later through `link`.
  void SwitchTo(std::shared_ptr<LocalLink> link, const Frame& last);
  // Goes back to the socket.
  void DropLink();
  std::shared_ptr<LocalLink> link() const;
  // These two are as LocalLink's.
  std::optional<Ack> TakeQuietAck(uint32_t stream);
  bool lends() const { return lends_.load(std::memory_order_relaxed); }

  // Whether the peer keeps tails, and has the streams to gain by it.
  void ShareTails(bool shares);
  // Sends `word` if the peer has been sent tails to keep, which it then may let go.
  void ForgetTails(const std::function<Frame()>& word);

 private:
  bool SendInOrder(std::span<const Frame> frames) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool Carry(std::span<const Frame> frames) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool Transmit(std::span<const Frame> frames) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::shared_ptr<Socket> socket_;
  const std::string peer_;
  std::atomic<bool> lends_ = false;

  mutable Mutex mutex_;
  std::shared_ptr<LocalLink> link_ ABSL_GUARDED_BY(mutex_);
  bool shares_tails_ ABSL_GUARDED_BY(mutex_) = false;
  TailAbridger tails_ ABSL_GUARDED_BY(mutex_);
  Splitter splitter_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_FRAME_WRITER_H_
