#include "query/over/partition_table.h"

#include <algorithm>
#include <utility>

namespace dquob::over {

const PartPtr* PartitionTable::Find(const Setup& setup, Wide window, std::string_view key) {
  if (const auto open = windows_.find(window); open != windows_.end()) {
    if (const auto found = open->second.find(key); found != open->second.end()) {
      return &found->second;
    }
  }
  if (sealed_until_ && window <= *sealed_until_) return nullptr;
  const auto part = std::make_shared<Part>(setup, window, key);
  part->spoilt_until = spoilt_until_;
  return &windows_[window].emplace(part->key, part).first->second;
}

bool PartitionTable::Charge(Part& part) {
  // Its entry in a table that is about half full, and the allocator's own use.
  constexpr uint64_t kOverhead = 128;
  return account_.TryResize(
      part.bytes, sizeof(Part) + kOverhead + part.key.size() + part.partition.ExtraBytes());
}

bool PartitionTable::Charge(WindowRow& row) {
  // Its places in the queues and among the clocks.
  constexpr uint64_t kOverhead = 128;
  return account_.TryResize(row.bytes, sizeof(row) + kOverhead + row.order.size() +
                                           row.inputs.ExtraBytes() + row.row.ExtraBytes());
}

void PartitionTable::Discard(WindowRow& row) {
  clocks_.Remove(row.envelope);
  account_.Release(std::exchange(row.bytes, 0));
}

uint64_t PartitionTable::Forget(const PartPtr& held) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `held` may be the table's own.
  const PartPtr part = held;
  if (std::exchange(part->gone, true)) return 0;
  // Queues may go on pointing to it, so it is emptied now.
  Partition partition = std::move(part->partition);
  const uint64_t rows = partition.waiting() + part->unsorted.size();
  for (uint64_t i = 0; i < partition.waiting(); ++i) Discard(partition.Waiting(i));
  for (const auto& [order, row] : std::exchange(part->unsorted, {})) Discard(*row);
  account_.Release(part->bytes + partition.BytesOfRows());
  const auto window = windows_.find(part->window);
  window->second.erase(part->key);
  if (window->second.empty()) windows_.erase(window);
  return rows;
}

uint64_t PartitionTable::Lose(const Setup& setup, const PartPtr& part) {
  const std::optional<int64_t> behind = setup.lookout.clock_behind;
  std::optional<Wide>& until = behind ? spoilt_until_ : sealed_until_;
  const Wide own = behind ? Wide{part->last_clock} + *behind : part->window;
  until = std::max(own, until.value_or(own));
  return Forget(part);
}

std::optional<Wide> PartitionTable::first_window() const {
  return windows_.empty() ? std::nullopt : std::optional(windows_.begin()->first);
}

std::optional<Wide> PartitionTable::last_window() const {
  return windows_.empty() ? std::nullopt : std::optional(windows_.rbegin()->first);
}

std::vector<PartPtr> PartitionTable::PartsOf(Wide window) const {
  std::vector<PartPtr> parts;
  for (const auto& [key, part] : windows_.at(window)) parts.push_back(part);
  std::ranges::sort(parts, {}, &Part::key);
  return parts;
}

}  // namespace dquob::over
