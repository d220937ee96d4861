#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "dquob/node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

// Each promise holds in one process and over each transport, at the source and at the sink.
class Everywhere : public testing::TestWithParam<std::tuple<std::string, Placement>> {
 protected:
  absl::StatusOr<Subscription> Subscribe(std::string_view sql, SubscribeOptions options = {}) {
    if (scheme_.empty()) return source_.Subscribe(sql, options);
    options.from = source_.endpoints();
    options.placement = std::get<Placement>(GetParam());
    return sink_.Subscribe(sql, options);
  }

  const std::string scheme_ = std::get<std::string>(GetParam());
  Node source_ = Listening({.listen = {FreshEndpoint(scheme_.empty() ? "inproc" : scheme_)}});
  Node sink_ = Must(Node::Create());
};

INSTANTIATE_TEST_SUITE_P(Subscription, Everywhere,
                         testing::Values(std::tuple("", Placement::kAuto),
                                         std::tuple("inproc", Placement::kSource),
                                         std::tuple("ipc", Placement::kSource),
                                         std::tuple("tcp", Placement::kSource),
                                         std::tuple("tcp", Placement::kSink)));

TEST_P(Everywhere, TheVeryFirstEventIsSeenAndTheEndRepeats) {
  Publisher publisher = Samples(source_);
  Subscription all = Must(Subscribe("SELECT * FROM s WHERE key = 0"));
  Subscription some = Must(Subscribe("SELECT n * 10 AS n FROM S WHERE n > 4"));
  PublishRange(publisher, 0, 7);
  ASSERT_OK(publisher.Close());
  EXPECT_THAT(ReadToEnd(all), ElementsAre("0", "3", "6", "end"));
  EXPECT_THAT(ReadToEnd(some), ElementsAre("50", "60", "end"));
  EXPECT_EQ(NextItem(all), "end");
  EXPECT_OK(source_.Drain(kPatience));
}

TEST_P(Everywhere, BlockingLosesNothingThroughTheSmallestQueues) {
  Publisher publisher = Samples(source_);
  Subscription subscription = Must(Subscribe("SELECT n FROM s", {.queue_bytes = 1}));
  const std::jthread producer([&] {
    PublishRange(publisher, 0, 100);
    PublishRange(publisher, 100, 110, 300'000);
    EXPECT_OK(publisher.Close());
  });
  EXPECT_EQ(ReadToEnd(subscription), NumbersThenEnd(0, 110));
}

TEST_P(Everywhere, ASubscriberWhoNeverReadsDoesNotSlowAProducerThatAllowsNoBlocking) {
  constexpr int kEvents = 2000;
  constexpr size_t kQueueBytes = 64 << 10;
  // On a slow machine a worker would take over, and its backlog counts in the channel's bytes.
  Publisher publisher =
      Must(source_.Advertise("s", SampleSchema(), {.inline_limit = absl::InfiniteDuration()}));
  Subscription subscription = Must(Subscribe("SELECT * FROM s", {.queue_bytes = kQueueBytes}));
  for (int n = 0; n < kEvents; ++n) {
    ASSERT_OK(publisher.Publish(Sample(n, 1000), {.timeout = absl::ZeroDuration()}));
  }
  EXPECT_LE(ChannelCounters(source_, "s").queued_bytes, kQueueBytes);
  ASSERT_OK(publisher.Close());

  const std::vector<std::string> items = ReadToEnd(subscription);
  int64_t next = 0;
  for (const std::string& item : items) {
    if (item.starts_with("gap ")) {
      next += std::stoll(item.substr(4));
    } else if (item != "end") {
      ASSERT_EQ(item, Cat(next++));
    }
  }
  EXPECT_EQ(next, kEvents);
  EXPECT_LT(items.size(), kEvents);
  EXPECT_EQ(items[items.size() - 2], Cat(kEvents - 1));
}

TEST_P(Everywhere, BlockingIsRefusedWhereItIsNotAllowed) {
  const Publisher publisher = Must(source_.Advertise("s", SampleSchema()));
  EXPECT_TRUE(FailsWith(Subscribe("SELECT * FROM s", {.on_slow = OnSlow::kBlock}),
                        StatusCode::kFailedPrecondition, "does not allow blocking"));
}

TEST_P(Everywhere, LatestEndsOnTheNewestEvent) {
  Publisher publisher = Samples(source_);
  Subscription subscription =
      Must(Subscribe("SELECT * FROM s WHERE key = 1", {.on_slow = OnSlow::kLatest}));
  PublishRange(publisher, 0, 300);
  ASSERT_OK(publisher.Close());
  ASSERT_OK(source_.Drain(kPatience));
  const std::vector<std::string> items = ReadToEnd(subscription);
  ASSERT_GE(items.size(), 2);
  EXPECT_EQ(items[items.size() - 2], "298");
}

TEST_P(Everywhere, NewParametersApplyToWhatIsPublishedAfterwards) {
  Publisher publisher = Samples(source_);
  Subscription subscription =
      Must(Subscribe("SELECT * FROM s WHERE key = $key", {.parameters = {{"key", int64_t{0}}}}));
  PublishRange(publisher, 0, 1);
  EXPECT_EQ(NextItem(subscription), "0");
  EXPECT_TRUE(FailsWith(subscription.SetParameters({{"kye", int64_t{1}}}),
                        StatusCode::kInvalidArgument, "did you mean 'key'"));
  EXPECT_TRUE(
      FailsWith(subscription.SetParameters({{"key", "many"}}), StatusCode::kInvalidArgument));
  PublishRange(publisher, 1, 4);
  EXPECT_EQ(NextItem(subscription), "3");
  ASSERT_OK(subscription.SetParameters({{"key", int64_t{2}}}));
  PublishRange(publisher, 4, 9);
  ASSERT_OK(publisher.Close());
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("5", "8", "end"));
}

