#ifndef DQUOB_STORE_MCAP_IMPLIED_PROGRESS_H_
#define DQUOB_STORE_MCAP_IMPLIED_PROGRESS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "dquob/item.h"

namespace dquob::mcap {

// The progress of a file that records none, from the times of its messages. A topic advances with
// its own messages, and with the others' as far as the file's disorder allows, so that a silent
// topic holds no join back.
class ImpliedProgress {
 public:
  // Allows each topic this disorder, and assumes nothing of the order between topics.
  explicit ImpliedProgress(int64_t lateness_ns = 0) : default_lateness_ns_(lateness_ns) {}

  // Shown every message beforehand, it allows just the disorder that there is.
  void Survey(size_t topic, int64_t time_ns);
  void EndSurvey();

  // Whether it is now time to tell of progress.
  bool Observe(size_t topic, int64_t time_ns);
  int64_t TimeOf(size_t topic);

 private:
  // Times are never negative.
  struct Clock {
    void Measure(int64_t time_ns);
    int64_t floor_ns() const {
      return greatest_ns < 0 ? Progress::kNone : greatest_ns - lateness_ns;
    }

    int64_t lateness_ns = 0;
    int64_t greatest_ns = -1;
  };

  Clock& ClockOf(size_t topic);

  int64_t default_lateness_ns_;
  std::vector<Clock> topics_;
  Clock whole_;
  bool surveyed_ = false;
  size_t untold_ = 0;
  int64_t told_at_ns_ = -1;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_IMPLIED_PROGRESS_H_
