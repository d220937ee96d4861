#include "channels/session/pace.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <deque>

namespace dquob {
namespace {

using std::chrono::microseconds;

// The share of lone frames among the last 1,000 of 2,000 events, each of which goes to every peer.
double LoneShare(size_t peer_count, Nanos interval) {
  constexpr int kCounted = 1000;
  Pace node;
  std::deque<Pace> peers;
  while (peers.size() < peer_count) peers.emplace_back(&node);
  double lone = 0;
  for (int event = 0; event < 2 * kCounted; ++event) {
    for (Pace& peer : peers) {
      if (peer.TakeFrame(Instant() + event * interval) && event >= kCounted) ++lone;
    }
  }
  return lone / kCounted / static_cast<double>(peer_count);
}

TEST(Pace, EventsThatAreFarApartGoAtOnce) {
  EXPECT_EQ(LoneShare(1, microseconds(40)), 1);
  EXPECT_EQ(LoneShare(200, microseconds(4000)), 1);
}

TEST(Pace, AFastStreamIsBatched) { EXPECT_NEAR(LoneShare(1, microseconds(4)), 0.1, 0.01); }

TEST(Pace, SlowStreamsToManyPeersAreBatched) {
  EXPECT_NEAR(LoneShare(100, microseconds(200)), 0.1, 0.01);
}

TEST(Pace, OneBusyPeerDoesNotHoldBackAnother) {
  Pace node;
  Pace busy(&node);
  Pace quiet(&node);
  for (int tick = 0; tick < 100'000; ++tick) {
    const Instant now = Instant() + microseconds(tick);
    busy.TakeFrame(now);
    if (tick % 1000 == 0) {
      ASSERT_TRUE(quiet.TakeFrame(now)) << tick;
    }
  }
}

}  // namespace
}  // namespace dquob
