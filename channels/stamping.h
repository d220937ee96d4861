#ifndef DQUOB_CHANNELS_STAMPING_H_
#define DQUOB_CHANNELS_STAMPING_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "dquob/item.h"

namespace dquob {

// Raises `progress` to `floor` wherever it is lower.
inline void Raise(Progress& progress, Progress floor) {
  progress.time_ns = std::max(progress.time_ns, floor.time_ns);
  progress.step = std::max(progress.step, floor.step);
}

// How one producer's events get their envelopes, and what progress they imply.
struct Stamping {
  Producer producer;
  bool from_clock = true;
  int64_t lateness_ns = 0;
  int64_t step_lateness = 0;

  // The progress once an event with this envelope is out. A step that is only the sequence number
  // is never repeated. A timestamp from the clock implies nothing: the clock itself is asked.
  Progress After(const Envelope& envelope, bool own_step) const {
    return {.time_ns = from_clock ? Progress::kNone : Behind(envelope.time_ns, lateness_ns),
            .step = own_step ? Behind(envelope.step, step_lateness) : envelope.step + 1};
  }

 private:
  static int64_t Behind(int64_t value, int64_t lateness) {
    return value < Progress::kNone + lateness ? Progress::kNone : value - lateness;
  }
};

// What the publisher knows of an event's place in time.
struct Stamps {
  int64_t time_ns = 0;  // Unused where the clock stamps events.
  std::optional<int64_t> step;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_STAMPING_H_
