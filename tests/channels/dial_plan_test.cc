#include "channels/zmq/dial_plan.h"

#include <gtest/gtest.h>

#include <chrono>
#include <string>

namespace dquob {
namespace {

using News = DialPlan::News;

class NamedHost : public testing::Test {
 protected:
  NamedHost() {
    EXPECT_EQ(plan_.Step(now_), DialPlan::Effects{.look_up = true});
    EXPECT_EQ(plan_.due(), kNever);
    plan_.OnLookup({"a", "b"}, now_);
    EXPECT_EQ(NextDial(), "a");
  }

  // Lets a minute pass at most. No lookup that begins in it finishes.
  std::string NextDial() {
    for (const Instant end = now_ + std::chrono::minutes(1); plan_.due() < end;) {
      now_ = std::max(now_, plan_.due());
      const DialPlan::Effects effects = plan_.Step(now_);
      lookups_ += effects.look_up ? 1 : 0;
      if (effects.dial) return *effects.dial;
    }
    return "none";
  }

  DialPlan plan_{std::nullopt};
  Instant now_;
  int lookups_ = 0;
};

TEST_F(NamedHost, AnAddressThatRefusesOrIsSilentGivesWayToTheNext) {
  plan_.On(News::kRetrying, now_);
  EXPECT_EQ(NextDial(), "b");
  EXPECT_LT(now_, Instant() + std::chrono::seconds(1));
  plan_.OnLookup({"b", "a"}, now_);
  EXPECT_EQ(NextDial(), "a");
}

TEST_F(NamedHost, ASlowHandshakeIsLeftToFinish) {
  plan_.On(News::kConnected, now_);
  EXPECT_EQ(NextDial(), "none");
}

TEST_F(NamedHost, ALinkThatIsUpNeedsNothing) {
  plan_.On(News::kUp, now_);
  EXPECT_EQ(plan_.due(), kNever);
}

TEST_F(NamedHost, AfterACutItIsLookedUpAgainAndItsAddressHasOneMoreChance) {
  plan_.On(News::kUp, now_);
  now_ += std::chrono::hours(1);
  plan_.On(News::kDown, now_);
  plan_.On(News::kRetrying, now_);
  EXPECT_EQ(plan_.Step(now_), DialPlan::Effects{.look_up = true});
  EXPECT_GT(plan_.due(), now_ + std::chrono::milliseconds(500));
  plan_.OnLookup({"c"}, now_);
  plan_.On(News::kRetrying, now_);
  EXPECT_EQ(NextDial(), "c");
}

TEST_F(NamedHost, AFailedLookupKeepsTheAddressesAndIsRepeated) {
  plan_.OnLookup({}, now_);
  EXPECT_EQ(NextDial(), "b");
  EXPECT_EQ(lookups_, 1);
}

TEST_F(NamedHost, AnOnlyAddressIsRedialledOnlyIfZeroMqGivesUp) {
  plan_.OnLookup({"a"}, now_);
  for (const News news : {News::kConnected, News::kDown, News::kRetrying}) plan_.On(news, now_);
  EXPECT_EQ(NextDial(), "none");
  EXPECT_FALSE(plan_.met_stranger());
  for (const News news : {News::kConnected, News::kDown}) plan_.On(news, now_);
  EXPECT_EQ(NextDial(), "a");
  EXPECT_TRUE(plan_.met_stranger());
  plan_.On(News::kRetrying, now_);
  EXPECT_FALSE(plan_.met_stranger());
}

}  // namespace
}  // namespace dquob
