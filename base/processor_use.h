#ifndef DQUOB_BASE_PROCESSOR_USE_H_
#define DQUOB_BASE_PROCESSOR_USE_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "base/clock.h"

namespace dquob {

// Totals, in seconds, that mean something only as the difference between two readings.
struct LoadReading {
  Instant at;
  size_t cores = 1;    // Those that this process may run on.
  double machine = 0;  // For which they have been busy; 0 if the system does not say.
  double process = 0;  // For which this process has had one.
  double workers = 0;  // That the node's workers have spent on rules.
};

// All but `workers`.
LoadReading ReadLoad(Instant now);

// The ticks for which `cores` have been busy, from the text of /proc/stat.
double BusyTicks(std::string_view proc_stat, std::span<const size_t> cores);

// The time that the calling thread has had a core for, in seconds.
double ThreadSeconds();

}  // namespace dquob

#endif  // DQUOB_BASE_PROCESSOR_USE_H_
