#include "query/adapt/board.h"

#include <algorithm>
#include <chrono>

namespace dquob {
namespace {

// Time that went unused for this long can still be spent.
constexpr Nanos kSavedRest = std::chrono::milliseconds(200);
// A sample during which the thread was stopped must not hold up the others for minutes.
constexpr Nanos kLongestRest = std::chrono::seconds(2);

}  // namespace

void OrderingBoard::Add(const std::shared_ptr<Ordering>& ordering, const std::string& rule_name) {
  uint64_t id = 0;
  {
    const MutexLock lock(mutex_);
    id = ++last_id_;
  }
  ordering->Join(shared_from_this(), id, rule_name);
  if (size() < kFew) ordering->Prepare();

  const MutexLock lock(mutex_);
  orderings_[id] = ordering;
  ids_by_rule_.emplace(rule_name, id);
  // Each may call once, on top of those that called and have since gone.
  const size_t most_called = called_.size() + orderings_.size();
  if (most_called > called_.capacity()) called_.reserve(2 * most_called);
}

void OrderingBoard::Remove(uint64_t id, const std::string& rule_name) {
  const MutexLock lock(mutex_);
  orderings_.erase(id);
  ids_by_rule_.erase({rule_name, id});
}

size_t OrderingBoard::size() const {
  const MutexLock lock(mutex_);
  return orderings_.size();
}

std::vector<std::shared_ptr<Ordering>> OrderingBoard::Find(std::optional<uint64_t> id) const {
  std::vector<std::shared_ptr<Ordering>> found;
  const MutexLock lock(mutex_);
  const auto [first, last] =
      id ? orderings_.equal_range(*id) : std::pair(orderings_.begin(), orderings_.end());
  for (auto entry = first; entry != last; ++entry) {
    if (std::shared_ptr<Ordering> alive = entry->second.lock()) found.push_back(std::move(alive));
  }
  return found;
}

std::vector<std::shared_ptr<Ordering>> OrderingBoard::OfRule(const std::string& rule_name) const {
  std::vector<std::shared_ptr<Ordering>> found;
  const MutexLock lock(mutex_);
  auto entry = ids_by_rule_.lower_bound({rule_name, 0});
  for (; entry != ids_by_rule_.end() && entry->first == rule_name; ++entry) {
    if (auto alive = orderings_.at(entry->second).lock()) found.push_back(std::move(alive));
  }
  return found;
}

void OrderingBoard::Spend(Instant now, Nanos work) {
  const Nanos rest = std::min(kRestPerWork * work, kLongestRest);
  Instant before = busy_until_.load(std::memory_order_relaxed);
  while (!busy_until_.compare_exchange_weak(before, std::max(before, now - kSavedRest) + rest)) {
  }
}

void OrderingBoard::Call(uint64_t id) {
  {
    const MutexLock lock(mutex_);
    called_.push_back(id);
    if (called_.size() > 1) return;
  }
  wake_();
}

std::vector<OrderReport> OrderingBoard::Review() {
  std::vector<uint64_t> called;
  {
    const MutexLock lock(mutex_);
    called = called_;
    called_.clear();
  }
  std::vector<OrderReport> reports;
  for (const uint64_t id : called) {
    for (const std::shared_ptr<Ordering>& ordering : Find(id)) {
      ordering->Prepare();
      const Instant began = Now();
      std::optional<OrderReport> report = ordering->Review();
      ordering->waiting_ = false;
      if (report) reports.push_back(*std::move(report));
      Spend(began, Now() - began);
    }
  }
  return reports;
}

}  // namespace dquob
