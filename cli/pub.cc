#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/feed.h"
#include "cli/format.h"
#include "cli/input_options.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/pacer.h"
#include "cli/running_node.h"
#include "cli/values.h"
#include "dquob/node.h"
#include "dquob/publisher.h"
#include "dquob/report.h"
#include "schemas/status.h"

namespace dquob::cli {
namespace {

absl::Status Publish(Feed& feed, Node& node, const ChannelOptions& channel, uint64_t wait) {
  DQUOB_RETURN_IF_ERROR(feed.Advertise(node, channel));
  if (wait > 0) {
    Inform(Cat("waiting for ", Counted(wait, "subscriber")));
    DQUOB_RETURN_IF_ERROR(node.WaitForSubscribers(wait));
  }
  DQUOB_ASSIGN_OR_RETURN(const NodeStats stats, node.Stats());
  for (const SubscriberStats& one : stats.subscribers) feed.PutStandingInputsFirst(one.text);
  for (const RuleStats& rule : stats.rules) feed.PutStandingInputsFirst(rule.text);
  return feed.PublishAsReady();
}

absl::StatusOr<ExitCode> Pub(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(const std::unique_ptr<Feed> feed, Feed::Create(arguments));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--listen", "--to"));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--wait", "--to"));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--inline-limit", "--to"));
  const bool pushes = arguments.Has("--to");
  if (!pushes && !arguments.Has("--listen")) {
    return Invalid("give --listen EP to serve subscribers, or --to EP to push into a node");
  }
  uint64_t wait = pushes ? 0 : 1;
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--wait", ParseCount, wait));
  ChannelOptions channel = {
      .allow_blocking = pushes || wait > 0 || arguments.Has("--allow-blocking"),
      .to = arguments.One("--to").value_or("")};
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--timeout", ParseTimeout, channel.timeout));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--inline-limit", ParseDuration, channel.inline_limit));
  DQUOB_ASSIGN_OR_RETURN(NodeOptions node_options, ReadNodeOptions(arguments));
  node_options.accept_rules = true;

  DQUOB_ASSIGN_OR_RETURN(const auto running, RunningNode::Start(node_options, arguments));
  absl::Status status = Publish(*feed, running->node(), channel, wait);
  if (Interrupted()) status = absl::CancelledError("the publisher was interrupted");
  // Subscribers get all that came before a fault, and then the fault.
  status.Update(feed->Close(status));
  status.Update(running->node().Drain());
  status.Update(CheckInterrupt());
  if (!status.ok()) return status;
  return ExitCode::kComplete;
}

}  // namespace

Command PubCommand() {
  const OptionGroup publishing = {
      "Publishing",
      {ListenOption(),
       {"--wait", "N", "Start once N subscribers are in place, and let them block (default 1)"},
       {"--allow-blocking", "", "Let subscribers block even with --wait 0"},
       {"--inline-limit", "DURATION",
        "The mean time that queries may add to publishing an event; workers run the rest"},
       RetainOption(),
       InsecureOption(),
       {"--to", "EP", "Push into this running node instead of listening"},
       TimeoutOption()}};
  return {
      .name = "pub",
      .summary = "Publish files or standard input as channels",
      .usage = {"NAME=FILE... --listen EP [--wait N] [OPTION...]",
                "NAME=FILE... --to EP [OPTION...]"},
      .details =
          "Each FILE becomes the channel NAME. It may be CSV, TSV, JSON Lines, JSON or binary "
          "FlatBuffers, gzipped or not; - is standard input, published as it arrives. Subscribers' "
          "queries run here, so only their results cross the network. It exits once every "
          "subscriber has the end of its stream. Without --time, events take the clock's time.",
      .examples = R"(dquob pub flights=flights.csv.gz --listen tcp://127.0.0.1:7400
dquob pub imu=imu.csv --time imu=t_ns --speed 10 --listen ipc:///tmp/imu
./sensor | dquob pub air=- --schema air=air.fbs --to tcp://127.0.0.1:7400)",
      .takes_words = true,
      .groups = {publishing, InputGroup(), TextGroup(), PaceGroup(), KeyGroup(Links::kBoth),
                 NodeGroup(), MetricsGroup()},
      .run = Pub,
  };
}

}  // namespace dquob::cli
