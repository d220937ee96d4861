// Publishes 40 frames of 75 kB a second, and knows nothing of its viewers' links. It prints its
// endpoint, and starts when the first viewer comes.
// Usage: level_of_service_camera [SECONDS [ENDPOINT]]
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "examples/or_exit.h"

int main(int argc, char** argv) {
  constexpr int kFramesPerSecond = 40;
  const int64_t seconds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 20;
  auto node = OrExit(dquob::Node::Create({.listen = {argc > 2 ? argv[2] : "tcp://127.0.0.1:*"}}));
  const auto schema = OrExit(dquob::Schema::FromText("table Frame { n: long; pixels: [ubyte]; }"));
  auto frames = OrExit(node.Advertise("frames", schema));
  std::cout << node.endpoints()[0] << '\n' << std::flush;
  OrExit(frames.WaitForSubscribers(1));

  const std::vector<uint8_t> pixels(75'000);
  dquob::RecordBuilder frame(schema);
  const absl::Time start = absl::Now();
  for (int64_t n = 0; n < seconds * kFramesPerSecond; ++n) {
    absl::SleepFor(start + absl::Seconds(n) / kFramesPerSecond - absl::Now());
    OrExit(frames.Publish(OrExit(frame.Set("n", n).Set("pixels", pixels).Finish())));
  }
  OrExit(frames.Close());
  OrExit(node.Shutdown());
}
