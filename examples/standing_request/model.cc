// A model that publishes ozone in tiles. It knows nothing of regions: a viewer's rule runs here,
// and the viewer steers it by publishing requests to this node. It runs until the viewer leaves.
// Usage: standing_request_model [ENDPOINT]
#include <array>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "examples/or_exit.h"

int main(int argc, char** argv) {
  auto node = OrExit(dquob::Node::Create(
      {.listen = {argc > 1 ? argv[1] : "tcp://127.0.0.1:7400"}, .accept_channels = true}));
  const auto schema = OrExit(dquob::Schema::FromText(R"(
    table Data_Ev {
      timestep: int;
      level_min: int;
      lat_min: int; lat_max: int; lon_min: int; lon_max: int;
      ozone_ppm: [float];
    })"));
  auto data = OrExit(node.Advertise("Data_Ev", schema, {.allow_blocking = true}));
  OrExit(data.WaitForSubscribers(1));

  dquob::RecordBuilder tile(schema);
  for (int timestep = 0; data.WaitForSubscribers(1, absl::ZeroDuration()).ok(); ++timestep) {
    for (const int level : {0, 30}) {
      for (int lat = -90; lat < 90; lat += 45) {
        for (int lon = 0; lon < 360; lon += 90) {
          std::array<float, 256> ozone_ppm;
          ozone_ppm.fill(level < 30 ? 0.05F : 8.0F);
          tile.Set("timestep", timestep).Set("level_min", level).Set("ozone_ppm", ozone_ppm);
          tile.Set("lat_min", lat).Set("lat_max", lat + 45);
          tile.Set("lon_min", lon).Set("lon_max", lon + 90);
          OrExit(data.Publish(OrExit(tile.Finish())));
        }
      }
    }
    absl::SleepFor(absl::Milliseconds(5));  // A real model would compute here.
  }
  OrExit(data.Close());
  OrExit(node.Shutdown());
}
