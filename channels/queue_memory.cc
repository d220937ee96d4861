#include "channels/queue_memory.h"

#include <algorithm>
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

size_t QueueMemory::NextWindow() const {
  MutexLock lock(mutex_);
  return std::max(kLeastWindow, limit_ / 4 / (receivers_ + 1));
}

void QueueMemory::ChooseGrain() {
  StoreIfNew(grain_, std::clamp(limit_ / 16 / (4 * accounts_.size() + 1), kLeastGrain, kMostGrain));
}

QueueMemory::Shard& QueueMemory::ShardOf(const void* event) {
  return shards_[reinterpret_cast<uint64_t>(event) * 0x9E3779B97F4A7C15 >> (64 - kShardBits)];
}

void QueueMemory::Changed(size_t used) {
  if (used <= limit_ / 2 && !is_pressed_) return;
  MutexLock lock(mutex_);
  Review();
}

// A blocking queue cannot give back what it holds, so it is held to its share first.
void QueueMemory::Review() {
  // Set before the count is read, so that whoever lowers that meanwhile reviews again.
  is_pressed_ = true;
  const size_t used = used_;
  if (used <= limit_ / 2) is_pressed_ = false;
  const size_t sixteenth = limit_ / 16;
  const size_t queues = std::max<size_t>(holding_, 1);
  const size_t fair = limit_ / 2 / queues;
  const size_t meagre = sixteenth / queues;
  size_t blocking = SIZE_MAX;
  size_t dropping = SIZE_MAX;
  if (used > limit_) {
    blocking = dropping = meagre;
  } else if (used > limit_ - sixteenth) {
    blocking = meagre;
    dropping = fair;
  } else if (used > limit_ / 2) {
    blocking = fair;
  }
  StoreIfNew(blocking_allowance_, blocking);
  StoreIfNew(dropping_allowance_, dropping);

  if (used <= limit_ - 2 * sixteenth) {
    used_after_relief_ = 0;
  } else if (!relief_is_due_ && on_pressure_ && used > used_after_relief_ + sixteenth / 4) {
    relief_is_due_ = true;
    on_pressure_();
  }
}

// The level at which to cut the queues off, taking each to have its part of the shared events.
size_t QueueMemory::WaterLevel() const {
  const size_t target = limit_ - 3 * (limit_ / 16);
  const size_t used = used_;
  if (used <= target) return SIZE_MAX;
  std::vector<size_t> levels;
  double room = 0;
  for (const Account* account : accounts_) {
    if (const size_t bytes = account->bytes_)
      room += static_cast<double>(levels.emplace_back(bytes));
  }
  room = std::max(room * static_cast<double>(target) / static_cast<double>(used), 0.0);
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
    for (const Account* account : accounts_) {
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
  Review();
  return readers;
}

void QueueMemory::Share::Release() {
  size_t freed = 0;
  {
    Shard& shard = memory_->ShardOf(event_.data());
    MutexLock lock(shard.mutex);
    const auto held = shard.events.find(event_.data());
    if (--held->second.holders > 0) return;
    freed = held->second.bytes;
    shard.events.erase(held);
  }
  memory_->Changed(memory_->used_ -= freed);
}

QueueMemory::Account::~Account() {
  if (memory_ == nullptr) return;
  Report(0, 0);
  MutexLock lock(memory_->mutex_);
  std::vector<Account*>& accounts = memory_->accounts_;
  accounts[place_] = accounts.back();
  accounts[place_]->place_ = place_;
  accounts.pop_back();
  memory_->receivers_ -= holder_.is_receiver ? 1 : 0;
  memory_->ChooseGrain();
}

void QueueMemory::Account::Open(std::shared_ptr<QueueMemory> memory, Holder holder) {
  holder_ = std::move(holder);
  if (memory == nullptr) return;
  has_given_way_ = std::make_shared<std::atomic<bool>>(false);
  MutexLock lock(memory->mutex_);
  place_ = memory->accounts_.size();
  memory->accounts_.push_back(this);
  memory->receivers_ += holder_.is_receiver ? 1 : 0;
  memory->ChooseGrain();
  memory_ = std::move(memory);
}

QueueMemory::Share QueueMemory::Account::HoldLarge(Bytes event) {
  size_t used = 0;
  {
    Shard& shard = memory_->ShardOf(event.data());
    MutexLock lock(shard.mutex);
    Held& held = shard.events[event.data()];
    if (held.holders++ == 0) {
      held.bytes = event.size();
      used = memory_->used_ += held.bytes;
    }
  }
  Share share;
  share.memory_ = memory_.get();
  share.event_ = event;
  if (used > 0) memory_->Changed(used);
  return share;
}

void QueueMemory::Account::Report(size_t bytes, size_t shared_bytes) {
  const bool was_holding = bytes_.load(std::memory_order_relaxed) > 0;
  bytes_.store(bytes, std::memory_order_relaxed);
  if (bytes > 0 && !was_holding) ++memory_->holding_;
  if (bytes == 0 && was_holding) --memory_->holding_;
  // A fall wraps around, and so subtracts.
  const size_t rise = bytes - shared_bytes - std::exchange(own_bytes_, bytes - shared_bytes);
  memory_->Changed(memory_->used_ += rise);
}

}  // namespace dquob
