// A producer whose events reach a reader both directly and through a hub, or only in part through
// a hub that has restarted.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <future>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "dquob/node.h"
#include "quoblet/catalog/repeat_filter.h"
#include "tests/faults/support.h"
#include "tests/support/cutter.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using Route = RepeatFilter::Route;
using testing::ElementsAre;

Publisher PushSamples(Node& node, const std::string& hub) {
  return Must(node.Advertise(
      "s", SampleSchema(), {.allow_blocking = true, .step = "n", .to = hub, .timeout = kPatience}));
}

TEST(RepeatFilter, GivesEachTapEachEventOnceAndInOrderHoweverTheRoutesInterleave) {
  constexpr uint64_t kEvents = 40;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    RepeatFilter filter;
    std::array<uint64_t, 2> next{};      // By route.
    std::array<uint64_t, 2> admitted{};  // By tap.
    while (std::ranges::min(next) < kEvents) {
      const size_t route = random() % 2;
      const uint64_t end = std::min<uint64_t>(next[route] + random() % 5, kEvents);
      // A kept start is given to one tap after the other.
      for (uint64_t& count : admitted) {
        for (uint64_t n = next[route]; n < end; ++n) {
          if (!filter.Admits(static_cast<Route>(route), /*epoch=*/7, n)) continue;
          ASSERT_EQ(n, count++) << "seed " << seed;
        }
      }
      next[route] = end;
    }
    EXPECT_THAT(admitted, ElementsAre(kEvents, kEvents)) << "seed " << seed;
  }
}

TEST(RepeatFilter, RemembersAProducerThatGoesOnAndForgetsOneThatHasLongBeenSilent) {
  RepeatFilter filter;
  ASSERT_TRUE(filter.Admits(Route::kDirect, /*epoch=*/0, 0));
  ASSERT_TRUE(filter.Admits(Route::kDirect, /*epoch=*/1, 0));
  for (uint64_t other = 2; other < 3 * RepeatFilter::kProducersRemembered; ++other) {
    ASSERT_TRUE(filter.Admits(Route::kThroughHub, other, 0));
    ASSERT_FALSE(filter.Admits(Route::kThroughHub, /*epoch=*/1, 0));
  }
  EXPECT_TRUE(filter.Admits(Route::kThroughHub, /*epoch=*/0, 0));
}

class DirectAndThroughAHub : public testing::Test {
 protected:
  // Returns once `node` has heard all that the origin has offered.
  void AwaitOffersAt(Node& node) {
    const Publisher later = Samples(origin_, "later");
    Must(node.Subscribe("SELECT * FROM later", {.timeout = kPatience}));
  }

  // Another producer's event comes last, behind the hub's copies of the origin's.
  void ExpectEachEventOnce(Publisher& publisher, Subscription& reader, const Node& hub) {
    PublishRange(publisher, 0, 3);
    ASSERT_OK(publisher.Close(absl::OkStatus(), kPatience));
    EXPECT_THAT(NextItems(reader, 3), ElementsAre("0", "1", "2"));
    ASSERT_OK(origin_.Drain(kPatience));
    Publisher other = PushSamples(other_, EndpointOf(hub));
    PublishRange(other, 9, 10);
    EXPECT_EQ(NextItem(reader), "9");
  }

  Node origin_ = Listening();
  Node other_ = Must(Node::Create());
  Node sink_ = Must(Node::Create());
};

TEST_F(DirectAndThroughAHub, AHubThatAlsoRelaysItsProducerGivesEachEventOnce) {
  Node hub = RelayOf(origin_);
  Publisher publisher = PushSamples(origin_, EndpointOf(hub));
  AwaitOffersAt(hub);
  Subscription reader =
      Must(sink_.Subscribe("SELECT n FROM s", {.from = {EndpointOf(hub)}, .timeout = kPatience}));
  ExpectEachEventOnce(publisher, reader, hub);
}

TEST_F(DirectAndThroughAHub, AReaderThatComesBeforeThePushReadsOn) {
  Node hub = Listening({.listen = {FreshEndpoint("tcp")},
                        .upstreams = {EndpointOf(origin_)},
                        .accept_channels = true});
  Cutter link(EndpointOf(hub));
  link.Freeze();
  auto pushed =
      std::async(std::launch::async, [&] { return PushSamples(origin_, link.endpoint()); });
  Subscription reader =
      Must(sink_.Subscribe("SELECT n FROM s", {.from = {EndpointOf(hub)}, .timeout = kPatience}));
  link.Thaw();
  Publisher publisher = pushed.get();
  ExpectEachEventOnce(publisher, reader, hub);
}

