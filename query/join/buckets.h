#ifndef DQUOB_QUERY_JOIN_BUCKETS_H_
#define DQUOB_QUERY_JOIN_BUCKETS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "query/join/ordered.h"
#include "query/join/pool.h"

namespace dquob::join {

class Window;

// The entries that share a key, on both sides of a stage.
struct Bucket {
  Bucket(std::string_view key, size_t hash, Window& payer) : key(key), hash(hash), payer(&payer) {}

  std::string key;
  size_t hash;
  Window* payer;
  Ordered left;
  Ordered right;
};

// A stage's buckets. Both sides share them, so that one look-up serves to probe and to insert. They
// cannot be listed, and so the order of their hashes cannot reach any result.
class Buckets {
 public:
  // Null if there is none.
  Bucket* Find(std::string_view key) const;
  // Find, or else a new bucket that is charged to `payer`. The caller must put an entry in it.
  Bucket& Make(std::string_view key, Window& payer);
  void DropIfEmpty(Bucket& bucket);

 private:
  struct Probe {
    std::string_view key;
    size_t hash;
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(const Bucket* bucket) const { return bucket->hash; }
    size_t operator()(const Probe& probe) const { return probe.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Bucket* a, const Bucket* b) const { return a == b; }
    bool operator()(const Bucket* a, const Probe& b) const { return a->key == b.key; }
    bool operator()(const Probe& a, const Bucket* b) const { return a.key == b->key; }
  };

  static Probe ProbeFor(std::string_view key);
  size_t CostOf(const Bucket& bucket) const;

  Pool pool_{sizeof(Bucket)};
  absl::flat_hash_set<Bucket*, Hash, Equal> buckets_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_BUCKETS_H_
