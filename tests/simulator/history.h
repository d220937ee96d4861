#ifndef DQUOB_TESTS_SIMULATOR_HISTORY_H_
#define DQUOB_TESTS_SIMULATOR_HISTORY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/clock.h"
#include "tests/simulator/readings.h"

namespace dquob::sim {

// The time of what has not happened. A few others can be added to it.
inline constexpr Nanos kNotYet = Nanos::max() / 4;

// What the actors of a scenario did and saw. Its lists are in the order of the scenario's.
struct History {
  struct Run {
    Nanos first_event() const { return published.empty() ? kNotYet : published.front(); }

    Nanos node_started = kNotYet;
    Nanos advertised = kNotYet;
    bool found_subscribers = false;
    Nanos gave_up_waiting = kNotYet;
    std::vector<Nanos> published;
    Nanos closed = kNotYet;     // Only a clean end counts.
    Nanos withdrawn = kNotYet;  // When its node began to stop, or advertised the next run.
    Nanos over = kNotYet;       // When the producer had nothing more to do for it.
  };

  struct Rule {
    // Of its latest deployment.
    Nanos asked = kNotYet;
    Nanos confirmed = kNotYet;
    bool was_refused = false;

    bool was_reworded = false;
    bool was_disabled = false;
    bool was_dropped = false;
  };

  struct Reader {
    struct Loss {
      size_t rows_before = 0;
      std::optional<uint64_t> count;
    };

    Nanos began = kNotYet;
    Nanos subscribed = kNotYet;
    std::vector<Row> rows;
    std::vector<Loss> gaps;
    Nanos ended = kNotYet;
    absl::Status end;          // Or why Subscribe failed.
    bool was_stopped = false;  // By a fault.

    // When each change of `$edition` returned, from the value 1 on; kNotYet if it failed.
    std::vector<Nanos> editions;
    size_t moves_begun = 0;
    std::vector<size_t> moves;  // For each that was made, the rows before it.
  };

  std::vector<std::vector<Run>> runs;  // By producer, and then by round.
  std::vector<Rule> rules;
  std::vector<Reader> readers;
  std::vector<std::string> hangs;
  uint64_t hash = 0;
  Nanos length{0};
  uint64_t steps = 0;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_HISTORY_H_
