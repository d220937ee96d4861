#include "quoblet/ticker.h"

#include <chrono>

#include "channels/clock.h"
#include "quoblet/stage.h"

namespace dquob {
namespace {

// A multiple of the beat on which channels pass their progress on, so one wake serves both.
constexpr Nanos kTickPeriod = std::chrono::milliseconds(40);

}  // namespace

void Ticker::Add(const std::shared_ptr<Stage>& stage) {
  if (stages_.empty()) SetTimer();
  stages_.insert(stage);
}

void Ticker::SetTimer() {
  loop_.At(Instant((Now().time_since_epoch() / kTickPeriod + 1) * kTickPeriod), [this] { Tick(); });
}

void Ticker::Tick() {
  for (auto entry = stages_.begin(); entry != stages_.end();) {
    const std::shared_ptr<Stage> stage = entry->lock();
    if (stage == nullptr || !stage->stateful() || stage->outputs().front()->channel()->ended()) {
      entry = stages_.erase(entry);
    } else {
      stage->task()->Tick();
      ++entry;
    }
  }
  if (!stages_.empty()) SetTimer();
}

}  // namespace dquob
