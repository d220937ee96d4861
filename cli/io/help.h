#ifndef DQUOB_CLI_IO_HELP_H_
#define DQUOB_CLI_IO_HELP_H_

#include <span>
#include <string>

#include "cli/options/command.h"

namespace dquob::cli {

// The text of `dquob --help`.
std::string Overview(std::span<const Command> commands);

// The text of `dquob COMMAND --help`.
std::string Help(const Command& command);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_HELP_H_
