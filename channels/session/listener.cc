#include "channels/session/listener.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "base/status.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

// So that a busy socket does not keep timers and other sockets waiting.
constexpr int kFramesPerTurn = 256;
// For each client. Replies pile up while an older request of that client is unanswered.
constexpr size_t kMaxKeptReplyBytes = size_t{64} << 20;

std::unique_ptr<wire::WelcomeT> NewWelcome(const Network& network) {
  auto welcome = std::make_unique<wire::WelcomeT>();
  welcome->oldest_answered = 1;
  welcome->version = kProtocolVersion;
  welcome->node_name = network.node_name;
  welcome->lease_ms = static_cast<uint64_t>(network.lease / std::chrono::milliseconds(1));
  welcome->max_request_bytes = MaxRequestBytes(network.limits);
  return welcome;
}

absl::Status KeyWithdrawn(const Network& network) {
  return absl::UnauthenticatedError(Cat("'", network.node_name, "' has withdrawn the key"));
}

}  // namespace

// With room to spare, so that most requests that pass a limit arrive, and are told which.
uint64_t MaxRequestBytes(const Limits& limits) {
  constexpr uint64_t kSpareBytes = uint64_t{1} << 20;
  return 2 * (limits.query_bytes + limits.schema_bytes) + kSpareBytes;
}

void Client::Reply(wire::ReplyT reply) {
  const auto kept = replies_.find(reply.id);
  if (kept == replies_.end() || kept->second) return;
  wire::MessageT message;
  message.reply = std::make_unique<wire::ReplyT>(std::move(reply));
  const Frame& frame = kept->second.emplace(EncodeControl(message));
  session_.SendEncoded(frame);
  --unanswered_;
  kept_bytes_ += ChargeFor(frame.size());
  for (auto old = replies_.begin(); kept_bytes_ > kMaxKeptReplyBytes && old != replies_.end();) {
    if (old->second) newest_discarded_ = std::max(newest_discarded_, old->first);
    old = old->second ? Discard(old) : std::next(old);
  }
}

Client::Replies::iterator Client::Discard(Replies::iterator reply) {
  if (const std::optional<Frame>& frame = reply->second) kept_bytes_ -= ChargeFor(frame->size());
  if (!reply->second) --unanswered_;
  return replies_.erase(reply);
}

void Listener::Start() {
  const auto read = IfAlive(weak_from_this(), &Listener::Read);
  socket_->OnUnsignalledInput([&loop = network_.loop, read] { loop.Post(read); });
  network_.loop.Watch(socket_->fd(), read);
  network_.loop.Post(read);
}

void Listener::Leave(std::function<void()> done) {
  leaving_ = true;
  while (!clients_.empty()) {
    const std::shared_ptr<Client> client = clients_.begin()->second;
    if (client->greeted_ && client->session_.Send({})) awaited_.insert(client->address_);
    Dismiss(client, absl::CancelledError("the node has stopped"));
  }
  if (awaited_.empty()) return done();
  on_answered_ = std::move(done);
}

void Listener::OnLastWord(const Socket::Arrival& arrival) {
  const std::unique_ptr<wire::MessageT> message = DecodeControl(arrival.frame);
  if (message == nullptr) return;
  if (message->switches) OnSwitch(arrival.peer, message->switches->token());
  if (message->bye) OnAnswer(arrival.peer);
}

void Listener::OnAnswer(const std::string& address) {
  if (awaited_.erase(address) > 0 && awaited_.empty()) std::exchange(on_answered_, nullptr)();
}

void Listener::Close() {
  while (!lanes_.empty()) DropLink(std::string(lanes_.begin()->first));
  network_.loop.Unwatch(socket_->fd());
  socket_->Close();
}

void Listener::Read() {
  for (int frames = 0; frames < kFramesPerTurn; ++frames) {
    std::optional<Socket::Arrival> arrival = socket_->Receive();
    if (!arrival) return;
    OnArrival(*std::move(arrival));
  }
  network_.loop.Post(IfAlive(weak_from_this(), &Listener::Read));
}

void Listener::OnArrival(Socket::Arrival arrival) {
  if (leaving_) return OnLastWord(arrival);
  const auto known = clients_.find(arrival.peer);
  if (known == clients_.end()) return OnStranger(arrival);
  const std::shared_ptr<Client> client = known->second;
  if (arrival.identity != client->identity_) {
    // The session's route now leads to the other key, so nothing more may be sent on it.
    ++network_.malformed_frames;
    return Dismiss(client, absl::UnauthenticatedError("another key has claimed the session"));
  }
  const int connection = arrival.connection;
  if (arrival.frame.size() == 0) return Welcome(*client, connection);
  const std::unique_ptr<wire::MessageT> message = client->session_.Dispatch(std::move(arrival));
  if (message == nullptr) return;
  if (message->hello) return OnHello(client, *message->hello, connection);
  if (message->bye) return Dismiss(client, absl::OkStatus());
  if (!client->greeted_) return;
  if (message->switches) return OnSwitch(client->address_, message->switches->token());
  if (message->request) return OnRequest(client, *message->request);
  if (message->close_stream != 0) CloseStream(*client, message->close_stream);
}

