#ifndef DQUOB_CLI_OPTIONS_PACER_H_
#define DQUOB_CLI_OPTIONS_PACER_H_

#include "absl/status/statusor.h"
#include "channels/pacer.h"
#include "cli/options/command.h"

namespace dquob::cli {

OptionGroup PaceGroup();
absl::StatusOr<Pacer::Options> ReadPace(const Arguments& arguments);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_PACER_H_
