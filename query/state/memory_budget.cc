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
  const uint64_t granted = DrawFromWhole(before, needed, amount);
  used_.fetch_sub(amount - granted, std::memory_order_relaxed);
  TellWhole();
  return granted;
}

uint64_t MemoryBudget::DrawFromWhole(uint64_t held, uint64_t needed, uint64_t wanted) {
  if (const uint64_t granted = whole_->Draw(needed, wanted); granted > 0) return granted;
  // The largest sheds at its next event or tick. Should it be unable to, the overdraft has a bound.
  const bool holds_less = held + needed < whole_->largest_part_.load(std::memory_order_relaxed);
  if (holds_less && (whole_->used() + needed) / 2 <= whole_->limit_) {
    whole_->Overdraw(needed);
    return needed;
  }
  refusals_.fetch_add(1, std::memory_order_relaxed);
  return 0;
}

void MemoryBudget::TellWhole() {
  MutexLock lock(whole_->mutex_);
  const uint64_t now = used();
  if (now == told_) return;
  std::multiset<uint64_t>& parts = whole_->parts_;
  auto entry = told_ > 0 ? parts.extract(parts.find(told_)) : std::multiset<uint64_t>::node_type();
  if (entry && now > 0) {
    entry.value() = now;
    parts.insert(std::move(entry));
  } else if (now > 0) {
    parts.insert(now);
  }
  told_ = now;
  whole_->largest_part_.store(parts.empty() ? 0 : *parts.rbegin(), std::memory_order_relaxed);
}

void MemoryBudget::Overdraw(uint64_t bytes) {
  used_.fetch_add(bytes, std::memory_order_relaxed);
  if (whole_ == nullptr) return;
  whole_->Overdraw(bytes);
  TellWhole();
}

void MemoryBudget::Return(uint64_t bytes) {
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  if (whole_ == nullptr) return;
  whole_->Return(bytes);
  TellWhole();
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

bool MemoryAccount::MustShed() {
  if (budget_ == nullptr || !budget_->must_shed()) return false;
  Return(drawn_ - held_);
  return budget_->must_shed();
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
