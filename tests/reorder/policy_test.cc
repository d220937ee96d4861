// When a node reorders terms, and when it leaves them alone.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "query/adapt/board.h"
#include "tests/reorder/rig.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr char kAFirst[] = "slow(a) > 0 AND slow(b) > 0";
constexpr char kBFirst[] = "slow(b) > 0 AND slow(a) > 0";
constexpr ReorderRig::Mix kARejects = {.a = 2, .b = 98};
constexpr ReorderRig::Mix kBRejects = {.a = 98, .b = 2};

class Reordering : public testing::Test {
 protected:
  Rule Deploy(const std::string& condition) {
    return std::move(
        Must(rig_.node().Deploy("CREATE RULE r IF SELECT n FROM e WHERE " + condition))[0]);
  }

  ReorderRig rig_;
};

TEST_F(Reordering, FollowsAShiftOnceItHasLastedThreeIntervals) {
  Deploy(kAFirst);
  rig_.Run(kARejects, 10);
  rig_.Run(kBRejects, 2);
  EXPECT_EQ(rig_.Order(), kAFirst);
  rig_.Run(kBRejects);
  EXPECT_EQ(rig_.Order(), kBFirst);

  // With the clock stopped, few of these are samples.
  rig_.NewSlowCalls();
  for (int i = 0; i < 100; ++i) rig_.Publish(1, 0);
  EXPECT_NEAR(rig_.NewSlowCalls(), 100, 2);

  rig_.Run(kARejects, 6);
  EXPECT_EQ(rig_.Order(), kAFirst);
  EXPECT_EQ(rig_.NewReorders(), 2);
}

TEST_F(Reordering, PutsACheapTermBeforeACostlyOneThatRejectsMore) {
  Deploy("slow(a) > 0 AND quick(b) > 0");
  rig_.Run({.a = 5, .b = 40}, 3);
  EXPECT_EQ(rig_.Order(), "quick(b) > 0 AND slow(a) > 0");
}

TEST_F(Reordering, HappensOnlyWhileItsRuleIsEnabled) {
  Rule rule = Deploy(kAFirst);
  Rule policy = Must(rig_.node().FindRule("sys.reoptimise"));
  ASSERT_OK(policy.Disable());
  rig_.Run(kBRejects, 20);
  EXPECT_EQ(rig_.Order(), kAFirst);
  EXPECT_THAT(Must(rule.Explain()), HasSubstr("0 reorders, 75 samples"));
  ASSERT_OK(policy.Enable());
  rig_.Run(kBRejects);
  EXPECT_EQ(rig_.Order(), kBFirst);
}

TEST_F(Reordering, ANewRuleIsANewPolicy) {
  Deploy(kAFirst);
  Rule policy = Must(rig_.node().FindRule("sys.reoptimise"));
  const std::string head =
      "CREATE RULE sys.reoptimise IF SELECT order_id, rule_name, best_order, gain FROM sys.orders ";
  ASSERT_OK(policy.Replace(head + "WHERE gain > 5 THEN FUNC reorder"));
  rig_.Run(kBRejects, 20);
  EXPECT_EQ(rig_.Order(), kAFirst);

  ASSERT_OK(policy.Replace(head + "WHERE best_cost_ns < cost_ns THEN FUNC reorder"));
  rig_.Run(kBRejects);
  EXPECT_EQ(rig_.Order(), kBFirst);
  rig_.Run(kARejects, 2);
  EXPECT_EQ(rig_.Order(), kAFirst);
}

TEST_F(Reordering, DoesNotFlapNearATie) {
  Deploy(kAFirst);
  Subscription tempted =
      Must(rig_.node().Subscribe("SELECT gain FROM sys.orders WHERE best_order <> current_order"));
  rig_.Run({.a = 51, .b = 49}, 200);
  EXPECT_GT(TakeItems(tempted).size(), 50);
  EXPECT_EQ(rig_.NewReorders(), 0);
}

TEST_F(Reordering, DoesNotBlameATermForComingFirst) {
  Deploy("cold(a) > 0 AND cold(b) > 0");
  rig_.Run({.a = 50, .b = 50}, 40);
  EXPECT_EQ(rig_.NewReorders(), 0);
}

