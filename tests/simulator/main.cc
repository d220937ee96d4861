// Runs whole nodes in simulated time, and holds each reader to SQL's answer or a Gap. All that
// happens follows from the seed.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "tests/simulator/choose.h"
#include "tests/simulator/crowd.h"
#include "tests/simulator/simulation.h"
#include "tests/simulator/verdict.h"

namespace dquob::sim {
namespace {

constexpr char kUsage[] = R"(Usage: dquob_node_simulator [OPTION...]
  --seed N       the first seed; by default 0
  --count N      how many to run; by default 1
  --crowd        run one heavy stream to stalled and greedy readers, and check the budgets
  --trace        print each scenario, and what happened
  --frames       the same, with the frames that nodes sent one another
  --keep-going   do not stop at the first seed that fails
  --omit WHAT    take out a safeguard: start-barrier or missed-start-gap
  --expect KIND  succeed only if some seed has a finding of this kind, such as barrier or silent-loss
)";

// One seed in this many is run twice.
constexpr uint64_t kRepeatEvery = 10;

struct Flags {
  uint64_t seed = 0;
  uint64_t count = 1;
  bool keeps_going = false;
  bool is_crowd = false;
  std::string expected;
  SimulationOptions simulation;
};

std::optional<Flags> ParseFlags(const std::vector<std::string>& words) {
  Flags flags;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& flag = words[i];
    if (flag == "--trace" || flag == "--frames") {
      flags.simulation.trace = &std::cout;
      flags.simulation.traces_frames |= flag == "--frames";
      continue;
    }
    if (flag == "--keep-going" || flag == "--crowd") {
      (flag == "--crowd" ? flags.is_crowd : flags.keeps_going) = true;
      continue;
    }
    if (++i == words.size()) return std::nullopt;
    const std::string& value = words[i];
    if (flag == "--seed" || flag == "--count") {
      if (!absl::SimpleAtoi(value, flag == "--seed" ? &flags.seed : &flags.count))
        return std::nullopt;
    } else if (flag == "--omit" && value == "start-barrier") {
      flags.simulation.omitted.insert(Env::Safeguard::kStartBarrier);
    } else if (flag == "--omit" && value == "missed-start-gap") {
      flags.simulation.omitted.insert(Env::Safeguard::kMissedStartGap);
    } else if (flag == "--expect") {
      flags.expected = value;
    } else {
      return std::nullopt;
    }
  }
  return flags;
}

std::string last_words;

// Raises the signal again, which by now has its default action.
void NameTheSeed(int signal) {
  if (write(STDERR_FILENO, last_words.data(), last_words.size()) >= 0) std::raise(signal);
}

void NameTheSeedOnSignals() {
  struct sigaction on_crash = {};
  on_crash.sa_handler = NameTheSeed;
  on_crash.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGABRT, SIGSEGV, SIGTERM}) sigaction(signal, &on_crash, nullptr);
}

struct Totals {
  Coverage coverage;
  std::map<std::string, int> crowd_coverage;
  Nanos simulated{0};
  uint64_t steps = 0;
};

std::vector<Finding> RunSeed(uint64_t seed, const SimulationOptions& options, Totals& totals) {
  const Scenario scenario = ChooseScenario(seed);
  if (options.trace != nullptr) *options.trace << "seed " << seed << '\n' << Describe(scenario);
  const History history = Simulate(seed, scenario, options);
  totals.simulated += history.length;
  totals.steps += history.steps;
  std::vector<Finding> findings = Judge(scenario, history, totals.coverage);
  if (seed % kRepeatEvery == 0 &&
      Simulate(seed, scenario, {options.omitted}).hash != history.hash) {
    findings.push_back({"nondeterminism", "the seed ran differently a second time"});
  }
  return findings;
}

std::vector<Finding> RunCrowd(uint64_t seed, const SimulationOptions& options, Totals& totals) {
  const Crowd crowd = ChooseCrowd(seed);
  return Judge(crowd, SimulateCrowd(seed, crowd, options.trace), totals.crowd_coverage);
}

// False if many seeds have left one of the five kinds of check unmade.
bool ReportCrowds(uint64_t seeds, const Totals& totals) {
  for (const auto& [what, count] : totals.crowd_coverage)
    std::cout << "  " << count << " " << what << '\n';
  return seeds < 50 || std::ranges::count_if(totals.crowd_coverage, [](const auto& entry) {
                         return entry.second > 0;
                       }) == 5;
}

int Main(const std::vector<std::string>& words) {
  const std::optional<Flags> flags = ParseFlags(words);
  if (!flags) {
    std::cerr << kUsage;
    return 2;
  }
  NameTheSeedOnSignals();
  Totals totals;
  uint64_t failed = 0;
  for (uint64_t seed = flags->seed; seed - flags->seed < flags->count; ++seed) {
    last_words = Cat("seed ", seed, " was running when a signal came\n");
    const std::vector<Finding> findings =
        (flags->is_crowd ? RunCrowd : RunSeed)(seed, flags->simulation, totals);
    for (const auto& [kind, text] : findings) {
      std::cout << "seed " << seed << ", " << kind << ": " << text << '\n' << std::flush;
      if (kind == flags->expected) return 0;
    }
    failed += findings.empty() ? 0 : 1;
    if (failed > 0 && flags->expected.empty() && !flags->keeps_going) {
      std::cout << "To see it again: " << words[0] << (flags->is_crowd ? " --crowd" : "")
                << " --seed " << seed << " --trace\n";
      return 1;
    }
  }
  if (!flags->expected.empty()) {
    std::cout << "no seed had a finding of the kind " << flags->expected << '\n';
    return 1;
  }
  std::cout << flags->count - failed << " of " << flags->count << " seeds passed\n";
  if (flags->is_crowd) return ReportCrowds(flags->count, totals) && failed == 0 ? 0 : 1;
  std::cout << "in " << std::chrono::duration_cast<std::chrono::seconds>(totals.simulated).count()
            << " simulated seconds and " << totals.steps << " steps\n"
            << totals.coverage.ToString();
  const std::vector<std::string> shortfalls = totals.coverage.Shortfalls(flags->count);
  for (const std::string& name : shortfalls) std::cout << "too few: " << name << '\n';
  return failed == 0 && shortfalls.empty() ? 0 : 1;
}

}  // namespace
}  // namespace dquob::sim

int main(int argc, char** argv) { return dquob::sim::Main({argv, argv + argc}); }
