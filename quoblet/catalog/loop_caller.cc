#include "quoblet/catalog/loop_caller.h"

namespace dquob {

void LoopCaller::RunAndWait(const std::function<void(const Loop::Work&)>& work) {
  loop_.Call([&](const Loop::Work& release) {
    if (is_closed_) return;
    // Posted, so that the caller is released only once whatever gave the result has returned.
    work([this, release] {
      loop_.Post([this, release] {
        scheduler_.RunIfWorkerless();
        release();
      });
    });
  });
}

}  // namespace dquob
