// Histograms, forecasts, and the time that sampling may take.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "query/adapt/board.h"
#include "query/adapt/forecast.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;

TEST(Histogram, IsWithinABucketOfTheTruthWhateverTheSkew) {
  std::mt19937 random(3);
  for (const double power : {0.2, 1.0, 8.0}) {
    std::vector<double> values(192);
    for (double& value : values) value = std::pow(random() % 1000, power);
    const Histogram histogram(values);
    for (const double x : values) {
      const auto below = std::ranges::count_if(values, [x](double value) { return value < x; });
      EXPECT_NEAR(histogram.Below(x), static_cast<double>(below) / 192, 1.0 / Histogram::kBuckets);
    }
  }
}

TEST(Histogram, CountsCommonMissingAndInfiniteValues) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<double> values(40, 7.0);
  values.insert(values.end(), 10, std::nan(""));
  values.insert(values.end(), {-kInfinity, kInfinity});
  for (int i = 10; i < 58; ++i) values.push_back(i);
  const Histogram histogram(values);
  EXPECT_DOUBLE_EQ(histogram.At(7), 0.4);
  EXPECT_DOUBLE_EQ(histogram.At(8), 0.01);
  EXPECT_DOUBLE_EQ(histogram.Present(), 0.9);
  EXPECT_DOUBLE_EQ(histogram.Below(0), 0.01);
  EXPECT_NEAR(histogram.Below(1e300), 0.89, 0.05);
  EXPECT_EQ(Histogram().Below(1), 0);
}

TEST(Histogram, EstimatesEachFormOfComparison) {
  const expr::Rig rig("table T { x: int; y: int; s: string; v: [float]; }", "{}");
  std::vector<double> values(100, std::nan(""));
  for (int i = 0; i < 100; ++i) values.push_back(i);
  const auto estimate = [&, histogram = Histogram(values)](const std::string& condition) {
    const std::optional<ValueTest> test = ValueTest::Of(*Must(rig.Bind(condition)));
    return test ? 200 * test->Selectivity(histogram) : -1;
  };
  for (const auto& [condition, count] :
       std::vector<std::pair<std::string, double>>{{"x < 30", 30},
                                                   {"30 < x", 69},
                                                   {"x = 31", 1},
                                                   {"x <> 31", 99},
                                                   {"x > 500", 0},
                                                   {"x IN (1, 50, 200)", 2},
                                                   {"x < 10 OR x >= 95", 15},
                                                   {"x + y NOT BETWEEN 10 AND 19", 90},
                                                   {"array_max(v * v + v) BETWEEN 10 AND 19", 10},
                                                   {"x < y", -1},
                                                   {"x < 1 OR y < 1", -1},
                                                   {"s = 'a'", -1}}) {
    EXPECT_NEAR(estimate(condition), count, 0.9) << condition;
  }
}

TEST(Forecast, FindsTheCheapestOrderOfIndependentSteps) {
  std::mt19937 random(5);
  for (int round = 0; round < 10; ++round) {
    // Every combination of outcomes, so that they are exactly independent.
    const auto cost = [&] { return static_cast<float>(1 + random() % 100); };
    const std::vector<float> costs = {cost(), cost(), cost(), cost()};
    const std::vector<uint64_t> passing = {random() % 5, random() % 5, random() % 5, random() % 5};
    StepResults results;
    for (uint64_t row = 0; row < 256; ++row) {
      for (size_t i = 0; i < 4; ++i) {
        results.push_back({(row >> (2 * i)) % 4 < passing[i] ? 1.0F : 0.0F, costs[i]});
      }
    }
    const auto estimates = EstimateSteps(std::vector<OrderedStep>(4), results);
    const Forecast forecast(estimates, results);
    Order order = {0, 1, 2, 3};
    const double best = forecast.Cost(forecast.Best(order));
    do {
      EXPECT_LE(best, forecast.Cost(order) * 1.01);
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST(Forecast, AllowsForStepsThatRejectTheSameRows) {
  StepResults results;
  for (int row = 0; row < 100; ++row) {
    const float twins = row % 10 < 3 ? 1 : 0;
    results.insert(results.end(), {{twins, 10}, {twins, 10}, {row < 50 ? 1.0F : 0.0F, 10}});
  }
  results[0].ns = 1e7;  // The thread lost its core.
  const auto estimates = EstimateSteps(std::vector<OrderedStep>(3), results);
  const Forecast forecast(estimates, results);
  EXPECT_THAT(forecast.Best({0, 1, 2}), ElementsAre(0, 2, 1));
  EXPECT_THAT(forecast.Observed({0, 2, 1}), ElementsAre(0.3, 0.5, 1.0));
}

TEST(Sampling, GoesOnSoonAfterItsThreadWasStopped) {
  Instant now;
  const auto board = std::make_shared<OrderingBoard>([] {});
  board->SetClock([&] { return now; });
  const auto ordering = std::make_shared<Ordering>(Ordering::Info{.steps = {{"a"}}});
  board->Add(ordering, "r");
  Countdown countdown;
  ASSERT_TRUE(ordering->BeginSample(countdown));
  now += std::chrono::milliseconds(100);
  ordering->EndSample(StepResults(1), 0, countdown);
  EXPECT_FALSE(ordering->BeginSample(countdown));
  now += std::chrono::milliseconds(10);
  EXPECT_TRUE(ordering->BeginSample(countdown));
}

TEST(Sampling, TenThousandOrderingsShareOneBudgetAndIdleOnesWakeNobody) {
  int wakes = 0;
  Instant now;
  const auto board = std::make_shared<OrderingBoard>([&] { ++wakes; });
  board->SetClock([&] { return now; });
  std::vector<std::pair<std::shared_ptr<Ordering>, Countdown>> all(10'000);
  for (auto& [ordering, countdown] : all) {
    ordering = std::make_shared<Ordering>(Ordering::Info{.steps = {{"a"}}});
    board->Add(ordering, "r");
  }
  EXPECT_EQ(wakes, 0);

  Nanos sampling{};
  for (int round = 0; round < 100; ++round) {
    for (auto& [ordering, countdown] : all) {
      now += std::chrono::microseconds(10);
      if (!countdown.Due() || !ordering->BeginSample(countdown)) continue;
      now += std::chrono::microseconds(20);
      sampling += std::chrono::microseconds(20);
      ordering->EndSample(StepResults(1), 0, countdown);
    }
    board->Review();
  }
  EXPECT_GT(sampling, Nanos(0));
  EXPECT_LT(sampling * (OrderingBoard::kRestPerWork - 10), now - Instant());
  EXPECT_THAT(wakes, testing::AllOf(testing::Gt(0), testing::Le(100)));

  wakes = 0;
  now += std::chrono::hours(1);
  EXPECT_THAT(board->Review(), testing::IsEmpty());
  EXPECT_EQ(wakes, 0);
}

}  // namespace
}  // namespace dquob
