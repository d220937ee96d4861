// The target `wire`: both ends of a stream, facing a peer that sends anything.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/offer.h"
#include "channels/wire/control.h"
#include "channels/wire/decoder.h"
#include "channels/wire/frame.h"
#include "channels/wire/parts.h"
#include "channels/wire/receiver.h"
#include "channels/wire/sender.h"
#include "channels/wire/shared_tails.h"
#include "channels/wire_bfbs_generated.h"
#include "dquob/record_builder.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/protocol/stats_messages.h"
#include "tests/fuzz/read.h"
#include "tests/fuzz/steps.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

enum WireStep : char {
  kFrameArrives = 'f',
  kTailArrives = 't',  // For the next frame.
  kRead = 'r',
  kNewSender = 'n',  // Its overflow policy, and its queue in hundreds of bytes.
  kPublish = 'p',    // A small or large event, or a mark, for each byte.
  kFlush = 'u',
};

constexpr uint32_t kStream = 1;
constexpr size_t kReceiverWindowBytes = 2048;
constexpr PartSizes kWirePartSizes{.whole_bytes = 300, .part_bytes = 7000, .window = 2};
constexpr Assembler::Room kRoomForParts{.head_bytes = 4096, .tail_bytes = 32 << 10};

void ReadControl(const wire::MessageT& message) {
  Require(DecodeControl(EncodeControl(message)) != nullptr, "a message can be sent on");
  if (message.bye) FromWire(*message.bye).IgnoreError();
  if (message.catalog) {
    for (const auto& entry : message.catalog->added) FromWire(*entry).IgnoreError();
  }
  if (const auto& request = message.request) {
    if (request->subscribe) {
      for (const auto& stream : request->subscribe->streams) FromWire(*stream).IgnoreError();
    }
    if (request->revise) FromWire(request->revise->parameters).IgnoreError();
    if (request->push && request->push->channel) FromWire(*request->push->channel).IgnoreError();
    if (request->explain) FromWire(*request->explain).IgnoreError();
    if (request->deploy) FromWire(request->deploy->query.get(), "deploy").IgnoreError();
  }
  if (const auto& reply = message.reply) {
    FromWire(reply->plan.get()).IgnoreError();
    FromWire(reply->stats.get()).IgnoreError();
  }
}

// Says whether the whole frame was well formed.
bool Decode(Decoder& decoder, ReceivedFrame frame) {
  bool sound = true;
  decoder.Start(std::move(frame));
  for (Decoder::Found found{}; (found = decoder.Next()) != Decoder::Found::kNothing;) {
    sound = sound && found != Decoder::Found::kMalformed;
    if (found == Decoder::Found::kEvent) {
      RequireOk(Zoo().Verify(decoder.SharedEvent().record.bytes()));
      RequireOk(Zoo().Verify(decoder.OfferedEvent().record().bytes()));
    } else if (const Item mark = decoder.TakeMark(); mark.gap() != nullptr) {
      Require(!mark.gap()->ToString().empty(), "a gap explains itself");
    }
  }
  return sound;
}

bool IsPart(const Frame& frame) {
  const std::optional<PartHeader> header = ReadHeader<PartHeader>(frame.head.bytes());
  return header && header->prefix.kind == FrameKind::kPart;
}

// The frame that `part` completes, if it does.
std::optional<Frame> Assemble(Assembler& assembler, const Frame& part, Assembler::Room room) {
  const auto header = Load<PartHeader>(part.head.bytes().data());
  if (assembler.Add(header, part.tail.bytes(), room) != Assembler::Verdict::kComplete) return {};
  Frame whole = assembler.TakeFrame();
  Require(whole.size() == uint64_t{header.head_bytes} + header.tail_bytes, "a frame has its size");
  Require(
      whole.head.bytes().size() <= room.head_bytes && whole.tail.bytes().size() <= room.tail_bytes,
      "no more of a frame is kept than there is room for");
  return whole;
}

