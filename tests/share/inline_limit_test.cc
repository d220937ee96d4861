// The limit on the time inside Publish, on a clock that only predicates move.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/status.h"
#include "channels/channel.h"
#include "channels/deferred/deferred_taps.h"
#include "channels/queue.h"
#include "dquob/node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr size_t kPlenty = size_t{1} << 24;
constexpr int kFree = 0;

Instant pretend_time;

// Accepts every `period`th event, and takes `ns` to say so.
class Dear final : public Predicate {
 public:
  Dear(const int& ns, uint64_t period) : ns_(ns), period_(period) {}

  bool Accepts(const uint8_t* /*record*/, const Envelope& envelope) override {
    pretend_time += Nanos(ns_);
    return envelope.sequence % period_ == 0;
  }
  bool ReadsTime() const override { return false; }

 private:
  const int& ns_;
  const uint64_t period_;
};

struct LimitedChannel {
  struct Reader {
    std::vector<std::string> Read() const {
      std::vector<std::string> items;
      while (queue->Front() != nullptr) items.push_back(Spell(queue->Pop()));
      return items;
    }

    std::shared_ptr<Queue> queue;
    std::shared_ptr<Tap> tap;
  };

  explicit LimitedChannel(std::optional<Nanos> limit, size_t backlog_bytes = kPlenty)
      : deferred_taps(std::make_shared<DeferredTaps>(
            backlog_bytes, [] {}, [] { return pretend_time; })) {
    if (limit) channel->LimitInlineTime(*limit, deferred_taps);
  }

  Reader Attach(const int& ns, uint64_t period = 1, TapMode mode = {.deferrable = true},
                QueueLimits limits = {Overflow::kDrop, kPlenty}) const {
    auto queue = std::make_shared<Queue>(limits);
    auto tap = std::make_shared<Tap>(std::make_unique<Dear>(ns, period), queue, mode);
    channel->Attach(tap);
    return {queue, tap};
  }

  absl::Status Publish() {
    Offer event(Sample(next));
    absl::Status status = channel->Publish(event, {.time_ns = next}, absl::ZeroDuration());
    next += status.ok() ? 1 : 0;
    return status;
  }

  void Serve() const {
    while (deferred_taps->Peek()) deferred_taps->ServeOne();
  }

