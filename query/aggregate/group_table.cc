#include "query/aggregate/group_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"

namespace dquob::aggregate {
namespace {

// Its nodes in the two trees, with the allocator's overhead.
constexpr uint64_t kWindowBytes = 192;
// A hash table that has just grown is about half full.
constexpr uint64_t kSlotsPerGroup = 2;

}  // namespace

GroupTable::GroupTable(const Plan& plan, const Layout& layout)
    : layout_(&layout),
      is_bounded_(plan.global() && layout.growth() != Aggregator::Growth::kWithRows),
      account_(plan.memory) {}

uint64_t GroupTable::Add(WindowRange windows, std::string_view key, const Contribution& row,
                         RowTime time) {
  uint64_t lost = 0;
  auto place = windows_.lower_bound(windows.first);
  for (Wide number = windows.first; number <= windows.last; ++number) {
    if ((place == windows_.end() || place->first != number) && !Open(number, place)) {
      if (IsLeftOut(number)) {
        NoteLeftOut(time);
      } else {
        lost = std::max<uint64_t>(lost, 1);
      }
      continue;
    }
    Window& window = (place++)->second;
    if (time < window.earliest) {
      earliest_.erase(earliest_.find(window.earliest));
      earliest_.insert(time);
      window.earliest = time;
    }
    if (!IsLeftOut(number)) lost = std::max(lost, AddToWindow(window, key, row));
  }
  return lost;
}

bool GroupTable::Open(Wide number, Windows::iterator& place) {
  if (refused_.Contains(number)) return false;
  uint64_t bytes = 0;
  if (!Charge(bytes, kWindowBytes)) {
    if (refused_.empty()) refused_ = {number, number};
    refused_ = {std::min(refused_.first, number), std::max(refused_.last, number)};
    return false;
  }
  place = windows_.try_emplace(place, number);
  earliest_.insert(place->second.earliest);
  return true;
}

uint64_t GroupTable::AddToWindow(Window& window, std::string_view key, const Contribution& row) {
  auto found = window.groups.find(key);
  if (found == window.groups.end()) {
    if (window.sealed) return 1;
    found = window.groups.try_emplace(std::string(key), *layout_).first;
  }
  Entry& entry = found->second;
  entry.group.Add(row);
  if (entry.group.rows() > 1 && layout_->growth() == Aggregator::Growth::kNone) return 0;
  const uint64_t bytes = kSlotsPerGroup * sizeof(*found) + key.size() + entry.group.ExtraBytes();
  if (Charge(entry.bytes, bytes)) return 0;

  const uint64_t lost = entry.group.rows();
  account_.Release(entry.bytes);
  window.groups.erase(found);
  window.sealed = true;
  return lost;
}

bool GroupTable::Charge(uint64_t& bytes, uint64_t wanted) {
  if (!is_bounded_ || wanted <= bytes) return account_.TryResize(bytes, wanted);
  account_.Take(wanted - bytes);
  bytes = wanted;
  return true;
}

uint64_t GroupTable::Shed(OnLoss on_loss) {
  uint64_t rows = 0;
  if (is_bounded_) return rows;
  for (auto place = windows_.rbegin(); place != windows_.rend() && account_.MustShed(); ++place) {
    Window& window = place->second;
    // In order, so that the loss owes nothing to the hash; and an eighth at least, to be worth
    // that.
    std::vector<std::string> keys;
    keys.reserve(window.groups.size());
    for (const auto& [key, entry] : window.groups) keys.push_back(key);
    std::ranges::sort(keys);
    const size_t most_kept = keys.size() - keys.size() / 8;
    for (; !keys.empty() && (keys.size() > most_kept || account_.MustShed()); keys.pop_back()) {
      const auto group = window.groups.extract(keys.back());
      on_loss(keys.back());
      rows += group.mapped().group.rows();
      account_.Release(group.mapped().bytes);
      window.sealed = true;
    }
    window.groups.rehash(0);
  }
  return rows;
}

void GroupTable::Close(std::optional<Wide> first_open,
                       absl::FunctionRef<void(const Closed&)> take) {
  std::vector<std::pair<std::string_view, Group*>> sorted;
  while (!windows_.empty() && (!first_open || windows_.begin()->first < *first_open)) {
    auto& [number, window] = *windows_.begin();
    if (IsLeftOut(number)) NoteLeftOut(window.earliest);
    sorted.clear();
    for (auto& [key, entry] : window.groups) sorted.emplace_back(key, &entry.group);
    std::ranges::sort(sorted, {}, [](const auto& item) { return item.first; });
    for (const auto& [key, group] : sorted) take({number, window.earliest, key, *group});
    ForgetOldest();
  }
  if (first_open) refused_.first = std::max(refused_.first, *first_open);
}

uint64_t GroupTable::Clear() {
  uint64_t groups = 0;
  while (!windows_.empty()) {
    groups += windows_.begin()->second.groups.size();
    ForgetOldest();
  }
  refused_ = {};
  last_left_out_.reset();
  return groups;
}

void GroupTable::Renumber(absl::FunctionRef<Wide(Wide)> number_of) {
  earliest_.clear();
  refused_ = {};
  for (auto& [number, window] : std::exchange(windows_, {})) {
    const auto [place, is_new] = windows_.try_emplace(number_of(number));
    if (!is_new) account_.Release(kWindowBytes);
    Window& merged = place->second;
    merged.earliest = std::min(merged.earliest, window.earliest);
    for (auto& [key, entry] : window.groups) {
      Entry& own = merged.groups.try_emplace(key, *layout_).first->second;
      own.group.Merge(entry.group);
      own.bytes += entry.bytes;
    }
  }
  for (const auto& [number, window] : windows_) earliest_.insert(window.earliest);
}

void GroupTable::LeaveOut(Wide last) {
  last_left_out_ = std::max(last, last_left_out_.value_or(last));
  for (auto& [number, window] : windows_) {
    if (!IsLeftOut(number)) break;
    ForgetGroups(window);
  }
}

void GroupTable::NoteLeftOut(RowTime earliest) {
  left_out_time_ns_ = std::max(earliest.ns, left_out_time_ns_.value_or(earliest.ns));
}

void GroupTable::ForgetGroups(Window& window) {
  uint64_t bytes = 0;
  for (const auto& [key, entry] : window.groups) bytes += entry.bytes;
  account_.Release(bytes);
  window.groups.clear();
}

void GroupTable::ForgetOldest() {
  Window& window = windows_.begin()->second;
  ForgetGroups(window);
  account_.Release(kWindowBytes);
  earliest_.erase(earliest_.find(window.earliest));
  windows_.erase(windows_.begin());
}

}  // namespace dquob::aggregate
