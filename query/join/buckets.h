#ifndef DQUOB_QUERY_JOIN_BUCKETS_H_
#define DQUOB_QUERY_JOIN_BUCKETS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/hash/hash.h"
#include "query/join/key.h"
#include "query/join/ordered.h"
#include "query/join/pool.h"

namespace dquob::join {

class Window;

// The entries that share a key, on both sides of a stage.
struct Bucket {
  Bucket(const Key& key, size_t hash, Window& payer)
      : hash(hash), number(key.number), bytes(key.bytes), payer(&payer) {}

  size_t hash;
  Bucket* next = nullptr;  // In its slot of the table.
  int64_t number;          // These two are its key.
  std::string bytes;
  Window* payer;
  Ordered left;
  Ordered right;
};

// A stage's buckets. Both sides share them, so that one look-up serves to probe and to insert. They
// cannot be listed, and so the order of their hashes cannot reach any result.
class Buckets {
 public:
  // Null if there is none.
  Bucket* Find(const Key& key) const { return Find(key, HashOf(key)); }
  // Find, or else a new bucket that is charged to `payer`. The caller must put an entry in it.
  Bucket& Make(const Key& key, Window& payer) {
    const size_t hash = HashOf(key);
    Bucket* found = Find(key, hash);
    return found != nullptr ? *found : Add(key, hash, payer);
  }
  void Trim() { pool_.Trim(); }
  void DropIfEmpty(Bucket& bucket) {
    if (bucket.left.empty() && bucket.right.empty()) Drop(bucket);
  }

 private:
  static constexpr size_t kLeastSlots = 16;

  static size_t HashOf(const Key& key) {
    return key.bytes.empty() ? absl::Hash<int64_t>()(key.number) : HashOfBytes(key.bytes);
  }
  static size_t HashOfBytes(std::string_view bytes);

  Bucket* Find(const Key& key, size_t hash) const {
    Bucket* bucket = slots_[hash & (slots_.size() - 1)];
    while (bucket != nullptr &&
           (bucket->hash != hash || Key{bucket->number, bucket->bytes} != key)) {
      bucket = bucket->next;
    }
    return bucket;
  }
  Bucket& Add(const Key& key, size_t hash, Window& payer);
  void Drop(Bucket& bucket);
  void Rehash(size_t slots);
  size_t CostOf(const Bucket& bucket) const;

  Pool pool_{sizeof(Bucket)};
  // Chained, since keys come and go all the time, which fills an open table with tombstones.
  std::vector<Bucket*> slots_ = std::vector<Bucket*>(kLeastSlots);  // A power of two.
  size_t size_ = 0;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_BUCKETS_H_
