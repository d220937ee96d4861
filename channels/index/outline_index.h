#ifndef DQUOB_CHANNELS_INDEX_OUTLINE_INDEX_H_
#define DQUOB_CHANNELS_INDEX_OUTLINE_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "channels/index/outline.h"

namespace dquob {

// Finds, among many outlines, the few that an event may fit. Not thread-safe.
//
// It is a tree that branches on one term at each level, so `kind = 1 AND id = $n` is looked up by
// both. Adding or removing an outline takes time in proportion to its own size, and to the
// logarithm of the number of others.
class OutlineIndex {
 public:
  // What the index holds. It must stay in place, and unchanged, until it is removed.
  struct Entry {
    std::shared_ptr<const Outline> outline;  // With none, every event fits.
    uint64_t id = 0;                         // No two have the same.
    uint64_t last_found = 0;                 // For the index's own use.
  };

  OutlineIndex();
  OutlineIndex(const OutlineIndex&) = delete;
  OutlineIndex& operator=(const OutlineIndex&) = delete;
  ~OutlineIndex();

  void Add(Entry& entry);
  void Remove(Entry& entry);

  // Every entry that the event fits, once, and perhaps some that it does not. The result is valid
  // until the next call. It allocates nothing.
  const std::vector<Entry*>& Find(const uint8_t* record, const Envelope& envelope);

 private:
  class Branch;

  const std::unique_ptr<Branch> root_;
  std::vector<Entry*> found_;
  size_t size_ = 0;
  uint64_t round_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_INDEX_OUTLINE_INDEX_H_
