// The two halves of a stream, joined by a simulated link.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include "channels/late_join.h"
#include "channels/wire/decoder.h"
#include "channels/wire/receiver.h"
#include "channels/wire/sender.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr QueueLimits kRoomy{Overflow::kBlock, size_t{64} << 20};

class Link {
 public:
  explicit Link(QueueLimits limits)
      : sender(1, limits), receiver(1, WindowFor(limits)), decoder_(SampleSchema()) {}

  void Add(const Record& record, bool hold = false, const Envelope& envelope = {}) {
    Offer event(record);
    event.envelope = envelope;
    sender.AddEvent(event, hold, frames);
  }

  bool DeliverFrame() {
    if (frames.empty()) return false;
    const Frame frame = frames.front();
    frames.erase(frames.begin());
    EXPECT_TRUE(receiver.OnFrame(Load<ItemsHeader>(frame.head.bytes().data()), frame));
    SendAck(receiver.UrgentAck());
    return true;
  }

  bool DeliverAck() {
    if (acks_.empty()) return false;
    EXPECT_TRUE(sender.OnAck(acks_.front(), frames));
    acks_.pop_front();
    return true;
  }

  bool ReadItem() {
    while (true) {
      const Decoder::Found found = decoder_.Next();
      if (found != Decoder::Found::kNothing) {
        items.push_back(found == Decoder::Found::kEvent ? decoder_.SharedEvent()
                                                        : decoder_.TakeMark());
        return true;
      }
      std::optional<ReceivedFrame> frame = receiver.Take();
      SendAck(receiver.UrgentAck());
      if (!frame) return false;
      decoder_.Start(*std::move(frame));
    }
  }

  // Loses what is in flight, both ways, and reconnects.
  void Cut() {
    frames.clear();
    acks_ = {receiver.ResumeAck()};
  }

  // With no help from idle acknowledgements.
  std::vector<std::string> Settle() {
    do {
      sender.Flush(frames);
    } while (DeliverFrame() || DeliverAck() || ReadItem());
    std::vector<std::string> spelt;
    spelt.reserve(items.size());
    for (const Item& item : items) spelt.push_back(Spell(item));
    return spelt;
  }

  Sender sender;
  Receiver receiver;
  Sender::Outbox frames;
  std::vector<Item> items;

 private:
  void SendAck(const std::optional<Ack>& ack) {
    if (ack) acks_.push_back(*ack);
  }

  Decoder decoder_;
  std::deque<Ack> acks_;
};

TEST(Stream, AnEventGoesAtOnceUnlessItIsHeld) {
  Link link(kRoomy);
  link.Add(Sample(0));
  EXPECT_THAT(link.frames, SizeIs(1));
  for (int n = 1; n < 8; ++n) link.Add(Sample(n), /*hold=*/true);
  EXPECT_THAT(link.frames, SizeIs(1));
  link.sender.AddMark(End{}, link.frames);
  EXPECT_THAT(link.frames, SizeIs(3));
  EXPECT_EQ(link.Settle(), NumbersThenEnd(0, 8));
  EXPECT_TRUE(link.sender.finished());
}

TEST(Stream, AMovableStreamSaysHowFarTheEventsOfItsEarlierSessionReach) {
  Link link(kRoomy);
  link.sender.MakeMovable();
  link.Add(Sample(0), /*hold=*/true, {.time_ns = 30, .step = 1});
  link.Add(Sample(1), /*hold=*/true, {.time_ns = 20, .step = 2});
  link.sender.Flush(link.frames);
  link.frames.clear();
  link.sender.Suspend("lost");
  link.Add(Sample(2), /*hold=*/false, {.time_ns = 40, .step = 3});
  link.sender.MoveTo(1, link.frames);
  ASSERT_THAT(link.Settle(), ElementsAre("gap 2", "gap 0", "2"));
  EXPECT_THAT(AsLateJoin(link.items[1]), testing::Pointee(Progress{30, 2}));
}

TEST(Stream, AMovableStreamSaysHowFarTheEventsThatItDroppedReach) {
  Link link({Overflow::kDrop, 4096});
  link.sender.MakeMovable();
  for (int n = 0; n < 200; ++n) link.Add(Sample(n), /*hold=*/false, {.time_ns = n, .step = n});
  link.Settle();
  const auto mark = std::ranges::find_if(link.items, AsLateJoin);
  ASSERT_NE(mark, link.items.end());
  const auto next = std::ranges::find_if(mark, link.items.end(),
                                         [](const Item& item) { return item.event() != nullptr; });
  ASSERT_NE(next, link.items.end());
  const int64_t last_dropped = next->event()->envelope.step - 1;
  EXPECT_EQ(*AsLateJoin(*mark), (Progress{last_dropped, last_dropped}));
}

