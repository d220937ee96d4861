#include "dquob/replay.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "examples/or_exit.h"
#include "tests/mcap/support.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob::mcap {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

// Sorted, as the order of a join's rows depends on how its inputs interleave.
std::vector<std::string> Answer(Subscription& subscription) {
  std::vector<std::string> items;
  uint64_t late = 0;
  for (Item item; item.end() == nullptr;) {
    item = Must(subscription.Next(kPatience));
    if (const Gap* gap = item.gap()) {
      late += gap->count.value_or(0);
    } else {
      items.push_back(Describe(item));
    }
  }
  items.push_back(Cat("lost ", late));
  std::ranges::sort(items);
  return items;
}

void Copy(Subscription& subscription, std::string_view name, RecordingWriter& writer) {
  ASSERT_OK(writer.AddTopic(TopicOf(subscription, name)));
  for (Item item; item.end() == nullptr;) {
    item = Must(subscription.Next(kPatience));
    ASSERT_OK(writer.Write(name, item));
  }
}

void RecordNumbers(const TempPath& path, int64_t count, int64_t period_ns = 1) {
  RecordingWriter writer = Must(RecordingWriter::Create(path.str()));
  ASSERT_OK(writer.AddTopic({"s", SampleSchema()}));
  ASSERT_OK(writer.AddTopic({"sys.rules", SampleSchema()}));
  for (int64_t n = 0; n < count; ++n) ASSERT_OK(writer.Write("s", SampleAt(n * period_ns, n)));
  ASSERT_OK(writer.Close());
}

TEST(Replay, AReaderOfBothAReplayAndItsHubGetsEachReplayOnce) {
  const TempPath path;
  RecordNumbers(path, 3);
  Node hub = Listening({.accept_channels = true});
  Node origin = Listening();
  Node other = Must(Node::Create());
  Node sink = Must(Node::Create());
  const auto replay_on = [&](Node& node) {
    return Must(Replay::Create(
        node, Must(RecordingReader::Open(path.str())),
        {.channel = {.allow_blocking = true, .to = EndpointOf(hub), .timeout = kPatience}}));
  };
  Replay first = replay_on(origin);
  Subscription reader = Must(sink.Subscribe(
      "SELECT n FROM s", {.from = {EndpointOf(origin), EndpointOf(hub)}, .timeout = kPatience}));
  ASSERT_OK(first.Run());
  ASSERT_OK(origin.Drain(kPatience));
  ASSERT_OK(replay_on(other).Run());
  ASSERT_OK(other.Drain(kPatience));
  Publisher last =
      Must(sink.Advertise("s", SampleSchema(), {.to = EndpointOf(hub), .timeout = kPatience}));
  PublishRange(last, 9, 10);
  std::vector<std::string> items(7);
  for (std::string& item : items) item = NextItem(reader);
  EXPECT_THAT(items, testing::UnorderedElementsAre("0", "1", "2", "0", "1", "2", "9"));
}

