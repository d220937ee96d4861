#ifndef DQUOB_CHANNELS_SESSION_DIALER_H_
#define DQUOB_CHANNELS_SESSION_DIALER_H_

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/doorbell.h"
#include "channels/session/session.h"

namespace dquob {

// A client's socket and session, and the taking of turns to read them.
//
// A subscriber that waits for an event reads the socket itself, because waking it from the loop
// would add a third to a round trip. Of several, one leads and reads for all. The loop reads as
// well, but only while it is told to watch.
class Dialer : public std::enable_shared_from_this<Dialer> {
 public:
  // `on_input` runs on the loop when there may be something for ReadAll or TakeMessage.
  static absl::StatusOr<std::shared_ptr<Dialer>> Dial(Network& network, const std::string& endpoint,
                                                      std::function<void()> on_input);
  Dialer(Network& network, std::shared_ptr<Socket> socket, std::unique_ptr<Doorbell> doorbell,
         std::function<void()> on_input);

  Session& session() { return session_; }

  // For the loop.
  absl::Status Refusal() { return socket_->Refusal(); }
  uint64_t failed_dials() { return socket_->failed_dials(); }
  absl::Status Obstacle() { return socket_->Obstacle(); }
  bool MayBeStranded() const { return socket_->MayBeStranded(); }
  void SetWatched(bool watched);
  void ReadAll();
  std::unique_ptr<wire::MessageT> TakeMessage();
  // The connection of the last control message that came on the socket.
  int connection() const { return connection_; }
  // As Session's, and they see to the reading too.
  bool SwitchTo(const std::shared_ptr<LocalLink>& link, uint64_t token);
  void DropLink();
  // Whether there is a link that has ended, and of which every message has been taken.
  bool HasLostLink();
  // Has the listener begin the handshake again, as after a cut.
  void AskForWelcome();
  // Ends the streams with `status`.
  void Close(const absl::Status& status);

  // For any thread. Reads until `stream` has a frame; false at the deadline, or once `cancelled`
  // is set and Interrupt called.
  bool Await(const Inbound& stream, const std::atomic<bool>& cancelled, Instant deadline);
  void Interrupt();

 private:
  void FollowLink();
  // Reads until the socket is empty or, if given, `wanted` has a frame. False if there was nothing.
  bool Read(const Inbound* wanted);
  std::optional<Socket::Arrival> Receive(bool is_loop) ABSL_EXCLUSIVE_LOCKS_REQUIRED(reading_);
  // Waits for news, but perhaps not so long.
  void Sleep(Instant deadline);
  void WatchLink(bool watched);
  void Lead(const Inbound& stream, const std::atomic<bool>& cancelled, Instant deadline);

  Network& network_;
  const std::shared_ptr<Socket> socket_;
  const std::function<void()> on_input_;
  Session session_;
  const std::unique_ptr<Doorbell> doorbell_;
  std::atomic<bool> watched_ = false;
  std::atomic<bool> closed_ = false;
  Instant link_due_ = kNever;  // When a timer will next call FollowLink. For the loop.

  Mutex reading_;                    // Keeps frames in order between the socket and their streams.
  std::shared_ptr<LocalLink> link_;  // Only the loop changes it, and under `reading_`.
  bool link_is_over_ ABSL_GUARDED_BY(reading_) = false;
  std::atomic<int> connection_ = -1;
  bool last_sleep_was_brief_ = false;  // For the leader.

  Mutex mutex_;
  CondVar turn_;
  bool has_leader_ ABSL_GUARDED_BY(mutex_) = false;
  std::deque<std::unique_ptr<wire::MessageT>> messages_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_DIALER_H_
