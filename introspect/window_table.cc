#include "introspect/window_table.h"

#include <utility>

namespace dquob {

uint64_t WindowTable::Add(std::shared_ptr<WindowGauge> gauge) {
  MutexLock lock(mutex_);
  entries_[++last_id_].gauge = std::move(gauge);
  return last_id_;
}

void WindowTable::Replace(uint64_t id, std::shared_ptr<WindowGauge> gauge) {
  MutexLock lock(mutex_);
  entries_[id].gauge = std::move(gauge);
}

void WindowTable::Remove(uint64_t id) {
  MutexLock lock(mutex_);
  entries_.erase(id);
}

void WindowTable::Update(uint64_t id, std::optional<uint64_t> size,
                         std::optional<double> prediction) {
  MutexLock lock(mutex_);
  const auto entry = entries_.find(id);
  if (entry == entries_.end()) return;
  entry->second.prediction = prediction;
  if (size) entry->second.gauge->SetSize(*size);
}

std::optional<double> WindowTable::Prediction(uint64_t id) const {
  MutexLock lock(mutex_);
  const auto entry = entries_.find(id);
  return entry == entries_.end() ? std::nullopt : entry->second.prediction;
}

}  // namespace dquob
