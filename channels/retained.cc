#include "channels/retained.h"

#include <iterator>

namespace dquob {
namespace {

size_t Charge(const Retained::Entry& entry) {
  return sizeof(entry) + 2 * entry.key.size() + entry.event.record.bytes().size();
}

}  // namespace

void Retained::Keep(Event event) {
  std::string key = key_of_ ? key_of_(event.record.bytes()) : std::string();
  if (const auto older = by_key_.find(key); older != by_key_.end()) Erase(older->second);
  entries_.push_back({key, std::move(event)});
  by_key_.emplace(std::move(key), std::prev(entries_.end()));
  bytes_ += Charge(entries_.back());
  while (bytes_ > max_bytes_ && entries_.size() > 1) {
    Erase(entries_.begin());
    has_evicted_ = true;
  }
}

void Retained::Erase(std::list<Entry>::iterator entry) {
  bytes_ -= Charge(*entry);
  by_key_.erase(entry->key);
  entries_.erase(entry);
}

void Retained::Clear() {
  while (!entries_.empty()) Erase(entries_.begin());
  has_evicted_ = false;
}

}  // namespace dquob