TEST_F(Reordering, IgnoresQuickSwings) {
  Deploy(kAFirst);
  for (int swing = 0; swing < 30; ++swing) {
    rig_.Run(kBRejects, 2);
    rig_.Run(kARejects, 1 + swing % 2);
  }
  EXPECT_EQ(rig_.NewReorders(), 0);
}

TEST_F(Reordering, FollowsSlowSwingsLessAndLess) {
  Deploy(kAFirst);
  const auto swing_for_half_a_minute = [&] {
    for (int swing = 0; swing < 15; ++swing) {
      rig_.Run(kBRejects, 4);
      rig_.Run(kARejects, 4);
    }
    return rig_.NewReorders();
  };
  EXPECT_THAT(swing_for_half_a_minute(), testing::AnyOf(3, 4, 5));
  EXPECT_LE(swing_for_half_a_minute(), 1);
  EXPECT_LE(swing_for_half_a_minute(), 1);
}

TEST_F(Reordering, MovesNothingAcrossAnImpureTerm) {
  Rule rule = Deploy("slow(a) > 0 AND impure(n) >= 0 AND quick(b) > 0");
  rig_.Run({.a = 100, .b = 1}, 10);
  EXPECT_EQ(rig_.NewReorders(), 0);
  EXPECT_EQ(rig_.impure_calls().size(), 250);
  EXPECT_THAT(Must(rule.Explain()), HasSubstr("quick(b) > 0  (may not move)"));
}

