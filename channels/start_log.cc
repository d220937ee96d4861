#include "channels/start_log.h"

#include <algorithm>
#include <utility>

#include "channels/late_join.h"

namespace dquob {
namespace {

// A reader that has waited through more producers than this gets a Gap with no count.
constexpr size_t kMostStarts = 4096;

}  // namespace

// With room for one producer, so that its first event allocates nothing.
StartLog::StartLog(const TimeSource& clock) : clock_(clock) {
  starts_.reserve(1);
  by_epoch_.reserve(1);
}

void StartLog::Count() {
  if (!starts_.empty()) starts_[current_].events += std::exchange(uncounted_, 0);
}

void StartLog::SwitchTo(uint64_t epoch) {
  Count();
  if (!by_epoch_.contains(epoch)) {
    if (starts_.size() == kMostStarts) ForgetOldest();
    by_epoch_[epoch] = starts_.size();
    starts_.push_back({.epoch = epoch, .began = clock_.Now(), .is_kept = is_keeping()});
  }
  epoch_ = epoch;
  current_ = by_epoch_[epoch];
  UpdateCurrent();
}

void StartLog::ForgetOldest() {
  const auto rest = starts_.begin() + kMostStarts / 2;
  uncounted_loss_at_ = std::max(uncounted_loss_at_, rest[-1].began);
  starts_.erase(starts_.begin(), rest);
  by_epoch_.clear();
  for (size_t i = 0; i < starts_.size(); ++i) by_epoch_[starts_[i].epoch] = i;
}

void StartLog::UpdateCurrent() {
  const bool keeps_all = keeping_.what == Keeping::What::kEverything && !has_given_up_;
  keeps_current_ = !starts_.empty() && (keeps_all || starts_[current_].is_kept);
}

void StartLog::HoldShareOf(const Record& record) {
  QueueMemory::Share share = account_.Hold(record.bytes());
  shared_bytes_ += share.bytes();
  if (share.bytes() > 0) shares_.push_back(std::move(share));
}

void StartLog::KeepEvent(Offer& event) {
  HoldShareOf(event.record());
  ++starts_[current_].kept;
  Append(Event{event.envelope, event.record()}, event.bytes().size());
}

void StartLog::Note(const Gap& gap) {
  if (gap.reason == kLateJoin) return NoteUnseen(gap.until.value_or(Progress()));
  // Gaps take no room from a producer that waits, so they must not pile up behind it.
  if (is_keeping() && !is_full()) return Append(gap, gap.detail.size());
  uncounted_loss_at_ = clock_.Now();
}

void StartLog::Append(Item item, size_t bytes) {
  const bool overflows = !keeping_.blocks && has_kept() && kept_bytes_ + bytes > Room();
  kept_.push_back({std::move(item), clock_.Now()});
  kept_bytes_ += sizeof(Entry) + bytes;
  account_.Set(kept_bytes_, shared_bytes_);
  if (overflows) GiveUp();
}

void StartLog::GiveWay() {
  if (!keeping_.blocks && has_kept()) GiveUp();
}

void StartLog::Keep(const Keeping& keeping, std::function<bool(size_t)> give_way) {
  if (keeping.memory != nullptr && !account_.is_open() && !has_kept()) {
    account_.Open(keeping.memory, {.give_way = std::move(give_way)});
  }
  const bool ends = is_keeping() && keeping.what == Keeping::What::kNothing;
  if (ends) {
    keeping_.what = Keeping::What::kNothing;
    GiveUp();
  }
  if (keeping.what != Keeping::What::kEverything) has_given_up_ = false;
  const bool kept_everything = keeping_.what == Keeping::What::kEverything;
  keeping_ = keeping;
  // A later reader would otherwise be given these, and then miss the events that follow them.
  if (kept_everything && keeping.what == Keeping::What::kStarts) KeepOnlyStarts();
  UpdateCurrent();
}

void StartLog::KeepOnlyStarts() {
  const auto is_of_a_start = [&](const Event& event) {
    const auto start = by_epoch_.find(event.envelope.producer.epoch());
    return start != by_epoch_.end() && starts_[start->second].is_kept;
  };
  std::erase_if(kept_, [&](const Entry& entry) {
    const Event* event = entry.item.event();
    if (event == nullptr || is_of_a_start(*event)) return false;
    NoteUnseen({event->envelope.time_ns, event->envelope.step});
    kept_bytes_ -= sizeof(Entry) + event->record.bytes().size();
    return true;
  });
  for (Start& start : starts_) start.kept = start.is_kept ? start.kept : 0;
  shares_.clear();
  shared_bytes_ = 0;
  for (const Entry& entry : kept_) {
    if (const Event* event = entry.item.event()) HoldShareOf(event->record);
  }
  account_.Set(kept_bytes_, shared_bytes_);
}

void StartLog::GiveUp() {
  if (keeping_.what == Keeping::What::kEverything) {
    has_given_up_ = true;
    gave_up_under_way_at_ = clock_.Now();
  }
  for (const auto& [item, arrival] : std::exchange(kept_, {})) {
    if (const Event* event = item.event()) {
      NoteUnseen({event->envelope.time_ns, event->envelope.step});
    } else {
      uncounted_loss_at_ = std::max(uncounted_loss_at_, arrival);
    }
  }
  kept_bytes_ = shared_bytes_ = 0;
  shares_.clear();
  account_.Set(0, 0);
  for (Start& start : starts_) {
    start.kept = 0;
    start.is_kept = false;
  }
  UpdateCurrent();
}

StartLog::Owed StartLog::OwedSince(Instant since) {
  Count();
  Owed owed;
  Progress unseen = unseen_;
  for (const Entry& entry : kept_) {
    if (entry.arrival >= since) {
      owed.kept.push_back(&entry);
    } else if (const Event* event = entry.item.event()) {
      Raise(unseen, {event->envelope.time_ns, event->envelope.step});
    }
  }
  if (unseen != Progress()) owed.unseen = unseen;

  uint64_t missed = 0;
  auto start = starts_.rbegin();
  for (; start != starts_.rend() && start->began >= since; ++start) {
    missed += start->events - start->kept;
  }
  const auto is_since = [&](Instant when) { return when != Instant::min() && when >= since; };
  const bool is_uncounted =
      is_since(uncounted_loss_at_) || (start != starts_.rend() && is_since(gave_up_under_way_at_));
  if (missed > 0 || is_uncounted) {
    owed.missed = {.reason = Gap::Reason::kMissedStart,
                   .count = is_uncounted ? std::nullopt : std::optional(missed)};
  }
  return owed;
}

Instant StartLog::latest_start() const {
  const Instant latest = starts_.empty() ? Instant::min() : starts_.back().began;
  return std::max({latest, uncounted_loss_at_, has_kept() ? kept_.back().arrival : Instant::min()});
}

StartLog::Summary StartLog::Summarise() {
  Count();
  const bool is_exact = starts_.size() == 1 && uncounted_loss_at_ == Instant::min();
  return {std::max(starts_.empty() ? Instant::min() : starts_.back().began, uncounted_loss_at_),
          is_exact ? std::optional(starts_.front().events) : std::nullopt};
}

void StartLog::Clear() {
  GiveUp();
  starts_.clear();
  by_epoch_.clear();
  uncounted_ = 0;
  keeps_current_ = has_given_up_ = false;
  unseen_ = {};
  uncounted_loss_at_ = gave_up_under_way_at_ = Instant::min();
}

}  // namespace dquob
