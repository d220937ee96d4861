#include "cli/options/recording_options.h"

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "cli/options/options.h"
#include "cli/options/values.h"
#include "dquob/limits.h"
#include "schemas/timestamp.h"

namespace dquob::cli {
namespace {

absl::StatusOr<int64_t> ParseEventTime(std::string_view text) {
  if (const std::optional<int64_t> time_ns = ParseTimestamp(text)) return *time_ns;
  if (int64_t time_ns = 0; absl::SimpleAtoi(ToAbsl(text), &time_ns)) {
    const std::optional<EpochReading> likely = ReadAsCoarserUnit(time_ns);
    if (!likely) return time_ns;
    return Invalid("an integer counts nanoseconds, but ", text, " looks like ", likely->unit,
                   " since 1970; write ", FormatTimestamp(likely->nanoseconds),
                   ", or for nanoseconds ", FormatTimestamp(time_ns));
  }
  return Invalid("expected a time such as 2024-05-01T12:00:00Z, or integer nanoseconds, not '",
                 text, "'");
}

}  // namespace

std::vector<Option> TimeRangeOptions() {
  return {{"--since", "TIME", "Leave out a recording's events before this timestamp"},
          {"--until", "TIME", "Leave out those at it or after; either may be integer nanoseconds"}};
}

absl::StatusOr<RecordingReaderOptions> ReadRecordingOptions(const Arguments& arguments) {
  RecordingReaderOptions options;
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--since", ParseEventTime, options.since_ns));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--until", ParseEventTime, options.until_ns));
  if (arguments.Has("--limit")) {
    DQUOB_ASSIGN_OR_RETURN(const NodeOptions node, ReadNodeOptions(arguments));
    const uint64_t usual = Limits().event_bytes;
    if (node.limits.event_bytes > usual) options.max_chunk_bytes += node.limits.event_bytes - usual;
  }
  return options;
}

}  // namespace dquob::cli
