#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/status.h"
#include "dquob/node.h"
#include "introspect/join_sampler.h"
#include "tests/introspect/rig.h"
#include "tests/support/nodes.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr char kJoin[] = "SELECT a.t FROM a JOIN b ON a._time = b._time";

TEST(Housekeeping, ReportsEachInputOfRulesAndSubscriptionsEachSecond) {
  HousekeepingRig rig;
  ASSERT_OK(rig.Deploy(Cat("CREATE RULE j IF ", kJoin)));
  Subscription join = Must(rig.Subscribe(kJoin));
  Subscription windows = Must(rig.Subscribe(
      "SELECT rule_name LIKE 'subscription %' AS private, channel, size, held FROM sys.windows"));
  rig.Publish("a", 20, 0, 1);
  rig.Pass(absl::Seconds(1));
  EXPECT_THAT(TakeEvents(windows),
              ElementsAre(R"({"private":false,"channel":"a","size":null,"held":20})",
                          R"({"private":false,"channel":"b","size":null,"held":0})",
                          R"({"private":true,"channel":"a","size":null,"held":20})",
                          R"({"private":true,"channel":"b","size":null,"held":0})"));

  join.Close();
  rig.Publish("a", 20, 1.05, 2);
  rig.Pass(absl::Seconds(1));
  // With no horizon stated, a window holds more than its size while there is memory.
  EXPECT_THAT(TakeEvents(windows),
              ElementsAre(R"({"private":false,"channel":"a","size":20,"held":40})",
                          R"({"private":false,"channel":"b","size":null,"held":0})"));
  EXPECT_DOUBLE_EQ(rig.Window("a").rate, 20);
  EXPECT_EQ(rig.Window("a").miss_probability, 0);
}

TEST(Housekeeping, StatisticsNameTheInputThatHoldsAJoinBack) {
  HousekeepingRig rig({.join_memory_bytes = 1 << 16});
  ASSERT_OK(rig.Deploy(Cat("CREATE RULE j IF ", kJoin)));
  rig.Publish("b", 1, 0, 0);
  rig.Publish("a", 2000, 0, 100);
  rig.Pass(absl::Seconds(1));
  const WindowStats a = rig.Window("a");
  EXPECT_FALSE(a.holds_back);
  EXPECT_TRUE(rig.Window("b").holds_back);
  EXPECT_EQ(a.matched, 1);
  EXPECT_EQ(a.held + a.evicted, 2000);
  EXPECT_NEAR(a.miss_probability, static_cast<double>(a.evicted) / 2000, 0.01);
  EXPECT_GT(a.evicted, 0);
  EXPECT_LE(rig.Stats().join_memory_bytes, 1 << 16);
}

TEST(Housekeeping, AnIntervalInWhichTheRuleWasStalledIsMarked) {
  WindowTable table;
  const auto gauge = std::make_shared<WindowGauge>(WindowInfo{.channel = "a"});
  JoinSampler sampler(table, "j", {&gauge, 1}, Instant());
  Observations seen;
  for (const uint64_t stalled_ns : {0, 5, 5}) sampler.Poll(sampler.due(), stalled_ns, seen);
  ASSERT_EQ(seen.samples.size(), 3);
  EXPECT_FALSE(seen.samples[0].blocked);
  EXPECT_TRUE(seen.samples[1].blocked);
  EXPECT_FALSE(seen.samples[2].blocked);
}

TEST(Housekeeping, ABlockingReaderMarksTheSamplesAndStopsNoneOfThem) {
  Node node = Must(Node::Create({.workers = 1, .window_horizon = absl::Milliseconds(10)}));
  Publisher s = Samples(node);
  Subscription blocked = Must(node.Subscribe("SELECT events FROM sys.samples WHERE blocked"));
  const Subscription unread = Must(node.Subscribe(
      "SELECT x._seq AS n FROM s x, s y WHERE x._step = y._step", {.queue_bytes = 1}));
  PublishRange(s, 0, 2);
  EXPECT_NE(Must(blocked.Next(kPatience)).event(), nullptr);
}

TEST(Housekeeping, OnlyANodeWithAClockGivesUpOnAnIdleInput) {
  for (const size_t workers : {0, 1}) {
    Node node = Must(Node::Create({.workers = workers, .max_wait = absl::Milliseconds(1)}));
    Publisher s = Samples(node);
    const Publisher idle = Must(node.Advertise("idle", s.schema(), {.own_clock = true}));
    Subscription join = Must(
        node.Subscribe("SELECT s._seq AS n FROM s ASOF LEFT JOIN idle ON s._time >= idle._time"));
    PublishRange(s, 0, 1);
    if (workers == 0) {
      EXPECT_TRUE(FailsWith(join.Next(absl::Milliseconds(100)), StatusCode::kDeadlineExceeded));
    } else {
      EXPECT_NE(Must(join.Next(kPatience)).event(), nullptr);
    }
  }
}

