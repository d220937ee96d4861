#ifndef DQUOB_QUERY_SHARE_MEMO_H_
#define DQUOB_QUERY_SHARE_MEMO_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "base/sync.h"
#include "dquob/item.h"

namespace dquob {

// What one pure computation gave for recent events, for the other rules that do the same one. Each
// rule keeps its own queue, order and pace, so none is held up for longer than computing the result
// itself would take. Thread-safe.
//
// A result is kept until every user has had it or its event has gone, and never keeps that alive.
class Memo {
 public:
  // Appends the results to its argument. False if it failed, which is not remembered.
  using Compute = absl::FunctionRef<bool(std::vector<Record>& out)>;

  // Beyond `max_bytes` the oldest results are forgotten, and computed again by any who need them.
  explicit Memo(size_t max_bytes) : max_bytes_(max_bytes) {}

  void AddUser() { ++users_; }
  void RemoveUser();
  // With one user there is nothing to be gained by Run.
  bool is_shared() const { return users_.load(std::memory_order_relaxed) > 1; }

  // Fills `out`, which is empty, as `compute` would, and gives what that would.
  bool Run(const Event& event, std::vector<Record>& out, Compute compute);

 private:
  // One record can be published many times, and a rule can give several for one event.
  using Key = std::tuple<const uint8_t*, uint64_t, uint64_t, int64_t, int64_t, bool, bool>;
  struct Entry {
    Key key;
    std::weak_ptr<const void> event;  // While it lives, no other record has its address.
    bool is_ready = false;
    absl::InlinedVector<Record, 1> results;  // An empty one stands for the event's own.
    size_t bytes = 0;
    size_t takers = 0;
  };
  using Entries = std::list<Entry>;

  // Waits while another computes it.
  bool Recall(const Key& key, const Event& event, std::vector<Record>& out, Entries& dropped)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Remember(Entry& entry, const Event& event, const std::vector<Record>& results)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Sweep(Entries& dropped) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The entry goes to `dropped`, since freeing a record can run a user's code.
  void Drop(Entries::iterator entry, Entries& dropped) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t max_bytes_;
  std::atomic<size_t> users_ = 0;

  Mutex mutex_;
  CondVar settled_;
  Entries computing_ ABSL_GUARDED_BY(mutex_);
  Entries ready_ ABSL_GUARDED_BY(mutex_);  // Oldest first.
  absl::flat_hash_map<Key, Entries::iterator> by_key_ ABSL_GUARDED_BY(mutex_);
  Entries::iterator next_to_sweep_ ABSL_GUARDED_BY(mutex_) = ready_.end();
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_SHARE_MEMO_H_
