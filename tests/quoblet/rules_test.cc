#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "dquob/extension.h"
#include "dquob/node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

class Rules : public testing::Test {
 protected:
  Rule Deploy(std::string_view text) { return std::move(Must(node_.Deploy(text)).front()); }
  Subscription Read(std::string_view rule) {
    return Must(node_.Subscribe(Cat("SELECT * FROM ", rule)));
  }
  std::vector<std::string> Finish(Subscription& subscription) {
    EXPECT_OK(publisher_.Close());
    return ReadToEnd(subscription);
  }

  Node node_ = Listening({.accept_rules = true, .workers = 3});
  Publisher publisher_ = Samples(node_);
};

TEST_F(Rules, ViewsFeedViewsAndShareTheEvent) {
  Deploy(
      "CREATE VIEW b AS SELECT * FROM a WHERE n > 0; CREATE VIEW a AS SELECT * FROM s WHERE key = "
      "0");
  Subscription subscription = Read("b");
  PublishRange(publisher_, 0, 3);
  const Record large = Sample(3, 100'000);
  ASSERT_OK(publisher_.Publish(large));
  const Item item = Must(subscription.Next(kPatience));
  EXPECT_EQ(item.event()->record.bytes().data(), large.bytes().data());
  EXPECT_THAT(Finish(subscription), ElementsAre("end"));
}

TEST_F(Rules, ReplacingUnderLoadLosesAndRepeatsNothing) {
  constexpr int kEvents = 4000;
  const auto text = [](int version) {
    // Every other version changes the type that passes between the two statements.
    return Cat("CREATE OR REPLACE VIEW v AS SELECT n", version % 2 == 0 ? "" : ", key",
               " FROM s; CREATE OR REPLACE RULE r IF SELECT n, ", version, " AS version FROM v");
  };
  Deploy(text(0));
  Subscription subscription = Read("r");
  std::jthread producer([&] { PublishRange(publisher_, 0, kEvents); });
  for (int version = 1; version <= 40; ++version) Deploy(text(version));
  producer.join();
  PublishRange(publisher_, kEvents, kEvents + 1);
  int64_t version = 0;
  for (int n = 0; n <= kEvents; ++n) {
    const Item item = Must(subscription.Next(kPatience));
    ASSERT_EQ(Spell(item), Cat(n));
    const int64_t own = Must(item.event()->record["version"].Get<int64_t>());
    ASSERT_GE(own, std::exchange(version, own));
  }
  EXPECT_EQ(version, 40);
}

TEST_F(Rules, ABadReplacementIsRefusedAndTheOldRuleRunsOn) {
  Rule rule = Deploy("CREATE RULE r IF SELECT n, key FROM s");
  Subscription subscription = Read("r");
  EXPECT_TRUE(FailsWith(rule.Replace("SELECT nosuch FROM s"), StatusCode::kInvalidArgument));
  EXPECT_TRUE(FailsWith(rule.Replace("SELECT n, 'a' AS key FROM s"),
                        StatusCode::kFailedPrecondition, "key"));
  EXPECT_TRUE(FailsWith(rule.Replace("SELECT n FROM s"), StatusCode::kFailedPrecondition, "key"));
  EXPECT_TRUE(FailsWith(rule.Replace("CREATE RULE other IF SELECT n, key FROM s"),
                        StatusCode::kInvalidArgument, "creates 'r'"));
  EXPECT_TRUE(FailsWith(node_.Deploy("CREATE RULE R IF SELECT n, key FROM s"),
                        StatusCode::kAlreadyExists, "OR REPLACE"));
  PublishRange(publisher_, 0, 2);
  EXPECT_EQ(Finish(subscription), NumbersThenEnd(0, 2));
}

TEST_F(Rules, AnAddedColumnBreaksNobodyAndNewReadersSeeIt) {
  Rule rule = Deploy("CREATE RULE r IF SELECT n FROM s");
  Rule downstream = Deploy("CREATE RULE d IF SELECT n FROM r");
  Subscription older = Read("d");
  PublishRange(publisher_, 0, 2);
  ASSERT_OK(rule.Replace("SELECT n, key FROM s"));
  Subscription newer = Must(node_.Subscribe("SELECT n FROM r WHERE key = 2"));
  std::jthread producer([&] { PublishRange(publisher_, 2, 1000); });
  ASSERT_OK(downstream.Replace("SELECT n FROM r WHERE key >= 0"));
  producer.join();
  EXPECT_EQ(Finish(older), NumbersThenEnd(0, 1000));
  EXPECT_EQ(NextItem(newer), "2");
}

TEST_F(Rules, WithNoReadersTheTypeMayChangeFreely) {
  Rule rule = Deploy("CREATE RULE r IF SELECT 'text' AS n FROM s");
  ASSERT_OK(rule.Replace("SELECT n FROM s"));
  Subscription subscription = Read("r");
  PublishRange(publisher_, 0, 1);
  EXPECT_EQ(Finish(subscription), NumbersThenEnd(0, 1));
}

TEST_F(Rules, ATextDeploysWholeOrNotAtAll) {
  const std::string good = "CREATE VIEW a AS SELECT n FROM s;";
  for (const char* bad :
       {"CREATE VIEW b AS SELECT nosuch FROM a", "CREATE VIEW s AS SELECT n FROM a",
        "SELECT n FROM a", "CREATE RULE b IF SELECT n FROM a THEN ENABLE RULE nosuch",
        "CREATE VIEW sys.b AS SELECT n FROM a"}) {
    EXPECT_FALSE(node_.Deploy(good + bad).ok()) << bad;
  }
  EXPECT_TRUE(FailsWith(node_.FindRule("a"), StatusCode::kNotFound));
}

TEST_F(Rules, ACycleThroughDeployedRulesIsRefused) {
  Rule first = Deploy("CREATE VIEW a AS SELECT n FROM s");
  Deploy("CREATE VIEW b AS SELECT n FROM a");
  EXPECT_TRUE(FailsWith(first.Replace("SELECT n FROM b"), StatusCode::kInvalidArgument, "cycle"));
  EXPECT_TRUE(FailsWith(first.Replace("SELECT n FROM a"), StatusCode::kInvalidArgument, "cycle"));
}

TEST_F(Rules, EnablingDisablingAndDroppingFallBetweenEvents) {
  Node client = Must(Node::Create());
  const DeployOptions remote{.target = {EndpointOf(node_)}};
  Rule rule =
      std::move(Must(client.Deploy("CREATE RULE r DISABLED IF SELECT n FROM s", remote))[0]);
  Subscription subscription = Read("r");
  PublishRange(publisher_, 0, 2);
  ASSERT_OK(rule.Enable());
  PublishRange(publisher_, 2, 4);
  ASSERT_OK(rule.Disable());
  PublishRange(publisher_, 4, 6);
  ASSERT_OK(Must(node_.FindRule("R")).Enable());
  PublishRange(publisher_, 6, 7);
  EXPECT_THAT(Must(rule.Explain()), HasSubstr("rule r"));
  ASSERT_OK(rule.Remove());
  PublishRange(publisher_, 7, 8);
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("2", "3", "6", HasSubstr("was dropped")));
  EXPECT_TRUE(FailsWith(rule.Enable(), StatusCode::kNotFound));
}

