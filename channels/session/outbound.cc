#include "channels/session/outbound.h"

#include <algorithm>
#include <utility>

namespace dquob {
namespace {

// A stream that fills a batch with this many, and goes on at once, is still in its burst. Its next
// few events would otherwise each cost the producer a frame.
constexpr uint64_t kEventsOfABurst = 8;
constexpr Nanos kPauseThatEndsABurst = std::chrono::microseconds(100);

// A burst of loans lasts for as long as they come at a gigabyte a second.
constexpr Nanos kPausePerLentByte{1};

}  // namespace

Outbound::Outbound(Network& network, Route route, uint32_t stream, QueueLimits limits,
                   std::function<void()> on_finished)
    : Sink({.overflow = limits.overflow, .bytes = BacklogFor(limits), .seam_key = limits.seam_key}),
      network_(network),
      route_(std::move(route)),
      sender_(stream, limits, &account(), network.blocks.get()),
      on_finished_(std::move(on_finished)) {}

void Outbound::MakeMovable() {
  MutexLock lock(mutex_);
  sender_.MakeMovable();
}

void Outbound::Suspend(const std::string& why) {
  MutexLock lock(mutex_);
  sender_.Suspend(why);
}

void Outbound::MoveTo(Route route) {
  MutexLock lock(mutex_);
  route_ = std::move(route);
}

void Outbound::Resume(uint32_t stream) {
  {
    MutexLock lock(mutex_);
    sender_.MoveTo(stream, outbox_);
    Settle();
    Emptied(sender_.level().bytes);
  }
  AnnounceRoom();
}

void Outbound::SetWindow(size_t bytes) {
  MutexLock lock(mutex_);
  sender_.SetWindow(bytes);
}

size_t Outbound::GiveUpHalf() {
  const size_t half = Sink::GiveUpHalf();
  MutexLock lock(mutex_);
  sender_.SetBacklog(limits().bytes);
  return half;
}

bool Outbound::IsDrained() const {
  MutexLock lock(mutex_);
  return sender_.level().bytes + sender_.on_the_way() + sender_.unread() == 0;
}

void Outbound::Yield() {
  {
    MutexLock lock(mutex_);
    if (blocks()) sender_.Yield();
  }
  Sink::Yield();
}

void Outbound::GiveUp() {
  MutexLock lock(mutex_);
  sender_.GiveUp(outbox_);
  Settle();
  Emptied(sender_.level().bytes);
}

bool Outbound::GiveWay(size_t keep_bytes) {
  MutexLock lock(mutex_);
  return sender_.GiveWay(keep_bytes);
}

std::optional<Outbound::Idle> Outbound::Idleness() {
  // Asked first, so that all that was put by that time is counted below.
  const Instant at = idle_at_ ? idle_at_() : Instant::min();
  MutexLock lock(mutex_);
  if (at == Instant::min() || sender_.has_backlog()) return std::nullopt;
  return Idle{at, sender_.items_sent()};
}

bool Outbound::MayGoAlone(Instant now, size_t bytes) {
  return now >= batches_until_ && route_.pace->TakeFrame(now, bytes);
}

void Outbound::Put(Offer& event, TapGroup* group) {
  MutexLock lock(mutex_);
  const size_t bytes = event.bytes().size();
  const bool is_large = bytes >= Sender::kLargeEventBytes;
  const bool is_lent = is_large && route_.writer->lends();
  if (is_lent) {
    TakeQuietAcks();
    event.PlaceIn(*network_.blocks);
  }
  // A loan costs less than the wake that goes with it, so in a burst several share one.
  const bool hold =
      (!is_large || is_lent) && (sender_.has_backlog() || !MayGoAlone(network_.Now(), bytes));
  if (is_lent && hold)
    batches_until_ = network_.Now() + static_cast<int64_t>(bytes) * kPausePerLentByte;
  if (stride_.Next() && network_.measures) [[unlikely]] {
    const EventTiming timing = Time(event);
    sender_.AddEvent(event, hold, outbox_, &timing, group);
  } else {
    sender_.AddEvent(event, hold, outbox_, nullptr, group);
  }
  Settle();
  Filled(sender_.level().bytes);
}

void Outbound::PutMark(const Item& mark) {
  MutexLock lock(mutex_);
  sender_.AddMark(mark, outbox_);
  Settle();
  Filled(sender_.level().bytes);
}

void Outbound::EndAtSeal(const absl::Status& status) {
  MutexLock lock(mutex_);
  end_at_seal_ = End{status};
}

void Outbound::Seal() {
  MutexLock lock(mutex_);
  if (!end_at_seal_ || sender_.ended()) return;
  sender_.AddMark(*end_at_seal_, outbox_);
  Settle();
}

void Outbound::TakeQuietAcks() {
  while (const std::optional<Ack> ack = route_.writer->TakeQuietAck(sender_.stream()))
    sender_.OnAck(*ack, outbox_);
}

void Outbound::Settle() {
  while (!outbox_.empty()) {
    // What a cut link loses is sent again when the peer resumes.
    route_.writer->Send(outbox_);
    outbox_.clear();
    if (route_.writer->lends()) TakeQuietAcks();
  }
  if (flusher_knows_ || !sender_.holding()) return;
  flusher_knows_ = true;
  sent_at_last_look_ = sender_.items_sent();
  network_.flusher.Remember(weak_from_this());
}

bool Outbound::OnAck(const Ack& ack) {
  {
    MutexLock lock(mutex_);
    if (!sender_.OnAck(ack, outbox_)) return false;
    Settle();
    Emptied(sender_.level().bytes);
    if (sender_.finished() && on_finished_) network_.loop.Post(std::exchange(on_finished_, {}));
  }
  AnnounceRoom();
  return true;
}

void Outbound::Flush() {
  {
    MutexLock lock(mutex_);
    flusher_knows_ = false;
    sender_.Flush(outbox_);
    Settle();
    Emptied(sender_.level().bytes);
  }
  AnnounceRoom();
}

bool Outbound::FlushUnlessBusy() {
  {
    MutexLock lock(mutex_);
    const uint64_t sent = sender_.items_sent();
    if (std::exchange(sent_at_last_look_, sent) != sent) return false;
    if (sender_.level().events >= kEventsOfABurst)
      batches_until_ = network_.Now() + kPauseThatEndsABurst;
  }
  Flush();
  return true;
}

EventTiming Outbound::Time(Offer& event) {
  const Instant arrival = event.arrival(network_.clock);
  const Instant now = network_.Now();
  stride_.Timed(now);
  double age_ns = 0;
  for (const auto& origin : origins_) age_ns = std::max(age_ns, origin->value().value_or(0));
  age_ns = std::min(age_ns + static_cast<double>(Nanos(now - arrival).count()), 9e18);
  times_.bytes.Add(static_cast<double>(event.bytes().size()), now);
  times_.age_ns.Add(age_ns, now);
  return {.queued_ns = route_.link->Stamp(now), .age_ns = static_cast<int64_t>(age_ns)};
}

void Outbound::SetOrigins(std::vector<std::shared_ptr<const RecentMean>> origins) {
  MutexLock lock(mutex_);
  origins_ = std::move(origins);
}

void Outbound::ReviewSampling(Instant now) {
  MutexLock lock(mutex_);
  stride_.Review(now);
}

Backlog Outbound::backlog() const {
  MutexLock lock(mutex_);
  return {sender_.level().bytes, sender_.on_the_way(), sender_.unread()};
}

QueueLevel Outbound::level() const {
  MutexLock lock(mutex_);
  return sender_.level();
}

}  // namespace dquob
