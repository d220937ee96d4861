#ifndef DQUOB_CHANNELS_PACER_H_
#define DQUOB_CHANNELS_PACER_H_

#include <cstdint>
#include <optional>

#include "absl/time/time.h"

namespace dquob {

// Spaces events out, by a rate or by their own times. It only does the sums.
class Pacer {
 public:
  // With neither, nothing waits.
  struct Options {
    std::optional<double> rate;   // Events a second.
    std::optional<double> speed;  // Event time over real time.
  };

  explicit Pacer(const Options& options) : options_(options) {}

  bool paces() const { return options_.rate || options_.speed; }

  // How long the next event must wait. `now` is the reading of any steady clock.
  absl::Duration Delay(int64_t event_time_ns, absl::Duration now);

 private:
  Options options_;
  std::optional<absl::Duration> start_;
  int64_t first_time_ns_ = 0;
  uint64_t count_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_PACER_H_
