#include "channels/session/connection.h"

#include <utility>

#include "base/status.h"

namespace dquob {
namespace {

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

void Connection::WatchForRefusal() {
  constexpr Nanos kPeriod = std::chrono::milliseconds(50);
  const auto check = [dialer = std::weak_ptr(dialer_)](Connection& self) {
    if (self.closed_ || self.session_token_ != 0 || dialer.lock() != self.dialer_) return;
    if (self.dialer_->MayBeStranded()) {
      return self.Restart(absl::UnavailableError(Cat(self.endpoint_, " has restarted")));
    }
    absl::Status refusal = self.dialer_->Refusal();
    if (refusal.ok()) return self.WatchForRefusal();
    self.OnRefused(std::move(refusal));
  };
  network_.loop.At(network_.Now() + kPeriod, IfAlive(weak_from_this(), check));
}

// The listener may start again with other keys, or have room later.
void Connection::OnRefused(absl::Status why) {
  const auto retry = [dialer = std::weak_ptr(dialer_), why](Connection& self) {
    if (!self.closed_ && !self.ready_ && dialer.lock() == self.dialer_) self.Restart(why);
  };
  network_.loop.At(network_.Now() + std::chrono::seconds(1), IfAlive(weak_from_this(), retry));
  refusal_ = std::move(why);
  observer_.on_lost();
}

void Connection::Refresh() {
  const std::shared_ptr<Dialer> dialer = dialer_;
  dialer->ReadAll();
  while (const std::unique_ptr<wire::MessageT> message = dialer->TakeMessage()) Handle(*message);
}

void Connection::Handle(wire::MessageT& message) {
  if (message.welcome) {
    OnWelcome(*message.welcome);
  } else if (message.catalog) {
    ready_ = ready_ || message.catalog->whole;
    UpdateWatch();
    observer_.on_catalog(*message.catalog);
  } else if (message.reply && message.reply->error && message.reply->error->code != 0) {
    Finish(message.reply->id, FromWire(*message.reply->error));
  } else if (message.reply) {
    Finish(message.reply->id, message.reply.get());
  } else if (message.bye) {
    if (!on_goodbye_) SayGoodbye(dialer_->session());
    Restart(absl::UnavailableError(Cat(endpoint_, " has gone: ", message.bye->message)));
  }
}

void Connection::OnWelcome(const wire::WelcomeT& welcome) {
  if (welcome.min_version > kProtocolVersion || welcome.max_version < kProtocolVersion) {
    refusal_ = absl::UnavailableError(Cat(endpoint_, " speaks protocol versions ",
                                          welcome.min_version, " to ", welcome.max_version,
                                          ", and this node version ", kProtocolVersion));
    observer_.on_lost();
    return;
  }
  if (session_token_ != 0 && session_token_ != welcome.session) {
    Restart(absl::UnavailableError(Cat(endpoint_, " has restarted, or gave up waiting for us")));
    return;
  }
  if (welcome.refusal) return OnRefused(FromWire(*welcome.refusal));
  max_request_bytes_ = welcome.max_request_bytes;
  const bool first = std::exchange(session_token_, welcome.session) == 0;
  refusal_ = absl::OkStatus();
  peer_name_ = welcome.node_name;
  Session& session = dialer_->session();
  session.SetPeerLease(welcome.lease_ms);

  wire::MessageT message;
  message.hello = std::make_unique<wire::HelloT>();
  message.hello->version = kProtocolVersion;
  message.hello->node_name = network_.node_name;
  message.hello->lease_ms = static_cast<uint64_t>(network_.lease / std::chrono::milliseconds(1));
  message.hello->streams = session.streams();
  session.Send(message);
  session.Introduce(peer_name_, endpoint_);
  session.Resume();
  for (const auto& [id, pending] : pending_) SendRequest(pending.message);
  if (first) SchedulePing();
}

void Connection::SchedulePing() {
  network_.loop.At(
      dialer_->session().NextPing(),
      IfAlive(weak_from_this(), [token = session_token_](Connection& self) { self.Ping(token); }));
}

void Connection::Ping(uint64_t session_token) {
  Refresh();  // If nobody has been reading, the peer's own pings are waiting.
  if (session_token != session_token_) return;
  if (dialer_->session().KeepAlive()) return SchedulePing();
  Restart(absl::UnavailableError(Cat(endpoint_, " has been silent for ",
                                     absl::FormatDuration(absl::FromChrono(network_.lease)))));
}

void Connection::Restart(const absl::Status& why) {
  const bool leaving = on_goodbye_ != nullptr;
  Close(why);
  if (leaving) return;
  closed_ = false;
  refusal_ = Dial();
  if (refusal_.ok()) return;
  network_.loop.At(network_.Now() + std::chrono::seconds(1),
                   IfAlive(weak_from_this(), [why](Connection& self) {
                     if (!self.closed_) self.Restart(why);
                   }));
}

void Connection::Close(const absl::Status& status) {
  if (std::exchange(closed_, true)) return;
  dialer_->Close(status);
  ready_ = false;
  session_token_ = 0;
  for (const auto& [id, pending] : pending_) {
    network_.loop.Post([handler = pending.handler, status] { handler(status); });
  }
  pending_.clear();
  observer_.on_lost();
  if (on_goodbye_) std::exchange(on_goodbye_, nullptr)();
}

void Connection::Leave(std::function<void()> done) {
  Refresh();
  if (closed_ || session_token_ == 0 || !SayGoodbye(dialer_->session())) return done();
  on_goodbye_ = std::move(done);
  UpdateWatch();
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
  if (session_token_ != 0) SendRequest(pending.message);
  UpdateWatch();
  network_.loop.At(deadline, IfAlive(weak_from_this(), [id](Connection& self) {
                     self.Finish(id,
                                 absl::UnavailableError(Cat("no answer from ", self.endpoint_)));
                   }));
}

void Connection::SendRequest(const wire::MessageT& message) {
  const size_t bytes = EncodeControl(message).size();
  // Encryption adds a few bytes.
  if (max_request_bytes_ == 0 || bytes + 64 <= max_request_bytes_) {
    dialer_->session().Send(message);
    return;
  }
  const absl::Status refusal = absl::ResourceExhaustedError(
      Cat("the request has ", bytes, " bytes, and '", peer_name_, "' takes ", max_request_bytes_,
          "; raise its limit query_bytes or schema_bytes with --limit"));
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
  dialer_->SetWatched(!ready_ || watchers_ > 0 || !pending_.empty() || on_goodbye_ != nullptr);
}

}  // namespace dquob
