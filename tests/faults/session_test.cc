// Handshakes, leases and goodbyes, over links that fail.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <future>
#include <optional>
#include <string>
#include <thread>

#include "dquob/node.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/node_root.h"
#include "quoblet/client/remote_stream.h"
#include "tests/faults/support.h"
#include "tests/support/cutter.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class FaultyLink : public testing::Test {
 protected:
  // Longer than any test waits, so only what is said can end a session.
  static constexpr absl::Duration kLongLease = absl::Hours(1);

  size_t Subscribers() { return Must(source_.Stats()).subscribers.size(); }
  // Sends a Subscribe for all of `s`, and waits neither for the link nor for the answer.
  std::shared_ptr<RemoteStream> BeginSubscribing(Node& node) {
    NodeRoot& root = RootOf(node);
    std::shared_ptr<RemoteStream> stream;
    EXPECT_OK(root.caller.Ask([&](const Done<>& done) {
      stream = std::make_shared<RemoteStream>(
          Must(root.upstreams.Connect(link_.endpoint())),
          QueryRequest{.text = {Must(Script::Parse("SELECT * FROM s", "query"))},
                       .overflow = Overflow::kBlock,
                       .queue_bytes = 1});
      StreamBatch batch;
      batch.Need(stream);
      std::move(batch).Send(kNever, [](const absl::Status& /*status*/) {});
      done(absl::OkStatus());
    }));
    return stream;
  }

  Node source_ = Listening({.listen = {FreshEndpoint("tcp")}, .lease = kLongLease});
  Publisher publisher_ = Samples(source_);
  Cutter link_{EndpointOf(source_)};
  Node sink_ = Must(Node::Create({.lease = kLongLease}));
};

TEST_F(FaultyLink, AJoinLosesAndRepeatsNothingWhereverItRuns) {
  std::vector<Subscription> joins;
  for (const Placement placement : {Placement::kSource, Placement::kSink}) {
    joins.push_back(Must(sink_.Subscribe("SELECT a.n AS n FROM s a, s b WHERE a MEETS b",
                                         {.from = {link_.endpoint()}, .placement = placement})));
  }
  for (int64_t n = 0; n < 100; n += 20) {
    link_.Freeze();
    PublishRange(publisher_, n, n + 10);
    link_.Cut();
    PublishRange(publisher_, n + 10, n + 20);
    for (Subscription& join : joins) ASSERT_EQ(NextItem(join), Cat(n / 20));
    ASSERT_OK(sink_.Stats({link_.endpoint()}));
  }
  ASSERT_OK(publisher_.Close());
  for (Subscription& join : joins) EXPECT_EQ(ReadToEnd(join), NumbersThenEnd(5, 99));
}

TEST_F(FaultyLink, AFrozenPeerIsAnErrorOrAGapAndThenItIsDialledAgain) {
  Node hasty = Must(Node::Create({.lease = absl::Seconds(2)}));
  Subscription leaving = Must(hasty.Subscribe(link_.endpoint(), "SELECT * FROM s"));
  Subscription staying =
      Must(hasty.Subscribe("SELECT * FROM s", {.from = {link_.endpoint()}, .rejoin = kPatience}));
  link_.Freeze();
  EXPECT_THAT(NextItem(leaving), AllOf(StartsWith("failed"), HasSubstr("silent")));
  EXPECT_EQ(NextItem(staying), "gap");
  link_.Thaw();
  // The source still keeps the two of the old session.
  ASSERT_OK(source_.WaitForSubscribers(3, kPatience));
  PublishRange(publisher_, 0, 1);
  EXPECT_EQ(NextItem(staying), "0");
}

TEST_F(FaultyLink, ASubscribeThatIsRepeatedAfterItsStreamWasClosedLeavesNothingOpen) {
  const Subscription keeps_the_session = Must(sink_.Subscribe(link_.endpoint(), "SELECT n FROM s"));
  link_.Freeze();
  std::shared_ptr<RemoteStream> stream = BeginSubscribing(sink_);
  ASSERT_OK(RootOf(sink_).caller.Ask([&](const Done<>& done) {
    stream.reset();
    done(absl::OkStatus());
  }));
  link_.Cut();
  // Two questions may overtake the handshake. The third's answer follows that to the Subscribe.
  for (int i = 0; i < 3; ++i) ASSERT_OK(sink_.Stats({link_.endpoint(), kPatience}));
  Await([&] { return Must(sink_.Stats({link_.endpoint(), kPatience})).subscribers.size() == 1; });
}