TEST(Stream, ALargePayloadIsNotCopied) {
  Link link(kRoomy);
  const Record large = Sample(1, 100'000);
  link.Add(large, /*hold=*/true);
  ASSERT_THAT(link.Settle(), ElementsAre("1"));
  EXPECT_EQ(link.items[0].event()->record.bytes().data(), large.bytes().data());
}

TEST(Stream, HeldLargeEventsGoTogether) {
  Link link(kRoomy);
  for (int n = 0; n < 6; ++n) link.Add(Sample(n, 300'000), /*hold=*/true);
  EXPECT_THAT(link.frames, IsEmpty());
  link.Add(Sample(6, 300'000), /*hold=*/true);
  EXPECT_THAT(link.frames, SizeIs(7));
}

TEST(Stream, EnvelopesArriveWhole) {
  Link link(kRoomy);
  const Producer other(std::string(100, 'b'), 8);
  link.Add(Sample(0), true, {-5, 7, 9, Producer("a", 3), /*late_time=*/true});
  link.Add(Sample(1), true, {.producer = other, .late_step = true});
  link.Add(Sample(2), true, {.producer = other});
  ASSERT_THAT(link.Settle(), SizeIs(3));
  const Envelope& first = link.items[0].event()->envelope;
  EXPECT_THAT(std::tuple(first.time_ns, first.step, first.sequence, first.producer.name(),
                         first.producer.epoch(), first.late_time, first.late_step),
              testing::FieldsAre(-5, 7, 9, "a", 3, true, false));
  EXPECT_TRUE(link.items[1].event()->envelope.late_step);
  EXPECT_EQ(link.items[2].event()->envelope.producer.name(), other.name());
}

TEST(Stream, EnvelopesThatLeanOnTheOneBeforeSurviveCutsAndDrops) {
  const auto spell = [](const Envelope& envelope) {
    return std::tuple(envelope.step, envelope.sequence, std::string(envelope.producer.name()));
  };
  for (const Overflow overflow : {Overflow::kBlock, Overflow::kDrop}) {
    std::mt19937 random(5);
    Link link({overflow, 16'000});
    std::vector<Envelope> sent;
    Envelope next{.step = INT64_MAX - 100};
    for (; next.time_ns < 2000; ++next.time_ns) {
      const uint64_t advance = random() % 8 == 0 ? 65'534 + random() % 4 : random() % 3;
      next.sequence += advance;
      const uint64_t stride = random() % 8 == 0 ? -advance : advance;
      next.step = static_cast<int64_t>(static_cast<uint64_t>(next.step) + stride);
      if (random() % 20 == 0) next.producer = Producer(std::to_string(next.time_ns), random());
      link.Add(Sample(0), random() % 8 != 0, sent.emplace_back(next));
      if (random() % 200 == 0) link.Cut();
      if (random() % 200 == 0) link.Settle();
    }
    link.Settle();
    size_t events = 0;
    for (const Item& item : link.items) {
      if (item.event() == nullptr) continue;
      ++events;
      const Envelope& envelope = item.event()->envelope;
      ASSERT_EQ(spell(envelope), spell(sent.at(envelope.time_ns)));
    }
    EXPECT_GT(events, 100);
    EXPECT_EQ(events == sent.size(), overflow == Overflow::kBlock);
  }
}

TEST(Stream, CreditStopsTheSenderButAlwaysAdmitsOneEvent) {
  Link link({Overflow::kBlock, 2});
  for (int n = 0; n < 3; ++n) link.Add(Sample(n, 5000));
  EXPECT_THAT(link.frames, SizeIs(1));
  link.DeliverFrame();
  link.DeliverAck();
  EXPECT_THAT(link.frames, IsEmpty()) << "credit came back before the event left the queue";
  EXPECT_THAT(link.Settle(), ElementsAre("0", "1", "2"));
}

TEST(Stream, ProgressNeedsNoCreditAndDoesNotOvertake) {
  Link link({Overflow::kBlock, 2});
  link.Add(Sample(0));
  link.sender.AddMark(Progress{1, 1}, link.frames);
  link.sender.Flush(link.frames);
  EXPECT_THAT(link.frames, SizeIs(2));
  link.Add(Sample(1));
  link.sender.AddMark(Progress{2, 2}, link.frames);
  EXPECT_THAT(link.Settle(), ElementsAre("0", "progress 1 1", "1", "progress 2 2"));
}

TEST(Stream, ASenderBeyondItsCreditFailsTheStream) {
  Link greedy(kRoomy);
  for (int n = 0; n < 2; ++n) greedy.Add(Sample(n));
  Link link({Overflow::kBlock, 2});
  const auto deliver = [&](const Frame& frame) {
    return link.receiver.OnFrame(Load<ItemsHeader>(frame.head.bytes().data()), frame);
  };
  EXPECT_TRUE(deliver(greedy.frames[0]));
  EXPECT_FALSE(deliver(greedy.frames[1]));
  while (link.ReadItem()) {
  }
  EXPECT_TRUE(FailsWith(link.items.back().end()->status, absl::StatusCode::kDataLoss, "credit"));
}

TEST(Stream, AnAcknowledgementOfWhatWasNeverSentIsRefused) {
  Link link(kRoomy);
  EXPECT_FALSE(link.sender.OnAck({.received = 1}, link.frames));
  EXPECT_THAT(link.frames, IsEmpty());
}

// Every event is accounted for, in order and once: it arrives, or a Gap in its place counts it.
void ExpectAccounted(const std::vector<Item>& items, int64_t sent, bool lossless) {
  int64_t next = 0;
  for (const Item& item : items) {
    if (const Gap* gap = item.gap()) {
      ASSERT_FALSE(lossless);
      next += static_cast<int64_t>(gap->count.value_or(0));
    } else if (const Progress* progress = item.progress()) {
      ASSERT_LE(progress->step, next);
    } else if (item.event() != nullptr) {
      ASSERT_EQ(Spell(item), Cat(next++));
    }
  }
  EXPECT_EQ(next, sent);
  EXPECT_EQ(Spell(items.back()), "end");
}

TEST(Stream, CutsAndSlowReadersLoseNothingSilently) {
  constexpr int kEvents = 60;
  std::vector<Record> records;
  records.reserve(kEvents);
  for (int n = 0; n < kEvents; ++n) records.push_back(Sample(n, n % 7 == 0 ? 20'000 : n * 31));
  for (uint32_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    std::mt19937 random(seed);
    const QueueLimits limits{static_cast<Overflow>(seed % 3), size_t{1} << (random() % 22)};
    Link link(limits);
    for (int next = 0; next < kEvents;) {
      const uint32_t move = random() % 20;
      if (move < 7) link.Add(records[next++], random() % 2 == 0);
      if (move == 7) link.sender.AddMark(Progress{next, next}, link.frames);
      if (move == 8) link.sender.Flush(link.frames);
      if (move == 9) link.Cut();
      if (move >= 10 && move < 14) link.DeliverFrame();
      if (move >= 14 && move < 16) link.DeliverAck();
      if (move >= 16) link.ReadItem();
      if (limits.overflow != Overflow::kBlock) {
        ASSERT_LE(link.sender.level().bytes, std::max<size_t>(limits.bytes, 21'000));
      }
    }
    link.sender.AddMark(End{}, link.frames);
    if (seed % 2 == 0) link.Cut();
    link.Settle();
    ASSERT_TRUE(link.sender.finished());
    ExpectAccounted(link.items, kEvents, limits.overflow == Overflow::kBlock);
  }
}

TEST(Stream, ADamagedFrameGivesOnlyValidRecordsAndGaps) {
  Link source(kRoomy);
  for (int n = 0; n < 5; ++n) source.Add(Sample(n, 20), /*hold=*/true);
  source.sender.Flush(source.frames);
  const Bytes whole = source.frames.at(0).head.bytes();
  std::mt19937 random(1);
  size_t refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<uint8_t> bytes(whole.begin(), whole.end());
    const size_t place = sizeof(ItemsHeader) + random() % (bytes.size() - sizeof(ItemsHeader));
    bytes[place] = static_cast<uint8_t>(random());
    if (round % 5 == 0) bytes.resize(place);
    Link link(kRoomy);
    link.frames.push_back({.head = Chunk::CopyOf(bytes)});
    link.DeliverFrame();
    uint64_t accounted = 0;
    while (link.ReadItem()) {
      const Item& item = link.items.back();
      if (item.event() != nullptr) {
        ASSERT_OK(SampleSchema().Verify(item.event()->record.bytes()));
      }
      accounted += item.gap() != nullptr ? item.gap()->count.value_or(0) : 1;
      refused += item.gap() != nullptr ? 1 : 0;
    }
    ASSERT_EQ(accounted, 5);
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace dquob