TEST_F(DirectAndThroughAHub, ASubscriberThatNamesBothGetsEachEventOnce) {
  Node hub = Listening({.accept_channels = true});
  Publisher publisher = PushSamples(origin_, EndpointOf(hub));
  Subscription reader = Must(sink_.Subscribe(
      "SELECT n FROM s", {.from = {EndpointOf(origin_), EndpointOf(hub)}, .timeout = kPatience}));
  ExpectEachEventOnce(publisher, reader, hub);
}

TEST_F(DirectAndThroughAHub, ARelayOfBothGivesEachEventOnce) {
  Node hub = Listening({.accept_channels = true});
  Publisher publisher = PushSamples(origin_, EndpointOf(hub));
  Node relay = Listening({.upstreams = {EndpointOf(origin_), EndpointOf(hub)}});
  Subscription reader =
      Must(sink_.Subscribe("SELECT n FROM s", {.from = {EndpointOf(relay)}, .timeout = kPatience}));
  ExpectEachEventOnce(publisher, reader, hub);
}

class RuleOnTwoUpstreams : public testing::Test {
 protected:
  RuleOnTwoUpstreams() {
    Must(relay_.Deploy("CREATE VIEW v AS SELECT n FROM s WHERE n % 2 = 0"));
    reader_ = Must(relay_.Subscribe("SELECT n FROM v", {.timeout = kPatience}));
  }

  Node east_ = Listening();
  Node west_ = Listening();
  Publisher from_east_ = Samples(east_, "s");
  Publisher from_west_ = Samples(west_, "s");
  Node relay_ = Listening({.upstreams = {EndpointOf(east_), EndpointOf(west_)}});
  std::optional<Subscription> reader_;
};

TEST_F(RuleOnTwoUpstreams, SaysThatItsInputHasEnded) {
  ASSERT_OK(from_east_.Close(absl::OkStatus(), kPatience));
  ASSERT_OK(from_west_.Close(absl::OkStatus(), kPatience));
  EXPECT_EQ(NextItem(*reader_), "end");
  EXPECT_EQ(RuleNamed(relay_, "v").waiting, "its input has ended");
}

TEST_F(RuleOnTwoUpstreams, KeepsItsCountWhenItIsReplaced) {
  PublishRange(from_east_, 0, 5);
  EXPECT_THAT(NextItems(*reader_, 3), ElementsAre("0", "2", "4"));
  const uint64_t before = RuleNamed(relay_, "v").counters.events_in;
  Must(relay_.Deploy("CREATE OR REPLACE VIEW v AS SELECT n FROM s WHERE n % 4 = 0"));
  PublishRange(from_west_, 8, 9);
  EXPECT_EQ(NextItem(*reader_), "8");
  EXPECT_EQ(RuleNamed(relay_, "v").counters.events_in, before + 1);
}

// The first hub takes the steps 0 to 2. The producer finds the second once the link is thawed.
class RestartedHub : public testing::Test {
 protected:
  RestartedHub() {
    Subscription all = Must(hub_->Subscribe("SELECT * FROM s"));
    PublishRange(publisher_, 0, 3);
    EXPECT_THAT(NextItems(all, 3), ElementsAre("0", "1", "2"));
    EXPECT_OK(hub_->Shutdown());
    link_.Freeze();
    hub_.reset();
    hub_ = ListeningAgain({.listen = {endpoint_}, .accept_channels = true});
  }

  Subscription Sums() {
    return Must(hub_->Subscribe("SELECT sum(n) AS n FROM s GROUP BY TUMBLE(2 STEPS)",
                                {.timeout = kPatience}));
  }
  // A counted Gap stands for events that the first hub may not have acknowledged.
  static std::string NextAfterCountedGap(Subscription& subscription) {
    const std::string item = NextItem(subscription);
    return item.starts_with("gap ") ? NextItem(subscription) : item;
  }

  std::optional<Node> hub_ = Listening({.listen = {FreshEndpoint("tcp")}, .accept_channels = true});
  const std::string endpoint_ = EndpointOf(*hub_);
  Cutter link_{endpoint_};
  Node producer_ = Must(Node::Create());
  Publisher publisher_ = PushSamples(producer_, link_.endpoint());
};

TEST_F(RestartedHub, AnAggregateBeginsWithTheFirstWindowThatTheNewHubHasWhole) {
  link_.Thaw();
  Subscription sums = Sums();
  PublishRange(publisher_, 3, 7);
  EXPECT_EQ(NextAfterCountedGap(sums), "9");
}

TEST_F(RestartedHub, AReaderThatHasBegunWithAnotherProducerGetsAGap) {
  Node other = Must(Node::Create());
  Publisher first_back = PushSamples(other, endpoint_);
  Subscription sums = Sums();
  PublishRange(first_back, 0, 3);
  ASSERT_EQ(NextItem(sums), "1");
  link_.Thaw();
  EXPECT_EQ(NextAfterCountedGap(sums), "gap");
}

}  // namespace
}  // namespace dquob
