#include "query/join/eager_stage.h"

#include <algorithm>

namespace dquob::join {

EagerStage::EagerStage(const Setting& setting) : Stage(setting, {}, {}) {
  if (plan_.right_outer) reach_.emplace(work_.plan, Depth() + 1);
}

void EagerStage::Dismiss(Entry& entry) {
  const bool is_left = entry.store == &left_;
  if (!entry.matched && (is_left ? plan_.outer : plan_.right_outer)) {
    entry.store->Load(entry, work_.tuple);
    if (entry.bucket != nullptr) {
      is_left ? ConcludeLeft() : ConcludeRight();
    } else {
      is_left ? PassOnUnmatched() : PassOnRightAlone();
    }
  }
  entry.store->Remove(entry);
}

bool EagerStage::AwaitsProgress(Entry& entry) const {
  const int64_t at = Store::ExpiryOf(entry);
  if (entry.store == &left_) {
    const Deadline& deadline = plan_.left_deadline;
    return LeftIsDone(at - Unreported(plan_.left_expiry.right)) ||
           (deadline.exists() && LeftIsDue(DeadlineOf(entry) - Unreported(deadline.clocks[0])));
  }
  const Deadline& deadline = plan_.right_deadline;
  return RightIsDone(at, least_left_ + UnreportedOnLeft(plan_.right_expiry.left)) ||
         (deadline.exists() &&
          DeadlineOf(entry) < least_for_deadline_ + UnreportedOnLeft(deadline.clocks[0]));
}

[[gnu::flatten]] void EagerStage::Expire() {
  if (plan_.standing) return;
  const auto dismiss_before = [&](const Ordered& entries, Wide end) {
    while (!entries.empty() && entries.first()->value < end) Dismiss(*entries.first()->entry);
  };
  const auto least_of = [&](const std::vector<Clock>& clocks, Wide least) {
    for (const Clock clock : clocks) least = std::min(least, frontier_[clock.position()]);
    return least;
  };
  const Band& left = plan_.left_expiry;
  dismiss_before(left_.all(), right_window().Reached(left.right) - left.high);
  if (plan_.left_deadline.exists()) dismiss_before(DeadlinesOf(left_), LeastRight());

  least_left_ = least_of(plan_.stand_ins, frontier_[plan_.right_expiry.left.position()]);
  dismiss_before(right_.all(), least_left_ + plan_.right_expiry.low);
  if (!plan_.right_deadline.exists()) return;
  least_for_deadline_ = least_of(plan_.right_deadline.clocks, kEnded);
  dismiss_before(DeadlinesOf(right_), least_for_deadline_);
}

[[gnu::noinline]] Wide EagerStage::LeastRight() const {
  Wide least = kEnded;
  for (const Clock clock : plan_.left_deadline.clocks) {
    least = std::min(least, right_window().Reached(clock));
  }
  return least;
}

[[gnu::noinline]] void EagerStage::ConcludeLeft() {
  if (!plan_.outer) return;
  const int64_t left = work_.tuple[plan_.index.left];
  if (MayHaveEvicted(left + plan_.index.low, left + plan_.index.high)) {
    WithholdLeft();
  } else {
    PassOnUnmatched();
  }
}

[[gnu::noinline]] void EagerStage::ConcludeRight() {
  if (!plan_.right_outer) return;
  if (MayHaveMissedLeft(work_.tuple[plan_.input]->event.envelope)) {
    Withhold(plan_.input);
  } else {
    PassOnRightAlone();
  }
}

[[gnu::noinline]] void EagerStage::PassOnRightAlone() {
  if (!plan_.right_outer) return;
  for (const size_t input : left_.layout().inputs) work_.tuple.Set(input, nullptr);
  PassOn();
}

bool EagerStage::MayHaveMissedLeft(const Envelope& right) const {
  for (size_t input = 0; input < missing_.size(); ++input) {
    if (!missing_[input] || !reach_) continue;
    const Progress last = reach_->Of(input, *missing_[input], plan_.input);
    if (right.time_ns <= last.time_ns && right.step <= last.step) return true;
  }
  return false;
}

}  // namespace dquob::join
