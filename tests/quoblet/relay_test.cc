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

Function Twice() {
  return {.name = "twice",
          .arguments = {Function::Type::kInteger},
          .result = Function::Type::kInteger,
          .pure = true,
          .call = [](std::span<const Function::Argument> arguments) {
            return Function::Result(2 * std::get<int64_t>(arguments[0]));
          }};
}

// source -> far -> near -> sink
class Chain : public testing::Test {
 protected:
  SubscribeOptions At(Placement placement) const {
    return {.from = near_.endpoints(), .placement = placement, .timeout = kPatience};
  }

  // The node that would run the step that holds `text`.
  std::string WhoRuns(std::string_view sql, Placement placement, std::string_view text) {
    const Plan plan = Must(sink_.Explain(sql, At(placement)));
    for (const Plan::Step& step : plan.steps) {
      if (step.text.find(text) != std::string::npos) return Cat(step.role, " ", step.node);
    }
    return plan.ToText();
  }

  Node source_ = Listening({.name = "origin"});
  Publisher publisher_ = Samples(source_);
  Node far_ = RelayOf(source_, "far");
  Node near_ = RelayOf(far_, "near");
  Node sink_ = Must(Node::Create({.name = "viewer"}));
};

class PlacedChain : public Chain,
                    public testing::WithParamInterface<std::tuple<Placement, std::string>> {};

INSTANTIATE_TEST_SUITE_P(Relay, PlacedChain,
                         testing::Values(std::tuple(Placement::kSource, "source origin"),
                                         std::tuple(Placement::kRelay, "relay near"),
                                         std::tuple(Placement::kAuto, "relay near"),
                                         std::tuple(Placement::kSink, "sink viewer")));

TEST_P(PlacedChain, TheAnswerIsTheSameAndExplainSaysWhereItIsMade) {
  const auto [placement, place] = GetParam();
  const std::string sql = "SELECT n FROM s WHERE n < $limit";
  SubscribeOptions options = At(placement);
  options.parameters = {{"limit", int64_t{0}}};
  Subscription subscription = Must(sink_.Subscribe(sql, options));
  ASSERT_OK(subscription.SetParameters({{"limit", int64_t{3}}}));
  EXPECT_EQ(WhoRuns("SELECT n FROM s WHERE n < 3", placement, "project"), place);
  PublishRange(publisher_, 0, 100);
  ASSERT_OK(publisher_.Close());
  EXPECT_EQ(ReadToEnd(subscription), NumbersThenEnd(0, 3));
  const bool takes_all = placement == Placement::kRelay || placement == Placement::kSink;
  EXPECT_EQ(ChannelCounters(source_, "s").events_out, takes_all ? 100 : 3);
}

TEST_P(PlacedChain, BlockingReachesTheProducerThroughRelays) {
  SubscribeOptions options = At(std::get<Placement>(GetParam()));
  options.queue_bytes = 1;
  Subscription subscription = Must(sink_.Subscribe("SELECT * FROM s WHERE n >= 0", options));
  const std::jthread producer([&] {
    PublishRange(publisher_, 0, 200, 20'000);
    EXPECT_OK(publisher_.Close());
  });
  EXPECT_EQ(ReadToEnd(subscription), NumbersThenEnd(0, 200));
}

TEST_P(PlacedChain, ProgressComesThroughAStreamThatBeganWithoutIt) {
  const Subscription first = Must(sink_.Subscribe("SELECT n FROM s", At(Placement::kRelay)));
  SubscribeOptions options = At(std::get<Placement>(GetParam()));
  options.progress = true;
  Subscription second = Must(sink_.Subscribe("SELECT n FROM s", options));
  EXPECT_THAT(NextItem(second), HasSubstr("progress"));
}

TEST_P(PlacedChain, ALostProducerIsNotACleanEnd) {
  Subscription subscription =
      Must(sink_.Subscribe("SELECT n FROM s", At(std::get<Placement>(GetParam()))));
  source_ = Listening();
  EXPECT_THAT(NextItem(subscription), HasSubstr("failed"));
}

TEST_F(Chain, ARelayReadsEachEventOnceAndOnlyWhileItIsNeeded) {
  Rule rule = std::move(Must(near_.Deploy("CREATE RULE r DISABLED IF SELECT n FROM s"))[0]);
  EXPECT_FALSE(source_.WaitForSubscribers(1, absl::ZeroDuration()).ok());
  ASSERT_OK(rule.Enable());
  EXPECT_OK(source_.WaitForSubscribers(1, absl::ZeroDuration()));

  std::vector<Subscription> subscriptions;
  for (const Placement placement : {Placement::kRelay, Placement::kSink, Placement::kSource}) {
    subscriptions.push_back(Must(sink_.Subscribe("SELECT * FROM s", At(placement))));
  }
  subscriptions.push_back(Must(sink_.Subscribe("SELECT * FROM r", At(Placement::kSource))));
  PublishRange(publisher_, 0, 10);
  ASSERT_OK(publisher_.Close());
  for (Subscription& each : subscriptions) EXPECT_EQ(ReadToEnd(each), NumbersThenEnd(0, 10));
  EXPECT_EQ(ChannelCounters(source_, "s").events_out, 10);
}

TEST_F(Chain, AQueryRunsAsNearTheSourceAsItsFunctionIs) {
  const std::string sql = "SELECT twice(n) AS n FROM s WHERE n < 2";
  ASSERT_OK(sink_.Register(Twice()));
  EXPECT_EQ(WhoRuns(sql, Placement::kSource, "project"), "sink viewer");
  ASSERT_OK(far_.Register(Twice()));
  EXPECT_EQ(WhoRuns(sql, Placement::kSource, "project"), "relay far");

  Subscription subscription = Must(sink_.Subscribe(sql, At(Placement::kSource)));
  PublishRange(publisher_, 0, 10);
  ASSERT_OK(publisher_.Close());
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("0", "2", "end"));
  EXPECT_EQ(ChannelCounters(source_, "s").events_out, 2);
}

