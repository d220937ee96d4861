#include "query/join/buckets.h"

#include <memory>
#include <new>
#include <utility>

#include "base/status.h"
#include "query/join/window.h"

namespace dquob::join {
namespace {

// The table doubles when it has fewer slots for each bucket than the first, and halves when it has
// more than the second, unless it is small anyway.
constexpr size_t kLeastSlotsPerBucket = 2;
constexpr size_t kMostSlotsPerBucket = 8;
constexpr size_t kSmallTable = 1024;
// What a bucket is charged for the table.
constexpr size_t kTableBytes = 4 * sizeof(Bucket*);
// Every std::string holds this many without allocating.
constexpr size_t kInlineKeyBytes = 15;

}  // namespace

[[gnu::noinline]] size_t Buckets::HashOfBytes(std::string_view bytes) {
  return absl::Hash<absl::string_view>()(ToAbsl(bytes));
}

size_t Buckets::CostOf(const Bucket& bucket) const {
  const size_t length = bucket.bytes.size();
  return pool_.cost() + kTableBytes + (length <= kInlineKeyBytes ? 0 : length + kBlockOverhead);
}

[[gnu::noinline]] Bucket& Buckets::Add(const Key& key, size_t hash, Window& payer) {
  if (++size_ * kLeastSlotsPerBucket > slots_.size()) Rehash(2 * slots_.size());
  auto* bucket = new (pool_.Take()) Bucket(key, hash, payer);
  bucket->next = std::exchange(slots_[hash & (slots_.size() - 1)], bucket);
  payer.Charge(CostOf(*bucket));
  return *bucket;
}

[[gnu::noinline]] void Buckets::Drop(Bucket& bucket) {
  Bucket** place = &slots_[bucket.hash & (slots_.size() - 1)];
  while (*place != &bucket) place = &(*place)->next;
  *place = bucket.next;
  bucket.payer->Refund(CostOf(bucket));
  std::destroy_at(&bucket);
  pool_.Give(&bucket);
  if (slots_.size() > kSmallTable + kMostSlotsPerBucket * --size_) Rehash(slots_.size() / 2);
}

void Buckets::Rehash(size_t slots) {
  for (Bucket* bucket : std::exchange(slots_, std::vector<Bucket*>(slots))) {
    while (bucket != nullptr) {
      Bucket* next = bucket->next;
      bucket->next = std::exchange(slots_[bucket->hash & (slots - 1)], bucket);
      bucket = next;
    }
  }
}

}  // namespace dquob::join
