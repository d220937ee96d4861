#ifndef DQUOB_QUERY_ADAPT_BOARD_H_
#define DQUOB_QUERY_ADAPT_BOARD_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/sync.h"
#include "query/adapt/ordering.h"

namespace dquob {

// A node's orderings by id, and the time that they may spend on samples between them. Its work goes
// by those that have new samples, so idle ones cost nothing. Thread-safe, and always owned by a
// shared_ptr.
class OrderingBoard : public std::enable_shared_from_this<OrderingBoard> {
 public:
  // Samples and reviews take one part in this many of the time.
  static constexpr int kRestPerWork = 200;
  // Until it has this many orderings, each is made ready for samples as it is added.
  static constexpr size_t kFew = 256;

  // `wake` is called when Review comes to have work. That may be inside Publish, so it must neither
  // allocate nor wait.
  explicit OrderingBoard(std::function<void()> wake) : wake_(std::move(wake)) {}

  // For a simulation, before anything is added.
  void SetClock(std::function<Instant()> clock) { clock_ = std::move(clock); }
  Instant Now() const { return clock_(); }

  // Call it before the steps first run. The ordering stays until it is destroyed.
  void Add(const std::shared_ptr<Ordering>& ordering, const std::string& rule_name);
  size_t size() const;
  // The one with that id, if it is still there; or with no id, all of them.
  std::vector<std::shared_ptr<Ordering>> Find(std::optional<uint64_t> id) const;
  // Oldest first.
  std::vector<std::shared_ptr<Ordering>> OfRule(const std::string& rule_name) const;

  // Ends the interval of each ordering that has enough samples, and reports on those.
  std::vector<OrderReport> Review();

 private:
  friend class Ordering;

  bool HasTime(Instant now) const { return busy_until_.load(std::memory_order_relaxed) <= now; }
  void Spend(Instant now, Nanos work);
  // Has the next Review attend to that ordering. It does not allocate.
  void Call(uint64_t id);
  void Remove(uint64_t id, const std::string& rule_name);

  const std::function<void()> wake_;
  std::function<Instant()> clock_ = dquob::Now;
  std::atomic<Instant> busy_until_ = Instant::min();

  mutable Mutex mutex_;
  std::map<uint64_t, std::weak_ptr<Ordering>> orderings_ ABSL_GUARDED_BY(mutex_);
  std::set<std::pair<std::string, uint64_t>> ids_by_rule_ ABSL_GUARDED_BY(mutex_);
  std::vector<uint64_t> called_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_BOARD_H_
