// Subscribers, rules, relays and hubs, when a producer goes and another comes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <latch>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "dquob/extension.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "tests/faults/support.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kSums = "SELECT sum(n) AS n FROM s GROUP BY TUMBLE(2 STEPS)";

// origin -> relay -> sink
class Restart : public testing::Test {
 protected:
  void StartProducer(const Schema& schema = SampleSchema()) {
    origin_ = ListeningAgain({.listen = {endpoint_}});
    publisher_ = Must(origin_->Advertise("s", schema, {.allow_blocking = true}));
  }
  void LoseProducer() {
    ASSERT_OK(origin_->Shutdown());
    origin_.reset();
  }
  void PublishOnceSubscribed(int64_t from, int64_t to) {
    ASSERT_OK(origin_->WaitForSubscribers(1, kPatience));
    PublishRange(*publisher_, from, to);
  }
  Subscription Staying(std::string_view sql, const std::string& from,
                       SubscribeOptions options = {}) {
    options.from = {from};
    options.timeout = kPatience;
    if (options.rejoin == absl::ZeroDuration()) options.rejoin = kPatience;
    return Must(sink_.Subscribe(sql, options));
  }

  const std::string endpoint_ = FreshEndpoint("ipc");
  std::optional<Node> origin_;
  std::optional<Publisher> publisher_;
  Node relay_ = Listening({.upstreams = {endpoint_}});
  Node sink_ = Must(Node::Create());
};

TEST_F(Restart, ASubscriberThatStaysOnGetsAGapAndThenTheNextRunAtEveryPlace) {
  for (const Placement placement : {Placement::kSource, Placement::kRelay, Placement::kSink}) {
    StartProducer();
    Subscription sums = Staying(kSums, EndpointOf(relay_), {.placement = placement});
    PublishOnceSubscribed(0, 4);
    LoseProducer();
    EXPECT_THAT(NextItems(sums, 3), ElementsAre("1", "5", "gap"));
    // Its steps begin at 0 again, and are not late.
    StartProducer();
    PublishOnceSubscribed(10, 14);
    ASSERT_OK(publisher_->Close());
    EXPECT_THAT(ReadToEnd(sums), ElementsAre("21", "25", "end"));
    LoseProducer();
    AwaitNoChannel(relay_, "s");
  }
}

TEST_F(Restart, TheQueryComesBackWithItsLatestParameters) {
  StartProducer();
  Subscription subscription = Staying("SELECT n FROM s WHERE n >= $least", endpoint_,
                                      {.parameters = {{"least", int64_t{0}}}});
  ASSERT_OK(subscription.SetParameters({{"least", int64_t{2}}}));
  LoseProducer();
  EXPECT_EQ(NextItem(subscription), "gap");
  EXPECT_FALSE(subscription.SetParameters({{"least", int64_t{1}}}).ok());
  EXPECT_TRUE(FailsWith(subscription.Next(absl::ZeroDuration()), StatusCode::kDeadlineExceeded));
  StartProducer();
  PublishOnceSubscribed(0, 3);
  EXPECT_EQ(NextItem(subscription), "2");
}

TEST_F(Restart, AProducerThatStaysAwayOrFailsIsAnError) {
  StartProducer();
  Subscription brief = Staying("SELECT * FROM s", endpoint_, {.rejoin = absl::Milliseconds(1)});
  LoseProducer();
  EXPECT_THAT(ReadToEnd(brief), ElementsAre("gap", AllOf(StartsWith("failed"), HasSubstr("shut"))));
  StartProducer();
  Subscription patient = Staying("SELECT * FROM s", endpoint_);
  ASSERT_OK(publisher_->Close(absl::InternalError("out of fuel")));
  EXPECT_EQ(NextItem(patient), "failed: out of fuel");
}

TEST_F(Restart, ClosingOrStoppingWakesASubscriberThatWaits) {
  StartProducer();
  Subscription closed = Staying("SELECT * FROM s", endpoint_);
  Subscription stopped = Staying("SELECT * FROM s", endpoint_);
  LoseProducer();
  ASSERT_EQ(NextItem(closed), "gap");
  ASSERT_EQ(NextItem(stopped), "gap");
  const std::jthread closer([&] {
    closed.Close();
    EXPECT_OK(sink_.Shutdown());
  });
  EXPECT_TRUE(FailsWith(closed.Next(kPatience), StatusCode::kCancelled));
  EXPECT_THAT(NextItem(stopped), HasSubstr("stopped"));
}

