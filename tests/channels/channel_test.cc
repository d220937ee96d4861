#include "channels/channel.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "channels/late_join.h"
#include "channels/queue.h"
#include "schemas/field_key.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr size_t kRoomy = size_t{1} << 20;

class EvenSequence final : public Predicate {
 public:
  bool Accepts(const uint8_t* /*record*/, const Envelope& envelope) override {
    return envelope.sequence % 2 == 0;
  }
  bool ReadsTime() const override { return false; }
};

class ChannelTest : public testing::Test {
 protected:
  std::shared_ptr<Queue> Attach(QueueLimits limits, TapMode mode = {},
                                std::unique_ptr<Predicate> predicate = nullptr) {
    auto queue = std::make_shared<Queue>(limits);
    tap_ = std::make_shared<Tap>(std::move(predicate), queue, mode);
    channel_->Attach(tap_);
    return queue;
  }

  // The event's time is its number.
  absl::Status Publish(int64_t n) {
    const Record record = Sample(n, 1000);
    Offer event(SampleSchema(), record.bytes());
    return channel_->Publish(event, {.time_ns = n}, absl::ZeroDuration());
  }

  void PublishRange(int64_t from, int64_t to) {
    for (int64_t n = from; n < to; ++n) ASSERT_OK(Publish(n));
  }

  static std::vector<std::string> Read(Queue& queue) {
    std::vector<std::string> items;
    while (queue.Front() != nullptr) items.push_back(Spell(queue.Pop()));
    return items;
  }

  std::shared_ptr<Channel> channel_ = std::make_shared<Channel>(Stamping{.from_clock = false});
  std::shared_ptr<Tap> tap_;
};

TEST_F(ChannelTest, PublishIsAllOrNothing) {
  const auto roomy = Attach({Overflow::kBlock, kRoomy});
  const auto tiny = Attach({Overflow::kBlock, 1});
  ASSERT_OK(Publish(0));
  EXPECT_TRUE(FailsWith(Publish(1), absl::StatusCode::kDeadlineExceeded));
  EXPECT_THAT(Read(*tiny), ElementsAre("0"));
  ASSERT_OK(Publish(1));
  EXPECT_EQ(tiny->Front()->item.event()->envelope.sequence, 1);
  EXPECT_THAT(Read(*roomy), ElementsAre("0", "1"));
}

TEST_F(ChannelTest, AWindowThatJoinsJustAfterADropIsToldOfIt) {
  const auto losses_on_joining = [&](TapMode mode) {
    const auto queue = std::make_shared<Queue>(QueueLimits{Overflow::kDrop, kRoomy});
    channel_->Attach(std::make_shared<Tap>(nullptr, queue, mode, TapStart{.since = kNever}));
    int losses = 0;
    while (queue->Front() != nullptr) {
      const Item item = queue->Pop();
      losses += item.gap() != nullptr && AsLateJoin(item) == nullptr ? 1 : 0;
    }
    return losses;
  };
  PublishRange(0, 2);
  channel_->Forward(Gap{.reason = Gap::Reason::kSlowSubscriber, .count = 5});
  EXPECT_EQ(losses_on_joining({.wants_progress = true}), 1);
  EXPECT_EQ(losses_on_joining({}), 0);
  PublishRange(7, 8);
  EXPECT_EQ(losses_on_joining({.wants_progress = true}), 0);
}

TEST_F(ChannelTest, AFullQueueHoldsUpOnlyTheEventsThatItWants) {
  Attach({Overflow::kBlock, 1}, {}, std::make_unique<EvenSequence>());
  PublishRange(0, 2);
  EXPECT_TRUE(FailsWith(Publish(2), absl::StatusCode::kDeadlineExceeded));
  channel_->Detach(tap_);
  EXPECT_OK(Publish(2));
}

TEST_F(ChannelTest, DropKeepsTheNewestAndCountsTheRest) {
  const auto queue = Attach({Overflow::kDrop, 4000});
  PublishRange(0, 10);
  channel_->Forward(End{});
  EXPECT_THAT(Read(*queue), ElementsAre("gap 7", "7", "8", "9", "end"));
  EXPECT_EQ(channel_->totals().queues.lost, 7);
}

TEST_F(ChannelTest, LatestKeepsOne) {
  const auto queue = Attach({Overflow::kLatest, kRoomy});
  PublishRange(0, 5);
  EXPECT_THAT(Read(*queue), ElementsAre("gap 4", "4"));
  PublishRange(5, 6);
  EXPECT_THAT(Read(*queue), ElementsAre("5"));
}

