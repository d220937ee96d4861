#include "quoblet/housekeeping.h"

#include "quoblet/core.h"

namespace dquob {

Housekeeping::Housekeeping(Core& core) : core_(core), ticker_(core.loop()) {}

void Housekeeping::WatchRule(const std::string& /*name*/, const std::shared_ptr<Stage>& stage) {
  if (stage->stateful() && core_.IsOpenToTheWorld()) ticker_.Add(stage);
}

void Housekeeping::WatchSubscription(uint64_t /*id*/, const Stages& stages) {
  for (const auto& [name, stage] : stages) WatchRule(name, stage);
}

}  // namespace dquob
