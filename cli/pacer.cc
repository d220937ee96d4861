#include "cli/pacer.h"

#include <algorithm>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/command.h"
#include "cli/values.h"
#include "schemas/status.h"

namespace dquob::cli {
namespace {

// Enough to make up for sleeps that overshoot, and too little to turn a stall into a burst.
constexpr absl::Duration kMostCatchUp = absl::Milliseconds(100);

}  // namespace

absl::Duration Pacer::Delay(int64_t event_time_ns, absl::Duration now) {
  if (!start_) {
    start_ = now;
    first_time_ns_ = event_time_ns;
  }
  absl::Duration offset;
  if (options_.rate) {
    offset = absl::Seconds(static_cast<double>(count_++) / *options_.rate);
    start_ = std::max(*start_, now - offset - kMostCatchUp);
  } else if (options_.speed) {
    offset =
        (absl::Nanoseconds(event_time_ns) - absl::Nanoseconds(first_time_ns_)) / *options_.speed;
  }
  return std::max(*start_ + offset - now, absl::ZeroDuration());
}

OptionGroup PaceGroup() {
  return {"Pace (default: as fast as possible)",
          {{"--rate", "N", "Publish N events a second"},
           {"--speed", "X", "Follow the events' own --time, X times as fast"}}};
}

absl::StatusOr<Pacer::Options> ReadPace(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--rate", "--speed"));
  Pacer::Options options;
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--rate", ParsePositive, options.rate));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--speed", ParsePositive, options.speed));
  return options;
}

}  // namespace dquob::cli