TEST_F(Chain, ARelayListsItsUpstreamsChannels) {
  ASSERT_OK(sink_.Explain("SELECT * FROM s", At(Placement::kSink)));
  const std::vector<ChannelInfo> channels = Must(sink_.Channels({EndpointOf(near_)}));
  const ChannelInfo& channel = *std::ranges::find(channels, "s", &ChannelInfo::name);
  EXPECT_EQ(channel.origin, "origin");
  EXPECT_EQ(channel.hops, 2);
  EXPECT_EQ(channel.schema.fingerprint(), SampleSchema().fingerprint());
}

TEST(Relay, ARingOfRelaysOffersAChannelOnce) {
  const std::string a = FreshEndpoint();
  const std::string b = FreshEndpoint();
  Node first = Listening({.listen = {a}, .upstreams = {b}});
  Node second = Listening({.listen = {b}, .upstreams = {a}});
  Publisher publisher = Samples(first);
  Subscription subscription = Must(second.Subscribe("SELECT * FROM s"));
  PublishRange(publisher, 0, 2);
  ASSERT_OK(publisher.Close());
  EXPECT_EQ(ReadToEnd(subscription), NumbersThenEnd(0, 2));
}

TEST(Relay, ALateSubscriberGetsRetainedValuesFromTheSharedCopy) {
  Node source = Listening();
  Publisher publisher = Must(source.Advertise("s", SampleSchema(), {.retain = true}));
  PublishRange(publisher, 0, 3);
  Node relay = RelayOf(source);
  Node sink = Must(Node::Create());
  Subscription first = Must(sink.Subscribe(EndpointOf(relay), "SELECT * FROM s"));
  EXPECT_EQ(NextItem(first), "2");
  Subscription second = Must(sink.Subscribe(EndpointOf(relay), "SELECT * FROM s"));
  EXPECT_EQ(NextItem(second), "2");
}

class Hub : public testing::Test {
 protected:
  Publisher Push(Node& node, std::string time = "") {
    return Must(
        node.Advertise("s", SampleSchema(),
                       {.allow_blocking = true, .time = std::move(time), .to = EndpointOf(hub_)}));
  }

  Node hub_ = Listening({.accept_channels = true});
  Node a_ = Must(Node::Create({.name = "a", .queue_bytes = 2000}));
  Node b_ = Must(Node::Create({.name = "b", .queue_bytes = 2000}));
};

TEST_F(Hub, EachProducerKeepsItsOrderAndTheChannelOutlivesThem) {
  Publisher first = Push(a_);
  Publisher second = Push(b_);
  Subscription from_a = Must(hub_.Subscribe("SELECT n FROM s WHERE _source = 'a'"));
  Subscription from_b = Must(hub_.Subscribe("SELECT n FROM s WHERE _source = 'b'"));
  const auto produce = [](Publisher& publisher) {
    PublishRange(publisher, 0, 300);
    EXPECT_OK(publisher.Close(absl::OkStatus(), kPatience));
  };
  std::jthread other([&] { produce(second); });
  produce(first);
  other.join();
  Publisher later = Push(a_);
  PublishRange(later, 300, 301);
  for (int n = 0; n <= 300; ++n) ASSERT_EQ(NextItem(from_a), Cat(n));
  for (int n = 0; n < 300; ++n) ASSERT_EQ(NextItem(from_b), Cat(n));
}

TEST_F(Hub, ProgressIsTheLeastOfTheProducers) {
  Publisher first = Push(a_, "n");
  Publisher second = Push(b_, "n");
  Subscription subscription = Must(hub_.Subscribe("SELECT * FROM s", {.progress = true}));
  ASSERT_OK(first.Advance({100, 100}));
  ASSERT_OK(second.Advance({50, 50}));
  EXPECT_EQ(NextItem(subscription), "progress 50 50");
  ASSERT_OK(second.Close());
  EXPECT_EQ(NextItem(subscription), "progress 100 100");
}

TEST_F(Hub, AProducerThatFailsLeavesAGap) {
  Publisher publisher = Push(a_);
  Subscription subscription = Must(hub_.Subscribe("SELECT * FROM s"));
  PublishRange(publisher, 0, 1);
  ASSERT_OK(publisher.Close(absl::InternalError("out of fuel")));
  EXPECT_EQ(NextItem(subscription), "0");
  EXPECT_THAT(Must(subscription.Next(kPatience)).gap()->detail, HasSubstr("a: out of fuel"));
}

TEST_F(Hub, AProducerOfAnotherTypeIsRefusedWithTheFieldNamed) {
  const Publisher first = Push(a_);
  const Schema other = Must(Schema::FromText("table T { n: string; key: int; pad: [ubyte]; }"));
  EXPECT_TRUE(FailsWith(b_.Advertise("s", other, {.to = EndpointOf(hub_)}),
                        StatusCode::kFailedPrecondition, "'n'"));
  EXPECT_OK(b_.Advertise("s", SampleSchema(), {.to = EndpointOf(hub_)}));
}

TEST_F(Hub, AProducerLearnsThatItsHostHasGone) {
  Publisher publisher = Push(a_);
  hub_ = Listening();
  EXPECT_TRUE(FailsWith(publisher.Close(absl::OkStatus(), kPatience), StatusCode::kUnavailable));
  EXPECT_TRUE(FailsWith(b_.Advertise("s", SampleSchema(), {.to = EndpointOf(hub_)}),
                        StatusCode::kPermissionDenied));
}

}  // namespace
}  // namespace dquob
