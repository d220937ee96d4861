#ifndef DQUOB_QUERY_ADAPT_ORDERING_H_
#define DQUOB_QUERY_ADAPT_ORDERING_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "base/sync.h"
#include "channels/countdown.h"
#include "query/adapt/forecast.h"

namespace dquob {

class OrderingBoard;

// How an ordering stands. docs/optimiser.md explains these as the columns of `sys.orders`.
struct OrderReport {
  uint64_t order_id = 0;
  std::string rule_name;
  std::string place;
  std::string steps;
  std::string best_steps;
  uint64_t samples = 0;
  double cost_ns = 0;
  double best_cost_ns = 0;
  std::optional<double> gain;
  double age = 0;
  uint64_t reorders = 0;
  double recent_reorders = 0;
};

// Steps that give the same answer in any order, the order that they are run in, and a sample of how
// they fare. It only measures and advises: the order changes when Reorder or Shuffle is called.
//
// An operator makes one, adds it to CompiledRule::orderings, and for each row does this:
//
//   if (ordering.TakeOrder(order)) Replan(order);
//   if (countdown.Due() && ordering.BeginSample(countdown)) {
//     ... try every step on the row, and time it by ordering.Now() ...
//     ordering.EndSample(results, needed_ns, countdown);
//   }
//
// It takes no samples unless it is on a board. Thread-safe, but one thread at a time may sample.
class Ordering {
 public:
  static constexpr size_t kMaxSteps = 64;

  struct Info {
    std::string place;               // Where the steps run, such as "terms on a worker".
    std::vector<OrderedStep> steps;  // From 1 to kMaxSteps, in the order that they start in.
    std::vector<std::string> fixed;  // What comes after them, and may not move.
    std::string separator = " AND ";
    bool order_matters = true;  // False if it is known that every order costs the same.
  };

  explicit Ordering(Info info);
  Ordering(const Ordering&) = delete;
  Ordering& operator=(const Ordering&) = delete;
  virtual ~Ordering();

  const Info& info() const { return info_; }
  // Whether it is on a board.
  bool watched() const { return board_ != nullptr; }

  // Sets `order`, and gives true, if that has changed since the last call.
  bool TakeOrder(Order& order) {
    if (!changed_.load(std::memory_order_relaxed)) [[likely]] {
      return false;
    }
    changed_ = false;
    order = this->order();
    return true;
  }

  // These three never allocate. BeginSample says whether there is time for a sample. `needed_ns` is
  // the part of the sample's time that the row would have taken anyway.
  bool BeginSample(Countdown& countdown);
  Instant Now() const;
  void EndSample(std::span<const StepResult> results, double needed_ns, Countdown& countdown);

  // Changes to the order that the last review found best.
  void Reorder();
  void Shuffle(uint64_t seed);
  // Starts in the order that `previous` has come to, if their steps are spelt alike.
  void Inherit(const Ordering& previous);

  Order order() const;
  // The steps in that order, and then the fixed ones.
  std::string Spell(const Order& order) const;
  // The order, with each step's figures, as lines for people.
  std::string Describe() const;

 protected:
  // Called once, before the first sample is allowed, to make what sampling needs.
  virtual void OnPrepare() {}
  // Called after each change, one at a time, on the thread that made it.
  virtual void OnReorder(const Order& /*order*/) {}

 private:
  friend class OrderingBoard;

  void Join(std::shared_ptr<OrderingBoard> board, uint64_t id, std::string rule_name);
  void Prepare();
  // Ends the interval, if it has enough samples.
  std::optional<OrderReport> Review();
  void AskForAttention();
  // Gives none until there are enough.
  StepResults TakeInterval();
  // Gives false if that is the order already.
  bool Adopt(const Order& order) ABSL_EXCLUSIVE_LOCKS_REQUIRED(control_);
  void NoteReorder() ABSL_EXCLUSIVE_LOCKS_REQUIRED(control_);
  double RecentReorders(Instant now) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(control_);
  StepResults Pooled() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(control_);

  const Info info_;

  // Set by the board, before the steps run.
  std::shared_ptr<OrderingBoard> board_;
  uint64_t id_ = 0;
  std::string rule_name_;

  std::atomic<bool> changed_ = false;
  std::atomic<bool> prepared_ = false;
  std::atomic<bool> waiting_ = false;  // For the board's attention.

  // The sampling thread's own.
  Instant began_;
  Instant rests_until_;
  Nanos usually_spent_{};

  // Held over the long jobs. It comes before a channel's lock, and `mutex_` after.
  mutable Mutex control_;
  std::vector<StepResults> intervals_ ABSL_GUARDED_BY(control_);  // The oldest first.
  Order best_ ABSL_GUARDED_BY(control_);
  Instant reordered_at_ ABSL_GUARDED_BY(control_);
  uint64_t reorders_ ABSL_GUARDED_BY(control_) = 0;
  double recent_reorders_ ABSL_GUARDED_BY(control_) = 0;  // As of `reordered_at_`.

  mutable Mutex mutex_;
  Order order_ ABSL_GUARDED_BY(mutex_);
  StepResults reservoir_ ABSL_GUARDED_BY(mutex_);  // An even choice of this interval's samples.
  size_t offered_ ABSL_GUARDED_BY(mutex_) = 0;
  std::minstd_rand random_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_ORDERING_H_
