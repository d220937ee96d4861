// The limit on what a node's joins and aggregates hold between events: `--join-memory`.
#ifndef DQUOB_QUERY_STATE_MEMORY_BUDGET_H_
#define DQUOB_QUERY_STATE_MEMORY_BUDGET_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "base/sync.h"

namespace dquob {

// Safe to use from several threads. Operators draw on it through a MemoryAccount.
class MemoryBudget {
 public:
  // One query's budget is also drawn from the `whole` of its node. When that is spent, a query that
  // holds less than another overdraws it, and the one that holds most must then shed.
  explicit MemoryBudget(uint64_t limit_bytes, std::shared_ptr<MemoryBudget> whole = nullptr)
      : limit_(limit_bytes), whole_(std::move(whole)) {}

  uint64_t limit() const { return limit_; }
  // Includes the little that each account keeps in hand.
  uint64_t used() const { return used_.load(std::memory_order_relaxed); }
  // What could be drawn now.
  uint64_t room() const;
  // How often one of its own accounts has been refused. When it changes, the memory has been spent,
  // and windows give up the rows that they hold beyond their size.
  uint64_t refusals() const { return refusals_.load(std::memory_order_relaxed); }
  bool must_shed() const {
    return whole_ != nullptr && whole_->used() > whole_->limit_ && used() > 0 &&
           used() >= whole_->largest_part_.load(std::memory_order_relaxed);
  }

 private:
  friend class MemoryAccount;

  // Takes from `needed` to `wanted` bytes, and says how many; 0 if there are too few.
  uint64_t Draw(uint64_t needed, uint64_t wanted);
  void Overdraw(uint64_t bytes);
  void Return(uint64_t bytes);
  uint64_t DrawFromWhole(uint64_t held, uint64_t needed, uint64_t wanted);
  void TellWhole();

  const uint64_t limit_;
  const std::shared_ptr<MemoryBudget> whole_;
  std::atomic<uint64_t> used_ = 0;
  std::atomic<uint64_t> refusals_ = 0;

  Mutex mutex_;
  std::multiset<uint64_t> parts_
      ABSL_GUARDED_BY(mutex_);  // What each that draws on it holds, if anything.
  std::atomic<uint64_t> largest_part_ = 0;
  uint64_t told_ = 0;  // Its own entry in the whole's `parts_`, and guarded like those.
};

// One operator's share of a budget, which it returns when it dies. It draws in blocks, so most
// calls touch nothing that threads share. One thread uses it at a time.
class MemoryAccount {
 public:
  // With no budget it only counts.
  explicit MemoryAccount(std::shared_ptr<MemoryBudget> budget = nullptr);
  MemoryAccount(MemoryAccount&& other) noexcept;
  MemoryAccount& operator=(MemoryAccount&& other) noexcept;
  ~MemoryAccount();

  // Takes `bytes`; or takes nothing and gives false, if that would pass the limit.
  [[nodiscard]] bool TryTake(uint64_t bytes) {
    if (held_ + bytes > drawn_ && !Draw(held_ + bytes - drawn_)) return false;
    held_ += bytes;
    return true;
  }

  // Makes what has been taken for something, `bytes`, be `wanted`; or gives false.
  [[nodiscard]] bool TryResize(uint64_t& bytes, uint64_t wanted) {
    if (wanted <= bytes) {
      Release(bytes - wanted);
    } else if (!TryTake(wanted - bytes)) {
      return false;
    }
    bytes = wanted;
    return true;
  }

  // Takes `bytes` whatever the limit, for state that is bounded and cannot be given up.
  void Take(uint64_t bytes);

  // `bytes` were taken before.
  void Release(uint64_t bytes) {
    held_ -= bytes;
    if (drawn_ - held_ > 2 * block_) Return(drawn_ - held_ - block_);
  }

  // Whether its holder must give something up, for the sake of queries that hold less.
  bool MustShed();

  uint64_t held() const { return held_; }
  const MemoryBudget* budget() const { return budget_.get(); }  // May be null.

 private:
  bool Draw(uint64_t needed);
  void Return(uint64_t bytes);

  std::shared_ptr<MemoryBudget> budget_;
  uint64_t block_;
  uint64_t held_ = 0;
  uint64_t drawn_ = 0;  // At least `held_`.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_MEMORY_BUDGET_H_
