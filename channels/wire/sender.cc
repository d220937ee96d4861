#include "channels/wire/sender.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "channels/wire/marks.h"

namespace dquob {
namespace {

// A frame costs both ends several wakes and system calls, but a slow link must finish one in a
// lease.
constexpr size_t kBatchBytes = size_t{248} << 10;
// From this size a payload is cheaper to send as a part of its own than to copy into a batch.
constexpr size_t kLargeEventBytes = size_t{16} << 10;
constexpr size_t kUsualWindowBytes = size_t{8} << 20;
// Whatever is in flight is stale by the time a `latest` reader gets it.
constexpr size_t kLatestWindowBytes = size_t{64} << 10;
// A Gap that goes without credit must be small.
constexpr size_t kMostFreeDetailBytes = size_t{2} << 10;
constexpr size_t kMaxEventHeaderBytes =
    sizeof(EventHeader) + sizeof(uint64_t) + Padded(Producer::kMaxNameBytes);

// Under a deep backlog a batch is out of the cache, and the next lock would wait for its stores.
void PrefetchForNext(Chunk& head, size_t bytes) {
  constexpr size_t kLineBytes = 64;
  const size_t ahead = std::min({bytes, head.spare(), size_t{1024}});
  for (size_t at = kLineBytes; at < ahead; at += kLineBytes) {
    __builtin_prefetch(head.data() + head.size() + at, /*rw=*/1);
  }
}

}  // namespace

size_t WindowFor(QueueLimits limits) {
  const size_t half = std::max<size_t>(limits.bytes / 2, 1);
  const size_t wanted = limits.overflow == Overflow::kLatest
                            ? std::min(half, kLatestWindowBytes)
                            : std::max(limits.bytes / 8, std::min(half, kUsualWindowBytes));
  return std::min(wanted, limits.window_bytes);
}

size_t BacklogFor(QueueLimits limits) {
  const size_t window = WindowFor(limits);
  return limits.bytes > window ? limits.bytes - window : 1;
}

Sender::Sender(uint32_t stream, QueueLimits limits, QueueMemory::Account* account)
    : stream_(stream),
      account_(account),
      overflow_(limits.overflow),
      window_bytes_(WindowFor(limits)),
      frames_stand_alone_(limits.overflow != Overflow::kBlock || limits.yields),
      limit_(window_bytes_) {
  SetBacklog(BacklogFor(limits));
}

void Sender::SetBacklog(size_t bytes) {
  backlog_bytes_ = bytes;
  // A batch is dropped whole, so it must be a small part of the queue.
  batch_bytes_ = overflow_ == Overflow::kLatest ? 0 : std::min(kBatchBytes, bytes / 8);
}

void Sender::AddEvent(Offer& event, bool hold, Outbox& out, const EventTiming* timing) {
  const Bytes bytes = event.bytes();
  const bool large = bytes.size() >= kLargeEventBytes;
  const size_t needed = kMaxEventHeaderBytes + (timing != nullptr ? sizeof(EventTiming) : 0) +
                        (large ? 0 : Padded(bytes.size()));
  // First, since the copy may fail for want of memory.
  Buffer tail = large ? TrustedRecord::ToBuffer(event.record()) : Buffer();
  const bool joins_batch = !large && !unsent_.empty() && unsent_.back().head.spare() >= needed;
  const bool batches = !large && (hold || !HasCredit()) && needed < batch_bytes_;
  if (!joins_batch) StartBatch(batches ? NextBatchBytes(needed) : needed);

  Unsent& batch = unsent_.back();
  const size_t charge_before = batch.charge();
  uint8_t flags = large ? EventHeader::kInTail : 0;
  if (timing != nullptr) flags |= EventHeader::kTimed;
  AppendEventHeader(batch, event, flags);
  if (timing != nullptr) batch.head.Append(timing, sizeof(EventTiming));
  if (large) {
    batch.tail = std::move(tail);
    if (account_ != nullptr) batch.share = account_->Hold(batch.tail.bytes());
    shared_bytes_ += batch.share.bytes();
  } else {
    batch.head.AppendPadded(bytes.data(), bytes.size());
    PrefetchForNext(batch.head, needed);
  }
  ++batch.count;
  ++level_.events;
  level_.bytes += batch.charge() - charge_before;

  batch_is_held_ = hold && (joins_batch || batches);
  if (!joins_batch || !batch_is_held_) Transmit(out);
  if (overflow_ != Overflow::kBlock) Trim();
  Count();
}

void Sender::Count() {
  if (account_ != nullptr) account_->Set(level_.bytes + on_the_way(), shared_bytes_);
}

void Sender::AppendEventHeader(Unsent& batch, const Offer& event, uint8_t flags) {
  const Envelope& envelope = event.envelope;
  const std::string_view name = envelope.producer.name();
  const uint64_t epoch = envelope.producer.epoch();
  const bool names_producer = epoch_ != epoch || (batch.count == 0 && frames_stand_alone_);
  const uint64_t advance = envelope.sequence - sequence_;
  const bool brief = batch.count > 0 && advance <= UINT16_MAX &&
                     static_cast<uint64_t>(envelope.step) - static_cast<uint64_t>(step_) == advance;
  epoch_ = epoch;
  sequence_ = envelope.sequence;
  step_ = envelope.step;

  if (envelope.late_time) flags |= EventHeader::kLateTime;
  if (envelope.late_step) flags |= EventHeader::kLateStep;
  if (names_producer) flags |= EventHeader::kNewProducer;
  if (brief) flags |= EventHeader::kBrief;
  const EventHeader header{.size = static_cast<uint32_t>(event.bytes().size()),
                           .flags = flags,
                           .name_size = static_cast<uint8_t>(names_producer ? name.size() : 0),
                           .advance = static_cast<uint16_t>(brief ? advance : 0),
                           .time_ns = envelope.time_ns,
                           .step = envelope.step,
                           .sequence = envelope.sequence};
  if (brief) {
    batch.head.Append(&header, EventHeader::kBriefBytes);
  } else {
    batch.head.Append(&header, sizeof(header));
  }
  if (!names_producer) return;
  batch.head.Append(&epoch, sizeof(epoch));
  batch.head.AppendPadded(name.data(), name.size());
}

size_t Sender::NextBatchBytes(size_t needed) const {
  const size_t last = unsent_.empty() ? last_batch_bytes_ : unsent_.back().head.size();
  return std::min(std::max(8 * needed, 2 * last), batch_bytes_);
}

void Sender::StartBatch(size_t capacity) {
  Chunk head(sizeof(ItemsHeader) + capacity);
  const ItemsHeader blank;
  head.Append(&blank, sizeof(blank));
  Enqueue({.head = std::move(head)});
}

void Sender::AddMark(const Item& mark, Outbox& out) {
  if (const Progress* progress = mark.progress()) {
    progress_ = *progress;
    if (unsent_.empty()) {
      progress_is_held_ = true;
    } else {
      unsent_.back().progress = progress_;
    }
    return;
  }
  ended_ = mark.end() != nullptr;
  if (ended_) end_ = *mark.end();
  EnqueueMark(mark);
  Transmit(out);
  if (overflow_ != Overflow::kBlock && !ended_) Trim();
  Count();
}

void Sender::EnqueueMark(const Item& mark) {
  const Gap* gap = mark.gap();
  Enqueue({.kind = gap != nullptr ? FrameKind::kGap : FrameKind::kEnd,
           .head = EncodeMark(mark),
           .count = 1,
           .gap = gap != nullptr ? std::optional(*gap) : std::nullopt});
  batch_is_held_ = false;
}

void Sender::Suspend(const std::string& why) {
  is_suspended_ = true;
  for (const Sent& sent : std::exchange(unacknowledged_, {})) {
    shared_bytes_ -= sent.share.bytes();
    if (sent.kind == FrameKind::kEnd) {
      EnqueueMark(end_.value_or(End()));
    } else if (sent.events != 0) {
      losses_.Add({.reason = Gap::Reason::kProducerLost, .count = sent.events, .detail = why});
    }
  }
  acknowledged_charge_ = charged_;
  Count();
}

void Sender::MoveTo(uint32_t stream, Outbox& out) {
  stream_ = stream;
  is_suspended_ = false;
  next_item_ = charged_ = acknowledged_charge_ = 0;
  limit_ = window_bytes_;
  progress_is_held_ = unsent_.empty() && progress_ != Progress();
  Transmit(out);
}

void Sender::Enqueue(Unsent frame) {
  frame.progress = progress_;
  progress_is_held_ = false;
  level_.bytes += frame.charge();
  unsent_.push_back(std::move(frame));
}

Sender::Unsent Sender::Dequeue() {
  Unsent frame = std::move(unsent_.front());
  unsent_.pop_front();
  level_.bytes -= frame.charge();
  if (frame.kind == FrameKind::kEvents) level_.events -= frame.count;
  return frame;
}

void Sender::Trim() { TrimTo(std::min(backlog_bytes_, Allowance(/*blocks=*/false))); }

void Sender::TrimTo(size_t bytes) {
  while (unsent_.size() > 1 &&
         (level_.bytes > bytes || (overflow_ == Overflow::kLatest && level_.events > 1))) {
    // The newest events stay before an End.
    if (ended_ && unsent_.front().count == level_.events) break;
    DropOldest(overflow_, bytes < backlog_bytes_ ? kOutOfQueueMemory : "");
  }
}

void Sender::DropOldest(Overflow policy, const char* why) {
  Unsent oldest = Dequeue();
  shared_bytes_ -= oldest.share.bytes();
  if (oldest.gap) return losses_.Add(*std::move(oldest.gap));
  losses_.AddDropped(policy, oldest.count, why);
  level_.lost += oldest.count;
}

void Sender::GiveUp(Outbox& out) {
  if (!ended_ || overflow_ == Overflow::kBlock || is_suspended_) return;
  // Even under `latest` this is a loss, since nothing newer follows.
  while (unsent_.size() > 1)
    DropOldest(Overflow::kDrop, "the producer waited a lease for the reader, and left");
  while (!losses_.empty()) {
    Gap gap = losses_.Take();
    if (gap.detail.size() > kMostFreeDetailBytes) gap.detail.clear();
    SendGap(gap, out);
  }
  Transmit(out);
  Count();
}

void Sender::SendGap(const Gap& gap, Outbox& out) {
  Send({.kind = FrameKind::kGap, .head = EncodeMark(gap), .count = 1, .gap = gap}, out);
}

bool Sender::GiveWay(size_t keep_bytes) {
  const uint64_t lost = level_.lost;
  TrimTo(keep_bytes - std::min<size_t>(keep_bytes, on_the_way()));
  Count();
  return level_.lost > lost;
}

void Sender::Flush(Outbox& out) {
  batch_is_held_ = false;
  Transmit(out);
  if (!progress_is_held_) return;
  progress_is_held_ = false;
  if (is_suspended_) return;
  Send({.head = Chunk(sizeof(ItemsHeader)), .progress = progress_}, out);
}

void Sender::Transmit(Outbox& out) {
  while (!unsent_.empty() || !losses_.empty()) {
    const bool is_free = losses_.empty() && unsent_.front().kind == FrameKind::kEnd;
    if (is_suspended_ || (!HasCredit() && !is_free)) return;
    if (!losses_.empty()) {
      SendGap(losses_.Take(), out);
    } else if (unsent_.size() == 1 && batch_is_held_) {
      return;
    } else {
      Send(Dequeue(), out);
    }
  }
}

void Sender::Send(Unsent frame, Outbox& out) {
  uint8_t flags = frame.tail.bytes().empty() ? 0 : FramePrefix::kHasTail;
  if (frame.count > 0)
    ack_is_asked_ = on_the_way() + frame.charge() > Allowance(/*blocks=*/true) / 2;
  if (ack_is_asked_) flags |= FramePrefix::kWantsAck;
  const ItemsHeader header{.prefix = {.kind = frame.kind, .flags = flags, .stream = stream_},
                           .first = next_item_,
                           .count = frame.count,
                           .progress = frame.progress};
  if (frame.count == 0) {
    frame.head.Append(&header, sizeof(header));
    out.push_back({.head = std::move(frame.head).Finish()});
    return;
  }
  std::memcpy(frame.head.data(), &header, sizeof(header));
  charged_ += frame.charge();
  next_item_ += frame.count;
  if (frame.count > 1) last_batch_bytes_ = frame.head.size();
  // Credit counts the bytes used, so a batch that is mostly empty must not keep its whole chunk.
  const bool sparse = frame.head.spare() > 3 * frame.head.size();
  Buffer head = sparse ? Chunk::CopyOf({frame.head.data(), frame.head.size()})
                       : std::move(frame.head).Finish();
  out.push_back({std::move(head), std::move(frame.tail)});
  const std::optional<uint64_t> events = frame.gap ? frame.gap->count : frame.count;
  unacknowledged_.push_back({out.back(), next_item_, events, frame.kind, std::move(frame.share)});
}

bool Sender::OnAck(const Ack& ack, Outbox& out) {
  if (ack.received > next_item_) return false;
  while (!unacknowledged_.empty() && unacknowledged_.front().end <= ack.received) {
    acknowledged_charge_ += ChargeFor(unacknowledged_.front().frame.size());
    shared_bytes_ -= unacknowledged_.front().share.bytes();
    unacknowledged_.pop_front();
  }
  if ((ack.prefix.flags & Ack::kResume) != 0) {
    for (const Sent& sent : unacknowledged_) out.push_back(sent.frame);
    progress_is_held_ = unsent_.empty() && !ended_ && progress_ != Progress();
  }
  // Frames are kept until they are acknowledged, so credit that runs ahead of that is not taken.
  limit_ = std::max(limit_, std::min(ack.limit, acknowledged_charge_ + window_bytes_));
  Transmit(out);
  Count();
  return true;
}

}  // namespace dquob
