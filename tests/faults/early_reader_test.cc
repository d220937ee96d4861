// Subscribers that wait for a channel before it is there, over a link that is slow to tell them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <string>
#include <vector>

#include "dquob/node.h"
#include "quoblet/api/handles.h"
#include "tests/faults/support.h"
#include "tests/support/awaits.h"
#include "tests/support/cutter.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class EarlyReader : public testing::Test {
 protected:
  // Returns once the relay knows of it. It hears nothing more until the link is thawed.
  std::future<Subscription> WaitBehindAFrozenLink(const std::string& channel) {
    auto subscription = std::async(std::launch::async, [this, channel] {
      return Must(sink_.Subscribe("SELECT n FROM " + channel,
                                  {.from = {link_.endpoint()}, .timeout = kPatience}));
    });
    Await([&] { return IsAwaited(relay_, channel); });
    link_.Freeze();
    return subscription;
  }

  Node origin_ = Listening();
  Node relay_ = Listening({.listen = {FreshEndpoint("tcp")},
                           .upstreams = {EndpointOf(origin_)},
                           .accept_channels = true});
  Cutter link_{EndpointOf(relay_)};
  Node sink_ = Must(Node::Create());
};

TEST_F(EarlyReader, ARulesFirstResultsWaitForIt) {
  Publisher publisher = Samples(origin_);
  std::future<Subscription> reader = WaitBehindAFrozenLink("Odd");
  ASSERT_OK(relay_.Deploy("CREATE VIEW odd AS SELECT * FROM s WHERE n % 2 = 1"));
  PublishRange(publisher, 0, 6);
  ASSERT_OK(publisher.Close());
  ASSERT_OK(origin_.Drain(kPatience));
  link_.Thaw();
  Subscription odd = reader.get();
  EXPECT_THAT(ReadToEnd(odd), ElementsAre("1", "3", "5", "end"));
  Await([&] { return !IsAwaited(relay_, "odd"); });
}

TEST_F(EarlyReader, AHubsFirstProducerWaitsForIt) {
  std::future<Subscription> reader = WaitBehindAFrozenLink("pushed");
  auto producer = std::async(std::launch::async, [&] {
    Publisher publisher = Must(origin_.Advertise("pushed", SampleSchema(),
                                                 {.to = EndpointOf(relay_), .timeout = kPatience}));
    PublishRange(publisher, 0, 2);
    return publisher.Close();
  });
  Await([&] {
    return std::ranges::any_of(Must(relay_.Channels()), [](const ChannelInfo& channel) {
      return channel.name == "pushed" && channel.hops == 0;
    });
  });
  link_.Thaw();
  Subscription pushed = reader.get();
  EXPECT_THAT(NextItems(pushed, 2), ElementsAre("0", "1"));
  EXPECT_OK(producer.get());
}

TEST_F(EarlyReader, AProducerThatJoinsTheFirstWaitsToo) {
  std::future<Subscription> reader = WaitBehindAFrozenLink("pushed");
  const auto push = [&](int64_t n) {
    Node node = Must(Node::Create());
    Publisher publisher = Must(
        node.Advertise("pushed", SampleSchema(), {.to = EndpointOf(relay_), .timeout = kPatience}));
    PublishRange(publisher, n, n + 1);
    return publisher.Close();
  };
  std::array producers = {std::async(std::launch::async, push, 0),
                          std::async(std::launch::async, push, 1)};
  const auto has_finished = [](const std::future<absl::Status>& producer) {
    return producer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  Await([&] {
    return std::ranges::count(Must(relay_.Stats()).links, 1, &LinkStats::streams) == 2 ||
           std::ranges::any_of(producers, has_finished);
  });
  link_.Thaw();
  Subscription pushed = reader.get();
  EXPECT_THAT(NextItems(pushed, 2), UnorderedElementsAre("0", "1"));
  for (std::future<absl::Status>& producer : producers) EXPECT_OK(producer.get());
}

TEST_F(EarlyReader, SubscriptionsThatStartTogetherAreAllAwaited) {
  Publisher publisher = Samples(origin_);
  auto readers = std::async(std::launch::async, [&] {
    const SubscribeOptions options = {.from = {link_.endpoint()}, .timeout = kPatience};
    return Must(SubscribeTogether(
        sink_, {{"SELECT n FROM even", options}, {"SELECT n FROM odd", options}}));
  });
  Await([&] { return IsAwaited(relay_, "even") && IsAwaited(relay_, "odd"); });
  link_.Freeze();
  ASSERT_OK(
      relay_.Deploy("CREATE VIEW even AS SELECT * FROM s WHERE n % 2 = 0;"
                    "CREATE VIEW odd AS SELECT * FROM s WHERE n % 2 = 1"));
  PublishRange(publisher, 0, 4);
  ASSERT_OK(publisher.Close());
  ASSERT_OK(origin_.Drain(kPatience));
  link_.Thaw();
  std::vector<Subscription> both = readers.get();
  EXPECT_THAT(ReadToEnd(both[0]), ElementsAre("0", "2", "end"));
  EXPECT_THAT(ReadToEnd(both[1]), ElementsAre("1", "3", "end"));
  Await([&] { return !IsAwaited(relay_, "even") && !IsAwaited(relay_, "odd"); });
}

TEST_F(EarlyReader, OneThatGivesUpIsAwaitedNoLonger) {
  auto reader = std::async(std::launch::async, [&] {
    return sink_
        .Subscribe("SELECT * FROM never", {.from = {link_.endpoint()}, .timeout = kPatience})
        .status();
  });
  Await([&] { return IsAwaited(relay_, "never"); });
  ASSERT_OK(sink_.Shutdown());
  EXPECT_FALSE(reader.get().ok());
  Await([&] { return !IsAwaited(relay_, "never"); });
}

TEST(InProcess, ARelayFindsEachProducerThatTakesTheSameAddress) {
  const std::string endpoint = FreshEndpoint("inproc");
  Node relay = Listening({.upstreams = {endpoint}});
  for (int64_t run = 0; run < 10; ++run) {
    Node origin = ListeningAgain({.listen = {endpoint}});
    const std::string channel = "s" + std::to_string(run);
    Publisher publisher = Samples(origin, channel);
    Subscription reader = Must(relay.Subscribe("SELECT n FROM " + channel, {.timeout = kPatience}));
    PublishRange(publisher, run, run + 1);
    EXPECT_EQ(NextItem(reader), std::to_string(run));
  }
}

}  // namespace
}  // namespace dquob