TEST_F(ChannelTest, DroppingLosesNoGapAndNoProgress) {
  const auto queue = Attach({Overflow::kDrop, 1}, {.wants_progress = true});
  PublishRange(0, 1);
  channel_->FlushProgress();
  channel_->Forward(Gap{.reason = Gap::Reason::kMalformed, .count = 5});
  PublishRange(1, 2);
  EXPECT_THAT(Read(*queue), ElementsAre("gap 1", "gap 5", "progress 0 1", "1"));
}

TEST_F(ChannelTest, ReadersShareOneCopy) {
  const auto first = Attach({Overflow::kBlock, kRoomy});
  const auto second = Attach({Overflow::kBlock, kRoomy});
  PublishRange(0, 1);
  EXPECT_EQ(first->Front()->item.event()->record.bytes().data(),
            second->Front()->item.event()->record.bytes().data());
}

TEST_F(ChannelTest, RejectedEventsAdvanceProgressWhichIsCoalesced) {
  const auto queue =
      Attach({Overflow::kBlock, kRoomy}, {.wants_progress = true, .muted = true}, nullptr);
  PublishRange(0, 1000);
  channel_->FlushProgress();
  EXPECT_THAT(Read(*queue), ElementsAre("progress 999 1000"));
}

TEST_F(ChannelTest, AnEventBehindProgressIsMarkedLate) {
  channel_ = std::make_shared<Channel>(Stamping{.from_clock = false, .lateness_ns = 10});
  const auto queue = Attach({Overflow::kBlock, kRoomy});
  std::vector<bool> late;
  for (const int64_t time : {100, 90, 89, 200}) {
    ASSERT_OK(Publish(time));
    late.push_back(queue->Front()->item.event()->envelope.late_time);
    queue->Pop();
  }
  EXPECT_THAT(late, ElementsAre(false, false, true, false));
}

TEST_F(ChannelTest, ALateReaderGetsTheLatestForEachKeyInOrder) {
  const FieldKey key = Must(FieldKey::Resolve(SampleSchema(), "key"));
  channel_ =
      std::make_shared<Channel>(Stamping{.from_clock = false},
                                Retained([key](Bytes record) { return key.Of(record); }, kRoomy));
  PublishRange(0, 8);
  EXPECT_THAT(Read(*Attach({Overflow::kBlock, kRoomy})), ElementsAre("5", "6", "7"));
  channel_->Forward(End{});
  EXPECT_THAT(Read(*Attach({Overflow::kBlock, kRoomy}, {}, std::make_unique<EvenSequence>())),
              ElementsAre("6", "end"));
}

TEST_F(ChannelTest, EvictingARetainedKeyIsAGap) {
  const FieldKey key = Must(FieldKey::Resolve(SampleSchema(), "n"));
  channel_ =
      std::make_shared<Channel>(Stamping{.from_clock = false},
                                Retained([key](Bytes record) { return key.Of(record); }, 3000));
  PublishRange(0, 8);
  EXPECT_THAT(Read(*Attach({Overflow::kBlock, kRoomy})), ElementsAre("gap", "6", "7"));
}

TEST_F(ChannelTest, RewiringSplitsTheStreamBetweenTwoEvents) {
  const auto before = Attach({Overflow::kBlock, kRoomy});
  PublishRange(0, 2);
  const auto after = std::make_shared<Queue>(QueueLimits{Overflow::kBlock, kRoomy});
  const auto heir = std::make_shared<Tap>(nullptr, after);
  channel_->Rewire({&tap_, 1}, {&heir, 1});
  PublishRange(2, 4);
  EXPECT_THAT(Read(*before), ElementsAre("0", "1"));
  EXPECT_TRUE(before->Exhausted());
  EXPECT_THAT(Read(*after), ElementsAre("2", "3"));
}

TEST_F(ChannelTest, NothingFollowsTheEnd) {
  const auto queue = Attach({Overflow::kBlock, kRoomy});
  channel_->Forward(End{});
  EXPECT_THAT(Read(*queue), ElementsAre("end"));
  EXPECT_TRUE(FailsWith(Publish(0), absl::StatusCode::kFailedPrecondition, "closed"));
  channel_->Forward(End{absl::AbortedError("again")});
  EXPECT_THAT(Read(*queue), IsEmpty());
}

}  // namespace
}  // namespace dquob