  // The median time of a Publish, with a worker that keeps up.
  int64_t Run(int events) {
    std::vector<int64_t> times;
    for (int i = 0; i < events; ++i) {
      const Instant start = pretend_time;
      EXPECT_OK(Publish());
      times.push_back(Nanos(pretend_time - start).count());
      Serve();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  uint64_t Deferred(const Reader& reader) const { return channel->StatsOf(*reader.tap).deferred; }

  std::shared_ptr<Channel> channel = std::make_shared<Channel>(Stamping{.from_clock = false});
  std::shared_ptr<DeferredTaps> deferred_taps;
  int64_t next = 0;
};

TEST(InlineLimit, TheDearestLeaveAndReturnOnceTheyFit) {
  LimitedChannel rig(Nanos(10'000));
  const int cheap_ns = 1000;
  int dear_ns = 50'000;
  const auto first = rig.Attach(cheap_ns);
  EXPECT_EQ(rig.Run(100), 1000);
  EXPECT_EQ(rig.channel->InlineRoom(), Nanos(9000));

  const auto dear = rig.Attach(dear_ns);
  const auto last = rig.Attach(cheap_ns);
  EXPECT_EQ(rig.Run(300), 2000);
  EXPECT_EQ(rig.Deferred(first) + rig.Deferred(last), 0);
  EXPECT_GT(rig.Deferred(dear), 200);
  EXPECT_EQ(rig.channel->InlineRoom(), Nanos(0));
  EXPECT_EQ(rig.channel->totals().taps, 3);

  dear_ns = 3000;
  rig.Run(3000);
  EXPECT_EQ(rig.Run(100), 5000);
  rig.channel->Forward(End{});
  EXPECT_EQ(dear.Read(), NumbersThenEnd(100, rig.next));
  EXPECT_EQ(rig.channel->StatsOf(*dear.tap).offered.events, rig.next - 100);
  EXPECT_EQ(rig.channel->totals().wanted, rig.next);
}

TEST(InlineLimit, ATapThatReliesOnOrderStaysOrComesBack) {
  LimitedChannel rig(Nanos(0));
  const auto fixed = rig.Attach(kFree, 1, {});
  const auto movable = rig.Attach(kFree);
  ASSERT_OK(rig.Publish());
  EXPECT_THAT(fixed.Read(), ElementsAre("0"));
  EXPECT_THAT(movable.Read(), IsEmpty());
  rig.channel->SetMode(*movable.tap, {});
  ASSERT_OK(rig.Publish());
  EXPECT_THAT(movable.Read(), ElementsAre("0", "1"));
}

TEST(InlineLimit, AFullBlockingTapHoldsUpOnlyThePublishersEventsForIt) {
  LimitedChannel rig(Nanos(0));
  const auto stuck = rig.Attach(kFree, 2, {.deferrable = true}, {Overflow::kBlock, 1});
  const auto other = rig.Attach(kFree);
  rig.Run(2);
  EXPECT_TRUE(FailsWith(rig.Publish(), absl::StatusCode::kDeadlineExceeded));
  EXPECT_THAT(other.Read(), ElementsAre("0", "1"));
  EXPECT_THAT(stuck.Read(), ElementsAre("0"));
  rig.Run(2);
  rig.channel->Detach(stuck.tap);
  rig.Serve();
  rig.Run(1);
  EXPECT_THAT(other.Read(), ElementsAre("2", "3", "4"));
}

TEST(InlineLimit, AFullBacklogWaitsForABlockingTapAndOtherwiseLeavesAGap) {
  LimitedChannel rig(Nanos(0), /*backlog_bytes=*/1);
  const auto lossy = rig.Attach(kFree, 1, {.wants_progress = true, .deferrable = true});
  for (int i = 0; i < 4; ++i) {
    ASSERT_OK(rig.Publish());
    rig.channel->FlushProgress();
  }
  rig.Serve();
  EXPECT_THAT(lossy.Read(), ElementsAre("gap 3", testing::StartsWith("progress 2"), "3",
                                        testing::StartsWith("progress 3")));
  EXPECT_EQ(rig.channel->StatsOf(*lossy.tap).queue.lost, 3);
  EXPECT_EQ(rig.channel->totals().queues.lost, 3);

  const auto lossless = rig.Attach(kFree, 1, {.deferrable = true}, {Overflow::kBlock, kPlenty});
  ASSERT_OK(rig.Publish());
  EXPECT_TRUE(FailsWith(rig.Publish(), absl::StatusCode::kDeadlineExceeded));
  rig.Serve();
  rig.Run(1);
  EXPECT_THAT(lossless.Read(), ElementsAre("4", "5"));
}

// What each tap gets, and is said to have got, when the worker runs at random moments.
std::vector<std::string> RandomHistory(uint32_t seed, std::optional<Nanos> limit) {
  std::mt19937 random(seed);
  LimitedChannel rig(limit);
  std::vector<int> costs = {40'000, 0, 40'000, 0};
  std::vector<LimitedChannel::Reader> readers;
  for (int turn = 0; turn < 3000; ++turn) {
    const uint32_t choice = random() % 400;
    const uint32_t dice = random();
    const TapMode mode{dice % 2 == 0, dice % 7 == 0, dice % 5 != 0};
    if (choice < 3 || readers.empty()) {
      readers.push_back(rig.Attach(costs[dice % costs.size()], 1 + dice % 3, mode));
    } else if (choice < 5) {
      rig.channel->Detach(readers[dice % readers.size()].tap);
    } else if (choice < 9) {
      rig.channel->SetMode(*readers[dice / 70 % readers.size()].tap, mode);
    } else if (choice < 11) {
      costs[dice % costs.size()] = dice % 3 == 0 ? 40'000 : 0;
    } else if (choice < 14) {
      rig.channel->Forward(Gap{.count = dice % 9});
    } else if (choice < 100) {
      for (uint32_t i = 0; i < dice % 12; ++i) rig.deferred_taps->ServeOne();
    } else {
      EXPECT_OK(rig.Publish());
    }
  }
  rig.channel->Forward(End{});
  rig.Serve();
  const ChannelTotals totals = rig.channel->totals();
  EXPECT_EQ(totals.deferred > 0, limit.has_value());
  std::vector<std::string> history = {Cat(totals.out.events, " ", totals.wanted, " ", totals.taps)};
  for (const LimitedChannel::Reader& reader : readers) {
    const TapStats stats = rig.channel->StatsOf(*reader.tap);
    history.push_back(Cat("tap ", stats.offered.events, " ", stats.passed.events));
    for (std::string& item : reader.Read()) history.push_back(std::move(item));
    history.emplace_back(reader.queue->Exhausted() ? "sealed" : "open");
  }
  return history;
}

TEST(InlineLimit, ChangesNothingThatATapGets) {
  for (const uint32_t seed : {1, 2, 3}) {
    const std::vector<std::string> expected = RandomHistory(seed, std::nullopt);
    EXPECT_TRUE(RandomHistory(seed, Nanos(0)) == expected) << seed;
    EXPECT_TRUE(RandomHistory(seed, Nanos(5000)) == expected) << seed;
  }
}

TEST(InlineLimit, WorkersRunTheQueriesOfLocalAndRemoteSubscribers) {
  Node source = Listening({.workers = 2});
  Node sink = Must(Node::Create());
  Publisher publisher = Must(source.Advertise(
      "s", SampleSchema(), {.allow_blocking = true, .inline_limit = absl::ZeroDuration()}));
  Subscription remote =
      Must(sink.Subscribe("SELECT * FROM s WHERE n >= 150",
                          {.from = {EndpointOf(source)}, .placement = Placement::kSource}));
  Subscription local =
      Must(source.Subscribe("SELECT n FROM s WHERE n >= $n", {.parameters = {{"n", 1000}}}));
  PublishRange(publisher, 0, 100);
  ASSERT_OK(local.SetParameters({{"n", 0}}));
  PublishRange(publisher, 100, 200);
  ASSERT_OK(publisher.Close());
  EXPECT_EQ(ReadToEnd(local), NumbersThenEnd(100, 200));
  EXPECT_EQ(ReadToEnd(remote), NumbersThenEnd(150, 200));

  const ChannelStats channel = Must(sink.Stats({.endpoint = EndpointOf(source)})).channels[0];
  EXPECT_EQ(channel.inline_limit_ns, 0);
  EXPECT_EQ(channel.counters.deferred, 200);
  EXPECT_TRUE(FailsWith(source.Advertise("t", SampleSchema(), {.inline_limit = absl::Seconds(-1)}),
                        absl::StatusCode::kInvalidArgument, "negative"));
}

TEST(InlineLimit, ADeferredSubscriberHearsThatTheNodeHasStopped) {
  std::optional<Node> node = Must(Node::Create({.workers = 1}));
  Publisher publisher =
      Must(node->Advertise("s", SampleSchema(), {.inline_limit = absl::ZeroDuration()}));
  Subscription subscription = Must(node->Subscribe("SELECT * FROM s WHERE n < 0"));
  PublishRange(publisher, 0, 100);
  node.reset();
  EXPECT_THAT(NextItem(subscription), testing::HasSubstr("shut down"));
}

}  // namespace
}  // namespace dquob
