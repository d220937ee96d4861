#include "query/join/echoes.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace dquob::join {
namespace {

// How many losses one input may be ahead of another.
constexpr size_t kMostHeard = 4096;

}  // namespace

Echoes::Echoes(std::span<const InputPlan> inputs) {
  const auto channel_of = [](const InputPlan& input) { return input.window.info.channel; };
  for (const InputPlan& input : inputs) {
    const bool shared = std::ranges::count(inputs, channel_of(input), channel_of) > 1;
    channels_.push_back(shared ? channel_of(input) : "");
  }
}

bool Echoes::Repeats(size_t input, const Envelope& late) {
  return !channels_[input].empty() &&
         Hear(input, Cat("event ", late.producer.epoch(), " ", late.sequence, " ", late.time_ns));
}

bool Echoes::Repeats(size_t input, const Gap& gap) {
  // Each input has a queue of its own, which loses events of its own.
  if (channels_[input].empty() || gap.reason == Gap::Reason::kSlowSubscriber ||
      gap.reason == Gap::Reason::kSuperseded) {
    return false;
  }
  return Hear(input, gap.ToString());
}

bool Echoes::Hear(size_t input, const std::string& what) {
  const auto [entry, is_new] = heard_.try_emplace(Cat(what, " on ", channels_[input]));
  std::vector<uint64_t>& times = entry->second;
  if (is_new) {
    times.resize(channels_.size());
    if (ring_.size() < kMostHeard) {
      ring_.push_back(entry);
    } else {
      heard_.erase(std::exchange(ring_[oldest_++ % kMostHeard], entry));
    }
  }
  // Two losses can look alike, so there have been as many as any one input has brought.
  const uint64_t known = std::ranges::max(times);
  return ++times[input] <= known;
}

}  // namespace dquob::join
