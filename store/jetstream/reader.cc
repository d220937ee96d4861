#include "store/jetstream/reader.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/random.h"
#include "base/status.h"
#include "channels/stamping.h"

namespace dquob::jetstream {
namespace {

constexpr uint32_t kMessagesAtOnce = 512;
constexpr size_t kMaxHeld = 4096;
constexpr Nanos kExpiryCheckPeriod = std::chrono::seconds(2);

auto RankOf(const LaneState& lane) {
  return std::tuple(lane.run, lane.end.has_value(), lane.events, lane.gaps, lane.progress.time_ns,
                    lane.progress.step);
}

}  // namespace

Reader::Reader(Store store, Options options, Cursor cursor)
    : store_(std::move(store)),
      options_(options),
      cursor_(std::move(cursor)),
      replay_lanes_(cursor_.lanes.size()),
      fetched_(cursor_.replay != 0 ? cursor_.replay - 1 : cursor_.position) {}

Reader::~Reader() { Detach(); }

uint32_t Reader::LaneAt(size_t index) const {
  return options_.share.index + index * options_.share.count;
}

Progress Reader::progress() const {
  const std::vector<LaneState>& lanes = is_replaying_ ? replay_lanes_ : cursor_.lanes;
  Progress least = lanes.front().progress;
  for (const LaneState& lane : lanes) {
    least = {std::min(least.time_ns, lane.progress.time_ns),
             std::min(least.step, lane.progress.step)};
  }
  return least;
}

absl::StatusOr<bool> Reader::Poll(Nanos timeout) {
  if (!is_cursor_checked_) DQUOB_RETURN_IF_ERROR(CheckCursor());
  if (is_replaying_) {
    const auto is_done = [&] { return fetched_ >= cursor_.position || !is_behind_; };
    if (staged_.empty() && !is_done()) DQUOB_RETURN_IF_ERROR(Fetch(timeout));
    return !staged_.empty() || is_done();
  }
  if (owes_rollback_) return true;
  if (!end_ && std::exchange(may_have_ended_, false)) DQUOB_RETURN_IF_ERROR(LookForEnd());
  if (end_ || !staged_.empty()) return true;
  if (looked_at_) DQUOB_RETURN_IF_ERROR(Fetch(timeout));
  if (owes_rollback_) return true;
  if (staged_.empty() &&
      (!looked_at_ || (!is_behind_ && Now() > *looked_at_ + kExpiryCheckPeriod))) {
    DQUOB_RETURN_IF_ERROR(LookForExpiry());
  }
  return !staged_.empty();
}

absl::Status Reader::Fetch(Nanos timeout) {
  absl::StatusOr<std::optional<Message>> message = std::nullopt;
  if (inbox_ != nullptr) {
    message = inbox_->Next(timeout);
  } else if (const absl::Status attached = Attach(); attached.ok()) {
    return LookForRollback();
  } else {
    message = attached;
  }
  if (message.ok() && *message && (*message)->delivery != ++deliveries_) {
    message = absl::UnavailableError("a delivery went missing");
  }
  if (!message.ok()) {
    Detach();
    return outage_.Endure(store_.link().host(), store_.link().name(), message.status());
  }
  if (!*message) {
    // What was counted as pending may expire, so a quiet consumer is made afresh to count again.
    if (is_behind_ && Now() > heard_at_ + kExpiryCheckPeriod) Detach();
    return absl::OkStatus();
  }
  outage_.End();
  // A cluster makes a consumer afresh when it restarts, which only a count past 1 would show.
  if (deliveries_ == 1) DQUOB_RETURN_IF_ERROR(LookForRollback());
  if (inbox_ == nullptr) return absl::OkStatus();
  heard_at_ = Now();
  is_behind_ = (*message)->pending > 0 || (*message)->sequence < cursor_.position;
  // A replica that is behind starts a consumer too early.
  return (*message)->sequence <= fetched_ ? absl::OkStatus() : Stage(**message);
}

absl::Status Reader::Attach() {
  Client& client = store_.link().client();
  const std::string stream = store_.names().EventStream();
  // Only the leader knows whether anything is to come.
  DQUOB_ASSIGN_OR_RETURN(const StreamState state, client.Stream(stream));
  consumer_ = Cat("dquob-reader_", absl::Hex(RandomId()));
  const ConsumerConfig config{.name = consumer_,
                              .filter = store_.names().Share(options_.share, store_.about().lanes),
                              .start = fetched_ + 1};
  DQUOB_ASSIGN_OR_RETURN(const ConsumerState consumer, client.AddConsumer(stream, config));
  DQUOB_ASSIGN_OR_RETURN(
      inbox_, client.Pull(stream, consumer_, std::min(kMessagesAtOnce, consumer.most_at_once)));
  deliveries_ = 0;
  heard_at_ = Now();
  const bool replay_remains = fetched_ < cursor_.position && state.first <= cursor_.position;
  is_behind_ = consumer.pending > 0 || replay_remains;
  if (!is_behind_) outage_.End();
  return absl::OkStatus();
}

void Reader::Detach() {
  inbox_.reset();
  if (consumer_.empty()) return;
  store_.link().client().DropConsumer(store_.names().EventStream(), std::exchange(consumer_, ""));
}

absl::Status Reader::CheckCursor() {
  const bool is_dated = cursor_.stored_at != 0;
  DQUOB_RETURN_IF_ERROR(LookForRollback());
  // With no time to go by, it cannot tell which of the stream's messages it has had.
  if (owes_rollback_ && !is_dated) {
    return absl::FailedPreconditionError(
        Cat(store_.link().name(), ": '", store_.name(),
            "' has been deleted and made again, or restored from a backup, since it was read"));
  }
  if (!is_dated) {
    DQUOB_ASSIGN_OR_RETURN(const Landmark last, LandmarkAt(store_, cursor_.position));
    cursor_.stored_at = last.stored_at;
  }
  is_cursor_checked_ = true;
  return absl::OkStatus();
}

absl::Status Reader::LookForRollback() {
  DQUOB_ASSIGN_OR_RETURN(
      const std::optional<Landmark> shared,
      FindRollback(store_, {std::max(cursor_.position, fetched_), cursor_.stored_at}));
  if (!shared) return absl::OkStatus();
  Detach();
  const uint64_t position = shared->sequence;
  // As for a reader that begins part-way, the lanes' next messages say where they stand.
  cursor_ = {.channel = cursor_.channel,
             .position = position,
             .replay = cursor_.replay <= position ? cursor_.replay : 0,
             .lanes = std::vector<LaneState>(cursor_.lanes.size()),
             .from_beginning = false,
             .stored_at = shared->stored_at};
  std::erase_if(held_, [&](const Held& held) { return held.sequence > position; });
  fetched_ = std::min(fetched_, position);
  is_behind_ = true;
  looked_at_.reset();
  end_.reset();
  owes_rollback_ = true;
  return absl::OkStatus();
}

absl::Status Reader::Stage(const Message& message) {
  const Description& about = store_.about();
  if (!about.is_ordered() && message.sequence > fetched_ + 1) {
    staged_.push_back({.sequence = message.sequence - 1, .loss = Expired(store_.name())});
  }
  fetched_ = message.sequence;
  absl::StatusOr<Batch> batch = DecodeBatch(message.body.bytes(), about.type.schema,
                                            store_.link().host().limits, options_.share.index);
  const std::string where = store_.Where(fetched_);
  if (absl::IsUnimplemented(batch.status())) return Prefixed(where, batch.status());
  if (batch.ok() && (batch->head.lane >= about.lanes ||
                     batch->head.lane % options_.share.count != options_.share.index)) {
    batch = absl::DataLossError("it belongs to another partition");
  }
  Staged& staged =
      staged_.emplace_back(Staged{.sequence = fetched_, .stored_at = message.stored_at});
  if (batch.ok()) {
    staged.batch = *std::move(batch);
  } else {
    staged.loss = Gap{.reason = Gap::Reason::kMalformed,
                      .detail = Cat(where, ": ", batch.status().message())};
  }
  return absl::OkStatus();
}

// A lane's next message shows what the lane has lost. This is for those that have no next one.
absl::Status Reader::LookForExpiry() {
  const bool is_first_look = !std::exchange(looked_at_, Now());
  DQUOB_ASSIGN_OR_RETURN(const StreamState state, store_.State());
  if (state.last < cursor_.position) {
    Detach();  // Attaching again finds out why.
    return absl::OkStatus();
  }
  const auto is_unknown = [&](const LaneState& lane) {
    return lane.run == 0 && !cursor_.from_beginning;
  };
  const bool has_skipped = state.first > fetched_ + 1;
  if (has_skipped) {
    fetched_ = state.first - 1;
    if (!store_.about().is_ordered() || std::ranges::any_of(cursor_.lanes, is_unknown)) {
      staged_.push_back({.sequence = fetched_, .loss = Expired(store_.name())});
    }
  }
  for (size_t i = 0; i < cursor_.lanes.size(); ++i) {
    const LaneState& lane = cursor_.lanes[i];
    if (!has_skipped && !is_unknown(lane) && !(is_first_look && state.first > 1)) continue;
    DQUOB_ASSIGN_OR_RETURN(Tail tail, store_.TailOf(LaneAt(i)));
    if (tail.sequence > fetched_ || RankOf(tail.head.state) <= RankOf(lane)) continue;
    staged_.push_back({.batch = Batch{.head = std::move(tail.head)}});
    staged_.back().batch->head.lane = LaneAt(i);
  }
  return absl::OkStatus();
}

absl::Status Reader::LookForEnd() {
  const uint64_t run = cursor_.lanes.front().run;
  const auto has_ended = [&](const LaneState& lane) { return lane.end && lane.run == run; };
  if (options_.ends == Ends::kNone || !std::ranges::all_of(cursor_.lanes, has_ended)) {
    return absl::OkStatus();
  }
  absl::Status status;
  for (size_t i = 0; i < cursor_.lanes.size(); ++i) {
    std::string message;
    if (options_.ends == Ends::kLast) {
      DQUOB_ASSIGN_OR_RETURN(const Tail tail, store_.TailOf(LaneAt(i)));
      if (tail.head.state.run > run) return absl::OkStatus();
      message = tail.head.end_message;
    }
    status.Update({*cursor_.lanes[i].end, message});
  }
  if (status.ok() || options_.ends == Ends::kLast) end_ = status;
  return absl::OkStatus();
}

Reader::Delivery Reader::Take() {
  if (is_replaying_ && (staged_.empty() || staged_.front().sequence > cursor_.position)) {
    return FinishReplay();
  }
  if (!is_replaying_ && std::exchange(owes_rollback_, false)) {
    return {.items = {RollbackGap(store_)}, .is_rollback = true};
  }
  if (end_ && !is_replaying_) {
    cursor_.ended = end_->ok();
    return {.items = {End{*std::exchange(end_, std::nullopt)}}, .is_end = true};
  }
  Staged staged = std::move(staged_.front());
  staged_.pop_front();
  Delivery delivery{.message = staged.batch ? staged.sequence : 0};
  if (staged.batch) {
    const size_t index = staged.batch->head.lane / options_.share.count;
    staged.loss = Advance((is_replaying_ ? replay_lanes_ : cursor_.lanes)[index], *staged.batch);
    delivery.items = std::move(staged.batch->items);
    if (options_.holds_events) Hold(staged.sequence, delivery.items);
    delivery.items.emplace_back(progress());
  }
  if (is_replaying_) {
    replay_has_holes_ |= replayed_ == 0 && staged.sequence != cursor_.replay;
    replay_has_holes_ |= staged.loss && staged.loss->reason == Gap::Reason::kExpired;
    replayed_ = staged.sequence;
    return delivery;
  }
  cursor_.position = std::max(cursor_.position, staged.sequence);
  if (staged.stored_at != 0) cursor_.stored_at = staged.stored_at;
  if (staged.loss) delivery.items.insert(delivery.items.begin(), *std::move(staged.loss));
  return delivery;
}

Reader::Delivery Reader::FinishReplay() {
  is_replaying_ = false;
  Delivery delivery{.items = {progress()}, .is_rollback = std::exchange(owes_rollback_, false)};
  delivery.is_incomplete = !delivery.is_rollback && cursor_.replay != 0 &&
                           (replay_has_holes_ || replayed_ != cursor_.position);
  cursor_.replay = held_.empty() ? 0 : held_.front().sequence;
  fetched_ = std::max(fetched_, cursor_.position);
  may_have_ended_ = true;
  if (cursor_.ended) delivery.items.emplace_back(End{});
  return delivery;
}

std::optional<Gap> Reader::Advance(LaneState& lane, const Batch& batch) {
  const LaneState& next = batch.head.state;
  std::optional<Gap> loss;
  if (store_.about().is_ordered() &&
      (lane.run != 0 || (cursor_.from_beginning && !is_replaying_))) {
    if (next.events > lane.events + batch.events) {
      loss = Expired(store_.name(), next.events - lane.events - batch.events);
    } else if (next.gaps > lane.gaps + batch.gaps) {
      loss = Expired(store_.name());
    } else if (next.events < lane.events + batch.events && batch.events > 0) {
      // The messages that would have shown the rollback have expired.
      loss = RollbackGap(store_);
      lane = {};
    }
  }
  lane.events = next.events;
  lane.gaps = next.gaps;
  if (next.run > lane.run) {
    lane = next;
  } else if (next.run == lane.run && !lane.end) {
    Raise(lane.progress, next.progress);
    lane.end = next.end;
  }
  may_have_ended_ |= next.end.has_value();
  return loss;
}

void Reader::Hold(uint64_t sequence, const std::vector<Item>& items) {
  std::optional<Progress> latest;
  for (const Item& item : items) {
    if (item.event() == nullptr) continue;
    if (!latest) latest.emplace();
    Raise(*latest, {item.event()->envelope.time_ns, item.event()->envelope.step});
  }
  if (!latest) return;
  if (held_.size() < kMaxHeld) held_.push_back({.sequence = sequence});
  Raise(held_.back().latest, *latest);
  if (!is_replaying_) cursor_.replay = held_.front().sequence;
}

void Reader::Forget(Progress floor) {
  while (!held_.empty() &&
         (held_.front().latest.time_ns < floor.time_ns || held_.front().latest.step < floor.step)) {
    held_.pop_front();
  }
  cursor_.replay = held_.empty() ? 0 : held_.front().sequence;
}

}  // namespace dquob::jetstream
