#include "quoblet/api/result_stream.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "channels/late_join.h"
#include "channels/stamping.h"
#include "schemas/trusted_record.h"

namespace dquob {
namespace {

// An installation that is lost sooner, having given no event, does not renew the patience.
constexpr Nanos kShortestReturn = std::chrono::seconds(1);
// A new stream that is further behind the old one than this is no improvement.
constexpr Nanos kLongestWaitAtSeam = std::chrono::seconds(1);

}  // namespace

// Where the loop leaves a new installation for the subscriber's thread.
struct ResultStream::Handover {
  void Settle(absl::StatusOr<Installed> result) {
    MutexLock lock(mutex);
    if (!std::exchange(settled, true)) outcome = std::move(result);
    changed.NotifyAll();
  }

  Mutex mutex;
  CondVar changed;
  bool settled ABSL_GUARDED_BY(mutex) = false;
  absl::StatusOr<Installed> outcome ABSL_GUARDED_BY(mutex);
};

ResultStream::ResultStream(NodeRoot& node, std::shared_ptr<Subscriber> subscriber,
                           const SubscribeOptions& options, Installed first)
    : node_(node),
      clock_(node.env->clock()),
      subscriber_(std::move(subscriber)),
      schema_(first.schema),
      follows_(options.follow),
      patience_(options.follow && options.rejoin <= absl::ZeroDuration() ? absl::InfiniteDuration()
                                                                         : options.rejoin) {
  TakeUp(std::move(first), /*is_move=*/false);
}

void ResultStream::TakeUp(Installed installed, bool is_move) {
  may_be_wider_ = installed.schema.fingerprint() != schema_.fingerprint() || !installed.is_direct;
  needs_a_look_ = may_be_wider_ || returned_at_;
  marks_.assign(installed.missed.begin(), installed.missed.end());
  has_moved_ = is_move;
  if (!is_move) progress_ = {};
  if (is_move && Advances(installed.at_seam)) marks_.emplace_back(installed.at_seam);
  is_interrupted_ = !marks_.empty();
  MutexLock lock(mutex_);
  // A follower may start afresh without end, and each time with new figures in its reason.
  if (is_move || placements_.empty() ||
      placements_.back().placement != installed.placement.placement)
    placements_.push_back(std::move(installed.placement));
  handover_.reset();
  items_.swap(installed.items);
  if (cancelled_) items_->Cancel();
}

const PlacementChoice& ResultStream::placement() const {
  MutexLock lock(mutex_);
  return placements_.back();
}

void ResultStream::Cancel() {
  subscriber_->crossing()->Cancel();
  MutexLock lock(mutex_);
  cancelled_ = true;
  items_->Cancel();
  if (handover_ != nullptr) handover_->Settle(Closed());
}

void ResultStream::Review(absl::StatusOr<Item>& item, absl::Duration timeout) {
  if (!Admit(*item)) item = NextBy(clock_.After(timeout));
}

bool ResultStream::Admit(Item& item) {
  if (item.event() != nullptr) {
    returned_at_.reset();
    needs_a_look_ = may_be_wider_;
    if (may_be_wider_) MakeAsPromised(item);
  } else if (const End* end = item.end()) {
    std::optional<Item> instead = OnEnd(*end);
    if (!instead) return false;
    item = *std::move(instead);
  } else if (const Progress* said = item.progress()) {
    Progress progress = *said;
    if (!Advances(progress)) return false;
    item = progress;
  } else if (const std::optional<Seam> seam = AsSeam(item)) {
    at_seam_ = {*seam, clock_.Now() + kLongestWaitAtSeam};
    is_interrupted_ = true;
    return false;
  }
  return AsLateJoin(item) == nullptr;
}

bool ResultStream::Advances(Progress& progress) {
  if (has_moved_) Raise(progress, progress_);
  return std::exchange(progress_, progress) != progress || !has_moved_;
}

bool ResultStream::AwaitCrossing(Instant deadline) {
  const auto [seam, gives_up_at] = at_seam_.value_or(AtSeam());
  Crossing& crossing = *subscriber_->crossing();
  std::optional<Installed> next;
  if (!crossing.Await(seam, clock_, std::min(deadline, gives_up_at), next)) {
    if (deadline < gives_up_at) return false;
    crossing.GiveUp(seam);
  }
  at_seam_.reset();
  is_interrupted_ = false;
  if (next) TakeUp(*std::move(next), /*is_move=*/true);
  return true;
}

// A hub's channel, or a rule's, may have grown since the query was compiled.
void ResultStream::MakeAsPromised(Item& item) const {
  Record& record = item.event()->record;
  if (record.schema().fingerprint() == schema_.fingerprint()) return;
  // Fields that the producer lacks were not verified.
  if (const absl::Status verdict = schema_.Verify(record.bytes()); !verdict.ok()) {
    item = Gap{Gap::Reason::kMalformed, 1, std::string(verdict.message())};
  } else {
    record = TrustedRecord::Share(schema_, TrustedRecord::ToBuffer(record));
  }
}

std::optional<Item> ResultStream::OnEnd(const End& end) {
  const Instant now = clock_.Now();
  const bool may_go_on = !node_.settings.is_stopping;
  if (end.status.ok() && follows_ && may_go_on) {
    returned_at_.reset();
    cause_ = absl::OkStatus();
    Reopen(Subscriber::Occasion::kNextRun, kNever);
    return std::nullopt;
  }
  const bool is_relapse = returned_at_ && now - *returned_at_ < kShortestReturn;
  if (!is_relapse) gives_up_at_ = clock_.After(patience_);
  if (!IsLoss(end.status) || !may_go_on || now >= gives_up_at_ || patience_ <= absl::ZeroDuration())
    return end;
  cause_ = end.status;
  Reopen(Subscriber::Occasion::kAfterLoss, gives_up_at_);
  return Gap{.reason = Gap::Reason::kProducerLost,
             .detail = Cat(cause_.message(), "; waiting for it to come back")};
}

void ResultStream::Reopen(Subscriber::Occasion occasion, Instant deadline) {
  const auto handover = std::make_shared<Handover>();
  {
    MutexLock lock(mutex_);
    handover_ = handover;
    if (cancelled_) handover->Settle(Closed());
  }
  is_interrupted_ = true;
  // A node that stops drops its work, which then wakes the subscriber.
  const std::shared_ptr<Handover> pending(handover.get(), [handover](Handover* /*same*/) {
    handover->Settle(absl::CancelledError("the node has stopped"));
  });
  node_.env->loop().Post([subscriber = subscriber_, occasion, deadline, pending] {
    Subscriber::Open(
        {subscriber}, occasion, deadline,
        [pending](absl::StatusOr<std::vector<Installed>> installed) {
          pending->Settle(installed.ok() ? absl::StatusOr<Installed>(std::move(installed->front()))
                                         : installed.status());
        });
  });
}

absl::Status ResultStream::AwaitReopening(Instant deadline) {
  const std::shared_ptr<Handover> handover = handover_;
  absl::StatusOr<Installed> outcome;
  {
    MutexLock lock(handover->mutex);
    while (!handover->settled) {
      if (clock_.Now() >= deadline || !handover->changed.Wait(handover->mutex, deadline))
        return NothingYet();
    }
    if (!handover->outcome.ok()) return handover->outcome.status();
    outcome = std::move(handover->outcome);
  }
  if (!cause_.ok()) returned_at_ = clock_.Now();
  TakeUp(*std::move(outcome), /*is_move=*/false);
  return absl::OkStatus();
}

absl::StatusOr<Item> ResultStream::NextAfterInterruption(absl::Duration timeout) {
  return NextBy(clock_.After(timeout));
}

absl::StatusOr<Item> ResultStream::NextBy(Instant deadline) {
  while (true) {
    if (absl::Status error = handover_ != nullptr ? AwaitReopening(deadline) : absl::OkStatus();
        !error.ok()) {
      if (error == NothingYet()) return error;
      const std::string what = cause_.ok()
                                   ? "the query could not be started for the next run"
                                   : Cat(cause_.message(), ", and the query could not be put back");
      return End{{absl::IsNotFound(error) ? absl::StatusCode::kUnavailable : error.code(),
                  Cat(what, ": ", error.message())}};
    }
    if (at_seam_ && !AwaitCrossing(deadline)) return NothingYet();
    if (!marks_.empty()) {
      Item mark = std::move(marks_.front());
      marks_.pop_front();
      is_interrupted_ = !marks_.empty();
      return mark;
    }
    absl::StatusOr<Item> item = items_->Next(clock_.Until(deadline));
    if (!item.ok() || Admit(*item)) return item;
  }
}

}  // namespace dquob