TEST_P(Everywhere, TheNamesOfParametersIgnoreCase) {
  Publisher publisher = Samples(source_);
  Subscription subscription =
      Must(Subscribe("SELECT * FROM s WHERE key = $Key", {.parameters = {{"KEY", int64_t{0}}}}));
  PublishRange(publisher, 0, 1);
  EXPECT_EQ(NextItem(subscription), "0");
  ASSERT_OK(subscription.SetParameters({{"key", int64_t{2}}}));
  PublishRange(publisher, 1, 6);
  ASSERT_OK(publisher.Close());
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("2", "5", "end"));
}

TEST_P(Everywhere, AParameterMayTurnACheapQueryIntoACostlyOne) {
  Publisher publisher = Samples(source_);
  Subscription subscription = Must(Subscribe("SELECT * FROM s WHERE $all OR array_max(pad) > 1",
                                             {.parameters = {{"all", true}}}));
  for (int64_t n = 0; n < 6; n += 2) {
    PublishRange(publisher, n, n + 2, 10);
    EXPECT_EQ(NextItem(subscription), Cat(n));
    EXPECT_EQ(NextItem(subscription), Cat(n + 1));
    ASSERT_OK(subscription.SetParameters({{"all", n > 0}}));
  }
}

TEST_P(Everywhere, EachEventMeetsOneSetOfParametersInAllStatements) {
  constexpr int kEvents = 3000;
  Publisher publisher = Samples(source_);
  Subscription subscription =
      Must(Subscribe("CREATE VIEW v AS SELECT n + $p AS m, $p + 0 AS p FROM s;"
                     "SELECT m - $p AS n FROM v WHERE p = $p",
                     {.parameters = {{"p", int64_t{0}}}}));
  std::jthread producer([&] { PublishRange(publisher, 0, kEvents); });
  for (int64_t p = 1; p < 30; ++p) ASSERT_OK(subscription.SetParameters({{"p", p}}));
  producer.join();
  ASSERT_OK(publisher.Close());
  EXPECT_EQ(ReadToEnd(subscription), NumbersThenEnd(0, kEvents));
}

TEST_P(Everywhere, ProgressFlowsPastAFilterThatRejectsEverything) {
  Publisher publisher = Must(source_.Advertise("s", SampleSchema(), {.time = "n * 10"}));
  Subscription subscription = Must(Subscribe("SELECT n FROM s WHERE n < 0", {.progress = true}));
  PublishRange(publisher, 0, 5);
  std::string item;
  while ((item = NextItem(subscription)) != "progress 40 5")
    ASSERT_THAT(item, HasSubstr("progress"));
  ASSERT_OK(publisher.Advance({.time_ns = 1000}));
  EXPECT_EQ(NextItem(subscription), "progress 1000 5");
}

