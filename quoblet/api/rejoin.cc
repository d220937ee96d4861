#include "quoblet/api/rejoin.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/subscriptions/route.h"
#include "schemas/compatible.h"
#include "schemas/trusted_record.h"

namespace dquob {
namespace {

// One try waits this long at most, so that a subscriber that has left is soon forgotten.
constexpr Nanos kTryLength = std::chrono::seconds(1);
constexpr Nanos kPauseBetweenTries = std::chrono::milliseconds(25);
// An installation that is lost sooner, having given no event, was not a return.
constexpr Nanos kShortestReturn = std::chrono::seconds(1);

// Where the loop leaves the outcome of a search for the subscriber's thread.
struct Handover {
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

// The tries of one outage, on the loop. A node that stops drops it, which wakes the subscriber.
class Search : public std::enable_shared_from_this<Search> {
 public:
  Search(Core& core, Reinstall reinstall, Instant deadline, std::shared_ptr<Handover> handover)
      : core_(core),
        reinstall_(std::move(reinstall)),
        deadline_(deadline),
        handover_(std::move(handover)) {}
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() { handover_->Settle(absl::CancelledError("the node has stopped")); }

  void TryAt(Instant time) {
    core_.loop().At(time, [self = shared_from_this()] {
      if (self->core_.aborted()) return;
      self->reinstall_(std::min(self->deadline_, Now() + kTryLength),
                       std::bind_front(&Search::OnTried, self));
    });
  }

 private:
  void OnTried(absl::StatusOr<Installed> result) {
    const bool may_come = IsLoss(result.status()) || absl::IsNotFound(result.status());
    if (may_come && Now() < deadline_) return TryAt(Now() + kPauseBetweenTries);
    handover_->Settle(std::move(result));
  }

  Core& core_;
  const Reinstall reinstall_;
  const Instant deadline_;
  const std::shared_ptr<Handover> handover_;
};

class RejoiningSource final : public ItemSource {
 public:
  RejoiningSource(Core& core, Installed first, absl::Duration patience, Reinstall reinstall)
      : core_(core),
        schema_(std::move(first.schema)),
        patience_(patience),
        reinstall_(std::move(reinstall)),
        items_(std::move(first.items)) {}

  absl::StatusOr<Item> Next(absl::Duration timeout) override {
    if (handover_ != nullptr) return NextAfterOutage(DeadlineAfter(timeout));
    absl::StatusOr<Item> item = items_->Next(timeout);
    if (!item.ok()) return item;
    if (Event* event = item->event()) {
      returned_at_.reset();
      if (has_evolved_) item = AsPromised(std::move(*event));
    } else if (const End* end = item->end(); end && IsLoss(end->status) && !core_.aborted()) {
      item = BeginOutage(end->status);
    }
    return item;
  }

  void Cancel() override {
    MutexLock lock(mutex_);
    cancelled_ = true;
    items_->Cancel();
    if (handover_ != nullptr) handover_->Settle(absl::CancelledError("the subscription is closed"));
  }

 private:
  Item AsPromised(Event event) const {
    // Fields that the producer no longer has were not verified.
    if (const absl::Status verdict = schema_.Verify(event.record.bytes()); !verdict.ok()) {
      return Gap{Gap::Reason::kMalformed, 1, std::string(verdict.message())};
    }
    event.record = TrustedRecord::Share(schema_, TrustedRecord::ToBuffer(event.record));
    return event;
  }

  Item BeginOutage(const absl::Status& cause) {
    const bool is_relapse = returned_at_ && Now() - *returned_at_ < kShortestReturn;
    if (!is_relapse) deadline_ = DeadlineAfter(patience_);
    MutexLock lock(mutex_);
    if (cancelled_ || (is_relapse && Now() >= deadline_)) return End{cause};
    cause_ = cause;
    handover_ = std::make_shared<Handover>();
    std::make_shared<Search>(core_, reinstall_, deadline_, handover_)
        ->TryAt(Now() + (is_relapse ? kPauseBetweenTries : Nanos()));
    return Gap{.reason = Gap::Reason::kProducerLost,
               .detail = Cat(cause.message(), "; waiting for it to come back")};
  }

  absl::StatusOr<Item> NextAfterOutage(Instant deadline) {
    const std::shared_ptr<Handover> handover = handover_;
    absl::StatusOr<Installed> outcome;
    {
      MutexLock lock(handover->mutex);
      while (!handover->settled) {
        if (!handover->changed.Wait(handover->mutex, deadline)) {
          return absl::DeadlineExceededError("");
        }
      }
      outcome = std::move(handover->outcome);
    }
    if (!outcome.ok()) {
      const absl::Status& error = outcome.status();
      return End{
          {absl::IsNotFound(error) ? absl::StatusCode::kUnavailable : error.code(),
           Cat(cause_.message(), ", and the query could not be put back: ", error.message())}};
    }
    has_evolved_ = outcome->schema.fingerprint() != schema_.fingerprint();
    returned_at_ = Now();
    {
      MutexLock lock(mutex_);
      handover_.reset();
      items_.swap(outcome->items);
      if (cancelled_) items_->Cancel();
    }
    return Next(TimeLeft(deadline));
  }

  Core& core_;
  const Schema schema_;
  const absl::Duration patience_;
  const Reinstall reinstall_;

  // Only the subscriber's thread changes the two pointers, so it reads them without the lock.
  Mutex mutex_;
  std::unique_ptr<ItemSource> items_;
  std::shared_ptr<Handover> handover_;  // During an outage.
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;

  bool has_evolved_ = false;
  std::optional<Instant> returned_at_;  // Until an event comes.
  Instant deadline_;
  absl::Status cause_;
};

}  // namespace

std::unique_ptr<ItemSource> Rejoining(Core& core, Installed first, absl::Duration patience,
                                      Reinstall reinstall) {
  return std::make_unique<RejoiningSource>(core, std::move(first), patience, std::move(reinstall));
}

absl::Status CheckSameResults(const Schema& now, const Schema& promised) {
  return Prefixed("the type of its results has changed", CheckReadableAs(now, promised));
}

absl::Status ForeseeSameResults(Core& core, const QueryRequest& request, const Schema& promised) {
  Sources sources;
  const absl::StatusOr<std::vector<CompiledRule>> rules =
      CompileAt(core, request.text, request.from, nullptr, sources);
  if (!rules.ok()) return absl::OkStatus();
  return CheckSameResults(std::ranges::find_if(*rules, &CompiledRule::is_last)->output.schema,
                          promised);
}

}  // namespace dquob
