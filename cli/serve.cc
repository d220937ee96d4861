#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/running_node.h"
#include "dquob/node.h"
#include "dquob/rule.h"
#include "schemas/status.h"

namespace dquob::cli {
namespace {

absl::StatusOr<ExitCode> Serve(const Arguments& arguments) {
  if (!arguments.Has("--listen")) return Invalid("an endpoint is needed: give --listen EP");
  std::optional<Query> rules;
  if (HasQuery(arguments)) {
    DQUOB_ASSIGN_OR_RETURN(rules, ReadQuery(arguments));
  }
  DQUOB_ASSIGN_OR_RETURN(NodeOptions options, ReadNodeOptions(arguments));
  options.upstreams = arguments.All("--from");
  options.state_dir = arguments.One("--state").value_or("");
  if (arguments.Has("--state") && options.state_dir.empty()) {
    return Invalid("--state: the name of a folder is needed");
  }
  options.accept_rules = true;
  options.accept_channels = true;

  DQUOB_ASSIGN_OR_RETURN(const auto running, RunningNode::Start(options, arguments));
  if (rules) {
    const DeployOptions deploy = {.target = {.timeout = absl::InfiniteDuration()},
                                  .parameters = rules->parameters,
                                  .origin = rules->origin};
    absl::Status deployed = running->node().Deploy(rules->text, deploy).status();
    if (!deployed.ok() && !Interrupted()) return deployed;
  }
  // A signal is the one way to end a service, so it is no failure.
  Sleep(absl::InfiniteDuration()).IgnoreError();
  return ExitCode::kComplete;
}

}  // namespace

Command ServeCommand() {
  const OptionGroup serving = {
      "Serving",
      {ListenOption(),
       {"--from", "EP", "A node whose channels this one offers as its own", /*repeats=*/true},
       {"--state", "DIR", "A folder that keeps the deployed rules across a restart"},
       InsecureOption()}};
  return {
      .name = "serve",
      .summary = "Run a relay or hub until it is signalled",
      .usage = {"--listen EP [--from EP]... [--state DIR] [-e TEXT | -f FILE] [OPTION...]"},
      .details =
          "It relays the channels of the nodes named in --from, reading each upstream event once "
          "however many subscribers want it. It hosts the channels that 'dquob pub --to' pushes, "
          "and runs the rules that 'dquob rules' adds. The query's CREATE statements are deployed "
          "as soon as the channels that they read appear. Rules outlive their producers, and start "
          "afresh with the next.",
      .examples = R"(dquob serve --listen tcp://127.0.0.1:7400
dquob serve --listen tcp://127.0.0.1:7401 --from tcp://127.0.0.1:7400 \
    -e 'CREATE VIEW late AS SELECT * FROM flights WHERE dep_delay > 60')",
      .groups = {serving, QueryGroup(), KeyGroup(Links::kBoth), NodeGroup(), MetricsGroup()},
      .run = Serve,
  };
}

}  // namespace dquob::cli
