#include "query/state/memory_budget.h"

#include <algorithm>
#include <utility>

namespace dquob {
namespace {

constexpr uint64_t kMaxBlockBytes = uint64_t{64} << 10;
// Keeps what accounts have in hand a small part of any budget.
constexpr uint64_t kBlocksPerBudget = 256;

}  // namespace

uint64_t MemoryBudget::room() const {
  const uint64_t own = limit_ - std::min(used(), limit_);
  return whole_ != nullptr ? std::min(own, whole_->room()) : own;
}

uint64_t MemoryBudget::Draw(uint64_t needed, uint64_t wanted) {
  uint64_t amount = 0;
  uint64_t before = used();
  do {
    const uint64_t left = limit_ - std::min(before, limit_);
    if (needed > left) {
      refusals_.fetch_add(1, std::memory_order_relaxed);
      return 0;
    }
    amount = std::min(wanted, left);
  } while (!used_.compare_exchange_weak(before, before + amount, std::memory_order_relaxed));
  if (whole_ == nullptr) return amount;
  const uint64_t granted = whole_->Draw(needed, amount);
  used_.fetch_sub(amount - granted, std::memory_order_relaxed);
  return granted;
}

void MemoryBudget::Overdraw(uint64_t bytes) {
  used_.fetch_add(bytes, std::memory_order_relaxed);
  if (whole_ != nullptr) whole_->Overdraw(bytes);
}

void MemoryBudget::Return(uint64_t bytes) {
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  if (whole_ != nullptr) whole_->Return(bytes);
}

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
  if (budget_) budget_->Overdraw(held_ - drawn_);
  drawn_ = held_;
}

bool MemoryAccount::Draw(uint64_t needed) {
  const uint64_t amount = budget_ ? budget_->Draw(needed, needed + block_) : needed + block_;
  drawn_ += amount;
  return amount > 0;
}

void MemoryAccount::Return(uint64_t bytes) {
  drawn_ -= bytes;
  if (budget_) budget_->Return(bytes);
}

}  // namespace dquob
