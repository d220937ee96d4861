#include "query/join/buckets.h"

#include <memory>
#include <new>

#include "absl/hash/hash.h"
#include "query/join/window.h"
#include "schemas/status.h"

namespace dquob::join {
namespace {

// A table is made smaller when it has this many slots for each bucket, unless it is small anyway.
constexpr size_t kMaxSlotsPerBucket = 8;
constexpr size_t kSmallTable = 1024;
// What a bucket is charged for the table, which is usually between half and seven eighths full.
constexpr size_t kTableBytes = 3 * sizeof(Bucket*);
// Every std::string holds this many without allocating.
constexpr size_t kInlineKeyBytes = 15;

}  // namespace

Buckets::Probe Buckets::ProbeFor(std::string_view key) {
  return {key, absl::Hash<absl::string_view>()(ToAbsl(key))};
}

size_t Buckets::CostOf(const Bucket& bucket) const {
  const size_t length = bucket.key.size();
  return pool_.cost() + kTableBytes + (length <= kInlineKeyBytes ? 0 : length + kBlockOverhead);
}

Bucket* Buckets::Find(std::string_view key) const {
  const auto found = buckets_.find(ProbeFor(key));
  return found == buckets_.end() ? nullptr : *found;
}

Bucket& Buckets::Make(std::string_view key, Window& payer) {
  const Probe probe = ProbeFor(key);
  return **buckets_.lazy_emplace(probe, [&](const auto& construct) {
    auto* bucket = new (pool_.Take()) Bucket(key, probe.hash, payer);
    payer.Charge(CostOf(*bucket));
    construct(bucket);
  });
}

void Buckets::DropIfEmpty(Bucket& bucket) {
  if (!bucket.left.empty() || !bucket.right.empty()) return;
  buckets_.erase(&bucket);
  bucket.payer->Refund(CostOf(bucket));
  std::destroy_at(&bucket);
  pool_.Give(&bucket);
  if (buckets_.capacity() > kSmallTable + kMaxSlotsPerBucket * buckets_.size()) buckets_.rehash(0);
}

}  // namespace dquob::join
