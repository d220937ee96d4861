#ifndef DQUOB_CHANNELS_QUEUE_MEMORY_H_
#define DQUOB_CHANNELS_QUEUE_MEMORY_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/sync.h"
#include "dquob/buffer.h"

namespace dquob {

// The limit on what all of a node's queues hold: `--memory`. Thread-safe. Its locks are the last
// that anybody takes, and while there is no pressure, an event does not take the one that all
// queues share.
//
// It refuses nothing. It counts, and as the count rises it lowers the allowance of every queue,
// which only the queues that are far behind notice. A queue that may drop is also made to give way.
class QueueMemory {
 public:
  class Account;
  class Share;

  // An event of this size counts once, however many queues hold it. Each counts a smaller one.
  static constexpr size_t kLeastSharedBytes = size_t{4} << 10;

  // `on_pressure` is to see that Relieve is called soon. It is called with locks held.
  explicit QueueMemory(size_t limit, std::function<void()> on_pressure = nullptr)
      : limit_(limit), on_pressure_(std::move(on_pressure)) {}

  size_t limit() const { return limit_; }
  size_t used() const { return used_; }
  // The most credit that one more stream from another node may be given.
  size_t NextWindow() const;

  // Has the queues that hold most drop their oldest events. Gives the readers to which that has not
  // happened before. Call it with no lock held.
  std::vector<std::string> Relieve();

 private:
  struct Held {
    size_t holders = 0;
    size_t bytes = 0;
  };
  // Some of the large events, by address. A producer and its reader seldom need the same shard.
  struct alignas(64) Shard {
    Mutex mutex;
    absl::flat_hash_map<const void*, Held> events ABSL_GUARDED_BY(mutex);
  };
  static constexpr int kShardBits = 4;

  Shard& ShardOf(const void* event);
  // Reviews the allowances, if they may have to change now that so much is used.
  void Changed(size_t used);
  void ChooseGrain() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Review() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  size_t WaterLevel() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t limit_;
  const std::function<void()> on_pressure_;

  // Read for each event, and written only under pressure, so they have a cache line of their own.
  alignas(64) std::atomic<size_t> blocking_allowance_ = SIZE_MAX;
  std::atomic<size_t> dropping_allowance_ = SIZE_MAX;
  std::atomic<size_t> grain_ = 0;         // How far an account's count may be out of date.
  std::atomic<bool> is_pressed_ = false;  // Whether over half was used at the last review.

  alignas(64) std::atomic<size_t> used_ = 0;
  std::atomic<size_t> holding_ = 0;  // The accounts that hold anything.
  std::array<Shard, size_t{1} << kShardBits> shards_;

  mutable Mutex mutex_;
  std::vector<Account*> accounts_ ABSL_GUARDED_BY(mutex_);
  size_t receivers_ ABSL_GUARDED_BY(mutex_) = 0;
  bool relief_is_due_ ABSL_GUARDED_BY(mutex_) = false;
  size_t used_after_relief_ ABSL_GUARDED_BY(mutex_) = 0;  // Or 0, if the pressure has passed.
};

// That one queue holds one large event. It must not outlive its account.
class QueueMemory::Share {
 public:
  Share() = default;
  Share(Share&& other) noexcept { *this = std::move(other); }
  Share& operator=(Share&& other) noexcept {
    if (this == &other) return *this;
    if (memory_ != nullptr) Release();
    memory_ = std::exchange(other.memory_, nullptr);
    event_ = std::exchange(other.event_, {});
    return *this;
  }
  ~Share() {
    if (memory_ != nullptr) Release();
  }

  size_t bytes() const { return event_.size(); }

 private:
  friend class Account;

  void Release();

  QueueMemory* memory_ = nullptr;
  Bytes event_;
};

// One queue's part of the count, used under that queue's lock. Until it is opened it counts
// nothing, and allows everything.
class QueueMemory::Account {
 public:
  struct Holder {
    std::string reader;  // For people, such as "the rule 'peaks'".
    // Drops the oldest events until about that many bytes are left, and says whether it dropped
    // any. It is called with no lock held, and may be called after the account has gone.
    std::function<bool(size_t keep_bytes)> give_way;
    bool is_receiver = false;  // Whether it holds what another node has been given credit for.
  };

  Account() = default;
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;
  ~Account();

  // At most once, and before it holds anything. A null `memory` leaves it closed.
  void Open(std::shared_ptr<QueueMemory> memory, Holder holder);
  bool is_open() const { return memory_ != nullptr; }
  const std::string& reader() const { return holder_.reader; }

  // The most that the queue should hold just now. This alone needs no lock.
  size_t allowance(bool blocks) const {
    if (memory_ == nullptr) return SIZE_MAX;
    return (blocks ? memory_->blocking_allowance_ : memory_->dropping_allowance_)
        .load(std::memory_order_relaxed);
  }

  // The result is empty unless the event is large.
  Share Hold(Bytes event) {
    return event.size() >= kLeastSharedBytes && is_open() ? HoldLarge(event) : Share();
  }
  // Says that the queue holds `bytes`, of which it has Shares for `shared_bytes`.
  void Set(size_t bytes, size_t shared_bytes) {
    if (memory_ == nullptr) return;
    const size_t before = bytes_.load(std::memory_order_relaxed);
    const size_t change = bytes > before ? bytes - before : before - bytes;
    if (change > memory_->grain_.load(std::memory_order_relaxed) || (bytes == 0 && change > 0)) {
      Report(bytes, shared_bytes);
    }
  }

 private:
  friend class QueueMemory;

  Share HoldLarge(Bytes event);
  void Report(size_t bytes, size_t shared_bytes);

  std::shared_ptr<QueueMemory> memory_;
  std::atomic<size_t> bytes_ = 0;  // Relieve reads it.
  size_t own_bytes_ = 0;
  size_t place_ = 0;  // Among the memory's accounts, and guarded by its lock.
  // Shared with Relieve, which sets it.
  std::shared_ptr<std::atomic<bool>> has_given_way_;
  Holder holder_;
};

// For the Gap of a queue that was below its own limit.
inline constexpr char kOutOfQueueMemory[] = "the node's queues had used up their memory";

}  // namespace dquob

#endif  // DQUOB_CHANNELS_QUEUE_MEMORY_H_