TEST_F(Reordering, ServesASubscriptionThatIsOnlyAPredicate) {
  const std::string terms = "abs(a) + a > 0 AND abs(b) + b > 0 AND abs(n) + n > 0";
  Subscription plain = Must(rig_.node().Subscribe("SELECT * FROM e WHERE " + terms));
  // The simulated clock gives such terms the least cost, so no order saves the rule's 2 ns.
  ASSERT_OK(rig_.node().Deploy(R"(CREATE OR REPLACE RULE sys.reoptimise IF
      SELECT order_id, rule_name, best_order, gain FROM sys.orders
      WHERE gain > 1.25 AND place = 'terms before any copy of e' THEN FUNC reorder)"));
  rig_.Run(kBRejects, 3);
  EXPECT_THAT(rig_.Order(), testing::StartsWith("abs(b) + b > 0"));
  TakeItems(plain);
  rig_.Publish(0, 1);
  rig_.Publish(1, 0);
  rig_.Publish(1, 1);
  EXPECT_THAT(TakeItems(plain), ElementsAre(R"({"n":77,"a":1,"b":1})"));
}

TEST_F(Reordering, KeepsItsOrderThroughAChangeOfParameters) {
  Subscription subscription =
      Must(rig_.node().Subscribe("SELECT count(*) FROM e WHERE slow(a) > $least AND slow(b) > 0",
                                 {.parameters = {{"least", int64_t{0}}}}));
  rig_.Run(kBRejects, 3);
  ASSERT_OK(subscription.SetParameters({{"least", int64_t{1}}}));
  EXPECT_EQ(rig_.Order(), "slow(b) > 0 AND slow(a) > $least");
}

TEST_F(Reordering, ExplainShowsTheOrderAndItsFigures) {
  Rule rule = Deploy(Cat("n >= 0 AND ", kAFirst));
  EXPECT_THAT(Must(rule.Explain()), ContainsRegex(R"(33\.3% +- +20. ns +- +slow\(a\) > 0)"));
  rig_.Run({.a = 100, .b = 0}, 3);
  const std::string text = Must(rule.Explain());
  EXPECT_THAT(text, HasSubstr(Cat("select ", kBFirst, "\n")));
  EXPECT_THAT(text, HasSubstr("terms on a worker: 1 reorder, 75 samples, 10.0 us a row"));
  EXPECT_THAT(text, ContainsRegex(R"(0\.4% +0\.0% +20. ns +10\.0 us +slow\(b\) > 0  \(values -9)"));
  EXPECT_THAT(text, ContainsRegex(R"(99\.1% +- +20. ns +10\.0 us +slow\(a\) > 0)"));
  EXPECT_THAT(text, ContainsRegex(R"(100\.0% .* n >= 0  \(values 0 to 74)"));
}

TEST_F(Reordering, RulesWithTheSamePredicateEachHaveFigures) {
  Subscription first = Must(rig_.node().Subscribe("SELECT * FROM e WHERE a > 0"));
  Rule rule = Deploy("a > 0");
  rig_.Run(kBRejects, 3);
  EXPECT_THAT(Must(rule.Explain()), HasSubstr("75 samples"));
}

TEST_F(Reordering, ReportsOnlyWhatHasNewSamples) {
  Deploy(kAFirst);
  Subscription reports = Must(rig_.node().Subscribe("SELECT rule_name FROM sys.orders"));
  rig_.Run(kARejects);
  EXPECT_THAT(TakeItems(reports), ElementsAre(R"({"rule_name":"r"})"));
  EXPECT_THAT(rig_.board().Review(), IsEmpty());
}

TEST_F(Reordering, AmongManySubscriptionsWatchesOnlyThoseThatCanGain) {
  std::vector<Subscription> many;
  for (size_t i = 0; i < OrderingBoard::kFew + 20; ++i) {
    many.push_back(Must(rig_.node().Subscribe(Cat("SELECT * FROM e WHERE n = -1 AND a > ", i))));
  }
  EXPECT_EQ(rig_.board().size(), OrderingBoard::kFew);
  many.push_back(Must(rig_.node().Subscribe(Cat("SELECT * FROM e WHERE ", kAFirst))));
  rig_.Run(kBRejects, 5);
  EXPECT_EQ(rig_.Order(), kBFirst);
  many.clear();
  ASSERT_OK(rig_.node().Stats());
  EXPECT_EQ(rig_.board().size(), 0);
}

TEST_F(Reordering, ItsActionIsForDeployedRulesThatNameAnOrdering) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  Node& node = rig_.node();
  EXPECT_TRUE(FailsWith(node.Subscribe("CREATE RULE p IF SELECT * FROM seeds THEN FUNC reorder"),
                        kInvalid, "a subscription cannot call reorder"));
  EXPECT_TRUE(FailsWith(node.Deploy("CREATE RULE p IF SELECT n FROM e THEN FUNC reorder"), kInvalid,
                        "the rule must select order_id"));
  EXPECT_TRUE(FailsWith(node.Deploy("CREATE RULE p IF SELECT * FROM seeds THEN FUNC reorder(1)"),
                        kInvalid, "no arguments"));
  ASSERT_OK(node.Deploy("CREATE RULE p IF SELECT n + 99 AS order_id FROM e THEN FUNC reorder"));
  Subscription gone = Must(node.Subscribe("SELECT * FROM p"));
  rig_.Publish(1, 1);
  EXPECT_THAT(TakeItems(gone), ElementsAre(R"({"order_id":99})"));
}

TEST(LiveReordering, AClientSeesARemoteRuleReorderItself) {
  Node node = Listening({.accept_rules = true});
  Publisher samples = Samples(node);
  Node client = Must(Node::Create());
  // Only the term that is written last rejects anything.
  Rule rule = std::move(Must(client.Deploy(
      "CREATE RULE r IF SELECT n FROM s WHERE array_max(pad) < 999 AND array_min(pad) < 999 "
      "AND array_max(pad) > 999",
      {.target = {EndpointOf(node)}}))[0]);
  Subscription reorders = Must(node.Subscribe("SELECT * FROM sys.reoptimise"));
  const Record event = Sample(1, 1000);
  const absl::Time deadline = absl::Now() + kPatience;
  do {
    ASSERT_LT(absl::Now(), deadline);
    ASSERT_OK(samples.Publish(event));
  } while (!reorders.Next(absl::Milliseconds(1)).ok());
  EXPECT_THAT(Must(rule.Explain()), HasSubstr("select array_max(pad) > 999 AND"));
}

}  // namespace
}  // namespace dquob
