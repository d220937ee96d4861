// Publishes a day of readings, built by field name with no generated code.
// Usage: by_name_producer [ENDPOINT]
#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "examples/or_exit.h"

int main(int argc, char** argv) {
  auto node =
      OrExit(dquob::Node::Create({.listen = {argc > 1 ? argv[1] : "tcp://127.0.0.1:7400"}}));
  const auto schema = OrExit(
      dquob::Schema::FromText("table Reading { site: string; hour: int; ozone_ppb: float; }"));
  auto readings = OrExit(node.Advertise("readings", schema, {.allow_blocking = true}));
  OrExit(readings.WaitForSubscribers(1));

  dquob::RecordBuilder builder(schema);
  for (int hour = 0; hour < 24; ++hour) {
    builder.Set("site", "Oslo").Set("hour", hour).Set("ozone_ppb", 20 + 2.5 * hour);
    OrExit(readings.Publish(OrExit(builder.Finish())));
  }
  OrExit(readings.Close());
  OrExit(node.Shutdown());
}
