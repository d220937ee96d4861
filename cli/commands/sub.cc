#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_node.h"
#include "cli/io/console.h"
#include "cli/io/interrupt.h"
#include "cli/io/results.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "cli/options/stored_options.h"
#include "dquob/node.h"
#include "dquob/subscription.h"
#include "quoblet/subscriptions/placement_name.h"

namespace dquob::cli {
namespace {

absl::Status Receive(const Arguments& arguments, Results& results) {
  if (!arguments.Has("--from")) return Invalid("a node to subscribe to is needed: give --from EP");
  DQUOB_ASSIGN_OR_RETURN(const Query query, ReadQuery(arguments));
  DQUOB_ASSIGN_OR_RETURN(SubscribeOptions options, ReadSubscribeOptions(arguments, query));
  DQUOB_RETURN_IF_ERROR(ReadHistory(arguments, options));
  DQUOB_RETURN_IF_ERROR(ReadRejoin(arguments, options));
  DQUOB_RETURN_IF_ERROR(ReadFollow(arguments, options));
  DQUOB_ASSIGN_OR_RETURN(const NodeOptions node_options, ReadNodeOptions(arguments));

  DQUOB_ASSIGN_OR_RETURN(const auto running,
                         RunningNode::Start(node_options, arguments, results.counts()));
  DQUOB_ASSIGN_OR_RETURN(Subscription subscription, running->node().Subscribe(query.text, options));
  if (options.placement == Placement::kAuto) {
    Inform(Cat("the query runs ", Describe(subscription.placement())));
  }
  // After SIGTERM the node's shutdown ends the stream, behind the events that have arrived.
  const OnInterrupt unsubscribe([&] {
    if (!Draining()) subscription.Close();
  });
  return options.durable.empty() ? results.TakeAll(subscription)
                                 : results.TakeAllAndCommit(subscription);
}

absl::StatusOr<ExitCode> Sub(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(Results results, Results::Create(arguments));
  return results.Finish(Receive(arguments, results));
}

}  // namespace

Command SubCommand() {
  OptionGroup subscribing = SubscribeGroup();
  subscribing.options.push_back(RejoinOption());
  subscribing.options.push_back(FollowOption());
  return {
      .name = "sub",
      .summary = "Subscribe with a query and print its results",
      .usage = {"--from EP... (-e TEXT | -f FILE) [OPTION...]"},
      .details =
          "It may start before the publisher does, and exits at the end of the stream; with "
          "--follow it waits for the next run instead, until it is signalled. Of several "
          "statements, it prints the last one's results. Lost events are reported on standard "
          "error, and make the exit code 3. So does a producer that is lost and comes back, for "
          "which the query starts afresh.",
      .examples = R"(dquob sub --from tcp://127.0.0.1:7400 -e 'SELECT * FROM air WHERE ppb > 70'
dquob sub --from ipc:///tmp/imu -e 'SELECT ax, ay FROM imu' --on-slow latest
dquob sub --from tcp://127.0.0.1:7400 -f region.sql --at sink --format csv)",
      .groups = {QueryGroup(), subscribing, HistoryGroup(), OutputGroup(),
                 KeyGroup(Links::kConnects), NodeGroup(), MetricsGroup()},
      .run = Sub,
  };
}

}  // namespace dquob::cli
