#include "tests/simulator/env/timeline.h"

#include <algorithm>
#include <utility>

namespace dquob::sim {
namespace {

constexpr auto kIsLater = [](const auto& one, const auto& other) {
  return one.time != other.time ? one.time > other.time : one.order > other.order;
};

}  // namespace

void Timeline::At(Nanos time, Step step) {
  heap_.push_back({std::max(time, now_), ++last_order_, std::move(step)});
  std::ranges::push_heap(heap_, kIsLater);
}

bool Timeline::RunUntil(const std::function<bool()>& done, Nanos patience) {
  const Nanos limit = now_ + patience;
  while (!done()) {
    if (is_exhausted()) return false;
    if (heap_.empty() || heap_.front().time > limit) {
      now_ = limit;
      return false;
    }
    std::ranges::pop_heap(heap_, kIsLater);
    const Due due = std::move(heap_.back());
    heap_.pop_back();
    now_ = due.time;
    ++steps_;
    is_in_step_ = true;
    due.step();
    is_in_step_ = false;
  }
  return true;
}

void Timeline::RunFor(Nanos duration) {
  RunUntil([] { return false; }, duration);
}

}  // namespace dquob::sim
