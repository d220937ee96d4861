#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/publishing.h"
#include "cli/commands/running_node.h"
#include "cli/io/feed.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/options/input_options.h"
#include "cli/options/options.h"
#include "cli/options/pacer.h"
#include "cli/options/stored_options.h"
#include "cli/options/values.h"
#include "dquob/node.h"
#include "dquob/publisher.h"
#include "quoblet/subscriptions/standing_channels.h"

namespace dquob::cli {
namespace {

absl::Status Publish(Feed& feed, Node& node, const ChannelOptions& channel, uint64_t wait) {
  DQUOB_RETURN_IF_ERROR(feed.Advertise(node, channel));
  DQUOB_RETURN_IF_ERROR(AwaitSubscribers(node, wait));
  DQUOB_ASSIGN_OR_RETURN(const NodeStats stats, node.Stats());
  feed.PutFirst(StandingChannels(stats));
  return feed.PublishAsReady();
}

absl::StatusOr<ExitCode> Pub(const Arguments& arguments) {
  // The node may not start until a long file has been scanned.
  if (arguments.Has("--allow")) OutliveHangUps();
  DQUOB_ASSIGN_OR_RETURN(const std::unique_ptr<Feed> feed, Feed::Create(arguments));
  DQUOB_ASSIGN_OR_RETURN(Publishing publishing, ReadPublishing(arguments));
  ChannelOptions& channel = publishing.channel;
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--inline-limit", "--to"));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--inline-limit", ParseTimeout, channel.inline_limit));
  publishing.node.upcoming = feed->ChannelNames();

  DQUOB_ASSIGN_OR_RETURN(const auto running, RunningNode::Start(publishing.node, arguments));
  absl::Status status = Publish(*feed, running->node(), channel, publishing.wait);
  if (Interrupted()) status = absl::CancelledError("the publisher was interrupted");
  // Subscribers get all that came before a fault, and then the fault.
  status.Update(feed->Close(status));
  status.Update(running->node().Drain());
  status.Update(CheckInterrupt());
  if (!status.ok()) return status;
  return feed->damaged() ? ExitCode::kIncomplete : ExitCode::kComplete;
}

}  // namespace

Command PubCommand() {
  OptionGroup publishing = PublishingGroup();
  publishing.options.push_back(
      {"--inline-limit", "DURATION",
       "The mean time that queries may add to publishing an event; workers run the rest"});
  publishing.options.push_back(RetainOption());
  return {
      .name = "pub",
      .summary = "Publish files or standard input as channels",
      .usage = {"NAME=FILE... --listen EP [--wait N] [OPTION...]",
                "NAME=FILE... --to EP [OPTION...]"},
      .details =
          "Each FILE becomes the channel NAME. It may be CSV, TSV, JSON Lines, JSON or binary "
          "FlatBuffers, gzipped or not, NetCDF, or an MCAP recording; - is standard input, "
          "published as it "
          "arrives. Subscribers' queries run here, so only their results cross the network. It "
          "exits once every subscriber has the end of its stream. Without --time, events take the "
          "clock's time.",
      .examples = R"(dquob pub flights=flights.csv.gz --listen tcp://127.0.0.1:7400
dquob pub imu=imu.csv --time imu=t_ns --speed 10 --listen ipc:///tmp/imu
./sensor | dquob pub air=- --schema air=air.fbs --to tcp://127.0.0.1:7400)",
      .takes_words = true,
      .groups = {publishing, InputGroup(), TextGroup(), PaceGroup(),
                 StoreGroup(/*can_partition=*/true), KeyGroup(Links::kBoth), NodeGroup(),
                 MetricsGroup()},
      .run = Pub,
  };
}

}  // namespace dquob::cli
