// `NAME=FILE` and the options that say how to read and publish it.
#ifndef DQUOB_CLI_OPTIONS_INPUT_OPTIONS_H_
#define DQUOB_CLI_OPTIONS_INPUT_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/options/command.h"
#include "cli/options/netcdf_options.h"
#include "dquob/recording.h"
#include "schemas/formats/text/reader.h"

namespace dquob::cli {

struct InputOptions {
  std::string name;
  std::string path;
  ReadOptions read;
  std::optional<RecordingReaderOptions> recording;  // If it is one.
  std::optional<NetcdfOptions> netcdf;              // Likewise.
  // Expressions; empty if not given.
  std::string time;
  std::string step;
  std::optional<absl::Duration> lateness;
  std::optional<int64_t> step_lateness;
  bool retain = false;
  std::string retain_key;
};

OptionGroup InputGroup();
// The flags of the readers themselves.
OptionGroup TextGroup();
Option RetainOption();

// One for each word, with its schema loaded if one is named.
absl::StatusOr<std::vector<InputOptions>> ReadInputOptions(const Arguments& arguments);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_INPUT_OPTIONS_H_
