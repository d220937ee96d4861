#ifndef DQUOB_CLI_OPTIONS_PARAMETERS_H_
#define DQUOB_CLI_OPTIONS_PARAMETERS_H_

#include "absl/status/statusor.h"
#include "cli/options/command.h"
#include "dquob/parameter.h"

namespace dquob::cli {

// Reads each `--param NAME=VALUE`, and each `--param NAME[]=A,B`, which adds to a list.
absl::StatusOr<Parameters> ReadParameters(const Arguments& arguments);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_PARAMETERS_H_
