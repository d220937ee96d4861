#include "query/aggregate/running_totals.h"

#include <utility>

#include "base/status.h"

namespace dquob::aggregate {

Group* RunningTotals::Add(std::string_view key, Group& period) {
  auto found = groups_.find(key);
  if (found != groups_.end()) {
    found->second.group.Merge(period);
  } else if (!sealed_) {
    found = groups_.emplace(std::string(key), Entry{std::move(period)}).first;
  } else {
    return nullptr;
  }
  Entry& entry = found->second;
  // A hash table that has just grown is about half full.
  if (account_.TryResize(entry.bytes, 2 * sizeof(*found) + key.size() + entry.group.ExtraBytes())) {
    return &entry.group;
  }
  Lose(key);
  return nullptr;
}

void RunningTotals::Lose(std::string_view key) {
  sealed_ = true;
  const auto found = groups_.find(key);
  if (found == groups_.end()) return;
  account_.Release(found->second.bytes);
  groups_.erase(found);
}

bool RunningTotals::Shed() {
  if (groups_.empty() || !account_.MustShed()) return false;
  sealed_ = true;
  groups_ = decltype(groups_)();
  account_.Release(account_.held());
  return true;
}

}  // namespace dquob::aggregate
