#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "schemas/status.h"
#include "tests/introspect/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::HasSubstr;

// Maps a uniform number to a delay in seconds.
using Delay = std::function<double(double)>;

struct Outcome {
  double miss_rate = 0;
  WindowStats window;
  std::vector<std::string> warnings;
};

// Each event of `a` has one match on `b`, which arrives after a delay. There are 100 a second,
// evenly spaced or else at random.
Outcome Simulate(const Delay& delay, absl::Duration horizon, bool evenly = true) {
  constexpr int kPairs = 3000;
  std::mt19937_64 random(2002);
  const auto uniform = [&] { return (static_cast<double>(random() >> 11) + 0.5) / 0x1p53; };
  struct Arrival {
    double at;
    const char* channel;
    double timestamp;
  };
  std::vector<Arrival> arrivals;
  double time = 0;
  for (int i = 0; i < kPairs; ++i) {
    time += evenly ? 0.01 : -0.01 * std::log(uniform());
    arrivals.push_back({time, "a", time});
    arrivals.push_back({time + delay(uniform()), "b", time});
  }
  std::ranges::stable_sort(arrivals, {}, &Arrival::at);

  HousekeepingRig rig({.window_horizon = horizon});
  EXPECT_OK(rig.Deploy("CREATE RULE j IF SELECT a.t FROM a JOIN b ON a._time = b._time"));
  const double beat = absl::ToDoubleSeconds(std::min(horizon, absl::Seconds(1)));
  double clock = 0;
  double partners = 0;
  for (const Arrival& arrival : arrivals) {
    if (arrival.at > time) break;  // The window stands still once `a` has stopped.
    while (clock + beat <= arrival.at) {
      rig.Pass(absl::Seconds(beat));
      clock += beat;
    }
    rig.Publish(arrival.channel, absl::Seconds(arrival.timestamp));
    partners += arrival.channel[0] == 'b' ? 1 : 0;
  }
  const auto matches = static_cast<double>(rig.Stats().rules.front().counters.events_out);
  return {1 - matches / partners, rig.Window("a"), rig.warnings()};
}

double Uniform(double u) { return 1.5 * u; }
double Exponential(double u) { return -0.4 * std::log(u); }
double HeavyTailed(double u) { return 0.1 / std::pow(u, 0.8); }
double TwoPaths(double u) { return u < 0.7 ? 0.05 + 0.1 * u : 0.7 + 0.1 * u; }
double Constant(double /*u*/) { return 0.35; }

// Gives the true miss rates.
std::vector<double> ExpectCloseEstimates(const std::vector<Delay>& delays, bool evenly) {
  std::vector<double> miss_rates;
  for (size_t i = 0; i < delays.size(); ++i) {
    for (const int horizon_ms : {200, 500, 1000}) {
      const Outcome outcome = Simulate(delays[i], absl::Milliseconds(horizon_ms), evenly);
      const std::string name = Cat("delay_", i, "_horizon_", horizon_ms);
      const double estimate = outcome.window.miss_probability;
      EXPECT_NEAR(estimate, outcome.miss_rate, 0.05) << name;
      testing::Test::RecordProperty(name, Cat(estimate, " for ", outcome.miss_rate));
      miss_rates.push_back(outcome.miss_rate);
    }
  }
  return miss_rates;
}

TEST(MissProbability, IsWithinFivePointsOfTheJoinsMissRate) {
  const std::vector<double> miss_rates = ExpectCloseEstimates(
      {Uniform, Exponential, HeavyTailed, TwoPaths, Constant}, /*evenly=*/true);
  EXPECT_EQ(std::ranges::min(miss_rates), 0);
  EXPECT_GT(std::ranges::max(miss_rates), 0.9);
}

TEST(MissProbability, HoldsForEventsAtRandomTimes) {
  ExpectCloseEstimates({Uniform, Exponential, HeavyTailed, TwoPaths, Constant}, /*evenly=*/false);
}

TEST(MissProbability, CountsTheFloor) {
  const Outcome outcome = Simulate([](double) { return 0.045; }, absl::Milliseconds(20));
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
