#include "channels/wire/sender.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "channels/late_join.h"
#include "channels/stamping.h"
#include "channels/wire/marks.h"

namespace dquob {
namespace {

// A frame costs both ends several wakes and system calls, but a slow link must finish one in a
// lease.
constexpr size_t kBatchBytes = size_t{248} << 10;
// A shorter batch is cheaper to copy into its head than to send as a tail.
constexpr size_t kLeastTailBytes = size_t{2} << 10;
constexpr size_t kUsualWindowBytes = size_t{8} << 20;
// Whatever is in flight is stale by the time a `latest` reader gets it.
constexpr size_t kLatestWindowBytes = size_t{64} << 10;
// A Gap that goes without credit must be small.
constexpr size_t kMostFreeDetailBytes = size_t{2} << 10;

EventHeader& FirstHeader(Chunk& head) {
  return *reinterpret_cast<EventHeader*>(head.data() + sizeof(ItemsHeader));
}

// A frame has one timing at most. `place` is that of the event within it.
void AddTiming(Chunk& head, const EventTiming& timing, uint32_t place) {
  EventHeader& first = FirstHeader(head);
  if ((first.flags & EventHeader::kTimed) != 0) return;
  first.flags |= EventHeader::kTimed;
  first.advance = static_cast<uint16_t>(place);
  head.Append(&timing, sizeof(timing));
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

Sender::Sender(uint32_t stream, QueueLimits limits, QueueMemory::Account* account,
               BlockSource* blocks)
    : stream_(stream),
      account_(account),
      blocks_(blocks),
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

void Sender::AddEvent(Offer& event, bool hold, Outbox& out, const EventTiming* timing,
                      TapGroup* group) {
  if (group == nullptr) ++(group = &alone_)->turn;
  const size_t bytes = event.bytes().size();
  const bool is_small =
      bytes < kLargeEventBytes && kMaxEventHeaderBytes + Padded(bytes) < batch_bytes_;
  const bool joins = is_small && JoinBatch(event, timing, *group);
  const bool batches = joins || (is_small && (hold || !HasCredit()));
  if (!joins) {
    Unsent frame = NewFrame(event, batches, timing, *group);
    const size_t shared = frame.share.bytes();
    Enqueue(std::move(frame));
    shared_bytes_ += shared;
  }
  epoch_ = event.envelope.producer.epoch();
  ++level_.events;
  if (is_movable_) Raise(unsent_.back().reach, {event.envelope.time_ns, event.envelope.step});

  // However large it is, waking many readers is best left to the thread that flushes.
  const size_t held = event.has_several_readers
                          ? level_.bytes - std::min<size_t>(level_.bytes, bytes)
                          : level_.bytes;
  const bool waits = hold && bytes >= kLargeEventBytes && held < MostHeldBytes();
  batch_is_held_ = waits || (hold && batches);
  if (!waits && (!joins || !batch_is_held_)) Transmit(out);
  if (overflow_ != Overflow::kBlock) Trim();
  Count();
}

size_t Sender::MostHeldBytes() const {
  if (overflow_ == Overflow::kLatest) return 0;
  return std::min({window_bytes_ / 4, backlog_bytes_ / 8, Allowance(/*blocks=*/true) / 4});
}

void Sender::Count() {
  if (account_ != nullptr) account_->Set(level_.bytes + on_the_way(), shared_bytes_);
}

[[gnu::always_inline]] inline bool Sender::JoinBatch(Offer& event, const EventTiming* timing,
                                                     TapGroup& group) {
  if (unsent_.empty() || unsent_.back().page == nullptr || group.work == nullptr) return false;
  Unsent& batch = unsent_.back();
  auto& pages = static_cast<PageWriter&>(*group.work);
  if (!pages.Continue(*batch.page, event, group.turn)) return false;
  const PageWriter::Place& place = pages.place();
  if (place.header != batch.end || place.end - batch.begin > batch_bytes_) return false;
  const size_t charge_before = batch.charge();
  if (timing != nullptr) AddTiming(batch.head, *timing, batch.count);
  batch.end = place.end;
  ++batch.count;
  level_.bytes += batch.charge() - charge_before;
  return true;
}

Sender::Unsent Sender::NewFrame(Offer& event, bool batches, const EventTiming* timing,
                                TapGroup& group) {
  const Bytes bytes = event.bytes();
  const bool is_large = bytes.size() >= kLargeEventBytes;
  const bool is_in_tail = is_large || batches;
  const size_t needed = kMaxEventHeaderBytes + Padded(bytes.size());
  Unsent frame{.head = Chunk(sizeof(ItemsHeader) + (is_in_tail ? kMaxEventHeaderBytes : needed)),
               .count = 1};
  uint8_t flags = is_in_tail ? EventHeader::kInTail : 0;
  if (frames_stand_alone_ || epoch_ != event.envelope.producer.epoch())
    flags |= EventHeader::kNewProducer;
  uint8_t* const start = frame.head.data();
  frame.head.Extend(WriteEventHeader(start + sizeof(ItemsHeader), event, flags) - start);
  if (timing != nullptr) AddTiming(frame.head, *timing, 0);

  if (is_large) {
    frame.tail = TrustedRecord::ToBuffer(event.record());
    frame.is_shared = event.has_several_readers;
    if (account_ != nullptr) frame.share = account_->Hold(frame.tail.bytes());
  } else if (batches) {
    PageWriter& pages = PageWriter::Of(group);
    // Room for twice what the last batch held, so that a stream takes what it needs.
    frame.page = pages.Begin(event, group.turn, std::max(8 * needed, 2 * last_batch_bytes_),
                             batch_bytes_, blocks_);
    frame.begin = pages.place().payload;
    frame.end = pages.place().end;
    frame.is_shared = &group != &alone_;
  } else {
    frame.head.AppendPadded(bytes.data(), bytes.size());
  }
  return frame;
}

Frame Sender::Finish(Unsent& frame) {
  if (frame.page == nullptr) {
    return {.head = std::move(frame.head).Finish(),
            .tail = std::move(frame.tail),
            .is_shared = frame.is_shared};
  }
  const Bytes page(frame.page->block.data, frame.page->capacity);
  const Bytes batch = page.subspan(frame.begin, frame.end - frame.begin);
  if (batch.size() >= kLeastTailBytes) {
    return {.head = std::move(frame.head).Finish(),
            .tail = {std::move(frame.page), batch},
            .page = page,
            .is_shared = frame.is_shared};
  }
  Chunk head(frame.head.size() + batch.size());
  head.Append(frame.head.data(), frame.head.size());
  head.Append(batch.data(), batch.size());
  FirstHeader(head).flags &= ~EventHeader::kInTail;
  return {.head = std::move(head).Finish()};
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
  if (dequeued_reach_ != Progress()) losses_.Add(LateJoin(dequeued_reach_));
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
  Raise(dequeued_reach_, frame.reach);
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
  if (is_movable_) losses_.Add(LateJoin(oldest.reach));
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
  const size_t batch_bytes = frame.end - frame.begin;
  uint8_t flags =
      frame.tail.bytes().empty() && batch_bytes < kLeastTailBytes ? 0 : FramePrefix::kHasTail;
  if (frame.count > 0)
    ack_is_asked_ = on_the_way() + frame.charge() > Allowance(/*blocks=*/true) / 2;
  const bool spends_all_credit = frame.count > 0 && charged_ + frame.charge() >= limit_;
  if (ack_is_asked_ || spends_all_credit) flags |= FramePrefix::kWantsAck;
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
  if (frame.count > 1) last_batch_bytes_ = batch_bytes;
  out.push_back(Finish(frame));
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