TEST_F(Restart, AnEvolvedSchemaKeepsItsSubscribersAndAnotherIsRefusedByField) {
  StartProducer();
  Subscription subscription = Staying("SELECT * FROM s", endpoint_);
  LoseProducer();
  ASSERT_EQ(NextItem(subscription), "gap");
  const Schema wider =
      Must(Schema::FromText("table T { n: long; key: int; pad: [ubyte]; x: int; }"));
  StartProducer(wider);
  ASSERT_OK(origin_->WaitForSubscribers(1, kPatience));
  ASSERT_OK(publisher_->Publish(Must(RecordBuilder(wider).Set("n", 7).Set("x", 1).Finish())));
  const Item item = Must(subscription.Next(kPatience));
  ASSERT_EQ(Spell(item), "7");
  EXPECT_EQ(item.event()->record.schema().fingerprint(), SampleSchema().fingerprint());

  LoseProducer();
  ASSERT_EQ(NextItem(subscription), "gap");
  StartProducer(Must(Schema::FromText("table T { n: long; key: string; pad: [ubyte]; }")));
  EXPECT_THAT(NextItem(subscription), AllOf(StartsWith("failed"), HasSubstr("'key'")));
  EXPECT_FALSE(origin_->WaitForSubscribers(1, absl::ZeroDuration()).ok());
}

TEST_F(Restart, ARelaysRulesWaitForEachRunAndStartAfresh) {
  StartProducer();
  ASSERT_OK(relay_.Deploy(
      Cat("CREATE VIEW sums AS ", kSums, "; CREATE VIEW kept AS SELECT * FROM sums WHERE n > $m"),
      {.parameters = {{"m", int64_t{1}}}}));
  for (const bool closes : {true, false, true}) {
    Subscription kept = Must(relay_.Subscribe("SELECT * FROM kept", {.timeout = kPatience}));
    PublishOnceSubscribed(0, 4);
    if (closes) {
      ASSERT_OK(publisher_->Close());
    }
    LoseProducer();
    EXPECT_THAT(ReadToEnd(kept), ElementsAre("5", StartsWith(closes ? "end" : "failed")));
    AwaitNoChannel(relay_, "kept");
    EXPECT_EQ(RuleNamed(relay_, "sums").waiting, "there is no channel 's'");
    EXPECT_TRUE(FailsWith(Must(relay_.FindRule("sums")).Remove(), StatusCode::kFailedPrecondition));
    StartProducer();
  }
}

TEST_F(Restart, ARuleThatHasStartedAgainGetsWholeEventsBesideANarrowerReader) {
  StartProducer();
  ASSERT_OK(relay_.Deploy("CREATE VIEW v AS SELECT n FROM s"));
  LoseProducer();
  AwaitNoChannel(relay_, "v");
  StartProducer();
  Subscription all = Must(relay_.Subscribe("SELECT * FROM v", {.timeout = kPatience}));
  const Subscription narrow = Staying("SELECT key FROM s WHERE key = 1", EndpointOf(relay_),
                                      {.placement = Placement::kRelay});
  PublishRange(*publisher_, 0, 5);
  ASSERT_OK(publisher_->Close());
  EXPECT_EQ(ReadToEnd(all), NumbersThenEnd(0, 5));
}

TEST_F(Restart, ARuleThatNoLongerCompilesWaitsAndNamesTheField) {
  StartProducer();
  ASSERT_OK(relay_.Deploy("CREATE VIEW v AS SELECT n FROM s WHERE key = 1"));
  LoseProducer();
  StartProducer(Must(Schema::FromText("table T { n: long; }")));
  Await([&] { return RuleNamed(relay_, "v").waiting.find("'key'") != std::string::npos; });
  LoseProducer();
  StartProducer();
  EXPECT_OK(origin_->WaitForSubscribers(1, kPatience));
  EXPECT_EQ(RuleNamed(relay_, "v").waiting, "");
}

TEST_F(Restart, ADisabledRuleOnARelayHearsOfTheEndAndStaysDisabled) {
  StartProducer();
  ASSERT_OK(relay_.Deploy("CREATE RULE r DISABLED IF SELECT n FROM s"));
  Subscription ended = Must(relay_.Subscribe("SELECT * FROM r"));
  ASSERT_OK(publisher_->Close());
  EXPECT_EQ(NextItem(ended), "end");
  LoseProducer();
  AwaitNoChannel(relay_, "r");

  StartProducer();
  Subscription lost = Must(relay_.Subscribe("SELECT * FROM r", {.timeout = kPatience}));
  EXPECT_FALSE(RuleNamed(relay_, "r").enabled);
  LoseProducer();
  EXPECT_THAT(NextItem(lost), StartsWith("failed"));
}

