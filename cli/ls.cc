#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/format.h"
#include "cli/options.h"
#include "cli/running_node.h"
#include "dquob/node.h"
#include "dquob/report.h"
#include "dquob/rule.h"
#include "introspect/window_channels.h"
#include "schemas/output/escape.h"
#include "schemas/status.h"

namespace dquob::cli {
namespace {

std::string AsJson(const ChannelInfo& channel) {
  JsonObject json;
  json.Text("name", channel.name)
      .Text("origin", channel.origin)
      .Count("hops", channel.hops)
      .Flag("is_rule", channel.is_rule)
      .Flag("allow_blocking", channel.allow_blocking)
      .Text("type", channel.schema.name())
      .Text("schema", channel.schema.ToText());
  return Cat(json.ToString(), "\n");
}

std::string AsText(const ChannelInfo& channel) {
  const std::string heading =
      Cat(channel.name, ": ", channel.is_rule ? "a rule on " : "published by ", channel.origin,
          channel.hops > 0 ? Cat(", through ", Counted(channel.hops, "relay")) : "",
          channel.allow_blocking ? ", blocking allowed" : "");
  return Cat(Printable(heading), "\n", Indented(PrintableLines(channel.schema.ToText()), 2));
}

absl::StatusOr<ExitCode> Ls(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(const Target target, ReadTarget(arguments));
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  DQUOB_ASSIGN_OR_RETURN(const auto client, RunningNode::StartClient(arguments));
  DQUOB_ASSIGN_OR_RETURN(std::vector<ChannelInfo> channels, client->node().Channels(target));
  if (!arguments.Has("--all")) {
    std::erase_if(channels, [](const ChannelInfo& channel) { return IsSystemName(channel.name); });
  }
  if (channels.empty()) Inform(Cat(target.endpoint, " has no channels yet"));
  std::string out;
  for (const ChannelInfo& channel : channels) {
    out +=
        arguments.Has("--json") ? AsJson(channel) : Cat(out.empty() ? "" : "\n", AsText(channel));
  }
  return PrintResult(out);
}

}  // namespace

Command LsCommand() {
  return {
      .name = "ls",
      .summary = "List a node's channels and their schemas",
      .usage = {"EP [OPTION...]"},
      .details =
          "The list has the node's own channels, its rules, and those that it relays. With --json, "
          "each is one line.",
      .examples = "dquob ls tcp://127.0.0.1:7400",
      .takes_words = true,
      .groups = {KeyGroup(Links::kConnects),
                 {"Options",
                  {{"--all", "", "List the node's housekeeping channels too, last"},
                   JsonOption(),
                   TimeoutOption()}}},
      .run = Ls,
  };
}

}  // namespace dquob::cli
