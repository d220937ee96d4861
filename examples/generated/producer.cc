// Publishes a day of readings, built with the types that flatc generated.
// Usage: generated_producer [ENDPOINT]
#include "dquob/node.h"
#include "examples/or_exit.h"
#include "examples/reading_bfbs_generated.h"
#include "examples/reading_generated.h"

int main(int argc, char** argv) {
  auto node =
      OrExit(dquob::Node::Create({.listen = {argc > 1 ? argv[1] : "tcp://127.0.0.1:7400"}}));
  using Embedded = air::ReadingBinarySchema;
  const auto schema = OrExit(dquob::Schema::FromBinary({Embedded::data(), Embedded::size()}));
  auto readings = OrExit(node.Advertise("readings", schema, {.allow_blocking = true}));
  OrExit(readings.WaitForSubscribers(1));

  for (int hour = 0; hour < 24; ++hour) {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(air::CreateReadingDirect(builder, "Oslo", hour, 20 + 2.5F * hour));
    OrExit(readings.Publish(builder));
  }
  OrExit(readings.Close());
  OrExit(node.Shutdown());
}
