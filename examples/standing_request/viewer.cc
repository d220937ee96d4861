// Asks the model for one region of the upper stratosphere a day, and moves the region twice. Only
// the tiles that overlap the latest request cross the network.
// Usage: standing_request_viewer [ENDPOINT]
#include <iostream>
#include <string>

#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "examples/or_exit.h"

namespace {

constexpr char kRule[] = R"(
  CREATE RULE C:1 ON Data_Ev, Request_Ev IF
    SELECT Data_Ev
    FROM Data_Ev AS d, Request_Ev [LATEST] AS r
    WHERE d.lat_min < r.lat_max AND r.lat_min < d.lat_max
      AND d.lon_min < r.lon_max AND r.lon_min < d.lon_max
      AND d.level_min >= 30 AND d.timestep % 12 = 0)";

struct Region {
  const char* name;
  int lat_min, lat_max, lon_min, lon_max;
};

constexpr Region kTour[] = {
    {"Amazon", -15, -1, 285, 310}, {"Ross Sea", -78, -70, 160, 179}, {"Svalbard", 76, 81, 10, 35}};

int Field(const dquob::Record& tile, const char* name) { return OrExit(tile[name].Get<int>()); }

// Tiles of the last region may still be on their way.
dquob::Record NextTileOver(const Region& region, dquob::Subscription& tiles) {
  while (true) {
    const dquob::Item item = OrExit(tiles.Next());
    if (item.end()) OrExit(absl::AbortedError("the model has stopped"));
    if (!item.event()) continue;
    const dquob::Record& tile = item.event()->record;
    if (Field(tile, "lat_min") <= region.lat_min && region.lat_min < Field(tile, "lat_max")) {
      return tile;
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string model = argc > 1 ? argv[1] : "tcp://127.0.0.1:7400";
  auto node = OrExit(dquob::Node::Create());
  const auto schema = OrExit(dquob::Schema::FromText(
      "table Request_Ev { lat_min: int; lat_max: int; lon_min: int; lon_max: int; }"));
  auto requests =
      OrExit(node.Advertise("Request_Ev", schema, {.allow_blocking = true, .to = model}));
  auto tiles =
      OrExit(node.Subscribe(kRule, {.from = {model}, .placement = dquob::Placement::kSource}));

  dquob::RecordBuilder request(schema);
  for (const Region& region : kTour) {
    request.Set("lat_min", region.lat_min).Set("lat_max", region.lat_max);
    request.Set("lon_min", region.lon_min).Set("lon_max", region.lon_max);
    OrExit(requests.Publish(OrExit(request.Finish())));
    const dquob::Record tile = NextTileOver(region, tiles);
    std::cout << region.name << ": day " << Field(tile, "timestep") / 12 << ", tile at latitude "
              << Field(tile, "lat_min") << ", longitude " << Field(tile, "lon_min") << ", level "
              << Field(tile, "level_min") << '\n';
  }

  for (const dquob::SubscriberStats& one : OrExit(node.Stats({model})).subscribers) {
    std::cout << "the model sent " << one.counters.events_out << " of " << one.counters.events_in
              << " events\n";
  }
  OrExit(requests.Close());
  tiles.Close();
  OrExit(node.Shutdown());
}
