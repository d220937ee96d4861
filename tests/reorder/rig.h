#ifndef DQUOB_TESTS_REORDER_RIG_H_
#define DQUOB_TESTS_REORDER_RIG_H_

#include <atomic>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "dquob/node.h"
#include "quoblet/api/create_node.h"

namespace dquob {

class OrderingBoard;

// A real node with no workers and no timers, whose statistics go by a simulated clock.
//
// Its channel `e` has the fields `n`, which counts, and `a` and `b`. These functions give their
// argument: `slow` takes 10 us and `quick` 100 ns; `impure` is not pure; `picky` fails on 0.
// `cold` takes 10 us for its first call on an event, and 1 us for the others.
class ReorderRig {
 public:
  explicit ReorderRig(const Optimisations& optimisations = {});

  // How many in a hundred events have `a`, and `b`, above 0.
  struct Mix {
    int a = 0;
    int b = 0;
  };
  // Publishes a quarter of a second's events, and lets housekeeping act on them; `times` over.
  void Run(Mix mix, int times = 1);
  void Publish(int a, int b);
  void Pass(absl::Duration time) { now_ns_ += absl::ToInt64Nanoseconds(time); }
  // Has a rule put every ordering in a random order.
  void Shuffle(int64_t seed);

  Node& node() { return node_; }
  OrderingBoard& board();
  // That of the newest ordering.
  std::string Order();
  // The results of `sys.reoptimise` since the last call.
  size_t NewReorders();
  // Calls of `slow` since the last call.
  int NewSlowCalls() { return slow_calls_.exchange(0); }
  // The arguments of `impure`.
  const std::vector<int64_t>& impure_calls() const { return impure_calls_; }

 private:
  void AddFunctions();

  std::atomic<int64_t> now_ns_ = 0;
  std::atomic<int> slow_calls_ = 0;
  std::vector<int64_t> impure_calls_;
  std::mt19937 random_{7};
  int64_t count_ = 0;
  int64_t last_warmed_ = 0;
  Node node_;
  Publisher events_;
  Publisher seeds_;
  Subscription reorders_;
};

// The items that are waiting: events as JSON, and Gaps as text.
std::vector<std::string> TakeItems(Subscription& subscription);

}  // namespace dquob

#endif  // DQUOB_TESTS_REORDER_RIG_H_
