#ifndef DQUOB_CLI_OPTIONS_RECORDING_OPTIONS_H_
#define DQUOB_CLI_OPTIONS_RECORDING_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/options/command.h"
#include "dquob/recording.h"

namespace dquob::cli {

// --since and --until.
std::vector<Option> TimeRangeOptions();

// Reads those, and the limit on events.
absl::StatusOr<RecordingReaderOptions> ReadRecordingOptions(const Arguments& arguments);

// An `on_read` that draws a bar, and stops the reading at Ctrl-C.
bool ShowReading(uint64_t done, std::optional<uint64_t> total);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_RECORDING_OPTIONS_H_
