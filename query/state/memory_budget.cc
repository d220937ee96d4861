#include "query/state/memory_budget.h"

#include <algorithm>
#include <utility>

namespace dquob {
namespace {

constexpr uint64_t kMaxBlockBytes = uint64_t{64} << 10;
// Keeps what accounts have in hand a small part of any budget.
constexpr uint64_t kBlocksPerBudget = 256;

}  // namespace

MemoryAccount::MemoryAccount(std::shared_ptr<MemoryBudget> budget)
    : budget_(std::move(budget)),
      block_(budget_ ? std::min(kMaxBlockBytes, budget_->limit() / kBlocksPerBudget)
                     : kMaxBlockBytes) {}

MemoryAccount::MemoryAccount(MemoryAccount&& other) noexcept : block_(other.block_) {
  *this = std::move(other);
}

MemoryAccount& MemoryAccount::operator=(MemoryAccount&& other) noexcept {
  if (this == &other) return *this;
  Return(drawn_);
  budget_ = std::move(other.budget_);
  block_ = other.block_;
  held_ = std::exchange(other.held_, 0);
  drawn_ = std::exchange(other.drawn_, 0);
  return *this;
}

MemoryAccount::~MemoryAccount() { Return(drawn_); }

void MemoryAccount::Take(uint64_t bytes) {
  held_ += bytes;
  if (held_ <= drawn_) return;
  if (budget_) budget_->used_.fetch_add(held_ - drawn_, std::memory_order_relaxed);
  drawn_ = held_;
}

bool MemoryAccount::Draw(uint64_t needed) {
  uint64_t amount = needed + block_;
  if (budget_) {
    uint64_t used = budget_->used();
    do {
      const uint64_t left = budget_->limit() - std::min(used, budget_->limit());
      if (needed > left) {
        budget_->refusals_.fetch_add(1, std::memory_order_relaxed);
        return false;
      }
      amount = std::min(needed + block_, left);
    } while (!budget_->used_.compare_exchange_weak(used, used + amount, std::memory_order_relaxed));
  }
  drawn_ += amount;
  return true;
}

void MemoryAccount::Return(uint64_t bytes) {
  drawn_ -= bytes;
  if (budget_) budget_->used_.fetch_sub(bytes, std::memory_order_relaxed);
}

}  // namespace dquob