TEST(Replay, JoinsAndAggregatesGiveTheLiveAnswerLateEventsAndAll) {
  const std::string_view queries[] = {
      "SELECT a.n, b.n AS m FROM a JOIN b ON a.key = b.key AND abs(a.n - b.n) <= 4",
      "SELECT a.n, b.n AS m FROM a LEFT JOIN b ON a._step = b._step",
      "SELECT a.n, b.n AS m FROM a ASOF JOIN b ON a._time > b._time AND a.key = b.key",
      "SELECT count(*) AS rows, sum(n) AS total FROM a GROUP BY TUMBLE(10 STEPS)",
  };
  const auto subscribe_all = [&](Node& node) {
    std::vector<Subscription> all;
    for (const std::string_view query : queries) all.push_back(Must(node.Subscribe(query)));
    return all;
  };
  Node source = Listening({.max_wait = absl::InfiniteDuration()});
  const ChannelOptions options = {
      .allow_blocking = true, .time = "n", .lateness = absl::Nanoseconds(5), .step_lateness = 2};
  Publisher publishers[] = {Must(source.Advertise("a", SampleSchema(), options)),
                            Must(source.Advertise("b", SampleSchema(), options))};
  std::vector<Subscription> live = subscribe_all(source);
  Node recorder = Must(Node::Create());
  const SubscribeOptions remote = {.from = {EndpointOf(source)}, .progress = true};
  Subscription a = Must(recorder.Subscribe("SELECT * FROM a", remote));
  Subscription b = Must(recorder.Subscribe("SELECT * FROM b", remote));
  std::mt19937 random(1);
  for (int64_t n = 0; n < 400; ++n) {
    const int64_t behind = static_cast<int64_t>(random() % 12);
    ASSERT_OK(publishers[random() % 2].Publish(Sample(n - behind), {.step = (n - behind) / 2}));
  }
  for (Publisher& publisher : publishers) ASSERT_OK(publisher.Close());

  const TempPath path;
  RecordingWriter writer = Must(RecordingWriter::Create(path.str(), {.chunk_bytes = 1000}));
  Copy(a, "a", writer);
  Copy(b, "b", writer);
  ASSERT_OK(writer.Close());

  Node node = Must(Node::Create({.max_wait = absl::InfiniteDuration()}));
  Replay replay = Must(Replay::Create(node, Must(RecordingReader::Open(path.str()))));
  EXPECT_EQ(replay.reader().topics()[0].time_field, "n");
  std::vector<Subscription> replayed = subscribe_all(node);
  ASSERT_OK(replay.Run());
  for (size_t i = 0; i < live.size(); ++i) {
    const std::vector<std::string> answer = Answer(live[i]);
    EXPECT_GT(answer.size(), 10);
    EXPECT_THAT(answer, testing::Not(testing::Contains("lost 0")));
    EXPECT_EQ(Answer(replayed[i]), answer) << queries[i];
  }
}

TEST(Replay, AStandingRequestIsInForceForTheEventsOfItsOwnTime) {
  const TempPath path;
  RecordingWriter writer = Must(RecordingWriter::Create(path.str()));
  for (const std::string name : {"a", "b"}) {
    ASSERT_OK(writer.AddTopic({name, SampleSchema()}));
    ASSERT_OK(writer.Write(name, SampleAt(1, 1)));
    ASSERT_OK(writer.Write(name, SampleAt(2, 2)));
  }
  ASSERT_OK(writer.Close());
  for (const std::string_view inputs : {"a, b [LATEST]", "b, a [LATEST]"}) {
    Node node = Must(Node::Create());
    Replay replay = Must(Replay::Create(node, Must(RecordingReader::Open(path.str()))));
    Subscription joined = Must(node.Subscribe(Cat("SELECT a.n FROM ", inputs, " WHERE a.n = b.n")));
    ASSERT_OK(replay.Run());
    for (const std::string_view item : {"1", "2", "end"})
      EXPECT_EQ(NextItem(joined), item) << inputs;
  }
}

TEST(Replay, ItWaitsForABlockingSubscriberAndCarriesOnAfterATimeout) {
  const TempPath path;
  RecordNumbers(path, 200);
  Node node = Must(Node::Create());
  Replay replay = Must(Replay::Create(node, Must(RecordingReader::Open(path.str()))));
  ASSERT_EQ(replay.skipped().size(), 1);
  EXPECT_TRUE(FailsWith(replay.skipped()[0], StatusCode::kInvalidArgument, "'sys.rules'"));
  Subscription subscription = Must(node.Subscribe("SELECT * FROM s", {.queue_bytes = 1}));
  for (int64_t n = 0; n < 200; ++n) {
    if (n < 10) {
      ASSERT_TRUE(FailsWith(replay.Run(absl::Milliseconds(1)), StatusCode::kDeadlineExceeded));
    }
    absl::StatusOr<Item> item;
    while (!(item = subscription.Next(absl::ZeroDuration())).ok()) {
      replay.Run(absl::ZeroDuration()).IgnoreError();
    }
    ASSERT_EQ(Spell(*item), Cat(n));
    if (n < 10) {
      ASSERT_LE(ChannelCounters(node, "s").events_in, n + 3);
    }
  }
  ASSERT_OK(replay.Run());
  EXPECT_EQ(NextItem(subscription), "end");
}

