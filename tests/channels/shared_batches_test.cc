// Several streams of one group to one client, which share their pages and cross a socket once.
#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/wire/decoder.h"
#include "channels/wire/receiver.h"
#include "channels/wire/sender.h"
#include "channels/wire/shared_tails.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

std::string SpellEvent(const Envelope& envelope, Bytes bytes) {
  return Cat(
      envelope.sequence, " ", envelope.step, " ", envelope.time_ns, " ", envelope.producer.name(),
      " ",
      std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

class GroupOnOneSocket {
 public:
  struct Stream {
    Stream(uint32_t id, QueueLimits limits) : sender(id, limits), receiver(id, WindowFor(limits)) {}

    Sender sender;
    Receiver receiver;
    Decoder decoder{SampleSchema()};
    std::vector<std::string> due;
    std::vector<std::string> got;
  };

  void Join(size_t queue_bytes) {
    streams.emplace_back(static_cast<uint32_t>(streams.size()), QueueLimits{.bytes = queue_bytes});
  }

  // Each stream holds the event back if `hold` says so. A timing names its event.
  template <typename Hold>
  void Publish(const Record& record, const Envelope& envelope, Hold hold) {
    Offer event(record);
    event.envelope = envelope;
    event.has_several_readers = true;
    ++group_.turn;
    const EventTiming timing{.age_ns = static_cast<int64_t>(envelope.sequence)};
    for (Stream& stream : streams) {
      stream.sender.AddEvent(event, hold(), outbox_, envelope.sequence % 7 == 0 ? &timing : nullptr,
                             &group_);
      stream.due.push_back(SpellEvent(envelope, record.bytes()));
    }
    Send();
  }

  void Flush(Stream& stream) {
    stream.sender.Flush(outbox_);
    Send();
  }

  bool Deliver() {
    if (socket_.empty()) return false;
    Frame frame = std::move(socket_.front());
    socket_.pop_front();
    const auto header = Load<ItemsHeader>(frame.head.bytes().data());
    EXPECT_EQ((header.prefix.flags & FramePrefix::kHasTail) != 0, !frame.tail.bytes().empty());
    if ((header.prefix.flags & FramePrefix::kTailIsKept) != 0) {
      const TailStore::Verdict verdict = store_.Restore(frame);
      EXPECT_NE(verdict, TailStore::Verdict::kMalformed);
      if (verdict != TailStore::Verdict::kWhole) return true;
    }
    EXPECT_TRUE(streams[header.prefix.stream].receiver.OnFrame(header, std::move(frame)));
    return true;
  }

  bool Read(Stream& stream) {
    std::optional<ReceivedFrame> frame = stream.receiver.Take();
    if (!frame) return false;
    stream.decoder.Start(*std::move(frame));
    while (stream.decoder.Next() == Decoder::Found::kEvent) {
      const Event event = stream.decoder.SharedEvent();
      stream.got.push_back(SpellEvent(event.envelope, event.record.bytes()));
      if (const EventTiming* timing = stream.decoder.timing()) {
        EXPECT_EQ(timing->age_ns, event.envelope.sequence);
      }
    }
    if (const std::optional<Ack> ack = stream.receiver.UrgentAck())
      stream.sender.OnAck(*ack, outbox_);
    Send();
    return true;
  }

  // The first `lost` frames are lost, and the rest come on the new connection, before the
  // handshake.
  void Cut(size_t lost) {
    for (; lost > 0 && !socket_.empty(); --lost) socket_.pop_front();
    while (Deliver()) {
    }
    abridger_.Clear();
    store_.Clear();
    for (Stream& stream : streams) stream.sender.OnAck(stream.receiver.ResumeAck(), outbox_);
    Send();
  }

  void Settle() {
    for (bool any = true; std::exchange(any, false);) {
      for (Stream& stream : streams) {
        Flush(stream);
        while (Deliver() || Read(stream)) any = true;
      }
    }
  }

  std::deque<Stream> streams;
  size_t bytes_crossed = 0;

 private:
  void Send() {
    for (Frame& frame : std::exchange(outbox_, {})) {
      if (frame.is_shared) abridger_.Abridge(frame);
      bytes_crossed += frame.size();
      socket_.push_back({Chunk::CopyOf(frame.head.bytes()), Chunk::CopyOf(frame.tail.bytes())});
    }
  }

  TapGroup group_;
  Sender::Outbox outbox_;
  TailAbridger abridger_;
  std::deque<Frame> socket_;
  TailStore store_;
};

TEST(SharedBatches, EachStreamGetsItsEventsThroughJoinsFlushesAndCuts) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    GroupOnOneSocket link;
    Envelope envelope{.producer = Producer("a", 1)};
    for (int step = 0; step < 1200; ++step) {
      if (step % 200 == 0) link.Join(size_t{20'000} << random() % 10);
      GroupOnOneSocket::Stream& stream = link.streams[random() % link.streams.size()];
      envelope.sequence += random() % 50 == 0 ? 100'000 : 1;
      envelope.step += random() % 10 == 0 ? -3 : 1;
      envelope.time_ns = step;
      if (random() % 30 == 0) envelope.producer = Producer(Cat("p", step), step + 2);
      link.Publish(Sample(step, random() % (random() % 40 == 0 ? 60'000 : 900)), envelope,
                   [&] { return random() % 30 != 0; });
      if (random() % 8 == 0) link.Flush(stream);
      if (random() % 2 == 0) link.Deliver();
      if (random() % 2 == 0) link.Read(stream);
      if (random() % 150 == 0) link.Cut(random() % 5);
    }
    link.Settle();
    for (const GroupOnOneSocket::Stream& stream : link.streams)
      ASSERT_EQ(stream.got, stream.due) << seed;
  }
}

TEST(SharedBatches, AnEventCrossesOnceWhereverTheStreamsEndTheirBatches) {
  for (const size_t bytes : {600, 300'000}) {
    GroupOnOneSocket link;
    for (int i = 0; i < 10; ++i) link.Join(size_t{64} << 20);
    const size_t count = 3'000'000 / bytes;
    for (size_t n = 0; n < count; ++n) {
      link.Publish(Sample(0, bytes), {.step = static_cast<int64_t>(n), .sequence = n},
                   [] { return true; });
      if (n % 10 == 0) link.Flush(link.streams[n / 10 % 10]);
    }
    link.Settle();
    EXPECT_EQ(link.streams.back().got.size(), count);
    EXPECT_LT(link.bytes_crossed, count * bytes * 5 / 4);
  }
}

}  // namespace
}  // namespace dquob
