#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_PLACEMENT_NAME_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_PLACEMENT_NAME_H_

#include <string>

#include "base/status.h"
#include "dquob/subscription.h"

namespace dquob {

// As `--at` spells it.
inline const char* NameOf(Placement placement) {
  if (placement == Placement::kAuto) return "auto";
  if (placement == Placement::kSource) return "source";
  return placement == Placement::kRelay ? "relay" : "sink";
}

// "at the sink, as ...".
inline std::string Describe(const PlacementChoice& choice) {
  return Cat("at the ", NameOf(choice.placement), ", as ", choice.reason);
}

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_PLACEMENT_NAME_H_
