#ifndef DQUOB_CHANNELS_TAP_GROUP_H_
#define DQUOB_CHANNELS_TAP_GROUP_H_

#include <cstdint>
#include <memory>

namespace dquob {

// Taps that get just the same events, one after another on one thread. Their sinks can therefore do
// the work for an event once between them.
struct TapGroup {
  struct Work {
    virtual ~Work() = default;
  };

  uint64_t turn = 0;           // Grows with each event.
  std::unique_ptr<Work> work;  // The sinks' own.
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_TAP_GROUP_H_
