#include "quoblet/catalog/source_feed.h"

#include <utility>

#include "base/status.h"
#include "channels/queue.h"
#include "quoblet/api/core.h"
#include "quoblet/client/upstream.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/stores/store_threads.h"

namespace dquob {
namespace {

// How stale the progress of a quiet channel can be.
constexpr Nanos kProgressPeriod = std::chrono::milliseconds(20);
// Leaves room to count on.
constexpr int64_t kMaxFirstStep = int64_t{1} << 62;

}  // namespace

SourceFeed::SourceFeed(Core& core, std::shared_ptr<const FeedSpec> spec,
                       std::shared_ptr<Channel> channel, bool from_clock)
    : Feed(std::move(spec), std::move(channel)), core_(core), from_clock_(from_clock) {}

std::shared_ptr<SourceFeed> SourceFeed::Self() {
  return std::static_pointer_cast<SourceFeed>(shared_from_this());
}

void SourceFeed::WantProgress() {
  // Without workers, each Publish passes its own progress on, and only the clock is left.
  if ((core_.runs_inline() && !from_clock_) || std::exchange(ticking_, true)) return;
  // On a common beat, so that one wake serves every channel.
  const Instant beat((Now().time_since_epoch() / kProgressPeriod + 1) * kProgressPeriod);
  core_.loop().At(beat, IfAlive(std::weak_ptr(Self()), &SourceFeed::Tick));
}

void SourceFeed::Tick() {
  ticking_ = false;
  if (channel()->FlushProgress()) WantProgress();
  core_.RunInlineWork();
}

void SourceFeed::PushTo(const std::string& endpoint, Instant deadline, const Done<>& done) {
  const absl::StatusOr<std::shared_ptr<Upstream>> host = core_.Connect(endpoint);
  if (!host.ok()) return done(host.status());
  (*host)->WhenReady(deadline, [self = Self(), host = *host, deadline, done](absl::Status status) {
    if (!status.ok()) return done(std::move(status));
    self->AskToPush(host, deadline, done);
  });
}

void SourceFeed::AskToPush(const std::shared_ptr<Upstream>& host, Instant deadline,
                           const Done<>& done) {
  const uint32_t stream = host->connection().NewStreamId();
  const std::shared_ptr<Dialer> dialer = host->connection().dialer();
  const QueueLimits limits{spec()->allow_blocking ? Overflow::kBlock : Overflow::kDrop,
                           core_.options().queue_bytes};
  const auto acknowledged = std::make_shared<bool>(false);
  const auto tap =
      std::make_shared<Tap>(nullptr,
                            dialer->session().OpenOutbound(stream, limits,
                                                           [&core = core_, acknowledged] {
                                                             *acknowledged = true;
                                                             core.waits().Changed();
                                                           }),
                            TapMode{.wants_progress = true});

  const auto is_over = [acknowledged, dialer, stream, watch = host->connection().Watch()] {
    return *acknowledged || !dialer->session().Has(stream);
  };
  const auto finish = [self = Self(), host, stream, tap, acknowledged](bool /*held*/) {
    self->push_result_ = absl::OkStatus();
    if (!*acknowledged) {
      self->push_result_ = absl::UnavailableError(Cat(
          host->connection().endpoint(), " was lost before it had all of '", self->name(), "'"));
      self->channel()->Forward(End{*self->push_result_});
    }
    self->channel()->Detach(tap);
    host->connection().CloseStream(stream);
    self->core_.pushes().erase(self.get());
    self->core_.waits().Changed();
  };

  wire::RequestT request;
  request.push = std::make_unique<wire::PushT>();
  request.push->stream = stream;
  request.push->channel = ToWire(*spec(), core_.network().node_id);
  request.push->queue_bytes = limits.bytes;
  request.push->from_clock = from_clock_;
  host->Call(std::move(request), deadline,
             [self = Self(), host, stream, tap, is_over, finish, done](const auto& reply) {
               if (reply.ok()) {
                 const int64_t first = (*reply)->first_step;
                 self->channel()->CountStepsFrom(first >= 0 && first < kMaxFirstStep ? first : 0);
                 self->channel()->Attach(tap);
                 self->WantProgress();
                 self->core_.pushes().insert(self.get());
                 self->core_.waits().Until(is_over, kNever, finish);
               } else {
                 host->connection().CloseStream(stream);
               }
               done(reply.status());
             });
}

absl::Status SourceFeed::DrainOnThread(std::function<absl::Status(Queue&)> drain) {
  const auto queue = std::make_shared<Queue>(QueueLimits{
      spec()->allow_blocking ? Overflow::kBlock : Overflow::kDrop, core_.options().queue_bytes});
  const auto tap = std::make_shared<Tap>(nullptr, queue, TapMode{.wants_progress = true});
  const auto finish = [self = Self(), tap](const absl::Status& status) {
    self->push_result_ = status;
    self->channel()->Forward(End{status});
    self->channel()->Detach(tap);
    self->core_.pushes().erase(self.get());
    self->core_.waits().Changed();
  };
  DQUOB_RETURN_IF_ERROR(
      core_.store_threads().Start([&core = core_, drain = std::move(drain), queue, finish] {
        core.loop().Post([finish, status = drain(*queue)] { finish(status); });
      }));
  channel()->Attach(tap);
  WantProgress();
  core_.pushes().insert(this);
  return absl::OkStatus();
}

void SourceFeed::AwaitPush(Instant deadline, const Done<>& done) {
  core_.waits().Until([self = Self()] { return self->push_result_.has_value(); }, deadline,
                      [self = Self(), done](bool /*held*/) {
                        done(self->push_result_.value_or(absl::DeadlineExceededError(
                            "the hosting node has not yet received everything")));
                      });
}

}  // namespace dquob
