#include "tests/mcap/support.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include "base/status.h"
#include "tests/support/samples.h"

namespace dquob::mcap {

TempPath::TempPath() : path_(std::filesystem::temp_directory_path() / "dquob-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) std::abort();
  path_ += "/file.mcap";
}

TempPath::~TempPath() { std::filesystem::remove_all(std::filesystem::path(path_).parent_path()); }

void TempPath::Set(std::string_view content) const {
  // Some file systems flush a file that is truncated and written again.
  std::filesystem::remove(path_);
  std::ofstream(path_, std::ios::binary) << content;
}

std::string ContentOf(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::string Describe(const Item& item) {
  if (const Event* event = item.event()) {
    const Envelope& envelope = event->envelope;
    return Cat(event->record.ToJson(), " time ", envelope.time_ns,
               envelope.late_time ? " late" : "", " step ", envelope.step,
               envelope.late_step ? " late" : "", " seq ", envelope.sequence, " from ",
               envelope.producer.name(), "/", envelope.producer.epoch());
  }
  if (const Gap* gap = item.gap()) {
    return Cat("gap: reason ", static_cast<int>(gap->reason), ", count ",
               gap->count ? Cat(*gap->count) : "unknown", ", ", gap->detail);
  }
  if (const End* end = item.end()) return Cat("end: ", end->status.ToString());
  return Spell(item);
}

Event SampleAt(int64_t time_ns, int64_t n) {
  return {{time_ns, n, static_cast<uint64_t>(n), Producer("rig", 7)}, Sample(n)};
}

absl::StatusOr<Reading> ReadAll(const std::string& path, RecordingReaderOptions options) {
  Reading reading;
  options.on_warning = [&](std::string_view message) { reading.warnings += Cat(message, "\n"); };
  DQUOB_ASSIGN_OR_RETURN(RecordingReader reader, RecordingReader::Open(path, options));
  while (true) {
    DQUOB_ASSIGN_OR_RETURN(std::optional<RecordedItem> next, reader.Next());
    if (!next) break;
    reading.streams[reader.topics()[next->topic].name].push_back(Describe(next->item));
    reading.items.push_back(*std::move(next));
  }
  reading.damaged = reader.damaged();
  return reading;
}

}  // namespace dquob::mcap