TEST(LocalRestart, RulesAreBackByTheTimeThatAdvertiseReturns) {
  Node node = Must(Node::Create());
  Publisher steady = Samples(node, "t");
  Publisher publisher = Samples(node);
  ASSERT_OK(
      node.Deploy("CREATE VIEW u AS SELECT * FROM s UNION ALL SELECT * FROM t; CREATE VIEW v AS "
                  "SELECT n FROM u"));
  Subscription before = Must(node.Subscribe("SELECT * FROM v"));
  PublishRange(publisher, 0, 2);
  ASSERT_OK(publisher.Close());
  publisher = Samples(node);
  Subscription after = Must(node.Subscribe("SELECT * FROM v", {.timeout = absl::ZeroDuration()}));
  PublishRange(publisher, 5, 7);
  ASSERT_OK(publisher.Close());
  ASSERT_OK(steady.Close());
  EXPECT_THAT(ReadToEnd(before), ElementsAre("0", "1", HasSubstr("started again")));
  EXPECT_EQ(ReadToEnd(after), NumbersThenEnd(5, 7));
}

TEST(LocalRestart, AChannelCannotTakeTheNameOfARuleThatWaits) {
  Node node = Must(Node::Create());
  std::optional<Publisher> publisher = Samples(node);
  ASSERT_OK(node.Deploy("CREATE VIEW v AS SELECT * FROM s"));
  publisher.reset();
  AwaitNoChannel(node, "v");
  EXPECT_TRUE(FailsWith(node.Advertise("v", SampleSchema()), StatusCode::kAlreadyExists));
}

TEST(LocalRestart, ARuleCanBeSwitchedWhileItWaits) {
  Node node = Must(Node::Create());
  Publisher control = Samples(node, "t");
  std::optional<Publisher> publisher = Samples(node);
  ASSERT_OK(
      node.Deploy("CREATE RULE gate DISABLED IF SELECT n FROM s;"
                  "CREATE RULE opener IF SELECT n FROM t THEN ENABLE RULE gate"));
  publisher.reset();
  AwaitNoChannel(node, "gate");
  Subscription opened = Must(node.Subscribe("SELECT * FROM opener"));
  PublishRange(control, 0, 1);
  ASSERT_OK(control.Close());
  ASSERT_EQ(ReadToEnd(opened), NumbersThenEnd(0, 1));
  EXPECT_TRUE(RuleNamed(node, "gate").enabled);

  publisher = Samples(node);
  Subscription results = Must(node.Subscribe("SELECT * FROM gate"));
  PublishRange(*publisher, 0, 2);
  ASSERT_OK(publisher->Close());
  EXPECT_EQ(ReadToEnd(results), NumbersThenEnd(0, 2));
}

TEST(LocalRestart, ASwitchByTheLastEventsOfARunCarriesOver) {
  std::latch parked(1);
  Node node = Must(Node::Create());
  ASSERT_OK(node.Register(Function{.name = "held",
                                   .arguments = {Function::Type::kInteger},
                                   .result = Function::Type::kInteger,
                                   .call = [&](auto) {
                                     parked.wait();
                                     return Function::Result(int64_t{1});
                                   }}));
  std::optional<Publisher> publisher = Samples(node);
  ASSERT_OK(
      node.Deploy("CREATE RULE gate DISABLED IF SELECT n FROM s;"
                  "CREATE RULE opener IF SELECT n FROM s WHERE held(n) = 1 THEN ENABLE RULE gate"));
  PublishRange(*publisher, 0, 1);
  publisher.reset();
  AwaitNoChannel(node, "gate");
  parked.count_down();
  Await([&] { return RuleNamed(node, "gate").enabled; });
}

TEST(LocalRestart, ARuleStartsAgainThoughARuleThatItSwitchesHasBeenDropped) {
  Node node = Must(Node::Create());
  std::optional<Publisher> publisher = Samples(node);
  std::vector<Rule> rules =
      Must(node.Deploy("CREATE RULE gate IF SELECT n FROM s;"
                       "CREATE RULE opener IF SELECT n FROM s THEN ENABLE RULE gate"));
  ASSERT_OK(rules[0].Remove());
  publisher.reset();
  publisher = Samples(node);
  EXPECT_EQ(RuleNamed(node, "opener").waiting, "");
}

class HubRuns : public testing::Test {
 protected:
  Publisher Push(std::string step = "") {
    return Must(producer_.Advertise(
        "s", SampleSchema(),
        {.allow_blocking = true, .step = std::move(step), .to = EndpointOf(hub_)}));
  }
  static void Finish(Publisher publisher, int64_t from, int64_t to) {
    PublishRange(publisher, from, to);
    ASSERT_OK(publisher.Close(absl::OkStatus(), kPatience));
  }

  Node hub_ = Listening({.accept_channels = true});
  Node producer_ = Must(Node::Create());
};

