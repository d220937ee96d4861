#include "channels/session/connection.h"

#include <utility>

#include "base/status.h"

namespace dquob {
namespace {

// After so many links that end this soon, the socket serves for the rest of the session.
constexpr int kMaxLinkFailures = 3;
constexpr Nanos kShortLivedLink = std::chrono::seconds(10);

bool SayGoodbye(Session& session) {
  wire::MessageT message;
  message.bye = ToWire(absl::OkStatus());
  return session.Send(message);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Connection>> Connection::Open(Network& network, std::string endpoint,
                                                             Observer observer) {
  auto connection = std::make_shared<Connection>(network, std::move(endpoint), std::move(observer));
  DQUOB_RETURN_IF_ERROR(connection->Dial());
  return connection;
}

Connection::Connection(Network& network, std::string endpoint, Observer observer)
    : network_(network), endpoint_(std::move(endpoint)), observer_(std::move(observer)) {}

Connection::~Connection() {
  if (dialer_ != nullptr) dialer_->Close(absl::CancelledError("the connection was closed"));
}

absl::Status Connection::Dial() {
  DQUOB_ASSIGN_OR_RETURN(
      dialer_, Dialer::Dial(network_, endpoint_, IfAlive(weak_from_this(), &Connection::Refresh)));
  UpdateWatch();
  WatchForRefusal();
  return absl::OkStatus();
}

void Connection::Apply(Input input, const absl::Status& why) {
  const ConnectionLifecycle::Effects effects = lifecycle_.On(input);
  if (effects.end_session) EndSession(why);
  if (effects.dial) {
    refusal_ = absl::OkStatus();
    if (const absl::Status dialled = Dial(); !dialled.ok()) return Refuse(dialled);
  }
  // The listener may start again with other keys or another version, or have room later.
  if (effects.retry_later) {
    network_.loop.At(
        network_.Now() + std::chrono::seconds(1),
        IfAlive(weak_from_this(), [](Connection& self) { self.Apply(Input::kRetryDue); }));
  }
  if (effects.say_hello) SayHello();
  if (effects.start_pings) SchedulePing();
  if (effects.say_goodbye && !SayGoodbye(dialer_->session())) {
    return Close(absl::CancelledError("the connection was closed"));
  }
  UpdateWatch();
  if (effects.has_left && on_left_) std::exchange(on_left_, nullptr)();
}

void Connection::Refuse(const absl::Status& why) {
  refusal_ = why;
  Apply(Input::kRefusal, why);
}

// ZeroMQ signals neither of these, so they are polled for while the listener is silent.
void Connection::WatchForRefusal(uint64_t failed_dials) {
  constexpr Nanos kPeriod = std::chrono::milliseconds(50);
  const auto check = [dialer = std::weak_ptr(dialer_), failed_dials,
                      since = network_.Now()](Connection& self) {
    if (self.lifecycle_.state() != State::kDialling || dialer.lock() != self.dialer_) return;
    if (self.dialer_->MayBeStranded()) {
      return self.Apply(Input::kSessionLost,
                        absl::UnavailableError(Cat(self.endpoint_, " has restarted")));
    }
    const absl::Status refusal = self.dialer_->Refusal();
    if (!refusal.ok()) return self.Refuse(refusal);
    const uint64_t failed = self.dialer_->failed_dials();
    self.WatchForRefusal(failed);
    if (failed > failed_dials && self.observer_.on_absent) self.observer_.on_absent(since);
  };
  network_.loop.At(network_.Now() + kPeriod, IfAlive(weak_from_this(), check));
}

void Connection::Refresh() {
  const std::shared_ptr<Dialer> dialer = dialer_;
  dialer->ReadAll();
  while (const std::unique_ptr<wire::MessageT> message = dialer->TakeMessage()) Handle(*message);
  if (dialer->HasLostLink()) OnLinkFailed();
}

void Connection::Handle(wire::MessageT& message) {
  if (message.welcome) {
    OnWelcome(*message.welcome);
  } else if (message.switches) {
    OnSwitch(*message.switches);
  } else if (message.catalog) {
    if (message.catalog->whole) Apply(Input::kCatalog);
    if (ready()) observer_.on_catalog(*message.catalog);
  } else if (message.reply && message.reply->error && message.reply->error->code != 0) {
    Finish(message.reply->id, FromWire(*message.reply->error));
  } else if (message.reply) {
    Finish(message.reply->id, message.reply.get());
  } else if (message.holding_up != 0) {
    if (observer_.on_holding_up) observer_.on_holding_up(message.holding_up);
  } else if (message.bye) {
    if (lifecycle_.state() != State::kLeaving) SayGoodbye(dialer_->session());
    Apply(Input::kSessionLost,
          absl::UnavailableError(Cat(endpoint_, " has gone: ", message.bye->message)));
  }
}

void Connection::OnWelcome(const wire::WelcomeT& welcome) {
  if (welcome.version != kProtocolVersion) {
    return Refuse(VersionMismatch(Cat("the node at ", endpoint_), welcome.version, "this node",
                                  kProtocolVersion));
  }
  if (lifecycle_.has_session() && session_token_ != welcome.session) {
    return Apply(Input::kSessionLost, absl::UnavailableError(Cat(
                                          endpoint_, " has restarted, or gave up waiting for us")));
  }
  if (welcome.refusal) {
    const absl::Status refusal = FromWire(*welcome.refusal);
    return Refuse(refusal.ok() ? absl::UnavailableError(Cat(endpoint_, " refused us")) : refusal);
  }
  session_token_ = welcome.session;
  max_request_bytes_ = welcome.max_request_bytes;
  peer_name_ = welcome.node_name;
  dialer_->session().SetPeerLease(welcome.lease_ms);
  dialer_->session().SetPeerClock(welcome.clock.get());
  Knock(welcome.invitation.get());
  Apply(Input::kWelcome);
}

void Connection::Knock(const wire::Invitation* invitation) {
  dialer_->DropLink();
  offered_link_.reset();
  if (invitation != nullptr && network_.port != nullptr && link_failures_ < kMaxLinkFailures) {
    offered_link_ =
        network_.port->Knock(invitation->door(), invitation->token(), dialer_->connection());
  }
  knocked_ = offered_link_ != nullptr ? invitation->token() : 0;
  knocked_at_ = network_.Now();
}

void Connection::OnSwitch(const wire::Switch& answer) {
  if (offered_link_ == nullptr || answer.token() != knocked_) return;
  const std::shared_ptr<LocalLink> link = std::exchange(offered_link_, nullptr);
  if (answer.accepted() && !dialer_->SwitchTo(link, knocked_)) OnLinkFailed();
  UpdateWatch();
}

void Connection::OnLinkFailed() {
  link_failures_ = network_.Now() < knocked_at_ + kShortLivedLink ? link_failures_ + 1 : 0;
  dialer_->DropLink();
  dialer_->AskForWelcome();
}

void Connection::SayHello() {
  Session& session = dialer_->session();
  wire::MessageT message;
  message.hello = std::make_unique<wire::HelloT>();
  message.hello->version = kProtocolVersion;
  message.hello->node_name = network_.node_name;
  message.hello->lease_ms = static_cast<uint64_t>(network_.lease / std::chrono::milliseconds(1));
  message.hello->streams = session.streams();
  message.hello->clock = session.ReadClock();
  message.hello->knocked = knocked_;
  session.Send(message);
  session.Introduce(peer_name_, endpoint_);
  session.Resume();
  for (const auto& [id, pending] : pending_) SendRequest(pending.message);
}

void Connection::SchedulePing() {
  network_.loop.At(
      dialer_->session().NextPing(),
      IfAlive(weak_from_this(), [token = session_token_](Connection& self) { self.Ping(token); }));
}

void Connection::Ping(uint64_t session_token) {
  Refresh();  // If nobody has been reading, the peer's own pings are waiting.
  if (!lifecycle_.has_session() || session_token != session_token_) return;
  UpdateWatch();
  if (dialer_->session().KeepAlive()) return SchedulePing();
  Apply(Input::kSessionLost,
        absl::UnavailableError(Cat(endpoint_, " has been silent for ",
                                   absl::FormatDuration(absl::FromChrono(network_.lease)))));
}

void Connection::EndSession(const absl::Status& why) {
  dialer_->Close(why);
  offered_link_.reset();
  link_failures_ = 0;
  for (const auto& [id, pending] : std::exchange(pending_, {})) {
    network_.loop.Post([handler = pending.handler, why] { handler(why); });
  }
  observer_.on_lost();
}

void Connection::Close(const absl::Status& status) { Apply(Input::kClose, status); }

void Connection::Leave(std::function<void()> done) {
  Refresh();
  on_left_ = std::move(done);
  Apply(Input::kLeave, absl::CancelledError("the connection was closed"));
}

void Connection::CloseStream(uint32_t stream) {
  Session& session = dialer_->session();
  session.Forget(stream);
  wire::MessageT message;
  message.close_stream = stream;
  session.Send(message);
}

void Connection::Call(wire::RequestT request, Instant deadline, ReplyHandler handler) {
  const uint64_t id = ++last_request_;
  Pending& pending = pending_[id];
  request.id = id;
  request.oldest_awaited = pending_.begin()->first;
  pending.message.request = std::make_unique<wire::RequestT>(std::move(request));
  pending.handler = std::move(handler);
  if (lifecycle_.has_session()) SendRequest(pending.message);
  UpdateWatch();
  network_.loop.At(deadline, IfAlive(weak_from_this(), [id](Connection& self) {
                     self.Finish(id,
                                 absl::UnavailableError(Cat("no answer from ", self.endpoint_)));
                   }));
}

void Connection::SendRequest(const wire::MessageT& message) {
  const Frame frame = EncodeControl(message);
  const size_t bytes = frame.size();
  if (max_request_bytes_ == 0 || bytes <= max_request_bytes_) {
    dialer_->session().SendEncoded(frame);
    return;
  }
  const absl::Status refusal = absl::ResourceExhaustedError(
      Cat("the request has ", bytes, " bytes, and '", peer_name_, "' takes ", max_request_bytes_,
          "; raise its limit query_bytes or schema_bytes"));
  network_.loop.Post(
      IfAlive(weak_from_this(),
              [id = message.request->id, refusal](Connection& self) { self.Finish(id, refusal); }));
}

void Connection::Finish(uint64_t request, const absl::StatusOr<const wire::ReplyT*>& result) {
  const auto pending = pending_.extract(request);
  if (pending.empty()) return;
  UpdateWatch();
  pending.mapped().handler(result);
}

std::shared_ptr<void> Connection::Watch() {
  ++watchers_;
  UpdateWatch();
  return {nullptr, IfAlive(weak_from_this(), [](Connection& self, void* /*unused*/) {
            --self.watchers_;
            self.UpdateWatch();
          })};
}

void Connection::UpdateWatch() {
  dialer_->SetWatched(!ready() || offered_link_ != nullptr || watchers_ > 0 || !pending_.empty() ||
                      dialer_->session().expects_parts());
}

}  // namespace dquob
