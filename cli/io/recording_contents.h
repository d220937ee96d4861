#ifndef DQUOB_CLI_IO_RECORDING_CONTENTS_H_
#define DQUOB_CLI_IO_RECORDING_CONTENTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/recording.h"

namespace dquob::cli {

struct ListedTopic {
  Topic topic;
  uint64_t events = 0;
};

struct RecordingContents {
  std::vector<ListedTopic> topics;
  std::string span;  // "from TIME to TIME", or empty if there is no event.
  bool damaged = false;
};

// From the recording's summary. Without one it reads the whole file, and warns of each fault.
absl::StatusOr<RecordingContents> ReadContents(const std::string& path);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_RECORDING_CONTENTS_H_
