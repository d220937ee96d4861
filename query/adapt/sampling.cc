// When an ordering takes a sample, and which of them it keeps.
#include <algorithm>
#include <chrono>
#include <utility>

#include "query/adapt/board.h"
#include "query/adapt/ordering.h"

namespace dquob {
namespace {

// Of one interval.
constexpr size_t kLeastSamples = 16;
constexpr size_t kMostSamples = 64;

// More samples than this allows would only replace one another.
constexpr Nanos kLeastRest = std::chrono::milliseconds(1);
// After so long a wait, the stream has slowed down by far.
constexpr Nanos kLongWait = std::chrono::milliseconds(100);
constexpr Nanos kOrdinarySample = std::chrono::microseconds(5);
// Charged when it is asked for, which keeps thousands from being prepared at once.
constexpr Nanos kTimeToPrepareAStep = std::chrono::microseconds(10);

// What is done to the gap between samples, which so settles at what there is time for.
constexpr double kSlower = 2;
constexpr double kFaster = 0.75;
constexpr double kMuchFaster = 0.125;

}  // namespace

void Ordering::Join(std::shared_ptr<OrderingBoard> board, uint64_t id, std::string rule_name) {
  board_ = std::move(board);
  id_ = id;
  rule_name_ = std::move(rule_name);
  const MutexLock control(control_);
  reordered_at_ = rests_until_ = Now();
}

void Ordering::Prepare() {
  const MutexLock control(control_);
  if (prepared_) return;
  OnPrepare();
  const MutexLock lock(mutex_);
  reservoir_.reserve(kMostSamples * info_.steps.size());
  prepared_ = true;
}

Instant Ordering::Now() const { return watched() ? board_->Now() : Instant(); }

bool Ordering::BeginSample(Countdown& countdown) {
  began_ = Now();
  if (!watched() || began_ < rests_until_ || !board_->HasTime(began_)) {
    countdown.Restart(kSlower);
    return false;
  }
  if (prepared_) return true;
  if (!waiting_) board_->Spend(began_, kTimeToPrepareAStep * info_.steps.size());
  AskForAttention();
  countdown.Restart(1);
  return false;
}

void Ordering::EndSample(std::span<const StepResult> results, double needed_ns,
                         Countdown& countdown) {
  size_t offered = 0;
  {
    const MutexLock lock(mutex_);
    offered = ++offered_;
    if (offered <= kMostSamples) {
      reservoir_.insert(reservoir_.end(), results.begin(), results.end());
    } else if (const size_t row = random_() % offered; row < kMostSamples) {
      std::ranges::copy(results, &reservoir_[row * results.size()]);
    }
  }
  if (offered >= kLeastSamples) AskForAttention();

  const bool is_overdue = began_ - rests_until_ > kLongWait && board_->HasTime(began_ - kLongWait);
  countdown.Restart(is_overdue ? kMuchFaster : kFaster);
  const Instant now = Now();
  // A sample during which the thread lost its core must not put off the next for seconds.
  const Nanos spent = std::clamp(now - began_ - Nanos(static_cast<int64_t>(needed_ns)), Nanos(0),
                                 4 * std::max(usually_spent_, kOrdinarySample));
  usually_spent_ += (spent - usually_spent_) / 4;
  board_->Spend(now, spent);
  // One ordering may take half of the board's time, so that a costly one cannot starve the rest.
  rests_until_ = now + std::max(kLeastRest, 2 * OrderingBoard::kRestPerWork * spent);
}

StepResults Ordering::TakeInterval() {
  const MutexLock lock(mutex_);
  if (offered_ < kLeastSamples) return {};
  StepResults samples = reservoir_;
  reservoir_.clear();
  offered_ = 0;
  return samples;
}

void Ordering::AskForAttention() {
  if (!waiting_.exchange(true)) board_->Call(id_);
}

}  // namespace dquob
