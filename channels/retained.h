#ifndef DQUOB_CHANNELS_RETAINED_H_
#define DQUOB_CHANNELS_RETAINED_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "dquob/item.h"

namespace dquob {

// The latest event for each key, in the order of publication.
class Retained {
 public:
  using KeyOf = std::function<std::string(Bytes record)>;
  struct Entry {
    std::string key;
    Event event;
  };

  // With no `key_of`, all events share one key. Beyond `max_bytes` the stalest keys are evicted.
  Retained(KeyOf key_of, size_t max_bytes) : key_of_(std::move(key_of)), max_bytes_(max_bytes) {}

  void Keep(Event event);
  void Clear();
  // Says that some events are missing, as after an eviction.
  void NoteLoss() { has_evicted_ = true; }

  const std::list<Entry>& entries() const { return entries_; }
  bool has_evicted() const { return has_evicted_; }

 private:
  void Erase(std::list<Entry>::iterator entry);

  KeyOf key_of_;
  size_t max_bytes_;
  std::list<Entry> entries_;
  absl::flat_hash_map<std::string, std::list<Entry>::iterator> by_key_;
  size_t bytes_ = 0;
  bool has_evicted_ = false;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_RETAINED_H_
