#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_node.h"
#include "cli/demo/atmosphere.h"
#include "cli/demo/scenes.h"
#include "cli/io/console.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "cli/options/values.h"

namespace dquob::cli {
namespace {

constexpr uint64_t kMaxDays = 100'000;

// Where the build leaves the example actions, seen from the tool itself.
absl::StatusOr<std::string> ExampleActions() {
  std::error_code error;
  const std::filesystem::path tool = std::filesystem::canonical("/proc/self/exe", error);
  const std::filesystem::path folder = tool.parent_path().parent_path() / "examples" / "actions";
  if (std::filesystem::is_directory(folder, error)) return folder.string();
  return Invalid("the ppm2ppb action is not in ", folder.string(),
                 "; name its folder with --actions DIR");
}

absl::StatusOr<ExitCode> Demo(const Arguments& arguments) {
  uint64_t days = 100;
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--days", ParseCount, days));
  if (days < 1 || days > kMaxDays) return Invalid("--days: expected 1 to ", kMaxDays);
  if (arguments.Has("--listen")) {
    DQUOB_ASSIGN_OR_RETURN(const NodeOptions options, ReadNodeOptions(arguments));
    DQUOB_ASSIGN_OR_RETURN(const auto running, RunningNode::Start(options));
    DQUOB_RETURN_IF_ERROR(demo::Broadcast(
        running->node(), arguments.Has("--days") ? std::optional(days) : std::nullopt));
    return ExitCode::kComplete;
  }

  using demo::Atmosphere;
  DQUOB_RETURN_IF_ERROR(Print(absl::StrFormat(
      "A model of the atmosphere publishes its ozone, a %d x %d x %d grid, every two\n"
      "model hours. A viewer subscribes over loopback TCP.\n\n",
      Atmosphere::kLongitudes, Atmosphere::kLatitudes, Atmosphere::kLevels)));
  DQUOB_RETURN_IF_ERROR(demo::ShowPlacement(static_cast<int>(days)));

  const auto given = arguments.One("--actions");
  DQUOB_ASSIGN_OR_RETURN(const std::string actions_dir, given ? *given : ExampleActions());
  DQUOB_RETURN_IF_ERROR(demo::ShowRegion(actions_dir));
  return ExitCode::kComplete;
}

}  // namespace

Command DemoCommand() {
  return {
      .name = "demo",
      .summary = "Run a built-in atmospheric model and filter its stream",
      .usage = {"[OPTION...]"},
      .details =
          "It needs no files. A viewer filters the model's grids at the source and then at the "
          "sink, and prints events, bytes and latency for both. It then deploys a rule that cuts "
          "out a region and converts it, and moves the region while the model runs. With --listen, "
          "it only publishes the model, as the channel 'atmosphere', for a viewer of your own.",
      .examples = "dquob demo\ndquob demo --days 365\ndquob demo --listen tcp://127.0.0.1:7400",
      .groups = {{"Options",
                  {{"--days", "N", "Model days (default 100; with --listen, no end)"},
                   ListenOption(),
                   InsecureOption(),
                   {"--actions", "DIR",
                    "The folder of the ppm2ppb plug-in (default: ../examples/actions, from the "
                    "folder of this program)"}}}},
      .run = Demo,
  };
}

}  // namespace dquob::cli