void Listener::OnStranger(const Socket::Arrival& arrival) {
  const bool is_admitted = handler_.Admits(arrival.identity);
  if (!is_admitted && arrival.identity == kAnonymous) return;
  // A client whose session has expired learns that from the Welcome that its next ping gets.
  const std::unique_ptr<wire::MessageT> message = DecodeControl(arrival.frame);
  if (message != nullptr && message->bye) return;
  if (arrival.frame.size() > 0 && message == nullptr) {
    const auto prefix = ReadHeader<FramePrefix>(arrival.frame.head.bytes());
    const bool stale = prefix && prefix->magic == FramePrefix::kMagic &&
                       prefix->kind >= FrameKind::kEvents && prefix->kind <= FrameKind::kAck;
    if (!stale) ++network_.malformed_frames;
    return;
  }
  if (!is_admitted) return TurnAway(arrival.peer, KeyWithdrawn(network_));
  if (clients_.size() >= network_.limits.peers) {
    return TurnAway(arrival.peer, PastLimit(network_.limits, &Limits::peers,
                                            Cat("'", network_.node_name, "' has too many peers")));
  }
  const auto client = std::make_shared<Client>(network_, socket_, arrival.peer, arrival.identity);
  clients_.emplace(arrival.peer, client);
  SchedulePing(client);
  Welcome(*client, arrival.connection);
}

void Listener::TurnAway(const std::string& address, const absl::Status& refusal) {
  wire::MessageT message;
  message.welcome = NewWelcome(network_);
  message.welcome->refusal = ToWire(refusal);
  const Frame frame = EncodeControl(message);
  socket_->Send(address, {&frame, 1});
}

void Listener::Welcome(Client& client, int connection, const absl::Status& refusal) {
  DropLink(client.address_);
  wire::MessageT message;
  message.welcome = NewWelcome(network_);
  message.welcome->session = client.token_;
  message.welcome->clock = client.session_.ReadClock();
  if (refusal.ok()) {
    message.welcome->invitation = Invite(client, connection);
  } else {
    message.welcome->refusal = ToWire(refusal);
  }
  client.session_.Send(message);
}

void Listener::OnHello(const std::shared_ptr<Client>& client, const wire::HelloT& hello,
                       int connection) {
  if (hello.version != kProtocolVersion) {
    const absl::Status refusal =
        VersionMismatch(Cat("'", network_.node_name, "'"), kProtocolVersion,
                        Cat("'", hello.node_name, "'"), hello.version);
    handler_.OnOtherVersion(refusal);
    return Welcome(*client, connection, refusal);
  }
  client->greeted_ = true;
  if (hello.knocked != 0) AnswerKnock(*client, hello.knocked, connection);
  client->session_.SetPeerClock(hello.clock.get());
  client->name_ = hello.node_name;
  client->session_.SetPeerLease(hello.lease_ms);
  client->session_.Introduce(client->name_, "");
  client->session_.Resume();
  std::vector<uint32_t> alive = hello.streams;
  std::ranges::sort(alive);
  for (const uint32_t stream : client->session_.streams()) {
    if (!std::ranges::binary_search(alive, stream)) CloseStream(*client, stream);
  }
  handler_.OnHello(client);
  SchedulePing(client);  // The client's lease may be shorter than the first ping was planned for.
}

void Listener::OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request) {
  client->oldest_awaited_ = std::max(client->oldest_awaited_, request.oldest_awaited);
  auto& replies = client->replies_;
  while (!replies.empty() && replies.begin()->first < client->oldest_awaited_) {
    client->Discard(replies.begin());
  }
  if (request.id < client->oldest_awaited_) return;
  const auto [reply, is_new] = replies.try_emplace(request.id);
  if (const std::optional<Frame>& kept = reply->second) {
    client->session_.SendEncoded(*kept);
  }
  if (!is_new) return;
  absl::Status refusal;
  if (++client->unanswered_ > network_.limits.subscriptions) {
    refusal = PastLimit(network_.limits, &Limits::subscriptions,
                        Cat("too many requests are waiting on '", network_.node_name, "'"));
  } else if (client->newest_discarded_ > 0 && request.id <= client->newest_discarded_) {
    refusal = absl::UnavailableError("the link was cut, and the answer is no longer kept");
  }
  if (refusal.ok()) return handler_.OnRequest(client, request);
  wire::ReplyT answer;
  answer.id = request.id;
  answer.error = ToWire(refusal);
  client->Reply(std::move(answer));
}

void Listener::CloseStream(Client& client, uint32_t stream) {
  handler_.OnStreamClosed(client, stream);
  client.session_.Forget(stream);
}

void Listener::SchedulePing(const std::shared_ptr<Client>& client) {
  client->next_ping_ = client->session_.NextPing();
  const auto ping = [weak = std::weak_ptr(client), due = client->next_ping_](Listener& self) {
    const std::shared_ptr<Client> client = weak.lock();
    if (client == nullptr || client->next_ping_ != due) return;
    if (client->session_.KeepAlive()) {
      self.SchedulePing(client);
      if (client->greeted_) self.handler_.OnPinged(*client);
      return;
    }
    self.Dismiss(client, absl::UnavailableError(
                             Cat("'", client->name_, "' has been silent for ",
                                 absl::FormatDuration(absl::FromChrono(self.network_.lease)))));
  };
  network_.loop.At(client->next_ping_, IfAlive(weak_from_this(), ping));
}

void Listener::DismissUnadmitted() {
  std::vector<std::shared_ptr<Client>> unadmitted;
  for (const auto& [address, client] : clients_) {
    if (!handler_.Admits(client->identity_)) unadmitted.push_back(client);
  }
  for (const std::shared_ptr<Client>& client : unadmitted) Dismiss(client, KeyWithdrawn(network_));
}

void Listener::Dismiss(const std::shared_ptr<Client>& client, const absl::Status& status) {
  wire::MessageT message;
  message.bye = ToWire(status);
  client->session_.Send(message);
  if (!leaving_) DropLink(client->address_);
  client->next_ping_ = kNever;
  client->replies_.clear();
  clients_.erase(client->address_);
  client->session_.Fail(status.ok() ? absl::UnavailableError(Cat("'", client->name_, "' left"))
                                    : status);
  handler_.OnLeft(*client, status);
}

}  // namespace dquob