TEST_P(Everywhere, AChannelOnTheClockReportsProgressWhileIdle) {
  const Publisher publisher = Samples(source_);
  Subscription subscription = Must(Subscribe("SELECT * FROM s", {.progress = true}));
  const Item first = Must(subscription.Next(kPatience));
  const Item second = Must(subscription.Next(kPatience));
  ASSERT_TRUE(first.progress() != nullptr && second.progress() != nullptr);
  EXPECT_LT(first.progress()->time_ns, second.progress()->time_ns);
}

TEST_P(Everywhere, ALateSubscriberGetsRetainedValuesThroughItsQuery) {
  Publisher publisher = Must(source_.Advertise("s", SampleSchema(), {.retain_key = "key"}));
  PublishRange(publisher, 0, 10);
  Subscription subscription = Must(Subscribe("SELECT n FROM s WHERE key <> 2"));
  PublishRange(publisher, 10, 11);
  ASSERT_OK(publisher.Close());
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("7", "9", "10", "end"));
}

TEST_P(Everywhere, TheEnvelopeTravels) {
  Publisher publisher =
      Must(source_.Advertise("s", SampleSchema(), {.own_clock = true, .producer = "model"}));
  Subscription subscription =
      Must(Subscribe("SELECT n FROM s WHERE _source = 'model' AND _seq = 1"));
  EXPECT_TRUE(FailsWith(publisher.Publish(Sample(0)), StatusCode::kInvalidArgument, "time_ns"));
  for (const int64_t n : {5, 6})
    ASSERT_OK(publisher.Publish(Sample(n), {.time_ns = n, .step = -n}));
  const Item item = Must(subscription.Next(kPatience));
  const Envelope& envelope = item.event()->envelope;
  EXPECT_THAT(std::tuple(envelope.time_ns, envelope.step, envelope.sequence, envelope.late_step),
              testing::FieldsAre(6, -6, 1, true));
}

TEST_P(Everywhere, AnAbandonedChannelIsNotACleanEnd) {
  std::optional<Publisher> publisher = Samples(source_);
  Subscription subscription = Must(Subscribe("SELECT n FROM s"));
  PublishRange(*publisher, 0, 1);
  publisher.reset();
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("0", HasSubstr("without closing")));
}

TEST_P(Everywhere, ABadQueryHarmsNobodyAndDoesNotCount) {
  Publisher publisher = Samples(source_);
  EXPECT_TRUE(FailsWith(Subscribe("SELECT *\nFROM s WHERE kye = 1"), StatusCode::kInvalidArgument,
                        "query:2:14:"));
  EXPECT_TRUE(
      FailsWith(Subscribe("SELECT nosuch(n) FROM s"), StatusCode::kUnimplemented, "nosuch"));
  EXPECT_TRUE(FailsWith(source_.WaitForSubscribers(1, absl::ZeroDuration()),
                        StatusCode::kDeadlineExceeded));
  Subscription good = Must(Subscribe("SELECT * FROM s"));
  ASSERT_OK(publisher.WaitForSubscribers(1, kPatience));
  PublishRange(publisher, 0, 1);
  EXPECT_EQ(NextItem(good), "0");
}

TEST_P(Everywhere, TwoChannelsOfOneQueryAreOneSubscriber) {
  const Publisher a = Samples(source_, "a");
  const Publisher b = Samples(source_, "b");
  Publisher unread = Samples(source_, "c");
  const Subscription both = Must(Subscribe("SELECT n FROM a UNION ALL SELECT n FROM b"));
  EXPECT_OK(source_.WaitForSubscribers(1, absl::ZeroDuration()));
  EXPECT_FALSE(source_.WaitForSubscribers(2, absl::ZeroDuration()).ok());
  EXPECT_FALSE(unread.WaitForSubscribers(1, absl::ZeroDuration()).ok());
}

