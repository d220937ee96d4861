#include "quoblet/dataflow/ticker.h"

#include <chrono>

#include "base/clock.h"
#include "quoblet/dataflow/running_rule.h"

namespace dquob {
namespace {

// A multiple of the beat on which channels pass their progress on, so one wake serves both.
constexpr Nanos kTickPeriod = std::chrono::milliseconds(40);

}  // namespace

void Ticker::Add(const std::shared_ptr<RunningRule>& rule) {
  if (rules_.empty()) SetTimer();
  rules_.push_back(rule);
}

void Ticker::SetTimer() {
  const Instant beat((env_.Now().time_since_epoch() / kTickPeriod + 1) * kTickPeriod);
  env_.loop().At(beat, [this] { Tick(); });
}

void Ticker::Tick() {
  const Instant now = env_.Now();
  std::erase_if(rules_, [&](const std::weak_ptr<RunningRule>& each) {
    const std::shared_ptr<RunningRule> rule = each.lock();
    return rule == nullptr || !rule->Tick(now);
  });
  if (!rules_.empty()) SetTimer();
}

}  // namespace dquob