TEST(Housekeeping, UsersChangeItsRulesButTakeNoOtherSystemName) {
  HousekeepingRig rig;
  EXPECT_TRUE(FailsWith(rig.Deploy("CREATE VIEW sys.mine AS SELECT * FROM a"),
                        StatusCode::kInvalidArgument, "the node's own"));
  EXPECT_TRUE(FailsWith(rig.Deploy("CREATE OR REPLACE VIEW sys.windows AS SELECT * FROM a"),
                        StatusCode::kInvalidArgument, "the node's own"));
  const std::vector<RuleStats> rules = rig.Stats().rules;
  ASSERT_GE(rules.size(), 3);
  std::string texts;
  for (const RuleStats& rule : rules) {
    EXPECT_OK(rig.Find(rule.name).Remove());
    texts += rule.text + ";";
  }
  EXPECT_THAT(rig.Stats().rules, testing::IsEmpty());
  EXPECT_OK(rig.Deploy(texts));
}

TEST(Housekeeping, OnlyAFittingDeployedRuleResizes) {
  HousekeepingRig rig;
  EXPECT_TRUE(FailsWith(
      rig.Subscribe("CREATE RULE r IF SELECT window_id, 1 AS size FROM sys.samples THEN FUNC "
                    "RESIZE_WINDOW"),
      StatusCode::kInvalidArgument, "a subscription cannot call resize_window"));
  EXPECT_TRUE(FailsWith(
      rig.Deploy("CREATE RULE r IF SELECT window_id FROM sys.samples THEN FUNC resize_window"),
      StatusCode::kInvalidArgument, "must select window_id and size"));
}

TEST(Housekeeping, NoReaderCanBlockIt) {
  HousekeepingRig rig;
  for (const char* channel : {"sys.windows", "sys.samples", "sys.adapt"}) {
    EXPECT_TRUE(
        FailsWith(rig.Subscribe(Cat("SELECT * FROM ", channel), {.on_slow = OnSlow::kBlock}),
                  StatusCode::kFailedPrecondition, "does not allow blocking"));
  }
}

TEST(Housekeeping, ItsChannelsAreSuggestedOnlyForNamesLikeTheirs) {
  HousekeepingRig rig;
  EXPECT_THAT(Cat(rig.Subscribe("SELECT * FROM c").status().message()), Not(HasSubstr("sys.")));
  EXPECT_TRUE(FailsWith(rig.Subscribe("SELECT * FROM sys.window"), StatusCode::kNotFound,
                        "did you mean 'sys.windows'"));
}

TEST(Housekeeping, AWatcherIsNoSubscriberAndGetsACleanEnd) {
  Node node = Listening();
  Node watcher = Must(Node::Create());
  Subscription windows = Must(watcher.Subscribe(node.endpoints()[0], "SELECT * FROM sys.windows"));
  EXPECT_TRUE(
      FailsWith(node.WaitForSubscribers(1, absl::ZeroDuration()), StatusCode::kDeadlineExceeded));
  EXPECT_OK(node.Drain(absl::ZeroDuration()));
  std::thread stopping([&] { EXPECT_OK(node.Shutdown(kPatience)); });
  const Item item = Must(windows.Next(kPatience));
  stopping.join();
  ASSERT_NE(item.end(), nullptr);
  EXPECT_OK(item.end()->status);
}

TEST(Housekeeping, ARelayKeepsItsOwnChannelsApartFromItsUpstreams) {
  Node source = Listening({.name = "source"});
  Publisher a = Must(source.Advertise("a", Must(Schema::FromText("table E { t: long; }"))));
  Node relay = RelayOf(source);
  ASSERT_OK(relay.Deploy("CREATE RULE j IF SELECT x.t FROM a [AUTO 10ms] x, a y WHERE x MEETS y"));
  ASSERT_OK(Must(relay.FindRule("sys.adapt")).Remove());

  Node sink = Must(Node::Create());
  for (const ChannelInfo& channel : Must(sink.Channels({relay.endpoints()[0]}))) {
    EXPECT_EQ(channel.origin, channel.name == "a" ? "source" : "relay");
    EXPECT_NE(channel.name, "sys.adapt");
  }
  for (const Placement placement : {Placement::kSource, Placement::kRelay, Placement::kSink}) {
    Subscription windows =
        Must(sink.Subscribe("SELECT _source AS node, rule_name FROM sys.windows",
                            {.from = relay.endpoints(), .placement = placement}));
    const Item item = Must(windows.Next());
    ASSERT_NE(item.event(), nullptr);
    EXPECT_EQ(item.event()->record.ToJson(), R"({"node":"relay","rule_name":"j"})");
  }

  const NodeStats stats = Must(sink.Stats({relay.endpoints()[0]}));
  ASSERT_EQ(stats.windows.size(), 2);
  EXPECT_EQ(stats.windows[0].kind, "auto");
  EXPECT_EQ(stats.windows[0].horizon_ns, 10'000'000);
  EXPECT_EQ(stats.windows[1].horizon_ns, std::nullopt);
}

}  // namespace
}  // namespace dquob
