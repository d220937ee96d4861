#ifndef DQUOB_CLI_OPTIONS_RECORDING_OPTIONS_H_
#define DQUOB_CLI_OPTIONS_RECORDING_OPTIONS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "cli/options/command.h"
#include "dquob/recording.h"

namespace dquob::cli {

// --since and --until.
std::vector<Option> TimeRangeOptions();

// Reads those, and the limit on events.
absl::StatusOr<RecordingReaderOptions> ReadRecordingOptions(const Arguments& arguments);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_RECORDING_OPTIONS_H_
