#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_node.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "cli/io/recording_contents.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "dquob/node.h"
#include "dquob/recording.h"
#include "dquob/report.h"
#include "dquob/rule.h"
#include "introspect/window_channels.h"
#include "schemas/formats/text/escape.h"
#include "store/mcap/source.h"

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

std::string AsJson(const ListedTopic& listed) {
  const Topic& topic = listed.topic;
  JsonObject json;
  json.Text("name", topic.name);
  if (topic.problem.ok()) {
    json.Count("events", listed.events)
        .Text("type", topic.schema.name())
        .Text("schema", topic.schema.ToText());
  } else {
    json.Text("problem", ToStd(topic.problem.message()));
  }
  return Cat(json.ToString(), "\n");
}

std::string AsText(const ListedTopic& listed) {
  const Topic& topic = listed.topic;
  if (!topic.problem.ok()) return Cat(Printable(ToStd(topic.problem.message())), "\n");
  return Cat(Printable(topic.name), ": ", Counted(listed.events, "event"), " of ",
             Printable(topic.schema.name()), "\n",
             Indented(PrintableLines(topic.schema.ToText()), 2));
}

template <typename Entry>
absl::StatusOr<ExitCode> PrintEach(const std::vector<Entry>& entries, const Arguments& arguments) {
  std::string out;
  for (const Entry& entry : entries) {
    out += arguments.Has("--json") ? AsJson(entry) : Cat(out.empty() ? "" : "\n", AsText(entry));
  }
  return PrintResult(out);
}

absl::StatusOr<ExitCode> ListTopics(const std::string& path, const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  DQUOB_ASSIGN_OR_RETURN(const RecordingContents contents, ReadContents(path));
  if (contents.topics.empty()) Inform(Cat(path, " has no topics"));
  if (!contents.span.empty() && !arguments.Has("--json")) {
    DQUOB_RETURN_IF_ERROR(Print(Cat("recorded ", contents.span, "\n\n")));
  }
  DQUOB_ASSIGN_OR_RETURN(const ExitCode code, PrintEach(contents.topics, arguments));
  return contents.damaged ? ExitCode::kIncomplete : code;
}

absl::StatusOr<ExitCode> Ls(const Arguments& arguments) {
  const std::string word = arguments.words.empty() ? "" : arguments.words[0];
  if (word == "-" || word.ends_with(".mcap") || mcap::StartsAsMcap(word))
    return ListTopics(word, arguments);
  DQUOB_ASSIGN_OR_RETURN(const Target target, ReadTarget(arguments));
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  DQUOB_ASSIGN_OR_RETURN(const auto client, RunningNode::StartClient(arguments));
  DQUOB_ASSIGN_OR_RETURN(std::vector<ChannelInfo> channels, client->node().Channels(target));
  if (!arguments.Has("--all")) {
    std::erase_if(channels, [](const ChannelInfo& channel) { return IsSystemName(channel.name); });
  }
  if (channels.empty()) Inform(Cat(target.endpoint, " has no channels yet"));
  return PrintEach(channels, arguments);
}

}  // namespace

Command LsCommand() {
  return {
      .name = "ls",
      .summary = "List a node's channels, or a recording's topics, and their schemas",
      .usage = {"EP [OPTION...]", "FILE.mcap [--json]"},
      .details =
          "The list has the node's own channels, its rules, and those that it relays. With --json, "
          "each is one line. A recording's has its span of time, and the events in each topic.",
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
