#include "quoblet/client/remote_stream.h"

#include <algorithm>
#include <utility>

#include "quoblet/protocol/messages.h"

namespace dquob {

RemoteStream::RemoteStream(Network& network, std::shared_ptr<Upstream> upstream,
                           QueryRequest request)
    : network_(network),
      upstream_(std::move(upstream)),
      request_(std::move(request)),
      dialer_(upstream_->connection().dialer()),
      id_(upstream_->connection().NewStreamId()),
      inbound_(dialer_->session().OpenInbound(
          id_, {request_.overflow.value_or(Overflow::kDrop), request_.queue_bytes})) {}

RemoteStream::~RemoteStream() {
  upstream_->connection().CloseStream(id_);
  dialer_->Interrupt();
  for (Done<>& done : waiting_) {
    network_.loop.Post([done = std::move(done)] { done(absl::CancelledError("unsubscribed")); });
  }
}

void RemoteStream::WhenSettled(Done<> done) {
  if (verdict_) return done(*verdict_);
  waiting_.push_back(std::move(done));
}

void RemoteStream::Settle(const absl::Status& verdict) {
  verdict_ = verdict;
  for (const Done<>& done : std::exchange(waiting_, {})) done(verdict);
}

void RemoteStream::PumpInto(const std::shared_ptr<Channel>& channel, const Schema& schema,
                            Pump::MarkHandler on_mark) {
  if (!on_mark) on_mark = [channel](const Item& mark) { return channel->Forward(mark); };
  watch_ = upstream_->connection().Watch();
  pump_ = Pump::Start(network_, inbound_, schema, channel, std::move(on_mark));
}

void RemoteStream::WantProgress() {
  if (std::exchange(request_.progress, true) || !asked_) return;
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

void StreamBatch::Need(const std::shared_ptr<RemoteStream>& stream) {
  if (!stream->verdict_ && std::ranges::count(streams_, stream) == 0) streams_.push_back(stream);
}

void StreamBatch::Send(Instant deadline, const Done<>& done) && {
  struct Tally {
    size_t awaited = 1;
    absl::Status status;
    std::vector<std::function<void()>> then;
  };
  const auto tally = std::make_shared<Tally>();
  const Done<> count = [tally, done](const absl::Status& status) {
    tally->status.Update(status);
    if (--tally->awaited > 0) return;
    for (const std::function<void()>& work : tally->then) work();
    done(tally->status);
  };
  tally->awaited += steps_.size();
  for (const Step& step : std::exchange(steps_, {})) step(*this, deadline, count);
  tally->awaited += streams_.size();
  tally->then = std::move(then_);

  std::vector<std::shared_ptr<RemoteStream>> unasked = std::move(streams_);
  for (const std::shared_ptr<RemoteStream>& stream : unasked) stream->WhenSettled(count);
  std::erase_if(unasked, [](const auto& stream) { return stream->asked_; });
  while (!unasked.empty()) {
    const Upstream* node = unasked.front()->upstream_.get();
    const auto others = std::ranges::stable_partition(
        unasked, [&](const auto& stream) { return stream->upstream_.get() == node; });
    Ask({unasked.begin(), others.begin()}, deadline);
    unasked.erase(unasked.begin(), others.begin());
  }
  count(absl::OkStatus());
}

void StreamBatch::Ask(const std::vector<std::shared_ptr<RemoteStream>>& streams, Instant deadline) {
  wire::RequestT request;
  request.subscribe = std::make_unique<wire::SubscribeT>();
  std::vector<std::pair<uint32_t, std::weak_ptr<RemoteStream>>> asked;
  for (const std::shared_ptr<RemoteStream>& stream : streams) {
    stream->asked_ = true;
    request.subscribe->streams.push_back(ToWire(stream->request_, stream->id_));
    asked.emplace_back(stream->id_, stream);
  }
  const std::shared_ptr<Upstream> node = streams.front()->upstream_;
  const auto on_reply = [asked, node](const absl::StatusOr<const wire::ReplyT*>& reply) {
    for (size_t i = 0; i < asked.size(); ++i) {
      const std::shared_ptr<RemoteStream> stream = asked[i].second.lock();
      if (stream == nullptr) {
        // A request that was repeated after a cut has opened it, although it was closed meanwhile.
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
  node->connection().Call(std::move(request), ReplyDeadline(deadline), on_reply);
}

}  // namespace dquob
