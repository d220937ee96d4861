#include "cli/io/recording_contents.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "base/status.h"
#include "cli/io/console.h"
#include "schemas/timestamp.h"
#include "store/mcap/source.h"
#include "store/mcap/summary.h"

namespace dquob::cli {
namespace {

std::string SpanOf(int64_t first_ns, int64_t last_ns, bool zero_may_be_earlier) {
  const auto spell = [&](int64_t time_ns) {
    return Cat(FormatTimestamp(time_ns), time_ns == 0 && zero_may_be_earlier ? " or earlier" : "");
  };
  return Cat("from ", spell(first_ns), " to ", spell(last_ns));
}

// False, with nothing changed, if the summary does not have the counts.
bool CountFromSummary(const std::string& path, RecordingContents& contents) {
  if (!mcap::StartsAsMcap(path)) return false;
  const auto source = mcap::Source::Open(path, nullptr);
  if (!source.ok()) return false;
  const std::optional<mcap::Summary> summary = mcap::ReadSummary(**source, {});
  if (!summary || !summary->statistics) return false;
  const mcap::Statistics& statistics = *summary->statistics;
  if (statistics.messages == 0) return true;
  if (statistics.by_channel.empty()) return false;
  for (const auto& [channel, count] : statistics.by_channel) {
    const size_t topic = summary->catalog.TopicOf(channel).value_or(SIZE_MAX);
    if (topic < contents.topics.size()) contents.topics[topic].events += count;
  }
  contents.span =
      SpanOf(statistics.first_ns, statistics.last_ns, summary->catalog.mentions_notes());
  return true;
}

absl::Status CountByReading(RecordingReader& reader, RecordingContents& contents) {
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
  while (true) {
    DQUOB_ASSIGN_OR_RETURN(const std::optional<RecordedItem> next, reader.Next());
    if (!next) break;
    const Event* event = next->item.event();
    if (event == nullptr) continue;
    ++contents.topics[next->topic].events;
    first_ns = std::min(first_ns, event->envelope.time_ns);
    last_ns = std::max(last_ns, event->envelope.time_ns);
  }
  if (first_ns <= last_ns) contents.span = SpanOf(first_ns, last_ns, /*zero_may_be_earlier=*/false);
  contents.damaged = reader.damaged();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RecordingContents> ReadContents(const std::string& path) {
  // A stated lateness spares another program's file the pass that measures its disorder.
  const RecordingReaderOptions options = {
      .lateness = absl::ZeroDuration(), .on_warning = Warn, .on_read = ShowReading};
  DQUOB_ASSIGN_OR_RETURN(RecordingReader reader, RecordingReader::Open(path, options));
  RecordingContents contents;
  for (const Topic& topic : reader.topics()) contents.topics.push_back({topic});
  if (!CountFromSummary(path, contents)) DQUOB_RETURN_IF_ERROR(CountByReading(reader, contents));
  ClearProgress();
  return contents;
}

}  // namespace dquob::cli
