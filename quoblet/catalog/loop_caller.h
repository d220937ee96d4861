#ifndef DQUOB_QUOBLET_CATALOG_LOOP_CALLER_H_
#define DQUOB_QUOBLET_CATALOG_LOOP_CALLER_H_

#include <functional>
#include <type_traits>
#include <utility>

#include "base/loop.h"
#include "quoblet/catalog/done.h"
#include "scheduler/scheduler.h"

namespace dquob {

// Lets other threads hand work to the loop, and wait for its result.
class LoopCaller {
 public:
  LoopCaller(Loop& loop, Scheduler& scheduler) : loop_(loop), scheduler_(scheduler) {}

  // Cancelled if the node stops first. `work` may refer to the caller's variables until it has
  // given the result.
  template <typename Result = absl::Status>
  Result Ask(const std::type_identity_t<std::function<void(Done<Result>)>>& work) {
    Result result = absl::CancelledError("the node has stopped");
    RunAndWait([&](const Loop::Work& finish) {
      work([&result, finish](Result given) {
        result = std::move(given);
        finish();
      });
    });
    return result;
  }

  // For the loop. Later work is not run, and its callers wait until the loop has stopped.
  void Close() { is_closed_ = true; }

 private:
  void RunAndWait(const std::function<void(const Loop::Work&)>& work);

  Loop& loop_;
  Scheduler& scheduler_;
  bool is_closed_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_LOOP_CALLER_H_
