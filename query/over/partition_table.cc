#include "query/over/partition_table.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace dquob::over {

const PartPtr* PartitionTable::Find(const Setup& setup, Wide window, std::string_view key) {
  if (const auto open = windows_.find(window); open != windows_.end()) {
    if (const auto found = open->second.parts.find(key); found != open->second.parts.end()) {
      return &found->second;
    }
  }
  if (sealed_until_ && window <= *sealed_until_) return nullptr;
  const auto part = std::make_shared<Part>(setup, window, key);
  part->spoilt_until = spoilt_until_;
  return &windows_[window].parts.emplace(part->key, part).first->second;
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

void PartitionTable::Hold(const Part& part, const WindowRow& row) {
  const Envelope& own = row.envelope;
  if (!holds_by_window_) return clocks_.Add(own);
  Envelope& earliest = windows_.at(part.window).earliest;
  const bool lowers_time = !own.late_time && (earliest.late_time || own.time_ns < earliest.time_ns);
  const bool lowers_step = !own.late_step && (earliest.late_step || own.step < earliest.step);
  if (!lowers_time && !lowers_step) return;
  clocks_.Remove(earliest);
  if (lowers_time) std::tie(earliest.time_ns, earliest.late_time) = std::pair(own.time_ns, false);
  if (lowers_step) std::tie(earliest.step, earliest.late_step) = std::pair(own.step, false);
  clocks_.Add(earliest);
}

void PartitionTable::Discard(WindowRow& row) {
  LetGo(row);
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
  window->second.parts.erase(part->key);
  if (window->second.parts.empty()) {
    clocks_.Remove(window->second.earliest);
    windows_.erase(window);
  }
  return rows;
}

void PartitionTable::Spoil(const Setup& setup, Wide window, int64_t at) {
  const std::optional<int64_t> behind = setup.lookout.clock_behind;
  std::optional<Wide>& until = behind ? spoilt_until_ : sealed_until_;
  const Wide own = behind ? Wide{at} + *behind : window;
  until = std::max(own, until.value_or(own));
}

uint64_t PartitionTable::Lose(const Setup& setup, const PartPtr& part) {
  Spoil(setup, part->window, part->last_clock);
  return Forget(part);
}

std::optional<Wide> PartitionTable::first_window() const {
  return windows_.empty() ? std::nullopt : std::optional(windows_.begin()->first);
}

std::optional<Wide> PartitionTable::last_window() const {
  return windows_.empty() ? std::nullopt : std::optional(windows_.rbegin()->first);
}

std::vector<PartPtr> PartitionTable::PartsOf(Wide window) const {
  // Beside each part is the start of its key, which spares most comparisons a visit to the part.
  std::vector<std::pair<std::array<uint64_t, 3>, const PartPtr*>> order;
  for (const auto& [key, part] : windows_.at(window).parts) {
    std::array<uint64_t, 3> start{};
    key.copy(reinterpret_cast<char*>(start.data()), sizeof(start));
    for (uint64_t& word : start) word = __builtin_bswap64(word);
    order.emplace_back(start, &part);
  }
  std::ranges::sort(order, [](const auto& a, const auto& b) {
    return std::tie(a.first, (*a.second)->key) < std::tie(b.first, (*b.second)->key);
  });
  std::vector<PartPtr> parts;
  parts.reserve(order.size());
  for (const auto& [start, part] : order) parts.push_back(*part);
  return parts;
}

}  // namespace dquob::over