TEST(Replay, ASpeedHoldsEventsBackUntilTheNodeStops) {
  const TempPath path;
  RecordNumbers(path, 2, absl::ToInt64Nanoseconds(absl::Hours(1)));
  Node node = Must(Node::Create());
  Replay slow = Must(Replay::Create(node, Must(RecordingReader::Open(path.str())), {.speed = 1}));
  while (ChannelCounters(node, "s").events_in == 0) slow.Run(absl::ZeroDuration()).IgnoreError();
  EXPECT_TRUE(FailsWith(slow.Run(absl::Milliseconds(20)), StatusCode::kDeadlineExceeded));
  EXPECT_EQ(ChannelCounters(node, "s").events_in, 1);
  ASSERT_OK(node.Shutdown());
  EXPECT_FALSE(slow.Run().ok());

  node = Must(Node::Create());
  Replay fast = Must(Replay::Create(node, Must(RecordingReader::Open(path.str())), {.speed = 1e6}));
  Subscription subscription = Must(node.Subscribe("SELECT * FROM s"));
  ASSERT_OK(fast.Run());
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("0", "1", "end"));
}

TEST(Replay, TheManualsSamples) {
  const TempPath file;
  const std::string& path = file.str();
  Node node = Must(Node::Create());
  Publisher publisher = Samples(node, "air");
  auto air = OrExit(node.Subscribe("SELECT * FROM air", {.progress = true}));
  PublishRange(publisher, 0, 3);
  ASSERT_OK(publisher.Close());

  auto writer = OrExit(dquob::RecordingWriter::Create(path));
  OrExit(writer.AddTopic(dquob::TopicOf(air, "air")));
  for (dquob::Item item; !item.end();) {
    item = OrExit(air.Next());
    OrExit(writer.Write("air", item));
  }
  OrExit(writer.Close());

  node = Must(Node::Create());
  auto reader = OrExit(dquob::RecordingReader::Open(path));
  auto replay = OrExit(dquob::Replay::Create(node, std::move(reader), {.speed = 10}));
  Subscription again = Must(node.Subscribe("SELECT * FROM air"));
  OrExit(node.WaitForSubscribers(1));
  OrExit(replay.Run());
  OrExit(node.Drain());
  EXPECT_EQ(ReadToEnd(again), NumbersThenEnd(0, 3));
}

TEST(Replay, GapsAndFailuresComeAgain) {
  const TempPath path;
  RecordingWriter writer = Must(RecordingWriter::Create(path.str()));
  ASSERT_OK(writer.AddTopic({"s", SampleSchema()}));
  for (const Item& item : std::vector<Item>{SampleAt(0, 0), Gap{.count = 4}, SampleAt(5, 5),
                                            End{absl::InternalError("it broke")}}) {
    ASSERT_OK(writer.Write("s", item));
  }
  ASSERT_OK(writer.Close());
  Node node = Listening();
  Replay replay = Must(Replay::Create(node, Must(RecordingReader::Open(path.str()))));
  Node client = Must(Node::Create());
  Subscription subscription = Must(client.Subscribe(EndpointOf(node), "SELECT * FROM s"));
  ASSERT_OK(replay.Run());
  EXPECT_THAT(ReadToEnd(subscription), ElementsAre("0", "gap 4", "5", "failed: it broke"));
}

}  // namespace
}  // namespace dquob::mcap
