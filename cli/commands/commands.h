// The subcommands, each defined in the file of its name.
#ifndef DQUOB_CLI_COMMANDS_COMMANDS_H_
#define DQUOB_CLI_COMMANDS_COMMANDS_H_

#include <vector>

#include "cli/options/command.h"

namespace dquob::cli {

Command RunCommand();
Command PubCommand();
Command SubCommand();
Command ServeCommand();
Command RulesCommand();
Command LsCommand();
Command ExplainCommand();
Command StatsCommand();
Command TopCommand();
Command RecordCommand();
Command ReplayCommand();
Command KeygenCommand();
Command DemoCommand();
Command CompletionCommand();

// In the order of the help. It is defined in main.cc.
std::vector<Command> AllCommands();

}  // namespace dquob::cli

#endif  // DQUOB_CLI_COMMANDS_COMMANDS_H_
