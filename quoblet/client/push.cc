#include "quoblet/client/push.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/status.h"
#include "quoblet/protocol/messages.h"

namespace dquob {
namespace {

// Leaves room to count on.
constexpr int64_t kMaxFirstStep = int64_t{1} << 62;
constexpr Nanos kAskAgainAfter = std::chrono::milliseconds(100);

// The user's name for the parallel job, or else its launcher's.
std::string JobOfThisProcess() {
  for (const char* variable : {"DQUOB_JOB", "PMIX_NAMESPACE", "SLURM_JOB_ID"}) {
    if (const char* name = std::getenv(variable)) return name;
  }
  return "";
}

}  // namespace

Push::Push(std::shared_ptr<Upstream> host, Waits& waits, Deliveries& deliveries,
           std::shared_ptr<SourceFeed> feed, const Options& options)
    : host_(std::move(host)),
      network_(host_->network()),
      waits_(waits),
      deliveries_(deliveries),
      feed_(std::move(feed)),
      options_(options),
      job_(options.producers > 0 ? JobOfThisProcess() : ""),
      watch_(host_->Watch()) {}

void Push::Start(std::shared_ptr<Upstream> host, Waits& waits, Deliveries& deliveries,
                 std::shared_ptr<SourceFeed> feed, const Options& options,
                 const Done<absl::StatusOr<std::shared_ptr<Delivery>>>& done) {
  const auto self =
      std::make_shared<Push>(std::move(host), waits, deliveries, std::move(feed), options);
  self->Ask(self->network_.clock.After(options.patience),
            [self, done](const absl::StatusOr<int64_t>& first) {
              if (!first.ok()) return done(first.status());
              Channel& channel = *self->feed_->channel();
              channel.CountStepsFrom(*first >= 0 && *first < kMaxFirstStep ? *first : 0);
              self->tap_ =
                  std::make_shared<Tap>(nullptr, self->out_, TapMode{.wants_progress = true});
              channel.Attach(self->tap_);
              self->feed_->WantProgress();
              self->delivery_ = self->deliveries_.Begin(self->feed_);
              self->AwaitEnd();
              done(self->delivery_);
            });
}

void Push::Ask(Instant deadline, const Done<absl::StatusOr<int64_t>>& done) {
  host_->WhenReady(deadline,
                   [self = shared_from_this(), deadline, done](const absl::Status& status) {
                     if (!status.ok()) return done(status);
                     self->Send(deadline, done);
                   });
}

void Push::Send(Instant deadline, const Done<absl::StatusOr<int64_t>>& done) {
  stream_ = host_->connection().NewStreamId();
  dialer_ = host_->connection().dialer();
  const QueueLimits limits = QueueFor(*feed_->spec(), options_.queue_bytes);
  if (tap_ != nullptr) {
    dialer_->session().Adopt(stream_, out_);
  } else {
    out_ =
        dialer_->session().OpenOutbound(stream_, limits, IfAlive(weak_from_this(), [](Push& self) {
                                          self.is_acknowledged_ = true;
                                          self.waits_.Changed(self.feed_->name());
                                        }));
    Sink::Enlist(out_, network_.memory, Cat("the hub at ", host_->connection().endpoint()));
    out_->MakeMovable();
    out_->ReportIdleness([feed = std::weak_ptr(feed_), &network = network_] {
      return feed.expired() ? Instant::min() : feed.lock()->IdleAt(network.Now());
    });
  }
  wire::RequestT request;
  request.push = std::make_unique<wire::PushT>();
  request.push->stream = stream_;
  request.push->channel = ToWire(*feed_->spec(), network_.node_id);
  request.push->queue_bytes = limits.bytes;
  request.push->from_clock = feed_->from_clock();
  request.push->earlier_family = hosted_family_;
  request.push->producers = options_.producers;
  request.push->producer = feed_->spec()->run;
  request.push->job = job_;
  host_->Call(
      std::move(request), deadline,
      [self = shared_from_this(), deadline, done, window = WindowFor(limits)](const auto& reply) {
        if (reply.ok()) {
          self->out_->SetWindow(std::clamp<uint64_t>((*reply)->window_bytes, 1, window));
          self->hosted_family_ = (*reply)->family;
          self->turn_due_by_.reset();
          return done((*reply)->first_step);
        }
        self->host_->connection().CloseStream(self->stream_);
        if (absl::IsAborted(reply.status())) return self->AwaitTurn(reply.status(), done);
        // The session was lost under the request, and the host may be back in time.
        const bool may_return =
            self->dialer_ != self->host_->connection().dialer() && IsLoss(reply.status());
        if (may_return && self->network_.Now() < deadline) return self->Ask(deadline, done);
        done(reply.status());
      });
}

void Push::AwaitTurn(const absl::Status& busy, const Done<absl::StatusOr<int64_t>>& done) {
  const Instant now = network_.Now();
  if (!turn_due_by_)
    turn_due_by_ = network_.clock.After(options_.patience + absl::FromChrono(network_.lease));
  if (now >= *turn_due_by_) return done(absl::FailedPreconditionError(busy.message()));
  waits_.Until([] { return false; }, now + kAskAgainAfter,
               [self = shared_from_this(), done](bool /*held*/) {
                 self->Ask(self->network_.clock.After(self->options_.patience), done);
               });
}

void Push::AwaitEnd() {
  const std::shared_ptr<Push> self = shared_from_this();
  waits_.Until(
      [self] { return self->is_acknowledged_ || !self->dialer_->session().Has(self->stream_); },
      kNever,
      [self](bool /*held*/) {
        if (self->is_acknowledged_) return self->Finish(absl::OkStatus());
        self->out_->Suspend(
            Cat("'", self->network_.node_name, "' lost its hub before they were acknowledged"));
        self->Reconnect(self->network_.clock.After(self->options_.patience));
      },
      {feed_->name()});
}

void Push::Reconnect(Instant deadline) {
  const std::shared_ptr<Push> self = shared_from_this();
  Ask(deadline, [self, deadline](const absl::StatusOr<int64_t>& accepted) {
    if (accepted.ok()) {
      self->out_->Resume(self->stream_);
      return self->AwaitEnd();
    }
    if (!IsLoss(accepted.status()) || self->network_.Now() >= deadline) {
      return self->Finish(absl::UnavailableError(
          Cat(self->host_->connection().endpoint(), " was lost before it had all of '",
              self->feed_->name(), "': ", accepted.status().message())));
    }
    // It refuses for now, or is shutting down, so only another session can be different.
    const auto has_redialled = [self, old = self->host_->connection().dialer()] {
      return self->host_->ready() && self->host_->connection().dialer() != old;
    };
    self->waits_.Until(has_redialled, deadline,
                       [self, deadline](bool /*held*/) { self->Reconnect(deadline); });
  });
}

void Push::Finish(const absl::Status& result) {
  deliveries_.Finish(delivery_, result);
  feed_->channel()->Detach(tap_);
  host_->connection().CloseStream(stream_);
}

}  // namespace dquob
