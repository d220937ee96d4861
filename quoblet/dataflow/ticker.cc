#include "quoblet/dataflow/ticker.h"

#include <chrono>

#include "base/clock.h"
#include "quoblet/dataflow/running_rule.h"

namespace dquob {
namespace {

// A multiple of the beat on which channels pass their progress on, so one wake serves both.
constexpr Nanos kTickPeriod = std::chrono::milliseconds(40);

}  // namespace

void Ticker::Add(const std::shared_ptr<RunningRule>& running_rule) {
  if (running_rules_.empty()) SetTimer();
  running_rules_.insert(running_rule);
}

void Ticker::SetTimer() {
  loop_.At(Instant((Now().time_since_epoch() / kTickPeriod + 1) * kTickPeriod), [this] { Tick(); });
}

void Ticker::Tick() {
  for (auto entry = running_rules_.begin(); entry != running_rules_.end();) {
    const std::shared_ptr<RunningRule> running_rule = entry->lock();
    if (running_rule == nullptr || !running_rule->stateful() ||
        running_rule->outputs().front()->channel()->ended()) {
      entry = running_rules_.erase(entry);
    } else {
      running_rule->task()->Tick();
      ++entry;
    }
  }
  if (!running_rules_.empty()) SetTimer();
}

}  // namespace dquob
