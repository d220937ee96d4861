#include "store/mcap/implied_progress.h"

#include <algorithm>

namespace dquob::mcap {
namespace {

// As on a live channel, progress is told after so many events or so much time.
constexpr size_t kTellEvery = 64;
constexpr int64_t kTellAfterNs = 20'000'000;
// With more topics than this to tell, it is told less often, which keeps the cost for each event.
constexpr size_t kTopicsPerEvent = 4;

}  // namespace

void ImpliedProgress::Clock::Measure(int64_t time_ns) {
  greatest_ns = std::max(greatest_ns, time_ns);
  lateness_ns = std::max(lateness_ns, greatest_ns - time_ns);
}

ImpliedProgress::Clock& ImpliedProgress::ClockOf(size_t topic) {
  if (topic >= topics_.size()) topics_.resize(topic + 1, {.lateness_ns = default_lateness_ns_});
  return topics_[topic];
}

void ImpliedProgress::Survey(size_t topic, int64_t time_ns) {
  ClockOf(topic).Measure(time_ns);
  whole_.Measure(time_ns);
}

void ImpliedProgress::EndSurvey() {
  for (Clock& clock : topics_) clock.greatest_ns = -1;
  whole_.greatest_ns = -1;
  surveyed_ = true;
}

bool ImpliedProgress::Observe(size_t topic, int64_t time_ns) {
  Clock& clock = ClockOf(topic);
  clock.greatest_ns = std::max(clock.greatest_ns, time_ns);
  whole_.greatest_ns = std::max(whole_.greatest_ns, time_ns);
  if (++untold_ * kTopicsPerEvent < topics_.size()) return false;
  if (untold_ < kTellEvery && whole_.greatest_ns - kTellAfterNs < told_at_ns_) return false;
  untold_ = 0;
  told_at_ns_ = whole_.greatest_ns;
  return true;
}

int64_t ImpliedProgress::TimeOf(size_t topic) {
  return std::max(ClockOf(topic).floor_ns(), surveyed_ ? whole_.floor_ns() : Progress::kNone);
}

}  // namespace dquob::mcap
