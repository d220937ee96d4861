#include "quoblet/client/remote_stream.h"

#include <algorithm>
#include <utility>

#include "quoblet/protocol/messages.h"

namespace dquob {
namespace {

class StreamSource final : public ItemSource {
 public:
  StreamSource(Network& network, std::shared_ptr<Dialer> dialer, std::shared_ptr<Inbound> inbound,
               Schema schema, std::shared_ptr<std::atomic<uint64_t>> calls)
      : network_(network),
        dialer_(std::move(dialer)),
        inbound_(std::move(inbound)),
        calls_(std::move(calls)),
        decoder_(std::move(schema), network.limits) {}

  absl::StatusOr<Item> Next(absl::Duration timeout) override {
    calls_->store(calls_->load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    while (true) {
      const Decoder::Found found = decoder_.Next();
      if (found == Decoder::Found::kEvent) {
        if (const EventTiming* timing = decoder_.timing()) inbound_->OnTimedEvent(*timing);
        return decoder_.TakeEvent();
      }
      if (found == Decoder::Found::kMalformed) ++network_.malformed_frames;
      if (found != Decoder::Found::kNothing) return decoder_.TakeMark();
      if (!inbound_->has_frames()) {
        if (timeout > absl::ZeroDuration()) network_.flusher.FlushNow();
        if (!dialer_->Await(*inbound_, cancelled_, network_.clock.After(timeout))) {
          return cancelled_ ? Closed() : NothingYet();
        }
      }
      if (std::optional<ReceivedFrame> frame = inbound_->Take()) decoder_.Start(*std::move(frame));
    }
  }

  void Cancel() override {
    cancelled_ = true;
    dialer_->Interrupt();
  }

 private:
  Network& network_;
  const std::shared_ptr<Dialer> dialer_;
  const std::shared_ptr<Inbound> inbound_;
  const std::shared_ptr<std::atomic<uint64_t>> calls_;
  Decoder decoder_;
  std::atomic<bool> cancelled_ = false;
};

// The other node repeats its word each second.
constexpr Nanos kHoldUpLasts = std::chrono::seconds(3);

QueryRequest WithinMemory(QueryRequest request, const QueueMemory& memory) {
  request.window_bytes = memory.NextWindow();
  return request;
}

}  // namespace

RemoteStream::RemoteStream(std::shared_ptr<Upstream> upstream, QueryRequest request)
    : upstream_(std::move(upstream)),
      request_(WithinMemory(std::move(request), *upstream_->network().memory)),
      dialer_(upstream_->connection().dialer()),
      id_(upstream_->connection().NewStreamId()),
      inbound_(dialer_->session().OpenInbound(id_, StreamLimits(request_))) {}

RemoteStream::~RemoteStream() {
  upstream_->connection().CloseStream(id_);
  dialer_->Interrupt();
  for (Done<>& done : TakeWaiting()) {
    upstream_->network().loop.Post(
        [done = std::move(done)] { done(absl::CancelledError("unsubscribed")); });
  }
}

void RemoteStream::PumpInto(const std::shared_ptr<Channel>& channel, const Schema& schema,
                            Pump::MarkHandler on_mark) {
  if (!on_mark) on_mark = [channel](const Item& mark) { return channel->Forward(mark); };
  watch_ = upstream_->connection().Watch();
  pump_ = Pump::Start(upstream_->network(), inbound_, schema, channel, std::move(on_mark));
}

void RemoteStream::WantProgress() {
  if (std::exchange(request_.progress, true) || !is_asked()) return;
  WhenSettled([this](const absl::Status& verdict) {
    // A stream that is gone has no progress to miss.
    if (verdict.ok()) SetParameters({}, [](const absl::Status& /*status*/) {});
  });
}

void RemoteStream::SetParameters(const Parameters& parameters, const Done<>& done) {
  wire::RequestT request;
  request.revise = std::make_unique<wire::ReviseT>();
  request.revise->stream = id_;
  request.revise->parameters = ToWire(parameters);
  request.revise->progress = request_.progress;
  if (!upstream_->connection().dialer()->session().Has(id_)) {
    return done(absl::FailedPreconditionError("the stream has ended"));
  }
  upstream_->connection().Call(std::move(request), kNever,
                               [done](const auto& reply) { done(reply.status()); });
}

void RemoteStream::PutSeam(Seam seam, const Done<>& done) {
  WhenSettled([this, seam, done](const absl::Status& verdict) {
    if (!verdict.ok()) return done(verdict);
    wire::RequestT request;
    request.revise = std::make_unique<wire::ReviseT>();
    request.revise->stream = id_;
    request.revise->seam = std::make_unique<wire::SeamT>();
    request.revise->seam->key = seam.key;
    request.revise->seam->serial = seam.serial;
    upstream_->connection().Call(std::move(request), kNever,
                                 [done](const auto& reply) { done(reply.status()); });
  });
}

void RemoteStream::OnUnread(std::function<void()> notify) {
  watch_ = notify ? upstream_->connection().Watch() : nullptr;
  inbound_->SetListener(std::move(notify));
}

bool RemoteStream::IsHoldingUp() const {
  return *held_up_at_ > upstream_->network().Now() - kHoldUpLasts;
}

void RemoteStream::ReportStalled(const std::string& reader, bool yields) {
  wire::RequestT request;
  request.revise = std::make_unique<wire::ReviseT>();
  request.revise->stream = id_;
  request.revise->stalled_reader = reader;
  request.revise->stalled_reader_yields = yields;
  upstream_->connection().Call(std::move(request), kNever, [](const auto& /*reply*/) {});
}

void RemoteStream::Fail(const absl::Status& status) {
  inbound_->Fail(status);
  upstream_->connection().CloseStream(id_);
  dialer_->Interrupt();
}

std::unique_ptr<ItemSource> RemoteStream::ReadDirectly() const {
  return std::make_unique<StreamSource>(upstream_->network(), dialer_, inbound_, schema_,
                                        items_read_);
}

void RemoteStream::AskFor(const Group& group, Instant deadline) {
  wire::RequestT request;
  request.subscribe = std::make_unique<wire::SubscribeT>();
  std::vector<std::pair<uint32_t, std::weak_ptr<RemoteStream>>> asked;
  const auto on_peers_clock = std::bind_front(&Session::OnPeersClock, &dialer_->session());
  for (const std::shared_ptr<WantedStream>& each : group) {
    const auto stream = std::static_pointer_cast<RemoteStream>(each);
    request.subscribe->streams.push_back(ToWire(stream->request_, stream->id_, on_peers_clock));
    asked.emplace_back(stream->id_, stream);
  }
  const std::shared_ptr<Upstream> node = upstream_;
  const auto on_reply = [asked, node](const absl::StatusOr<const wire::ReplyT*>& reply) {
    for (size_t i = 0; i < asked.size(); ++i) {
      const std::shared_ptr<RemoteStream> stream = asked[i].second.lock();
      if (stream == nullptr) {
        // A request that was repeated after a cut may have opened the stream after it was closed.
        node->connection().CloseStream(asked[i].first);
        continue;
      }
      absl::StatusOr<Schema> schema = absl::DataLossError("the peer sent a malformed reply");
      if (!reply.ok()) {
        schema = reply.status();
      } else if ((*reply)->accepted.size() == asked.size()) {
        schema = Schema::FromBinary((*reply)->accepted[i]->schema);
      }
      if (schema.ok()) stream->schema_ = *schema;
      stream->Settle(schema.status());
    }
  };
  node->connection().Call(std::move(request), node->ReplyDeadline(deadline), on_reply);
}

}  // namespace dquob
