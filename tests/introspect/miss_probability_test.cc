#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "tests/introspect/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::HasSubstr;

// Maps a uniform number, and the time, to a delay in seconds.
using Delay = std::function<double(double u, double now)>;

struct Scenario {
  bool evenly = true;  // Whether events are evenly spaced, or at random.
  // Whether `b` is stamped when it arrives, so that only a key tells its match.
  bool by_key = false;
};

struct Outcome {
  double miss_rate = 0;
  WindowStats window;
  std::vector<std::string> warnings;
};

// Each event of `a` has one match on `b`, which arrives after a delay. There are 100 a second.
Outcome Simulate(const Delay& delay, absl::Duration horizon, Scenario scenario = {}) {
  constexpr int kPairs = 3000;
  std::mt19937_64 random(2002 + GTEST_FLAG_GET(random_seed));
  const auto uniform = [&] { return (static_cast<double>(random() >> 11) + 0.5) / 0x1p53; };
  struct Arrival {
    double at;
    const char* channel;
    double timestamp;
    int key;
  };
  std::vector<Arrival> arrivals;
  double time = 0;
  for (int i = 0; i < kPairs; ++i) {
    time += scenario.evenly ? 0.01 : -0.01 * std::log(uniform());
    arrivals.push_back({time, "a", time, i});
    const double at = time + delay(uniform(), time);
    arrivals.push_back({at, "b", scenario.by_key ? at : time, i});
  }
  std::ranges::stable_sort(arrivals, {}, &Arrival::at);

  HousekeepingRig rig({.window_horizon = horizon});
  EXPECT_OK(rig.Deploy(Cat("CREATE RULE j IF SELECT a.t FROM a JOIN b ON ",
                           scenario.by_key ? "a.k = b.k" : "a._time = b._time")));
  const double beat = absl::ToDoubleSeconds(std::min(horizon, absl::Seconds(1)));
  double clock = 0;
  double partners = 0;
  for (const Arrival& arrival : arrivals) {
    if (arrival.at > time) break;  // The window stands still once `a` has stopped.
    while (clock + beat <= arrival.at) {
      rig.Pass(absl::Seconds(beat));
      clock += beat;
    }
    rig.Publish(arrival.channel, absl::Seconds(arrival.timestamp), arrival.key);
    partners += arrival.channel[0] == 'b' ? 1 : 0;
  }
  const auto matches = static_cast<double>(rig.Stats().rules.front().counters.events_out);
  return {1 - matches / partners, rig.Window("a"), rig.warnings()};
}

double Uniform(double u, double /*now*/) { return 1.5 * u; }

const std::vector<std::pair<std::string, Delay>>& Delays() {
  static const auto* const delays = new std::vector<std::pair<std::string, Delay>>{
      {"uniform", Uniform},
      {"exponential", [](double u, double) { return -0.4 * std::log(u); }},
      {"heavy_tailed", [](double u, double) { return 0.1 / std::pow(u, 0.8); }},
      {"two_paths", [](double u, double) { return (u < 0.7 ? 0.05 : 0.7) + 0.1 * u; }},
      {"constant", [](double, double) { return 0.35; }},
      {"log_logistic", [](double u, double) { return 0.3 * std::sqrt(u / (1 - u)); }},
      {"near_a_horizon", [](double u, double) { return 0.45 + 0.1 * u; }},
      {"retries", [](double u, double) { return 0.03 + 0.3 * std::floor(-std::log2(u)); }},
      {"batches", [](double, double now) { return 0.7 - std::fmod(now, 0.7); }},
      {"swelling", [](double u, double now) { return 0.5 + 0.4 * std::sin(2 * now) + 0.1 * u; }}};
  return *delays;
}

// Gives the true miss rates. With --gtest_random_seed it tries other streams, and more of them.
std::vector<double> ExpectCloseEstimates(Scenario scenario) {
  std::vector<double> miss_rates;
  size_t turn = 0;
  for (const auto& [shape, delay] : Delays()) {
    for (const int horizon_ms : {200, 500, 1000}) {
      if (GTEST_FLAG_GET(random_seed) == 0 && turn++ % 4 != 0) continue;
      const Outcome outcome = Simulate(delay, absl::Milliseconds(horizon_ms), scenario);
      const std::string name = Cat(shape, "_", horizon_ms);
      const double estimate = outcome.window.miss_probability;
      EXPECT_NEAR(estimate, outcome.miss_rate, 0.05) << name;
      testing::Test::RecordProperty(name, Cat(estimate, " for ", outcome.miss_rate));
      miss_rates.push_back(outcome.miss_rate);
    }
  }
  return miss_rates;
}

TEST(MissProbability, IsWithinFivePointsOfTheJoinsMissRate) {
  const std::vector<double> miss_rates = ExpectCloseEstimates({});
  EXPECT_LT(std::ranges::min(miss_rates), 0.1);
  EXPECT_GT(std::ranges::max(miss_rates), 0.9);
}

TEST(MissProbability, HoldsForEventsAtRandomTimes) { ExpectCloseEstimates({.evenly = false}); }

TEST(MissProbability, HoldsForAJoinWithNoBoundInTime) { ExpectCloseEstimates({.by_key = true}); }

TEST(MissProbability, CountsTheFloor) {
  const Outcome outcome = Simulate([](double, double) { return 0.045; }, absl::Milliseconds(20));
  EXPECT_EQ(outcome.miss_rate, 0);
  EXPECT_EQ(outcome.window.miss_probability, 0);
}

TEST(MissProbability, AWarningNamesAHorizonThatMissesNothing) {
  const Outcome too_short = Simulate(Uniform, absl::Milliseconds(500));
  EXPECT_THAT(too_short.warnings,
              testing::ElementsAre(HasSubstr("j: with a horizon of 500ms, the window on 'a' is")));
  EXPECT_THAT(too_short.window.warning, HasSubstr("a horizon of 2s would not"));

  const Outcome advised = Simulate(Uniform, absl::Seconds(2));
  EXPECT_EQ(advised.miss_rate, 0);
  EXPECT_THAT(advised.warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace dquob
