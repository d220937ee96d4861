#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/names.h"
#include "base/option_names.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/io/console.h"
#include "cli/io/help.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/options/parser.h"

namespace dquob::cli {
namespace {

ExitCode ExitCodeOf(const absl::Status& error) {
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kUnimplemented:
    case absl::StatusCode::kResourceExhausted:
      return ExitCode::kBadRequest;
    default:
      return ExitCode::kFailed;
  }
}

absl::StatusOr<const Command*> FindCommand(const std::vector<Command>& commands,
                                           const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return &command;
    names.push_back(command.name);
  }
  return Invalid("there is no command '", name, "'", Suggestion(name, names),
                 "\nTry 'dquob --help'.");
}

absl::StatusOr<ExitCode> Dispatch(std::span<const std::string> words) {
  const std::vector<Command> commands = AllCommands();
  if (words.empty()) return Invalid("a command is needed\n\n", Overview(commands));
  if (words[0] == "--version") return PrintResult("dquob " DQUOB_VERSION "\n");
  const bool wants_help = words[0] == "--help" || words[0] == "-h" || words[0] == "help";
  if (wants_help && words.size() == 1) return PrintResult(Overview(commands));

  DQUOB_ASSIGN_OR_RETURN(const Command* command, FindCommand(commands, words[wants_help ? 1 : 0]));
  if (wants_help) return PrintResult(Help(*command));
  const absl::StatusOr<Arguments> arguments = ParseArguments(*command, words.subspan(1));
  if (!arguments.ok()) {
    return Invalid(arguments.status().message(), "\nTry 'dquob ", command->name, " --help'.");
  }
  return arguments->Has("--help") ? PrintResult(Help(*command)) : command->run(*arguments);
}

// ZeroMQ allocates each large message that it receives. By default glibc hands such memory back to
// the kernel at once, and faulting it in again costs more than receiving it. Having once freed a
// block of this size, glibc keeps up to twice as much. Unlike mallopt, this overrides no setting in
// the user's environment.
void LetTheAllocatorKeepMessages() {
  constexpr size_t kBlockBytes = size_t{31} << 20;
  void* volatile block = std::malloc(kBlockBytes);
  std::free(block);
}

ExitCode Main(std::span<const std::string> words) {
  SetFrontEnd(FrontEnd::kCommandLine);
  LetTheAllocatorKeepMessages();
  ReserveStandardStreams();
  const SignalWatcher signals;
  const absl::StatusOr<ExitCode> outcome = Dispatch(words);
  ClearProgress();
  if (outcome.ok()) return *outcome;
  if (Interrupted()) DieOfSignal();
  if (IsClosedOutput(outcome.status())) return ExitCode::kComplete;
  Report(outcome.status());
  return ExitCodeOf(outcome.status());
}

}  // namespace

std::vector<Command> AllCommands() {
  return {RunCommand(),    PubCommand(),     SubCommand(),   ServeCommand(),     RulesCommand(),
          LsCommand(),     ExplainCommand(), StatsCommand(), TopCommand(),       RecordCommand(),
          ReplayCommand(), KeygenCommand(),  DemoCommand(),  CompletionCommand()};
}

}  // namespace dquob::cli

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  return static_cast<int>(dquob::cli::Main(words));
}