TEST_F(FaultyLink, AStreamMayEndWhileAnotherOfItsRequestStillWaits) {
  Node relay = Listening({.upstreams = {link_.endpoint()}});
  Publisher ended = Samples(relay, "t");
  ASSERT_OK(ended.Close());
  constexpr std::string_view kBoth = "SELECT * FROM t UNION ALL SELECT * FROM s";
  const SubscribeOptions options{
      .from = relay.endpoints(), .placement = Placement::kSink, .timeout = kPatience};
  ASSERT_OK(sink_.Explain(kBoth, options));
  link_.Freeze();
  auto subscribing =
      std::async(std::launch::async, [&] { return sink_.Subscribe(kBoth, options); });
  Await([&] { return Must(relay.Stats()).channels.at(0).readers > 0; });
  // By the second answer, the End of `t` has arrived and its acknowledgement has gone back.
  for (int trip = 0; trip < 2; ++trip) ASSERT_OK(sink_.Stats({EndpointOf(relay), kPatience}));
  link_.Thaw();
  Subscription both = Must(subscribing.get());
  PublishRange(publisher_, 0, 2);
  ASSERT_OK(publisher_.Close());
  EXPECT_EQ(ReadToEnd(both), NumbersThenEnd(0, 2));
}

TEST_F(FaultyLink, ASubscribersGoodbyeReleasesTheProducerAndIsNoFailure) {
  const Subscription unread =
      Must(sink_.Subscribe("SELECT * FROM s", {.from = {link_.endpoint()}, .queue_bytes = 1}));
  const std::jthread producer([&] { PublishRange(publisher_, 0, 10); });
  ASSERT_OK(sink_.Shutdown());
  Await([&] { return Subscribers() == 0; });
  EXPECT_OK(source_.Drain(kPatience));
}

TEST_F(FaultyLink, AListenersGoodbyeIsHeardLongBeforeTheLeaseIsOver) {
  Node relay = Must(Node::Create({.upstreams = {link_.endpoint()}, .lease = kLongLease}));
  Subscription subscription = Must(relay.Subscribe("SELECT * FROM s", {.timeout = kPatience}));
  source_ = Listening();
  EXPECT_THAT(NextItem(subscription), StartsWith("failed"));
  AwaitNoChannel(relay, "s");
}

TEST_F(FaultyLink, ShuttingDownDoesNotWaitForAGoodbyeThatCannotCome) {
  const Subscription subscription = Must(sink_.Subscribe(link_.endpoint(), "SELECT * FROM s"));
  link_.Freeze();
  EXPECT_OK(sink_.Shutdown());
  EXPECT_TRUE(FailsWith(source_.Shutdown(absl::ZeroDuration()), StatusCode::kDeadlineExceeded));
}

TEST(Redial, GoesOnAfterATimeWithNoDescriptorsToSpare) {
  const std::string endpoint = FreshEndpoint("ipc");
  const Node keeps_zeromq_running = Listening();
  std::optional<Node> source = Listening({.listen = {endpoint}});
  Node relay = Must(Node::Create({.upstreams = {endpoint}}));
  {
    const Publisher first = Samples(*source);
    const Subscription subscription = Must(relay.Subscribe("SELECT * FROM s"));
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    // Standard streams aside, every number is then out of range. Polling needs a few as well.
    const rlimit few{.rlim_cur = 3, .rlim_max = usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
    source.reset();
    Await([&] {
      const absl::Status status = relay.Channels({endpoint, absl::ZeroDuration()}).status();
      return status.message().find("files") != std::string::npos;
    });
    setrlimit(RLIMIT_NOFILE, &usual);
  }
  source = ListeningAgain({.listen = {endpoint}});
  const Publisher second = Samples(*source);
  EXPECT_OK(relay.Subscribe("SELECT * FROM s", {.timeout = kPatience}));
}

TEST(Shutdown, AHubPassesOnAllThatItHasAcknowledged) {
  Node hub = Listening({.accept_channels = true});
  Node producer = Must(Node::Create());
  Node sink = Must(Node::Create());
  Publisher publisher = Must(
      producer.Advertise("s", SampleSchema(), {.allow_blocking = true, .to = EndpointOf(hub)}));
  Subscription slow =
      Must(sink.Subscribe("SELECT * FROM s", {.from = hub.endpoints(), .queue_bytes = 1}));
  PublishRange(publisher, 0, 50);
  ASSERT_OK(publisher.Close(absl::OkStatus(), kPatience));
  const std::jthread stopping([&] { EXPECT_OK(hub.Shutdown(kPatience)); });
  Await([&] { return RootOf(hub).settings.is_stopping.load(); });
  std::vector<std::string> expected = NumbersThenEnd(0, 50);
  expected.pop_back();
  EXPECT_EQ(NextItems(slow, 50), expected);
  EXPECT_THAT(ReadToEnd(slow), ElementsAre(HasSubstr("shut down")));
}

}  // namespace
}  // namespace dquob
