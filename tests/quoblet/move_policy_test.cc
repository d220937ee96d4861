// The hysteresis of moves, alone, under random forecasts.
#include "quoblet/placement/move_policy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

namespace dquob {
namespace {

using namespace std::chrono_literals;
using Forecast = std::optional<MovePolicy::Forecast>;
// The ERT of one of two places, at a time since the start.
using Costs = std::function<double(size_t place, Nanos time)>;

constexpr Instant kStart = Instant(1h);

// The times at which a query that begins at place 0 is moved. Reviews come late by up to a quarter.
std::vector<Nanos> MovesUnder(const Costs& costs, Nanos duration, std::mt19937_64& random) {
  MovePolicy policy(kStart, MovePolicy::kShortestPause);
  std::vector<Nanos> moves;
  size_t place = 0;
  for (Instant now = kStart; now < kStart + duration;) {
    const Nanos pause = policy.next_review() - now;
    EXPECT_GE(pause, MovePolicy::kShortestPause);
    now += pause +
           std::min(pause, MovePolicy::kLongestPause) * static_cast<int64_t>(random() % 26) / 100;
    const double here = costs(place, now - kStart);
    const double there = costs(1 - place, now - kStart);
    if (!policy.OnReview(now, there < here ? Forecast({there, here}) : std::nullopt)) continue;
    policy.OnTried(now);
    place = 1 - place;
    moves.push_back(now - kStart);
  }
  return moves;
}

TEST(MovePolicy, NoiseWithinTheMarginsNeverMovesAQuery) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const double usual = std::pow(10, -static_cast<double>(seed % 5));
    std::uniform_real_distribution<double> share(0.81, 1.0);
    std::uniform_real_distribution<double> time(0, 240e-6);
    const Costs by_share = [&](size_t, Nanos) { return usual * share(random); };
    const Costs by_time = [&](size_t, Nanos) { return time(random); };
    EXPECT_TRUE(MovesUnder(by_share, 1h, random).empty()) << seed;
    EXPECT_TRUE(MovesUnder(by_time, 1h, random).empty()) << seed;
  }
}

TEST(MovePolicy, ALastingGainMovesAQueryOnceAndSoon) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    std::mt19937_64 random(seed);
    const Nanos from =
        seed % 10 == 0 ? Nanos(0) : Nanos(random() % (uint64_t{1} << (28 + seed % 14)));
    const Costs costs = [&](size_t place, Nanos time) {
      return place == 0 && time >= from ? 13e-3 : 10e-3;
    };
    const std::vector<Nanos> moves = MovesUnder(costs, from + 1h, random);
    ASSERT_EQ(moves.size(), 1) << seed;
    EXPECT_GE(moves[0], from + MovePolicy::kShortestPause) << seed;
    EXPECT_LE(moves[0], from + std::min<Nanos>(300ms + from * 5 / 4, 9s)) << seed;
  }
}

TEST(MovePolicy, ABurstThatIsShorterThanTheProofNeverMovesASettledQuery) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    // Reviews in doubt are at most 625 ms apart, so one falls in each calm.
    const Nanos burst = 1ms * static_cast<int64_t>(1 + random() % 1999);
    const Nanos calm = 1ms * static_cast<int64_t>(630 + random() % 5000);
    const Costs costs = [&](size_t place, Nanos time) {
      return place == 0 && time > 16s && time % (burst + calm) < burst ? 1.0 : 1e-3;
    };
    EXPECT_TRUE(MovesUnder(costs, 1h, random).empty()) << seed;
  }
}

TEST(MovePolicy, WhateverTheForecastsEachStayIsTwiceTheLast) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const Nanos period = 1ms * static_cast<int64_t>(1 + random() % 100'000);
    size_t calls = 0;
    const std::vector<Costs> worlds = {
        [&](size_t place, Nanos time) {
          return static_cast<size_t>(time / period) % 2 == place ? 1.0 : 0.1;
        },
        [&](size_t, Nanos) { return std::exponential_distribution<double>(10)(random); },
        // Wherever the query is, it is the worse place.
        [&](size_t, Nanos) { return ++calls % 2 == 1 ? 1.0 : 0.1; }};
    const std::vector<Nanos> moves = MovesUnder(worlds[seed % worlds.size()], 3h, random);
    Nanos least = MovePolicy::kShortestStay;
    for (size_t i = 1; i < moves.size(); ++i) {
      const Nanos stay = moves[i] - moves[i - 1];
      EXPECT_GE(stay, least) << seed;
      least = stay >= MovePolicy::kMemory ? MovePolicy::kShortestStay
                                          : std::min(2 * least, MovePolicy::kLongestStay);
    }
    if (seed % worlds.size() != 2) continue;
    EXPECT_EQ(std::ranges::count_if(moves, [](Nanos time) { return time < 1min; }), 5) << seed;
    EXPECT_NEAR(static_cast<double>(moves.size()), 26, 1) << seed;
  }
}

TEST(MovePolicy, ALongCalmIsForgivenAndNewParametersAreNot) {
  MovePolicy policy(kStart, 1s);
  Instant now = kStart;
  for (int i = 0; i < 4; ++i) policy.OnTried(now += 1min);
  policy.OnChanged(now + 1s);
  EXPECT_EQ(policy.next_review(), now + 16s);
  EXPECT_FALSE(policy.OnReview(now + 2s, Forecast({0.1, 1})));
  EXPECT_FALSE(policy.OnReview(now + 15s, Forecast({0.1, 1})));
  policy.OnTried(now += MovePolicy::kMemory);
  EXPECT_EQ(policy.next_review(), now + MovePolicy::kShortestStay);
}

TEST(MovePolicy, NewParametersBeginTheProofAgain) {
  MovePolicy policy(kStart, 1s);
  EXPECT_FALSE(policy.OnReview(kStart + 1min, Forecast({0.1, 1})));
  policy.OnChanged(kStart + 61s);
  EXPECT_EQ(policy.next_review(), kStart + 61s + MovePolicy::kShortestPause);
  EXPECT_FALSE(policy.OnReview(kStart + 62s, Forecast({0.1, 1})));
  EXPECT_TRUE(policy.OnReview(kStart + 64s, Forecast({0.1, 1})));
}

TEST(MoveTurns, ReviewsAreSpacedAndAMoveOutdatesThoseThatBeganBeforeItShowed) {
  MoveTurns turns;
  EXPECT_EQ(turns.BookReview(kStart), kStart);
  EXPECT_EQ(turns.BookReview(kStart), kStart + MoveTurns::kBetweenReviews);
  EXPECT_EQ(turns.BookReview(kStart + 1s), kStart + 1s);
  EXPECT_TRUE(turns.IsCurrent(kStart, /*stands_alone=*/false));
  turns.OnMove(kStart + 1s);
  EXPECT_FALSE(turns.IsCurrent(kStart + 1100ms, /*stands_alone=*/false));
  EXPECT_TRUE(turns.IsCurrent(kStart + 1s + MoveTurns::kBetweenMoves, /*stands_alone=*/false));
  EXPECT_FALSE(turns.IsCurrent(kStart + 900ms, /*stands_alone=*/true));
  EXPECT_TRUE(turns.IsCurrent(kStart + 1100ms, /*stands_alone=*/true));
}

}  // namespace
}  // namespace dquob
