// Splits a command line by a command's table of options.
#ifndef DQUOB_CLI_OPTIONS_PARSER_H_
#define DQUOB_CLI_OPTIONS_PARSER_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "cli/options/command.h"

namespace dquob::cli {

// `words` follow the command's name. Every command has the flag `--help`.
absl::StatusOr<Arguments> ParseArguments(const Command& command,
                                         std::span<const std::string> words);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_PARSER_H_