TEST_P(Everywhere, AChannelMayAppearAfterItsSubscriber) {
  std::jthread producer([&] {
    Publisher publisher = Samples(source_);
    EXPECT_OK(publisher.WaitForSubscribers(1, kPatience));
    PublishRange(publisher, 0, 2);
    EXPECT_OK(publisher.Close());
  });
  Subscription subscription = Must(Subscribe("SELECT * FROM s", {.timeout = kPatience}));
  EXPECT_EQ(ReadToEnd(subscription), NumbersThenEnd(0, 2));
}

TEST_P(Everywhere, ClosingWakesTheReaderAndReleasesTheProducer) {
  Publisher publisher = Samples(source_);
  Subscription idle = Must(Subscribe("SELECT * FROM s WHERE n < 0"));
  Subscription stuck = Must(Subscribe("SELECT * FROM s", {.queue_bytes = 1}));
  const std::jthread reader([&] { EXPECT_TRUE(FailsWith(idle.Next(), StatusCode::kCancelled)); });
  const std::jthread producer([&] { PublishRange(publisher, 0, 50); });
  EXPECT_EQ(NextItem(stuck), "0");
  idle.Close();
  stuck.Close();
}

TEST_P(Everywhere, ThreadsShareAConnection) {
  Publisher publisher = Samples(source_);
  std::vector<std::jthread> readers;
  readers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    readers.emplace_back([&] {
      Subscription own = Must(Subscribe("SELECT * FROM s", {.queue_bytes = 4000}));
      EXPECT_EQ(ReadToEnd(own), NumbersThenEnd(0, 500));
    });
  }
  ASSERT_OK(publisher.WaitForSubscribers(4, kPatience));
  PublishRange(publisher, 0, 500);
  ASSERT_OK(publisher.Close());
}

TEST_P(Everywhere, ShutdownDeliversWhatWasPublishedAndHandlesOutliveIt) {
  Publisher publisher = Samples(source_);
  Subscription subscription = Must(Subscribe("SELECT * FROM s"));
  PublishRange(publisher, 0, 2);
  ASSERT_OK(source_.Shutdown(kPatience));
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("0", "1", HasSubstr("shut down")));
  EXPECT_TRUE(FailsWith(publisher.Publish(Sample(2)), StatusCode::kCancelled));
  EXPECT_TRUE(FailsWith(source_.Stats(), StatusCode::kCancelled));
}

TEST(Subscription, AMissingChannelIsExplained) {
  Node source = Listening();
  const Publisher publisher = Samples(source, "pressure");
  Node sink = Must(Node::Create());
  ASSERT_EQ(Must(sink.Channels({EndpointOf(source)})).front().name, "pressure");
  EXPECT_TRUE(FailsWith(sink.Subscribe("SELECT * FROM presure", {.from = source.endpoints(),
                                                                 .timeout = absl::ZeroDuration()}),
                        StatusCode::kNotFound, "The channels are: pressure"));
  EXPECT_TRUE(FailsWith(sink.Subscribe("SELECT * FROM s", {.from = {FreshEndpoint("ipc")},
                                                           .timeout = absl::ZeroDuration()}),
                        StatusCode::kUnavailable, "no node answers"));
}

TEST(Subscription, AMalformedRecordIsRefusedAndCounted) {
  Node node = Must(Node::Create());
  Publisher publisher = Samples(node);
  const std::vector<uint8_t> noise(40, 0xEE);
  EXPECT_FALSE(publisher.Publish(Bytes(noise)).ok());
  EXPECT_EQ(ChannelCounters(node, "s").errors, 1);
  EXPECT_EQ(ChannelCounters(node, "s").events_in, 0);
}

TEST(Subscription, OnlyWhatPassesLeavesTheSource) {
  for (const Placement placement : {Placement::kSource, Placement::kSink}) {
    Node source = Listening();
    Publisher publisher = Samples(source);
    Node sink = Must(Node::Create());
    Subscription subscription = Must(sink.Subscribe(
        "SELECT n FROM s WHERE n < 2", {.from = source.endpoints(), .placement = placement}));
    PublishRange(publisher, 0, 100);
    ASSERT_OK(publisher.Close());
    EXPECT_EQ(ReadToEnd(subscription), NumbersThenEnd(0, 2));
    EXPECT_EQ(ChannelCounters(source, "s").events_out, placement == Placement::kSource ? 2 : 100);
  }
}

}  // namespace
}  // namespace dquob