TEST_F(Rules, ARuleThatAnotherReadsCannotBeDropped) {
  Rule first = Deploy("CREATE VIEW a AS SELECT n FROM s");
  Rule second = Deploy("CREATE VIEW b AS SELECT n FROM a");
  EXPECT_TRUE(FailsWith(first.Remove(), StatusCode::kFailedPrecondition, "'b' reads 'a'"));
  EXPECT_OK(second.Remove());
  EXPECT_OK(first.Remove());
}

TEST_F(Rules, ASwitchTakesEffectRightAfterItsCauseOnAnyThread) {
  constexpr int kEvents = 3000;
  const std::string machine =
      "CREATE VIEW phase AS SELECT n % 10 AS digit FROM s;"
      "CREATE RULE opener IF SELECT * FROM phase WHERE digit = 2 THEN ENABLE RULE gate;"
      "CREATE RULE closer IF SELECT * FROM phase WHERE digit = 5 THEN DISABLE RULE gate;"
      "CREATE RULE gate DISABLED IF SELECT n FROM s;";
  Deploy(machine);
  Subscription shared = Read("gate");
  Subscription own = Must(node_.Subscribe(machine, {.queue_bytes = 2000}));
  std::vector<std::string> expected;
  for (int n = 0; n < kEvents; ++n) {
    if (n % 10 > 2 && n % 10 <= 5) expected.push_back(Cat(n));
  }
  expected.emplace_back("end");
  const std::jthread producer([&] {
    PublishRange(publisher_, 0, kEvents);
    EXPECT_OK(publisher_.Close());
  });
  EXPECT_EQ(ReadToEnd(own), expected);
  EXPECT_EQ(ReadToEnd(shared), expected);
}

TEST_F(Rules, ProgressDoesNotMoveASwitch) {
  Subscription subscription = Must(
      node_.Subscribe("CREATE VIEW v AS SELECT n + 0 AS n FROM s;"
                      "CREATE RULE stop IF SELECT * FROM s WHERE n = 1499 THEN DISABLE RULE gate;"
                      "CREATE RULE gate IF SELECT * FROM v;"
                      "SELECT count(*) AS n FROM gate GROUP BY TUMBLE(10000 STEPS)"));
  const std::vector<Record> events = {Sample(0), Sample(1499)};
  for (int n = 0; n < 3000; ++n) ASSERT_OK(publisher_.Publish(events[n == 1499 ? 1 : 0]));
  EXPECT_THAT(Finish(subscription), ElementsAre("1500", "end"));
}

