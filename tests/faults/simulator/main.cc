// Drives the real credit, parts, resume, scheduler and join code through cuts, delays and restarts,
// then heals the network and demands the whole answer. All that happens follows from the seed.
//
//   dquob_simulator COUNT [FIRST]    runs COUNT seeds, from FIRST or from 0
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "channels/zmq/system_env.h"
#include "tests/faults/simulator/pipeline.h"

namespace dquob::simulator {
namespace {

// One seed in this many is also run once for each frame, with its link cut just there.
constexpr uint64_t kSweepEvery = 200;
// Rounds of every move. Work passes through the relay's loop unseen, so one idle round is no stall.
constexpr int kIdleRoundsInAStall = 4;
constexpr int kRoundsInALivelock = 100'000;

Instant simulated_time;
std::string last_words;

// Raises the signal again, which by now has its default action.
void NameTheSeed(int signal) {
  if (write(STDERR_FILENO, last_words.data(), last_words.size()) >= 0) std::raise(signal);
}

Instant SimulatedNow() { return simulated_time += std::chrono::microseconds(10); }

struct Outcome {
  std::string fault;  // Empty if all is well.
  uint64_t frames = 0;
  uint64_t parts = 0;
  uint64_t cuts = 0;
  uint64_t restarts = 0;
};

class Simulation {
 public:
  Simulation(uint64_t seed, std::optional<uint64_t> cut_at)
      : weather_{.random = std::mt19937_64(seed), .cut_at = cut_at},
        scheduler_(RandomPolicy(), SimulatedNow) {
    simulated_time = {};
  }

  Outcome Run(bool stormy) {
    uint64_t storm = stormy ? weather_.Below(3000) : 0;
    // A subscriber that stays on has its query installed again, on the producers' next run.
    for (bool again = true; again && outcome_.fault.empty();) {
      Pipeline pipeline(weather_, network_, scheduler_);
      Storm(pipeline, storm);
      outcome_.fault = Heal(pipeline) ? pipeline.Verdict() : "it does not finish";
      if (weather_.protocol_broken) outcome_.fault = "a frame was refused";
      again = pipeline.failed();
      outcome_.restarts += again ? 1 : 0;
    }
    outcome_.frames = weather_.frames;
    outcome_.parts = weather_.parts;
    return outcome_;
  }

 private:
  Policy RandomPolicy() {
    return {.earliest_job_first = weather_.Below(2) == 0,
            .age_limit = std::chrono::microseconds(1 << weather_.Below(14)),
            .turn = std::chrono::microseconds(weather_.Below(100))};
  }

  // Makes random moves until the pipeline is over or `steps` are used up.
  void Storm(Pipeline& pipeline, uint64_t& steps) {
    const std::vector<Pipeline::Move> moves = pipeline.Moves();
    std::vector<uint64_t> delayed_until(moves.size());
    const uint64_t steps_per_cut = uint64_t{4} << weather_.Below(7);
    for (uint64_t step = 0; steps > 0 && !pipeline.over(); ++step, --steps) {
      const size_t link = weather_.Below(3);
      if (weather_.Below(steps_per_cut) == 0) {
        pipeline.link(link).Cut(/*stragglers=*/weather_.Below(2) == 0);
        ++outcome_.cuts;
      }
      if (weather_.Below(3000) == 0) pipeline.Expire(link);
      if (weather_.Below(100) == 0) pipeline.link(link).inbound()->Acknowledge();
      const size_t move = weather_.Below(moves.size());
      if (weather_.Below(100) == 0) delayed_until[move] = step + weather_.Below(500);
      if (step >= delayed_until[move]) moves[move]();
    }
  }

  // Gives every move its turn. No ping helps it along.
  bool Heal(Pipeline& pipeline) {
    const std::vector<Pipeline::Move> moves = pipeline.Moves();
    for (int round = 0, idle = 0; !pipeline.over(); ++round, ++idle) {
      if (idle > kIdleRoundsInAStall || round > kRoundsInALivelock) return false;
      const size_t first = weather_.Below(moves.size());
      for (size_t i = 0; i < moves.size(); ++i) {
        if (moves[(first + i) % moves.size()]()) idle = 0;
      }
    }
    return true;
  }

  Weather weather_;
  const std::shared_ptr<Env> env_ = NewSystemEnv();
  Network network_{*env_, "relay", Nanos::max()};
  Scheduler scheduler_;
  Outcome outcome_;
};

Outcome RunSeed(uint64_t seed) {
  Outcome outcome = Simulation(seed, std::nullopt).Run(/*stormy=*/true);
  if (seed % kSweepEvery != 0 || !outcome.fault.empty()) return outcome;
  if (Simulation(seed, std::nullopt).Run(/*stormy=*/true).frames != outcome.frames) {
    return {"the same seed ran differently a second time"};
  }
  for (uint64_t frame = 0;; ++frame, ++outcome.cuts) {
    const Outcome cut = Simulation(seed, frame).Run(/*stormy=*/false);
    if (!cut.fault.empty()) return {Cat("with a cut at frame ", frame, ", ", cut.fault)};
    if (cut.frames <= frame) return outcome;
  }
}

int Main(const std::vector<std::string>& words) {
  uint64_t count = 0;
  uint64_t first = 0;
  if (words.size() < 2 || words.size() > 3 || !absl::SimpleAtoi(words[1], &count) ||
      (words.size() == 3 && !absl::SimpleAtoi(words[2], &first))) {
    std::cerr << "Usage: dquob_simulator COUNT [FIRST_SEED]\n";
    return 2;
  }
  struct sigaction on_crash = {};
  on_crash.sa_handler = NameTheSeed;
  on_crash.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGABRT, SIGSEGV, SIGTERM}) sigaction(signal, &on_crash, nullptr);
  Outcome total;
  for (uint64_t seed = first; seed - first < count; ++seed) {
    last_words = Cat("seed ", seed, " was running when a signal came\n");
    const Outcome outcome = RunSeed(seed);
    if (!outcome.fault.empty()) {
      std::cerr << "seed " << seed << " fails: " << outcome.fault
                << "\nTo run it again: " << words[0] << " 1 " << seed << "\n";
      return 1;
    }
    total.frames += outcome.frames;
    total.parts += outcome.parts;
    total.cuts += outcome.cuts;
    total.restarts += outcome.restarts;
  }
  std::cout << count << " seeds passed: " << total.frames << " frames, " << total.parts
            << " of them parts, " << total.cuts << " cuts, " << total.restarts << " restarts\n";
  return 0;
}

}  // namespace
}  // namespace dquob::simulator

int main(int argc, char** argv) { return dquob::simulator::Main({argv, argv + argc}); }
