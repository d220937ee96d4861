#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/status.h"
#include "channels/pacer.h"
#include "cli/demo/atmosphere.h"
#include "cli/demo/scenes.h"
#include "cli/io/interrupt.h"

namespace dquob::demo {

absl::Status Broadcast(Node& node, std::optional<uint64_t> days) {
  DQUOB_ASSIGN_OR_RETURN(const Schema schema, Atmosphere::GridSchema());
  DQUOB_ASSIGN_OR_RETURN(
      Publisher grids, node.Advertise("atmosphere", schema, {.step = "timestep", .retain = true}));
  Atmosphere model;
  Pacer pacer({.rate = Atmosphere::kStepsPerDay});
  for (uint64_t step = 0; !days || step < *days * Atmosphere::kStepsPerDay; ++step) {
    DQUOB_RETURN_IF_ERROR(cli::Sleep(pacer.Delay(0, absl::FromChrono(Now().time_since_epoch()))));
    DQUOB_RETURN_IF_ERROR(grids.Publish(model.Step()));
  }
  return grids.Close();
}

}  // namespace dquob::demo
