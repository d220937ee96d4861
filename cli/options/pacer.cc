#include "cli/options/pacer.h"

#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/options/command.h"
#include "cli/options/values.h"

namespace dquob::cli {

OptionGroup PaceGroup() {
  return {"Pace (default: as fast as possible)",
          {{"--rate", "N", "Publish N events a second"},
           {"--speed", "X", "Follow the events' own times, X times as fast"}}};
}

absl::StatusOr<Pacer::Options> ReadPace(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--rate", "--speed"));
  Pacer::Options options;
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--rate", ParsePositive, options.rate));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--speed", ParsePositive, options.speed));
  return options;
}

}  // namespace dquob::cli
