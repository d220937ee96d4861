// Splitting large frames, and putting them together again.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "channels/wire/decoder.h"
#include "channels/wire/parts.h"
#include "channels/wire/sender.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using Verdict = Assembler::Verdict;

constexpr PartSizes kSmallParts{.whole_bytes = 20, .part_bytes = 8, .window = 2};
constexpr Assembler::Room kAmple{1 << 20, 1 << 20};

// Of letters, so that none looks like a part.
Frame FrameOf(size_t head_bytes, size_t tail_bytes, char first = 'a') {
  std::string text;
  while (text.size() < head_bytes + tail_bytes) text += static_cast<char>(first + text.size() % 7);
  return {Buffer::Own(text.substr(0, head_bytes)), Buffer::Own(text.substr(head_bytes))};
}

std::string TextOf(const Frame& frame) {
  const Bytes head = frame.head.bytes();
  const Bytes tail = frame.tail.bytes();
  return std::string(head.begin(), head.end()) + "|" + std::string(tail.begin(), tail.end());
}

PartHeader HeaderOf(const Frame& part) { return ReadHeader<PartHeader>(part.head.bytes()).value(); }

Ack ReceiptOf(const Frame& part) {
  return ReadHeader<Ack>(Assembler::ReceiptFor(HeaderOf(part)).head.bytes()).value();
}

std::vector<Frame> AllPartsOf(const Frame& frame) {
  Splitter splitter(kSmallParts);
  std::vector<Frame> parts;
  splitter.Add(frame, parts);
  splitter.Flush(parts);
  return parts;
}

Verdict Add(Assembler& assembler, const Frame& part, Assembler::Room room = kAmple) {
  return assembler.Add(HeaderOf(part), part.tail.bytes(), room);
}

TEST(FrameParts, FramesOfAnySizeArriveWholeAndInOrder) {
  std::mt19937 random(3);
  Splitter splitter(kSmallParts);
  std::vector<Frame> flight;
  std::vector<std::string> sent;
  for (int i = 0; i < 500; ++i) {
    const Frame frame = FrameOf(random() % 30, random() % 2 * (random() % 50), 'a' + i % 19);
    sent.push_back(TextOf(frame));
    splitter.Add(frame, flight);
  }
  Assembler assembler;
  std::vector<std::string> received;
  for (size_t i = 0; i < flight.size(); ++i) {
    const Frame frame = flight[i];
    if (frame.head.bytes().size() != sizeof(PartHeader)) {
      received.push_back(TextOf(frame));
      continue;
    }
    if (Add(assembler, frame) == Verdict::kComplete) {
      received.push_back(TextOf(assembler.TakeFrame()));
    }
    ASSERT_TRUE(splitter.OnReceipt(ReceiptOf(frame), flight));
  }
  EXPECT_EQ(received, sent);
  EXPECT_TRUE(splitter.idle());
}

TEST(FrameParts, OnlyAWindowOfPartsIsOnTheWay) {
  Splitter splitter(kSmallParts);
  std::vector<Frame> out;
  splitter.Add(FrameOf(8, 80), out);
  ASSERT_EQ(out.size(), 2);
  EXPECT_FALSE(splitter.OnReceipt({.received = 3}, out));
  for (int repeats = 0; repeats < 2; ++repeats) {
    EXPECT_TRUE(splitter.OnReceipt(ReceiptOf(out[0]), out));
  }
  EXPECT_EQ(out.size(), 3);
  splitter.Clear();
  EXPECT_TRUE(splitter.idle());
  splitter.Add(FrameOf(8, 80), out);
  EXPECT_EQ(out.size(), 5) << "the receipts that a cut has lost are not waited for";
}

TEST(FrameParts, NoPayloadIsCopiedToBeSent) {
  for (const size_t bytes : {size_t{2'730'000}, 3 * kMaxWholeFrameBytes}) {
    const Frame frame{FrameOf(8, 0).head, Buffer::Own(std::vector<uint8_t>(bytes))};
    std::vector<Frame> out;
    Splitter().Add(frame, out);
    EXPECT_EQ(out.size() == 1, bytes < kMaxWholeFrameBytes);
    EXPECT_EQ(out.back().tail.owner(), frame.tail.owner());
  }
}

TEST(FrameParts, AFrameThatLacksAnyPartIsLostAndTheNextArrives) {
  const std::vector<Frame> parts = AllPartsOf(FrameOf(10, 30));
  for (size_t lost = 0; lost < parts.size(); ++lost) {
    Assembler assembler;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (i == lost) continue;
      EXPECT_EQ(Add(assembler, parts[i]), Verdict::kTaken);
    }
    Verdict last{};
    for (const Frame& part : parts) last = Add(assembler, part);
    ASSERT_EQ(last, Verdict::kComplete);
    EXPECT_EQ(TextOf(assembler.TakeFrame()), TextOf(FrameOf(10, 30)));
  }
}

TEST(FrameParts, APartThatOverrunsItsFrameOrIsEmptyIsMalformed) {
  const Frame piece = FrameOf(9, 0);
  const PartHeader header{.head_bytes = 8, .tail_bytes = 100};
  EXPECT_EQ(Assembler().Add(header, piece.head.bytes(), kAmple), Verdict::kMalformed);
  EXPECT_EQ(Assembler().Add(header, {}, kAmple), Verdict::kMalformed);
  EXPECT_EQ(Assembler().Add({}, piece.head.bytes(), kAmple), Verdict::kMalformed);
}

TEST(FrameParts, AHeadWithNoRoomIsRefusedAtItsFirstPart) {
  Assembler assembler;
  std::vector<Verdict> verdicts;
  for (const Frame& part : AllPartsOf(FrameOf(24, 0))) {
    verdicts.push_back(Add(assembler, part, {.head_bytes = 23}));
  }
  EXPECT_THAT(verdicts, testing::ElementsAre(Verdict::kNoRoom, Verdict::kTaken, Verdict::kTaken));
}

TEST(FrameParts, AnEventWithNoRoomIsAGapThatCostsItsCredit) {
  Sender::Outbox sent;
  Offer event(Sample(1, 20'000));
  Sender(1, {.bytes = 1 << 20}).AddEvent(event, /*hold=*/false, sent);
  Assembler assembler;
  for (const Frame& part : AllPartsOf(sent.at(0))) Add(assembler, part, {.head_bytes = 1000});
  const Frame frame = assembler.TakeFrame();
  EXPECT_TRUE(frame.tail.bytes().empty());
  EXPECT_EQ(frame.size(), sent[0].size());

  Decoder decoder(SampleSchema());
  decoder.Start({ReadHeader<ItemsHeader>(frame.head.bytes()).value(), frame});
  ASSERT_EQ(decoder.Next(), Decoder::Found::kMalformed);
  const Item gap = decoder.TakeMark();
  EXPECT_EQ(Spell(gap), "gap 1");
  EXPECT_THAT(gap.gap()->detail, testing::HasSubstr("no memory"));
}

}  // namespace
}  // namespace dquob
