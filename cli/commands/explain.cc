#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_node.h"
#include "cli/io/console.h"
#include "cli/io/feed.h"
#include "cli/io/format.h"
#include "cli/options/command.h"
#include "cli/options/input_options.h"
#include "cli/options/options.h"
#include "cli/options/pacer.h"
#include "dquob/node.h"
#include "dquob/report.h"
#include "dquob/subscription.h"

namespace dquob::cli {
namespace {

absl::StatusOr<Plan> PlanOnFiles(const Arguments& arguments, Node& node, const Query& query,
                                 SubscribeOptions options) {
  DQUOB_ASSIGN_OR_RETURN(const std::unique_ptr<Feed> feed, Feed::Create(arguments));
  DQUOB_RETURN_IF_ERROR(feed->Advertise(node, {.allow_blocking = true, .own_clock = true}));
  options.timeout = absl::ZeroDuration();
  absl::StatusOr<Plan> plan = node.Explain(query.text, options);
  if (!plan.ok()) return feed->Annotated(plan.status());
  return plan;
}

absl::StatusOr<ExitCode> Explain(const Arguments& arguments) {
  const bool on_files = !arguments.words.empty();
  if (on_files == arguments.Has("--from")) return Invalid("give either NAME=FILE or --from EP");
  DQUOB_ASSIGN_OR_RETURN(const Query query, ReadQuery(arguments));
  DQUOB_ASSIGN_OR_RETURN(const SubscribeOptions options, ReadSubscribeOptions(arguments, query));
  DQUOB_ASSIGN_OR_RETURN(const NodeOptions node_options, ReadNodeOptions(arguments));

  DQUOB_ASSIGN_OR_RETURN(const auto running, RunningNode::Start(node_options));
  Node& node = running->node();
  DQUOB_ASSIGN_OR_RETURN(const Plan plan, on_files ? PlanOnFiles(arguments, node, query, options)
                                                   : node.Explain(query.text, options));
  return PrintResult(
      Indented(PrintableLines(arguments.Has("--dot") ? plan.ToDot() : plan.ToText()), 0));
}

}  // namespace

Command ExplainCommand() {
  const OptionGroup output = {"Output", {{"--dot", "", "Print the plan as a Graphviz graph"}}};
  return {
      .name = "explain",
      .summary = "Show how a query would run, and where",
      .usage = {"NAME=FILE... (-e TEXT | -f FILE) [OPTION...]",
                "--from EP... (-e TEXT | -f FILE) [OPTION...]"},
      .details =
          "It compiles the query as 'dquob run' or 'dquob sub' would, and prints each step with "
          "the node that would run it. No event is published, and no subscription is made.",
      .examples = R"(dquob explain air=air.csv -e 'SELECT site FROM air WHERE ppb > 70'
dquob explain --from tcp://127.0.0.1:7401 -f region.sql --dot | dot -Tsvg >plan.svg)",
      .takes_words = true,
      .groups = {QueryGroup(), output, SubscribeGroup(), InputGroup(), TextGroup(), PaceGroup(),
                 KeyGroup(Links::kConnects), NodeGroup()},
      .run = Explain,
  };
}

}  // namespace dquob::cli