TEST_F(Rules, ASubscriptionReachesOnlyItsOwnRules) {
  Deploy("CREATE RULE r IF SELECT n FROM s");
  Subscription shared = Read("r");
  EXPECT_TRUE(FailsWith(node_.Subscribe("CREATE RULE x IF SELECT n FROM s THEN DISABLE RULE r"),
                        StatusCode::kInvalidArgument, "only its own"));
  Subscription own = Must(node_.Subscribe("CREATE OR REPLACE RULE r IF SELECT -n AS n FROM s"));
  PublishRange(publisher_, 1, 2);
  EXPECT_THAT(Finish(own), ElementsAre("-1", "end"));
  EXPECT_THAT(ReadToEnd(shared), ElementsAre("1", "end"));
}

TEST_F(Rules, AFailingActionIsAGapOnItsOwnRuleAndIsCounted) {
  const auto run = [](const Event& event, std::vector<Record>& out) {
    out.push_back(event.record);
    return event.envelope.sequence == 1 ? absl::InternalError("odd") : absl::OkStatus();
  };
  ASSERT_OK(node_.Register(Action{
      .name = "picky", .bind = [run](const Schema&, auto) { return Action::Bound{.run = run}; }}));
  Deploy(
      "CREATE RULE bad IF SELECT * FROM s WHERE n < 3 THEN FUNC picky;"
      "CREATE RULE fine IF SELECT * FROM s");
  Subscription bad = Read("bad");
  Subscription fine = Read("fine");
  PublishRange(publisher_, 0, 4);
  EXPECT_THAT(Finish(bad), ElementsAre("0", "gap 1", "2", "end"));
  EXPECT_EQ(ReadToEnd(fine), NumbersThenEnd(0, 4));

  const NodeStats stats = Must(node_.Stats());
  const Counters& counters = std::ranges::find(stats.rules, "bad", &RuleStats::name)->counters;
  EXPECT_THAT(std::tuple(counters.events_in, counters.events_out, counters.errors,
                         counters.pass_probability),
              testing::FieldsAre(4, 2, 1, 0.5));
  EXPECT_GT(counters.action_ns, 0);
  EXPECT_GT(counters.mean_service_ns, 0);
}

TEST(Deployment, PeersMayChangeRulesOnlyWhereThatIsAllowed) {
  Node closed = Listening();
  const Publisher publisher = Samples(closed);
  Node client = Must(Node::Create());
  EXPECT_TRUE(
      FailsWith(client.Deploy("CREATE VIEW v AS SELECT * FROM s", {.target = {EndpointOf(closed)}}),
                StatusCode::kPermissionDenied));
}

TEST(Deployment, AFanOutThatRejoinsFinishesWithOneWorkerAndOneEventQueues) {
  constexpr int kEvents = 500;
  for (const char* switches : {"", " THEN ENABLE RULE short"}) {
    Node node = Must(Node::Create({.workers = 1, .queue_bytes = 1}));
    Publisher publisher = Samples(node);
    ASSERT_OK(node.Deploy(
        Cat("CREATE VIEW head AS SELECT n FROM s; CREATE VIEW short AS SELECT n FROM head;"
            "CREATE VIEW middle AS SELECT n FROM head UNION ALL SELECT n FROM head;"
            "CREATE RULE long IF SELECT n FROM middle",
            switches, "; CREATE VIEW tail AS SELECT n FROM short UNION ALL SELECT n FROM long")));
    Subscription subscription = Must(node.Subscribe("SELECT * FROM tail", {.queue_bytes = 1}));
    const std::jthread producer([&] {
      PublishRange(publisher, 0, kEvents);
      EXPECT_OK(publisher.Close());
    });
    const std::vector<std::string> items = ReadToEnd(subscription);
    EXPECT_EQ(items.size(), 3 * kEvents + 1);
    EXPECT_EQ(items.back(), "end");
  }
}

TEST(Deployment, WithoutWorkersResultsAreReadyWhenPublishReturns) {
  Node node = Must(Node::Create({.workers = 0}));
  Publisher publisher = Samples(node);
  Subscription subscription = Must(node.Subscribe(
      "CREATE VIEW v AS SELECT n + 10 AS n FROM s; SELECT n FROM v UNION ALL SELECT n FROM s"));
  std::vector<std::string> items;
  for (int n = 0; n < 2; ++n) {
    PublishRange(publisher, n, n + 1);
    for (int i = 0; i < 2; ++i)
      items.push_back(Spell(Must(subscription.Next(absl::ZeroDuration()))));
  }
  EXPECT_THAT(items, testing::UnorderedElementsAre("0", "10", "1", "11"));
}

}  // namespace
}  // namespace dquob
