// Reviewing and changing an order. Taking samples is in sampling.cc.
#include "query/adapt/ordering.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "query/adapt/board.h"

namespace dquob {
namespace {

// A gain must show in each of this many intervals running.
constexpr size_t kIntervals = 3;
constexpr double kReorderHalfLifeSeconds = 300;

double SecondsBetween(Instant from, Instant to) {
  return std::chrono::duration<double>(to - from).count();
}

}  // namespace

Ordering::Ordering(Info info) : info_(std::move(info)), order_(info_.steps.size()) {
  std::iota(order_.begin(), order_.end(), 0);
}

Ordering::~Ordering() {
  if (watched()) board_->Remove(id_, rule_name_);
}

std::optional<OrderReport> Ordering::Review() {
  const MutexLock control(control_);
  StepResults latest = TakeInterval();
  if (latest.empty()) return std::nullopt;
  if (intervals_.size() == kIntervals) intervals_.erase(intervals_.begin());
  intervals_.push_back(std::move(latest));

  const Order current = order();
  const StepResults pooled = Pooled();
  const std::vector<StepEstimate> estimates = EstimateSteps(info_.steps, pooled);
  const Forecast forecast(estimates, pooled);
  best_ = info_.order_matters ? forecast.Best(current) : current;

  const Instant now = Now();
  OrderReport report{.order_id = id_,
                     .rule_name = rule_name_,
                     .place = info_.place,
                     .steps = Spell(current),
                     .best_steps = Spell(best_),
                     .samples = pooled.size() / current.size(),
                     .cost_ns = forecast.Cost(current),
                     .best_cost_ns = forecast.Cost(best_),
                     .age = SecondsBetween(reordered_at_, now),
                     .reorders = reorders_,
                     .recent_reorders = RecentReorders(now)};
  if (intervals_.size() < kIntervals) return report;
  for (const StepResults& interval : intervals_) {
    const Forecast own(estimates, interval);
    const double gain = own.Cost(current) / own.Cost(best_);
    report.gain = std::min(report.gain.value_or(gain), gain);
  }
  return report;
}

StepResults Ordering::Pooled() const {
  StepResults pooled;
  for (const StepResults& interval : intervals_) {
    pooled.insert(pooled.end(), interval.begin(), interval.end());
  }
  return pooled;
}

void Ordering::Reorder() {
  const MutexLock control(control_);
  if (!best_.empty() && Adopt(best_)) NoteReorder();
}

void Ordering::Shuffle(uint64_t seed) {
  const MutexLock control(control_);
  Order shuffled = order();
  std::mt19937_64 random(seed);
  std::ranges::shuffle(shuffled, random);
  if (Adopt(shuffled)) NoteReorder();
}

void Ordering::Inherit(const Ordering& previous) {
  if (previous.info_.place != info_.place ||
      !std::ranges::equal(previous.info_.steps, info_.steps, {}, &OrderedStep::text,
                          &OrderedStep::text)) {
    return;
  }
  const Order inherited = previous.order();
  const MutexLock control(control_);
  Adopt(inherited);
}

bool Ordering::Adopt(const Order& order) {
  {
    const MutexLock lock(mutex_);
    if (order == order_) return false;
    order_ = order;
  }
  changed_ = true;
  OnReorder(order);
  return true;
}

void Ordering::NoteReorder() {
  const Instant now = Now();
  recent_reorders_ = RecentReorders(now) + 1;
  reordered_at_ = now;
  ++reorders_;
}

double Ordering::RecentReorders(Instant now) const {
  return recent_reorders_ *
         std::exp2(-SecondsBetween(reordered_at_, now) / kReorderHalfLifeSeconds);
}

Order Ordering::order() const {
  const MutexLock lock(mutex_);
  return order_;
}

std::string Ordering::Spell(const Order& order) const {
  std::vector<std::string> texts;
  for (const size_t step : order) texts.push_back(info_.steps[step].text);
  texts.insert(texts.end(), info_.fixed.begin(), info_.fixed.end());
  return absl::StrJoin(texts, info_.separator);
}

}  // namespace dquob
