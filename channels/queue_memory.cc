#include "channels/queue_memory.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace dquob {
namespace {

constexpr size_t kLeastGrain = size_t{1} << 10;
constexpr size_t kMostGrain = size_t{128} << 10;
constexpr size_t kLeastWindow = size_t{128} << 10;

void StoreIfNew(std::atomic<size_t>& cell, size_t value) {
  if (cell.load(std::memory_order_relaxed) != value) cell.store(value, std::memory_order_relaxed);
}

}  // namespace

size_t QueueMemory::used() const {
  MutexLock lock(mutex_);
  return used_;
}

size_t QueueMemory::NextWindow() const {
  MutexLock lock(mutex_);
  return std::max(kLeastWindow, limit_ / 4 / (receivers_ + 1));
}

void QueueMemory::ChooseGrain() {
  StoreIfNew(grain_, std::clamp(limit_ / 16 / (4 * accounts_ + 1), kLeastGrain, kMostGrain));
}

// A blocking queue cannot give back what it holds, so it is held to its share first.
void QueueMemory::Review() {
  const bool was_pressed = std::exchange(is_pressed_, used_ > limit_ / 2);
  if (!is_pressed_ && !was_pressed) return;
  const size_t sixteenth = limit_ / 16;
  const size_t queues = std::max<size_t>(holding_.size(), 1);
  const size_t fair = limit_ / 2 / queues;
  const size_t meagre = sixteenth / queues;
  size_t blocking = SIZE_MAX;
  size_t dropping = SIZE_MAX;
  if (used_ > limit_) {
    blocking = dropping = meagre;
  } else if (used_ > limit_ - sixteenth) {
    blocking = meagre;
    dropping = fair;
  } else if (used_ > limit_ / 2) {
    blocking = fair;
  }
  StoreIfNew(blocking_allowance_, blocking);
  StoreIfNew(dropping_allowance_, dropping);

  if (used_ <= limit_ - 2 * sixteenth) {
    used_after_relief_ = 0;
  } else if (!relief_is_due_ && on_pressure_ && used_ > used_after_relief_ + sixteenth / 4) {
    relief_is_due_ = true;
    on_pressure_();
  }
}

// The level at which to cut the queues off, taking each to have its part of the shared events.
size_t QueueMemory::WaterLevel() const {
  const size_t target = limit_ - 3 * (limit_ / 16);
  if (used_ <= target) return SIZE_MAX;
  std::vector<size_t> levels;
  levels.reserve(holding_.size());
  double room = 0;
  for (const Account* account : holding_)
    room += static_cast<double>(levels.emplace_back(account->bytes_));
  room = std::max(room * static_cast<double>(target) / static_cast<double>(used_), 0.0);
  std::ranges::sort(levels);
  for (size_t i = 0; i < levels.size(); ++i) {
    const double share = room / static_cast<double>(levels.size() - i);
    if (static_cast<double>(levels[i]) > share) return static_cast<size_t>(share);
    room -= static_cast<double>(levels[i]);
  }
  return SIZE_MAX;
}

std::vector<std::string> QueueMemory::Relieve() {
  std::vector<std::pair<Account::Holder, std::shared_ptr<std::atomic<bool>>>> behind;
  size_t level = 0;
  {
    MutexLock lock(mutex_);
    level = WaterLevel();
    for (const Account* account : holding_) {
      if (account->bytes_ > level && account->holder_.give_way)
        behind.emplace_back(account->holder_, account->has_given_way_);
    }
  }
  std::vector<std::string> readers;
  for (auto& [holder, has_given_way] : behind) {
    if (holder.give_way(level) && !has_given_way->exchange(true))
      readers.push_back(std::move(holder.reader));
  }
  std::ranges::sort(readers);
  readers.erase(std::unique(readers.begin(), readers.end()), readers.end());
  MutexLock lock(mutex_);
  relief_is_due_ = false;
  used_after_relief_ = used_;
  is_pressed_ = true;  // So that the review is a full one.
  Review();
  return readers;
}

void QueueMemory::Share::Release() {
  MutexLock lock(memory_->mutex_);
  const auto held = memory_->shared_.find(event_.data());
  if (--held->second.holders > 0) return;
  memory_->used_ -= held->second.bytes;
  memory_->shared_.erase(held);
  memory_->Review();
}

QueueMemory::Account::~Account() {
  if (memory_ == nullptr) return;
  Report(0, 0);
  MutexLock lock(memory_->mutex_);
  --memory_->accounts_;
  memory_->receivers_ -= holder_.is_receiver ? 1 : 0;
  memory_->ChooseGrain();
}

void QueueMemory::Account::Open(std::shared_ptr<QueueMemory> memory, Holder holder) {
  holder_ = std::move(holder);
  memory_ = std::move(memory);
  if (memory_ == nullptr) return;
  has_given_way_ = std::make_shared<std::atomic<bool>>(false);
  MutexLock lock(memory_->mutex_);
  ++memory_->accounts_;
  memory_->receivers_ += holder_.is_receiver ? 1 : 0;
  // So that a queue which fills allocates nothing here.
  memory_->holding_.reserve(std::bit_ceil(memory_->accounts_));
  memory_->ChooseGrain();
}

QueueMemory::Share QueueMemory::Account::HoldLarge(Bytes event) {
  MutexLock lock(memory_->mutex_);
  Held& held = memory_->shared_[event.data()];
  if (held.holders++ == 0) {
    held.bytes = event.size();
    memory_->used_ += held.bytes;
    memory_->Review();
  }
  Share share;
  share.memory_ = memory_.get();
  share.event_ = event;
  return share;
}

void QueueMemory::Account::Report(size_t bytes, size_t shared_bytes) {
  MutexLock lock(memory_->mutex_);
  std::vector<Account*>& holding = memory_->holding_;
  if (bytes > 0 && bytes_ == 0) {
    place_ = holding.size();
    holding.push_back(this);
  } else if (bytes == 0 && bytes_ > 0) {
    holding[place_] = holding.back();
    holding[place_]->place_ = place_;
    holding.pop_back();
  }
  bytes_ = bytes;
  memory_->used_ -= std::exchange(own_bytes_, bytes - shared_bytes);
  memory_->used_ += own_bytes_;
  memory_->Review();
}

}  // namespace dquob
