// Judges, from the times of events, which taps should leave Publish and how many may return.
#include <algorithm>
#include <functional>
#include <utility>

#include "channels/deferred/inline_limit.h"

namespace dquob {
namespace {

constexpr int kWindowEvents = 64;
// A window closes early, after this many, if it has already used up the time of a whole one.
constexpr int kLeastWindowEvents = 8;
constexpr uint32_t kLongestSampleGap = 31;
// For while the taps take less than this part of the limit, and reading the clock would show.
constexpr uint32_t kLongestRestfulGap = 509;
constexpr double kRestfulPart = 1.0 / 32;
// Beside an event that takes this long, reading the clock costs nothing.
constexpr double kAlwaysTimedNs = 4000;
// Taps leave until this much of the limit is used, and return only if it would not be passed.
constexpr double kFill = 0.75;
constexpr int kMostPatience = 1024;

}  // namespace

void InlineLimit::Observe(double ns) {
  random_ = random_ * 1664525 + 1013904223;
  eager_samples_ -= eager_samples_ > 0 ? 1 : 0;
  const bool is_eager = eager_samples_ > 0 || costs_ || std::max(ns, mean_ns_) > kAlwaysTimedNs;
  // The gaps vary, so that data with a period cannot hide between them.
  const auto limit_ns = static_cast<double>(limit_.count());
  const bool is_restful = deferred_.empty() && std::max(ns, mean_ns_) < kRestfulPart * limit_ns;
  until_sample_ =
      is_eager ? 1 : 1 + (random_ >> 16) % (is_restful ? kLongestRestfulGap : kLongestSampleGap);

  ++window_.events;
  window_.sum_ns += ns;
  window_.longest_ns = std::max(window_.longest_ns, ns);
  const bool is_spent =
      window_.events >= kLeastWindowEvents && window_.total_ns() > limit_ns * kWindowEvents;
  if (window_.events < kWindowEvents && !is_spent) return;

  const Window window = std::exchange(window_, {});
  if (costs_) return ChooseDearest(window);
  mean_ns_ = window.mean_ns();
  if (mean_ns_ <= limit_ns) return CountReturnable();
  to_recall_ = 0;
  if (!to_defer_.empty() || taps_.NewestDeferrable(1).empty()) return;
  costs_.emplace();
  until_sample_ = 1;
}

void InlineLimit::ChooseDearest(const Window& window) {
  std::vector<std::pair<double, uint64_t>> dearest;
  for (const auto& [serial, ns] : *costs_) {
    const Tap* const tap = taps_.Find(serial);
    if (tap != nullptr && tap->mode_.deferrable) dearest.emplace_back(ns / window.events, serial);
  }
  costs_.reset();
  std::ranges::sort(dearest, std::greater());
  double left_ns = mean_ns_;
  for (const auto& [ns, serial] : dearest) {
    if (left_ns <= kFill * static_cast<double>(limit_.count())) break;
    to_defer_.push_back(serial);
    left_ns -= ns;
  }
  if (to_defer_.empty()) {
    // The time goes on looking taps up, or on ones that these events did not reach.
    for (const uint64_t serial : taps_.NewestDeferrable(kWindowEvents)) to_defer_.push_back(serial);
  }
  if (std::exchange(has_recalled_, false)) patience_ = std::min(2 * patience_ + 1, kMostPatience);
  waited_ = 0;
}

void InlineLimit::CountReturnable() {
  if (deferred_.empty() || limit_ == Nanos::zero() || waited_++ < patience_) return;
  const DeferredTaps::Cost cost = deferred_taps_->cost();
  const uint64_t events = cost.events - deferred_cost_.events;
  if (events < kLeastWindowEvents) return;
  const double all_ns =
      static_cast<double>(cost.ns - deferred_cost_.ns) / static_cast<double>(events);
  const double room_ns = std::max(0.0, kFill * static_cast<double>(limit_.count()) - mean_ns_);
  const double share = all_ns <= room_ns ? 1 : room_ns / all_ns;
  to_recall_ = static_cast<size_t>(share * static_cast<double>(deferred_.size()));
  deferred_cost_ = cost;
  waited_ = 0;
}

}  // namespace dquob
