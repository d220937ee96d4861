#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_node.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "cli/options/stored_options.h"
#include "cli/options/values.h"
#include "dquob/node.h"
#include "dquob/rule.h"

namespace dquob::cli {
namespace {

absl::StatusOr<ExitCode> Work(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--group", "--partition"));
  if (arguments.Has("--state")) return Invalid("--state: a worker keeps its state on JetStream");
  DQUOB_ASSIGN_OR_RETURN(const Query query, ReadQuery(arguments));
  WorkOptions work = {.from = arguments.All("--from"),
                      .to = arguments.One("--to").value_or(""),
                      .group = arguments.One("--group").value_or(""),
                      .parameters = query.parameters,
                      .text_name = query.text_name};
  if (arguments.Has("--group") && work.group.empty()) return Invalid("--group: a name is needed");
  DQUOB_ASSIGN_OR_RETURN(work.partition, ReadPartition(arguments));
  DQUOB_ASSIGN_OR_RETURN(work.store, ReadStoreOptions(arguments));
  DQUOB_ASSIGN_OR_RETURN(const NodeOptions options, ReadNodeOptions(arguments));

  DQUOB_ASSIGN_OR_RETURN(const auto running, RunningNode::Start(options, arguments));
  absl::Status failure = running->node().Work(query.text, work);
  if (!Interrupted()) return failure;
  return ExitCode::kComplete;
}

absl::StatusOr<ExitCode> Serve(const Arguments& arguments) {
  if (arguments.Has("--to") || arguments.Has("--group") || arguments.Has("--partition")) {
    return Work(arguments);
  }
  for (const Option& option : StoreGroup(/*can_partition=*/false).options) {
    if (arguments.Has(option.name)) return Invalid(option.name, ": it needs --to nats://...");
  }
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
                                  .text_name = rules->text_name,
                                  .independent = true};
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
       {"--from", "EP", "A node, or nats:// servers, whose channels this one offers",
        /*repeats=*/true},
       {"--state", "DIR", "A folder that keeps the deployed rules across a restart"},
       InsecureOption()}};
  const OptionGroup working = {
      "Working on JetStream",
      {{"--to", "EP", "The nats:// servers that store the results (default: the first --from)"},
       {"--group", "NAME", "Share a stateless rule's events with all who give this name"},
       PartitionOption()}};
  return {
      .name = "serve",
      .summary = "Run a relay, hub or worker until it is signalled",
      .usage = {"--listen EP [--from EP]... [--state DIR] [-e TEXT | -f FILE] [OPTION...]",
                "--from EP [--to EP] [--group NAME | --partition I/N] (-e TEXT | -f FILE)"},
      .details =
          "It relays the channels of the nodes named in --from, reading each upstream event once "
          "however many subscribers want it. It hosts the channels that 'dquob pub --to' pushes, "
          "and runs the rules that 'dquob rules' adds. Each CREATE statement of the query starts "
          "as soon as the channels that it reads appear. Rules outlive their producers, and start "
          "afresh with the next. With --to, --group or --partition it is a worker instead: it "
          "reads channels that are stored on JetStream, and stores each result of the last "
          "statement once, even across a crash.",
      .examples = R"(dquob serve --listen tcp://127.0.0.1:7400
dquob serve --listen tcp://127.0.0.1:7401 --from tcp://127.0.0.1:7400 \
    -e 'CREATE VIEW late AS SELECT * FROM flights WHERE dep_delay > 60'
dquob serve --from nats://127.0.0.1:4222 --group late -f late.sql)",
      .groups = {serving, working, StoreGroup(/*can_partition=*/false), QueryGroup(),
                 KeyGroup(Links::kBoth), NodeGroup(), MetricsGroup()},
      .run = Serve,
  };
}

}  // namespace dquob::cli