const Record& LargeAnimal() {
  static const Record animal =
      Required(RecordBuilder(Zoo()).Set("name", std::string(20'000, 'x')).Finish());
  return animal;
}

class Ends {
 public:
  void Take(char step, std::string_view bytes) {
    if (step == kFrameArrives) Arrive({ExactCopy(BytesOf(bytes)), std::exchange(tail_, {})});
    if (step == kTailArrives) tail_ = ExactCopy(BytesOf(bytes));
    if (step == kRead) Read();
    if (step == kFlush) sender_->Flush(sent_);
    if (step == kPublish)
      std::ranges::for_each(BytesOf(bytes.substr(0, 16)), [&](uint8_t what) { Publish(what); });
    if (step == kNewSender && bytes.size() >= 2) {
      const auto overflow = static_cast<Overflow>(BytesOf(bytes)[0] % 3);
      sender_.emplace(kStream, QueueLimits{overflow, size_t{100} * BytesOf(bytes)[1]});
      ended_ = false;
    }
  }

  // Whatever the peer says, the sender's own frames and parts stay sound.
  std::vector<Frame> TakeSent(bool past_window = false) {
    for (Frame& frame : std::exchange(sent_, {})) splitter_.Add(std::move(frame), split_);
    if (past_window) splitter_.Flush(split_);
    for (const Frame& each : split_) {
      const std::optional<Frame> frame =
          IsPart(each) ? Assemble(echo_parts_, each, {UINT32_MAX, UINT32_MAX}) : each;
      if (!frame) continue;
      const std::optional<ItemsHeader> header = ReadHeader<ItemsHeader>(frame->head.bytes());
      Require(header && Decode(echo_, {*header, *frame}), "the sender's frames can be decoded");
    }
    return std::exchange(split_, {});
  }

 private:
  void Arrive(const Frame& frame) {
    if (!IsPart(frame)) return ArriveWhole(frame);
    if (const auto whole = Assemble(assembler_, frame, kRoomForParts)) ArriveWhole(*whole);
  }

  void ArriveWhole(Frame frame) {
    const std::optional<FramePrefix> prefix = ReadHeader<FramePrefix>(frame.head.bytes());
    if (prefix && (prefix->flags & FramePrefix::kTailIsKept) != 0 &&
        tails_.Restore(frame) != TailStore::Verdict::kWhole)
      return;
    if (const auto message = DecodeControl(frame)) ReadControl(*message);
    const Bytes head = frame.head.bytes();
    if (const auto ack = ReadHeader<Ack>(head); ack && ack->prefix.kind == FrameKind::kAck) {
      ack->prefix.stream == 0 ? splitter_.OnReceipt(*ack, split_) : sender_->OnAck(*ack, sent_);
    }
    const std::optional<ItemsHeader> header = ReadHeader<ItemsHeader>(head);
    if (header && header->prefix.kind >= FrameKind::kEvents &&
        header->prefix.kind <= FrameKind::kEnd) {
      receiver_.OnFrame(*header, frame);
    }
  }

  void Read() {
    while (std::optional<ReceivedFrame> frame = receiver_.Take()) {
      Decode(decoder_, *std::move(frame));
      receiver_.UrgentAck();
    }
    receiver_.IdleAck();
    Require(!receiver_.IdleAck(), "an acknowledgement says everything");
  }

  void Publish(uint8_t what) {
    if (ended_) return;
    ended_ = what == 'e';
    if (what == 'e') return sender_->AddMark(End{absl::AbortedError("the end")}, sent_);
    if (what == 'g') return sender_->AddMark(Gap{.count = 1, .detail = "a gap"}, sent_);
    if (what == 'p') return sender_->AddMark(Progress{++step_, 0}, sent_);
    Offer offer(what == 'L' ? LargeAnimal() : Animals()[what % Animals().size()]);
    offer.envelope = {.step = ++step_, .producer = {"fuzz", what / 64U}};
    const EventTiming timing{};
    sender_->AddEvent(offer, /*hold=*/what % 2 == 0, sent_, what % 3 == 0 ? &timing : nullptr);
  }

  Receiver receiver_{kStream, kReceiverWindowBytes};
  Decoder decoder_{Zoo()};
  Buffer tail_;
  Assembler assembler_;
  TailStore tails_;

  std::optional<Sender> sender_{std::in_place, kStream, QueueLimits{.bytes = 1 << 20}};
  Sender::Outbox sent_;
  Splitter splitter_{kWirePartSizes};
  std::vector<Frame> split_;
  Assembler echo_parts_;
  Decoder echo_{Zoo()};
  int64_t step_ = 0;
  bool ended_ = false;
};

void RunWire(std::string_view input) {
  Ends ends;
  ForEachStep(input, [&](char step, std::string_view bytes) {
    ends.Take(step, bytes);
    ends.TakeSent();
  });
  ends.Take(kRead, {});
}

template <typename Header>
std::string HeaderText(const Header& header) {
  return StringOf({reinterpret_cast<const uint8_t*>(&header), sizeof(header)});
}

std::string Arrivals(const Frame& frame) {
  return Cat(
      frame.tail.bytes().empty() ? "" : SpellStep(kTailArrives, StringOf(frame.tail.bytes())),
      SpellStep(kFrameArrives, StringOf(frame.head.bytes())), SpellStep(kRead));
}

// The steps in which what a sender makes of `items` arrives.
std::string Recorded(std::string_view items) {
  Ends ends;
  ends.Take(kPublish, items);
  ends.Take(kFlush, {});
  std::string steps;
  for (const Frame& frame : ends.TakeSent(/*past_window=*/true)) steps += Arrivals(frame);
  return steps;
}

// Three stretches of one page.
std::string KeptTails() {
  const Buffer page = Buffer::Own(std::vector<uint8_t>(256));
  TailAbridger abridger;
  std::string steps;
  for (const size_t bytes : {64, 128, 32}) {
    Frame frame{.head = Chunk::CopyOfHeader(
                    ItemsHeader{.prefix = {.kind = FrameKind::kEvents}, .count = 1}),
                .tail = {page.owner(), page.bytes().first(bytes)},
                .page = page.bytes()};
    abridger.Abridge(frame);
    steps += Arrivals(frame);
  }
  return steps;
}

std::vector<std::string> WireSeeds() {
  std::vector<std::string> seeds = {Recorded("0"), Recorded("26Bp1g3e"), Recorded("p"),
                                    Recorded("L"), KeptTails()};
  Ack ack{.received = 1, .limit = 9000};
  const std::string receipt = SpellStep(kFrameArrives, HeaderText(ack));
  ack.prefix.stream = kStream;
  const std::string credit = SpellStep(kFrameArrives, HeaderText(ack));
  ack.prefix.flags = Ack::kResume;
  const std::string resume = SpellStep(kFrameArrives, HeaderText(ack));
  for (const char overflow : {'\0', '\1', '\2'}) {
    seeds.push_back(Cat(SpellStep(kNewSender, std::string{overflow, 30}),
                        SpellStep(kPublish, "0126pLg00"), credit, receipt, SpellStep(kFlush),
                        resume, SpellStep(kPublish, "1e"), credit));
  }

  const Schema messages = Required(
      Schema::FromBinary({wire::MessageBinarySchema::data(), wire::MessageBinarySchema::size()}));
  const Schema small = Required(Schema::FromText("table T { n: int; }"));
  const Bytes bfbs = small.binary();
  for (const Record& record : RecordsOf(messages, "messages")) {
    const std::unique_ptr<wire::MessageT> message(record.As<wire::Message>()->UnPack());
    if (message->catalog) message->catalog->added[0]->schema.assign(bfbs.begin(), bfbs.end());
    seeds.push_back(SpellStep(kFrameArrives, StringOf(EncodeControl(*message).head.bytes())));
  }
  return seeds;
}

const Registration kWire("wire", {RunWire, WireSeeds});

}  // namespace
}  // namespace dquob::fuzz
