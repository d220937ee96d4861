#include "channels/session/session.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/status.h"
#include "channels/session/listener.h"

namespace dquob {
namespace {

constexpr int kPingsPerLease = 5;
constexpr Nanos kShortestPingPeriod = std::chrono::milliseconds(10);
constexpr Nanos kLongestPingPeriod = std::chrono::milliseconds(500);
constexpr Nanos kHurriedPingPeriod = std::chrono::milliseconds(100);
constexpr Nanos kMorePartsWithin = std::chrono::seconds(10);

}  // namespace

Session::Session(Network& network, std::shared_ptr<Socket> socket, std::string peer)
    : network_(network),
      socket_(std::move(socket)),
      peer_(std::move(peer)),
      last_heard_(network_.Now()),
      shortest_lease_(network.lease) {}

std::shared_ptr<Outbound> Session::OpenOutbound(uint32_t stream, QueueLimits limits,
                                                std::function<void()> on_finished) {
  auto out = std::make_shared<Outbound>(network_, Outbound::Route{socket_, writer_, pace_, link_},
                                        stream, limits, std::move(on_finished));
  link_->Add(stream, out, {});
  SetStream(stream, {.out = out});
  return out;
}

void Session::Adopt(uint32_t stream, const std::shared_ptr<Outbound>& out) {
  out->MoveTo({socket_, writer_, pace_, link_});
  link_->Add(stream, out, {});
  SetStream(stream, {.out = out});
}

std::shared_ptr<Inbound> Session::OpenInbound(uint32_t stream, QueueLimits limits) {
  auto in = std::make_shared<Inbound>(writer_, stream, WindowFor(limits), link_);
  in->CountAgainst(network_.memory);
  link_->Add(stream, {}, in);
  SetStream(stream, {.in = in});
  return in;
}

void Session::Forget(uint32_t stream) {
  if (const std::shared_ptr<Inbound> in = Find(stream).in) {
    in->Fail(absl::CancelledError("the stream was closed"));
  }
  SetStream(stream, {});
}

void Session::SetStream(uint32_t id, Stream stream) {
  size_t count = 0;
  {
    MutexLock lock(mutex_);
    const bool is_open = stream.in != nullptr || stream.out != nullptr;
    std::swap(streams_[id], stream);
    if (!is_open) streams_.erase(id);
    count = streams_.size();
  }
  writer_->ShareTails(is_listener() && count > 1);
}

bool Session::Has(uint32_t stream) const {
  MutexLock lock(mutex_);
  return streams_.contains(stream);
}

std::vector<uint32_t> Session::streams() const {
  MutexLock lock(mutex_);
  std::vector<uint32_t> ids;
  ids.reserve(streams_.size());
  for (const auto& [id, stream] : streams_) ids.push_back(id);
  return ids;
}

Session::Stream Session::Find(uint32_t stream) const {
  MutexLock lock(mutex_);
  const auto found = streams_.find(stream);
  return found == streams_.end() ? Stream() : found->second;
}

std::vector<std::shared_ptr<Inbound>> Session::Inbounds() const {
  MutexLock lock(mutex_);
  std::vector<std::shared_ptr<Inbound>> all;
  for (const auto& [id, stream] : streams_) {
    if (stream.in != nullptr) all.push_back(stream.in);
  }
  return all;
}

std::unique_ptr<wire::MessageT> Session::Dispatch(Socket::Arrival arrival) {
  const std::optional<FramePrefix> prefix = ReadHeader<FramePrefix>(arrival.frame.head.bytes());
  link_->CountReceived(arrival.frame.size());
  std::unique_ptr<wire::MessageT> message;
  const bool is_part = prefix && prefix->kind == FrameKind::kPart;
  if (is_part ? DispatchPart(arrival.frame, message)
              : DispatchWhole(std::move(arrival.frame), message)) {
    frames_heard_.fetch_add(1, std::memory_order_relaxed);
  } else {
    ++network_.malformed_frames;
  }
  return message;
}

bool Session::DispatchPart(const Frame& part, std::unique_ptr<wire::MessageT>& message) {
  const std::optional<PartHeader> header = ReadHeader<PartHeader>(part.head.bytes());
  if (!header || header->prefix.magic != FramePrefix::kMagic) return false;
  writer_->SendAhead(Assembler::ReceiptFor(*header));
  expects_parts_until_ = network_.Now() + kMorePartsWithin;
  const uint32_t stream = header->prefix.stream;
  const Assembler::Verdict verdict = assembler_.Add(*header, part.tail.bytes(), RoomFor(stream));
  if (verdict == Assembler::Verdict::kComplete) {
    return DispatchWhole(assembler_.TakeFrame(), message);
  }
  if (verdict != Assembler::Verdict::kNoRoom || stream == 0) {
    return verdict == Assembler::Verdict::kTaken;
  }
  // A stream that is unknown was closed here while the frame was on its way.
  const std::shared_ptr<Inbound> in = Find(stream).in;
  if (in == nullptr) return true;
  in->Fail(absl::DataLossError(
      Cat("the peer sent a frame of ", header->head_bytes, " bytes, which there is no room for")));
  return false;
}

Assembler::Room Session::MostRoom() const {
  return {.head_bytes = is_listener() ? MaxRequestBytes(network_.limits)
                                      : sizeof(ItemsHeader) + kMaxRecordBytes,
          .tail_bytes = network_.limits.event_bytes};
}

Assembler::Room Session::RoomFor(uint32_t stream) const {
  if (is_listener() && !is_introduced_) return {};
  if (stream == 0) return {.head_bytes = MostRoom().head_bytes};
  // A client's other streams may rely on a tail that comes for one which it has just closed.
  return is_listener() && Find(stream).in == nullptr ? Assembler::Room() : MostRoom();
}

bool Session::DispatchWhole(Frame frame, std::unique_ptr<wire::MessageT>& message) {
  const std::optional<FramePrefix> prefix = ReadHeader<FramePrefix>(frame.head.bytes());
  if (!prefix || prefix->magic != FramePrefix::kMagic) return false;
  if (prefix->kind == FrameKind::kEvents && (prefix->flags & FramePrefix::kTailIsKept) != 0) {
    const TailStore::Verdict verdict =
        is_listener() ? TailStore::Verdict::kMalformed : tails_.Restore(frame);
    if (verdict != TailStore::Verdict::kWhole) return verdict == TailStore::Verdict::kLost;
  }
  if (prefix->kind != FrameKind::kControl) return DispatchToStream(*prefix, std::move(frame));
  message = DecodeControl(frame);
  if (message == nullptr) return false;
  if (message->forget_pages || message->welcome) tails_.Clear();
  if (message->beat) OnBeat(*message->beat);
  if (message->ping && link_->OnPing(*message->ping)) Ping();
  return true;
}

bool Session::DispatchToStream(const FramePrefix& prefix, Frame frame) {
  // A stream that is unknown was closed here while the frame was on its way.
  const Stream stream = Find(prefix.stream);
  if (prefix.kind == FrameKind::kAck) {
    const std::optional<Ack> ack = ReadHeader<Ack>(frame.head.bytes());
    if (ack && prefix.stream == 0) return writer_->OnReceipt(*ack);
    return ack && (stream.out == nullptr || stream.out->OnAck(*ack));
  }
  const std::optional<ItemsHeader> header = ReadHeader<ItemsHeader>(frame.head.bytes());
  if (!header || prefix.kind < FrameKind::kEvents || prefix.kind > FrameKind::kEnd) return false;
  return stream.in == nullptr || stream.in->OnFrame(*header, std::move(frame));
}

bool Session::Send(const wire::MessageT& message) {
  // The handshake is followed by a repeat of all that the peer lacks.
  if (message.welcome || message.hello) writer_->Clear();
  if (message.bye) {
    // No receipt is read after a goodbye. A peer that is sent away for a fault gets nothing more.
    const absl::Status why = FromWire(*message.bye);
    why.ok() || absl::IsCancelled(why) ? writer_->Flush() : writer_->Clear();
  }
  return SendEncoded(EncodeControl(message));
}

bool Session::SwitchTo(const std::shared_ptr<LocalLink>& link, uint64_t token) {
  // It takes whatever the socket would.
  const Assembler::Room most = MostRoom();
  if (!link->Open({std::max<uint64_t>(most.head_bytes, kMaxWholeFrameBytes),
                   std::max<uint64_t>(most.tail_bytes, kMaxWholeFrameBytes)})) {
    return false;
  }
  wire::MessageT message;
  message.switches = std::make_unique<wire::Switch>(token, /*accepted=*/true);
  writer_->SwitchTo(link, EncodeControl(message));
  link_->set_shares_memory(true);
  return true;
}

void Session::DropLink() {
  writer_->DropLink();
  link_->set_shares_memory(false);
}

void Session::ForgetTails() {
  writer_->ForgetTails([] {
    wire::MessageT message;
    message.forget_pages = true;
    return EncodeControl(message);
  });
}

void Session::Resume() {
  // A tail may have been sent just before the Welcome, at which the client let go of all.
  ForgetTails();
  for (const std::shared_ptr<Inbound>& in : Inbounds()) in->Resume();
}

void Session::Introduce(std::string peer_name, std::string endpoint) {
  is_introduced_ = true;
  link_->Introduce(std::move(peer_name), std::move(endpoint));
  // Both ends are reading promptly just now, so this ping finds the link's bare delay.
  if (network_.measures) Ping();
}

std::unique_ptr<wire::Clock> Session::ReadClock() const {
  return std::make_unique<wire::Clock>(network_.clock.id(), ToWire(network_.Now()));
}

void Session::SetPeerClock(const wire::Clock* clock) {
  if (clock == nullptr) return;
  MutexLock lock(mutex_);
  clock_map_.SetSameClock(clock->id() == network_.clock.id());
  clock_map_.OnReading(clock->ns(), network_.Now());
}

int64_t Session::OnPeersClock(Instant ours) const {
  MutexLock lock(mutex_);
  return clock_map_.Earliest(ours);
}

std::vector<wire::Idle> Session::IdleStreams() const {
  std::vector<wire::Idle> idle;
  for (const uint32_t stream : streams()) {
    const std::shared_ptr<Outbound> out = Find(stream).out;
    if (const auto since = out != nullptr ? out->Idleness() : std::nullopt) {
      idle.emplace_back(stream, since->items, OnPeersClock(since->at));
    }
  }
  return idle;
}

void Session::OnBeat(const wire::BeatT& beat) {
  const Instant now = network_.Now();
  for (const wire::Idle& idle : beat.idle) {
    const std::shared_ptr<Inbound> in = Find(idle.stream()).in;
    if (in != nullptr) in->OnIdle(idle.items(), std::min(InstantFromWire(idle.at_ns()), now));
  }
  MutexLock lock(mutex_);
  clock_map_.OnReading(beat.clock_ns, now);
}

void Session::Ping(std::vector<wire::Idle> idle) {
  wire::MessageT message;
  message.beat = std::make_unique<wire::BeatT>();
  message.beat->clock_ns = ToWire(network_.Now());
  message.beat->idle = std::move(idle);
  message.ping = link_->NewPing();
  writer_->SendAhead(EncodeControl(message));
}

void Session::Fail(const absl::Status& status) {
  writer_->Clear();
  writer_->DropLink();
  link_->Close();
  for (const std::shared_ptr<Inbound>& in : Inbounds()) in->Fail(status);
  MutexLock lock(mutex_);
  streams_.clear();
}

void Session::SetPeerLease(uint64_t lease_ms) {
  const auto capped = static_cast<int64_t>(std::min<uint64_t>(lease_ms, UINT32_MAX));
  shortest_lease_ = std::min(network_.lease, Nanos(std::chrono::milliseconds(capped)));
}

Instant Session::NextPing() const {
  const Nanos longest = link_->hurried() ? kHurriedPingPeriod : kLongestPingPeriod;
  return network_.Now() +
         std::clamp(shortest_lease_ / kPingsPerLease, kShortestPingPeriod, longest);
}

bool Session::KeepAlive() {
  const std::shared_ptr<LocalLink> local = writer_->link();
  if (local != nullptr && local->Tidy()) expects_parts_until_ = network_.Now() + kMorePartsWithin;
  const uint64_t frames = frames_heard() + (local != nullptr ? local->bytes_read() : 0);
  if (std::exchange(frames_at_last_look_, frames) != frames) last_heard_ = network_.Now();
  silence_ = network_.Now() - last_heard_;
  if (silence_ > network_.lease) return false;
  std::vector<wire::Idle> idle = IdleStreams();
  socket_->Cork();
  for (const std::shared_ptr<Inbound>& in : Inbounds()) in->Acknowledge();
  Ping(std::move(idle));
  ForgetTails();
  socket_->Uncork();
  return true;
}

}  // namespace dquob
