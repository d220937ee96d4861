#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_node.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "dquob/node.h"
#include "dquob/report.h"
#include "dquob/rule.h"
#include "schemas/formats/text/escape.h"

namespace dquob::cli {
namespace {

absl::StatusOr<ExitCode> Add(Node& node, const Target& target, const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(const Query query, ReadQuery(arguments));
  const DeployOptions options = {
      .target = target, .parameters = query.parameters, .text_name = query.text_name};
  DQUOB_ASSIGN_OR_RETURN(const std::vector<Rule> rules, node.Deploy(query.text, options));
  std::string names;
  for (const Rule& rule : rules) names += Cat(Printable(rule.name()), "\n");
  return PrintResult(names);
}

absl::StatusOr<ExitCode> List(Node& node, const Target& target, bool as_json) {
  DQUOB_ASSIGN_OR_RETURN(const NodeStats stats, node.Stats(target));
  std::string json_lines;
  std::vector<std::vector<std::string>> rows = {{"RULE", "STATE", "TEXT"}};
  for (const RuleStats& rule : stats.rules) {
    JsonObject json;
    json.Text("name", rule.name).Flag("enabled", rule.enabled).Text("text", rule.text);
    if (!rule.waiting.empty()) json.Text("waiting", rule.waiting);
    json_lines += Cat(json.ToString(), "\n");
    const char* state = !rule.enabled ? "disabled" : rule.waiting.empty() ? "enabled" : "waiting";
    rows.push_back({rule.name, state, OneLine(rule.text)});
    if (!rule.waiting.empty()) rows.push_back({"", "", Cat("-- ", OneLine(rule.waiting))});
  }
  return PrintResult(as_json ? json_lines : FormatTable("<<<", std::move(rows)));
}

absl::StatusOr<ExitCode> ActOn(Rule& rule, const std::string& verb) {
  if (verb == "explain") {
    DQUOB_ASSIGN_OR_RETURN(const std::string plan, rule.Explain());
    return PrintResult(Indented(PrintableLines(plan), 0));
  }
  DQUOB_RETURN_IF_ERROR(verb == "drop"     ? rule.Remove()
                        : verb == "enable" ? rule.Enable()
                                           : rule.Disable());
  return ExitCode::kComplete;
}

absl::StatusOr<ExitCode> Rules(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(const Target target, ReadTarget(arguments));
  const std::vector<std::string> verbs = {"add", "list", "drop", "enable", "disable", "explain"};
  const std::string verb = arguments.words.size() > 1 ? arguments.words[1] : "";
  if (std::ranges::find(verbs, verb) == verbs.end()) {
    return Invalid("after the endpoint, give one of ", absl::StrJoin(verbs, ", "),
                   verb.empty() ? "" : Suggestion(verb, verbs));
  }
  const bool takes_name = verb != "add" && verb != "list";
  if (takes_name && arguments.words.size() < 3) return Invalid(verb, " needs the name of a rule");
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, takes_name ? 3 : 2));
  if (verb != "add" && HasQuery(arguments)) return Invalid("only add takes a query");

  DQUOB_ASSIGN_OR_RETURN(const auto client, RunningNode::StartClient(arguments));
  if (verb == "add") return Add(client->node(), target, arguments);
  if (verb == "list") return List(client->node(), target, arguments.Has("--json"));
  DQUOB_ASSIGN_OR_RETURN(Rule rule, client->node().FindRule(arguments.words[2], target));
  return ActOn(rule, verb);
}

}  // namespace

Command RulesCommand() {
  return {
      .name = "rules",
      .summary = "Add, list, switch and drop the rules of a running node",
      .usage = {"EP add (-e TEXT | -f FILE)", "EP list [--json]",
                "EP drop|enable|disable|explain NAME"},
      .details =
          "A rule's results form a channel with the rule's name. 'add' deploys every CREATE "
          "statement of the query, or none, and prints their names. CREATE OR REPLACE swaps a rule "
          "between two events. Rules outlive this command.",
      .examples = R"(dquob rules tcp://127.0.0.1:7400 add \
    -e 'CREATE OR REPLACE RULE late IF SELECT * FROM flights WHERE dep_delay > 60'
dquob rules tcp://127.0.0.1:7400 disable late)",
      .takes_words = true,
      .groups = {QueryGroup(),
                 {"Options", {JsonOption(), TimeoutOption(), LimitOption()}},
                 KeyGroup(Links::kConnects)},
      .run = Rules,
  };
}

}  // namespace dquob::cli
