#ifndef DQUOB_CHANNELS_SESSION_CONNECTION_H_
#define DQUOB_CHANNELS_SESSION_CONNECTION_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "channels/session/connection_lifecycle.h"
#include "channels/session/dialer.h"

namespace dquob {

// The client's end of the protocol: the handshake, requests and the lease. When a session is lost
// it starts another. For the loop's thread only.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  struct Observer {
    std::function<void(const wire::CatalogT&)> on_catalog;
    // The session is gone, with its streams and its catalog.
    std::function<void()> on_lost;
    // A try to connect has failed, no earlier than the given time.
    std::function<void(Instant)> on_absent;
    // The results of a stream are not being taken, and other readers are waiting on that account.
    std::function<void(uint32_t stream)> on_holding_up;
  };
  using ReplyHandler = std::function<void(absl::StatusOr<const wire::ReplyT*>)>;

  static absl::StatusOr<std::shared_ptr<Connection>> Open(Network& network, std::string endpoint,
                                                          Observer observer);
  Connection(Network& network, std::string endpoint, Observer observer);
  ~Connection();

  const std::string& endpoint() const { return endpoint_; }
  // Whether the handshake is complete and the catalog has arrived.
  bool ready() const { return lifecycle_.state() == State::kReady; }
  // Why it cannot become ready, if that is known.
  const absl::Status& refusal() const { return refusal_; }
  // As Socket's. Unlike a refusal, it is no reason to stop waiting.
  absl::Status Obstacle() const { return dialer_->Obstacle(); }

  bool shares_memory() const { return dialer_->session().link().shares_memory(); }

  // Of the current session.
  const std::shared_ptr<Dialer>& dialer() const { return dialer_; }
  uint32_t NewStreamId() { return ++last_stream_; }
  void CloseStream(uint32_t stream);

  // `handler` is called once, and never from within this call. The request takes effect at most
  // once, however often the link is cut.
  void Call(wire::RequestT request, Instant deadline, ReplyHandler handler);

  // The loop reads the socket promptly while the result lives; otherwise only when it pings.
  std::shared_ptr<void> Watch();
  // Acts on whatever has arrived.
  void Refresh();

  // Says goodbye. `done` is called when the peer has answered, and so has everything we sent.
  void Leave(std::function<void()> done);
  void Close(const absl::Status& status);

 private:
  using State = ConnectionLifecycle::State;
  using Input = ConnectionLifecycle::Input;

  struct Pending {
    wire::MessageT message;
    ReplyHandler handler;
  };

  // `why` is for the streams and requests, if the input ends them.
  void Apply(Input input, const absl::Status& why = absl::OkStatus());
  absl::Status Dial();
  void EndSession(const absl::Status& why);
  void SayHello();
  void WatchForRefusal(uint64_t failed_dials = 0);
  void Refuse(const absl::Status& why);
  void Handle(wire::MessageT& message);
  void OnWelcome(const wire::WelcomeT& welcome);
  void Knock(const wire::Invitation* invitation);
  void OnSwitch(const wire::Switch& answer);
  void OnLinkFailed();
  void SendRequest(const wire::MessageT& message);
  void Finish(uint64_t request, const absl::StatusOr<const wire::ReplyT*>& result);
  void SchedulePing();
  void Ping(uint64_t session_token);
  void UpdateWatch();

  Network& network_;
  const std::string endpoint_;
  const Observer observer_;
  ConnectionLifecycle lifecycle_;
  std::shared_ptr<Dialer> dialer_;
  absl::Status refusal_;
  std::function<void()> on_left_;
  // From the session's Welcome.
  uint64_t session_token_ = 0;
  uint64_t max_request_bytes_ = 0;
  std::string peer_name_;
  // The link that the listener has yet to answer for.
  std::shared_ptr<LocalLink> offered_link_;
  uint64_t knocked_ = 0;
  Instant knocked_at_;
  int link_failures_ = 0;  // In a row, each soon after its knock.

  std::map<uint64_t, Pending> pending_;
  uint64_t last_request_ = 0;
  uint32_t last_stream_ = 0;
  size_t watchers_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_CONNECTION_H_
