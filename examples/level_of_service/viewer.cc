// Subscribes to the camera with the rules in a file, and prints what came of each second's frames.
// Its latencies are right only if it shares the camera's clock.
// Usage: level_of_service_viewer ENDPOINT RULES.sql
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>

#include "absl/time/clock.h"
#include "dquob/node.h"
#include "examples/or_exit.h"

int main(int argc, char** argv) {
  std::ostringstream rules;
  if (argc != 3 || !(rules << std::ifstream(argv[2]).rdbuf())) {
    std::cerr << "Usage: level_of_service_viewer ENDPOINT RULES.sql\n";
    return 2;
  }
  auto node = OrExit(dquob::Node::Create({.name = "viewer"}));
  auto frames = OrExit(node.Subscribe(
      rules.str(), {.from = {argv[1]},
                    .parameters = {{"viewer", "viewer"}, {"target", 1.0}, {"full_rate", 3e6}},
                    .placement = dquob::Placement::kSource,
                    .text_name = argv[2]}));

  constexpr int64_t kSecond = 1'000'000'000;
  std::optional<int64_t> start_ns;
  int64_t second = 0;
  int count = 0;
  int64_t worst_ns = 0;
  const auto report = [&] {
    std::cout << "second " << second++ << ": " << count << " frames, worst latency "
              << worst_ns / 1'000'000 << " ms\n"
              << std::flush;
    worst_ns = count = 0;
  };
  for (dquob::Item item = OrExit(frames.Next()); true; item = OrExit(frames.Next())) {
    if (const dquob::Event* event = item.event()) {
      const int64_t taken_ns = event->envelope.time_ns;
      start_ns = start_ns.value_or(taken_ns);
      while (taken_ns >= *start_ns + (second + 1) * kSecond) report();
      ++count;
      worst_ns = std::max(worst_ns, absl::GetCurrentTimeNanos() - taken_ns);
    } else if (const dquob::Gap* gap = item.gap()) {
      std::cerr << gap->ToString() << '\n';
    } else if (const dquob::End* end = item.end()) {
      OrExit(end->status);
      break;
    }
  }
  report();
}