TEST_F(HubRuns, ALaterProducerCountsOnFromTheStepsBefore) {
  Publisher first = Push();
  Subscription sums = Must(hub_.Subscribe(kSums));
  Finish(std::move(first), 0, 4);
  EXPECT_THAT(NextItems(sums, 2), ElementsAre("1", "5"));
  Finish(Push(), 10, 14);
  EXPECT_THAT(NextItems(sums, 2), ElementsAre("21", "25"));
}

TEST_F(HubRuns, DeclaredStepsThatBeginAgainRestartOnlyThoseWhoFollowProgress) {
  Publisher first = Push("n");
  Subscription all = Must(hub_.Subscribe("SELECT * FROM s"));
  Subscription sums = Must(hub_.Subscribe(kSums, {.rejoin = kPatience}));
  Finish(std::move(first), 0, 4);
  EXPECT_THAT(NextItems(all, 4), ElementsAre("0", "1", "2", "3"));
  Finish(Push("n"), 0, 3);
  EXPECT_THAT(NextItems(sums, 3), ElementsAre("1", "5", "gap"));
  for (int n = 0; n < 3; ++n) {
    const Item item = Must(all.Next(kPatience));
    ASSERT_EQ(Spell(item), Cat(n));
    EXPECT_FALSE(item.event()->envelope.late_step);
  }
}

TEST_F(HubRuns, OneThatHasFinishedComesFirstThoughAReaderHoldsItBack) {
  Publisher first = Push("n");
  Subscription all = Must(hub_.Subscribe("SELECT * FROM s", {.queue_bytes = 1}));
  Finish(std::move(first), 0, 50);
  Finish(Push("n"), 50, 52);
  for (int n = 0; n < 52; ++n) ASSERT_EQ(NextItem(all), Cat(n));
}

TEST_F(HubRuns, AProducerBehindOneThatIsAliveIsLate) {
  Publisher ahead = Push("n");
  Subscription all = Must(hub_.Subscribe("SELECT * FROM s", {.progress = true}));
  PublishRange(ahead, 9, 10);
  while (!NextItem(all).ends_with(" 9")) {
  }
  Node other = Must(Node::Create());
  Finish(Must(other.Advertise("s", SampleSchema(), {.step = "n", .to = EndpointOf(hub_)})), 0, 1);
  Item item;
  while (item.progress() != nullptr) item = Must(all.Next(kPatience));
  ASSERT_EQ(Spell(item), "0");
  EXPECT_TRUE(item.event()->envelope.late_step);
}

TEST_F(HubRuns, AProducerCannotTakeTheNameOfARuleThatWaits) {
  std::optional<Publisher> own = Samples(hub_, "t");
  ASSERT_OK(hub_.Deploy("CREATE VIEW v AS SELECT * FROM t"));
  own.reset();
  AwaitNoChannel(hub_, "v");
  for (const char* name : {"v", "V"}) {
    EXPECT_TRUE(FailsWith(producer_.Advertise(name, SampleSchema(), {.to = EndpointOf(hub_)}),
                          StatusCode::kAlreadyExists, "rule of its own"));
  }
  own = Samples(hub_, "t");
  EXPECT_EQ(RuleNamed(hub_, "v").waiting, "");
}

TEST_F(HubRuns, AHubThatIsDrainingTakesNoNewProducer) {
  const std::string endpoint = EndpointOf(hub_);
  Publisher first = Push();
  Node sink = Must(Node::Create());
  // It reads nothing, and so keeps the hub draining.
  Subscription stuck =
      Must(sink.Subscribe("SELECT * FROM s", {.from = {endpoint}, .queue_bytes = 1024}));
  for (int64_t n = 0; n < 100; ++n) ASSERT_OK(first.Publish(Sample(n, 1024)));
  ASSERT_OK(first.Close(absl::OkStatus(), kPatience));
  Subscription witness = Must(hub_.Subscribe("SELECT * FROM s WHERE n < 0"));
  const std::jthread stopper([&] { hub_.Shutdown(kPatience).IgnoreError(); });
  EXPECT_THAT(NextItem(witness), HasSubstr("shut down"));
  EXPECT_TRUE(FailsWith(producer_.Advertise("s", SampleSchema(), {.to = endpoint}),
                        StatusCode::kUnavailable, "shutting down"));
  stuck.Close();
}

TEST_F(HubRuns, TimeWindowsCloseWhileThereIsNoProducer) {
  Publisher publisher = Push();
  Subscription counts = Must(hub_.Subscribe("SELECT count(*) AS n FROM s GROUP BY TUMBLE(200ms)"));
  Finish(std::move(publisher), 0, 1);
  EXPECT_EQ(NextItem(counts), "1");
}

}  // namespace
}  // namespace dquob
