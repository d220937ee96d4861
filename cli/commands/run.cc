#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/io/console.h"
#include "cli/io/feed.h"
#include "cli/io/results.h"
#include "cli/options/command.h"
#include "cli/options/input_options.h"
#include "cli/options/options.h"
#include "cli/options/pacer.h"
#include "cli/watch/metrics.h"
#include "dquob/node.h"
#include "dquob/subscription.h"
#include "introspect/window_channels.h"
#include "query/script.h"

namespace dquob::cli {
namespace {

// Such a channel would neither give an event nor end.
absl::Status CheckReadsNoHousekeeping(const Script& script) {
  for (const std::string& channel : script.Sources()) {
    if (!IsSystemName(channel)) continue;
    return Invalid("run cannot read '", channel,
                   "': it does no housekeeping, so that no clock affects its answer. Subscribe to "
                   "a node that pub or serve runs");
  }
  return absl::OkStatus();
}

absl::Status Answer(const Arguments& arguments, Results& results) {
  DQUOB_ASSIGN_OR_RETURN(const std::unique_ptr<Feed> feed, Feed::Create(arguments));
  DQUOB_ASSIGN_OR_RETURN(const Query query, ReadQuery(arguments));
  DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(query.text, query.text_name));
  DQUOB_RETURN_IF_ERROR(CheckReadsNoHousekeeping(script));
  DQUOB_ASSIGN_OR_RETURN(SubscribeOptions subscribe, ReadSubscribeOptions(arguments, query));
  DQUOB_ASSIGN_OR_RETURN(NodeOptions node_options, ReadNodeOptions(arguments));
  node_options.on_warning = Warn;
  // Neither threads nor the process's id may reach the answer.
  node_options.workers = 0;
  if (node_options.name.empty()) node_options.name = "run";
  // Every channel that will ever exist is there already.
  subscribe.timeout = absl::ZeroDuration();

  DQUOB_ASSIGN_OR_RETURN(Node node, Node::Create(node_options));
  DQUOB_ASSIGN_OR_RETURN(const auto metrics, Metrics::Listen(arguments, results.counts()));
  DQUOB_RETURN_IF_ERROR(feed->Advertise(node, {.allow_blocking = true, .own_clock = true}));
  absl::StatusOr<Subscription> subscription = node.Subscribe(query.text, subscribe);
  if (!subscription.ok()) return feed->Annotated(subscription.status());
  feed->PutFirst(script.StandingSources());

  const auto take_results = [&]() -> absl::Status {
    DQUOB_RETURN_IF_ERROR(results.TakeReady(*subscription));
    return results.done() ? absl::CancelledError("no more is wanted") : absl::OkStatus();
  };
  const auto tick = [&]() -> absl::Status {
    if (metrics != nullptr) DQUOB_RETURN_IF_ERROR(metrics->Tick(node));
    return results.Tick();
  };
  absl::Status fed = take_results();
  if (fed.ok()) {
    // A run could overflow a small queue, and reads rows beyond the last that --count needs.
    const bool allows_runs =
        !arguments.Has("--queue") && !arguments.Has("--memory") && !arguments.Has("--count");
    fed = feed->PublishInOrder(
        {.after_event = take_results, .on_tick = tick, .allows_runs = allows_runs});
  }
  if (results.done() && absl::IsCancelled(fed)) return absl::OkStatus();
  DQUOB_RETURN_IF_ERROR(fed);
  DQUOB_RETURN_IF_ERROR(feed->Close(absl::OkStatus()));
  return results.TakeAll(*subscription);
}

absl::StatusOr<ExitCode> Run(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(Results results, Results::Create(arguments));
  return results.Finish(Answer(arguments, results));
}

}  // namespace

Command RunCommand() {
  return {
      .name = "run",
      .summary = "Query files, with no network",
      .usage = {"NAME=FILE... (-e TEXT | -f FILE) [OPTION...]"},
      .details =
          "Each FILE becomes the channel NAME. It may be CSV, TSV, JSON Lines, JSON or binary "
          "FlatBuffers, gzipped or not, NetCDF, or an MCAP recording; - is standard input. Several "
          "files "
          "are merged by time, which without --time is the row number; a window or join that goes "
          "by time needs --time. Everything runs on one "
          "thread, whatever --workers says, so the same command always prints the same answer.",
      .examples =
          R"(dquob run flights=flights.csv.gz -e 'SELECT * FROM flights WHERE dep_delay > 60'
dquob run grid=ozone.jsonl --schema grid=grid.fbs -f region.sql --param top=30
tail -f log.jsonl | dquob run log=- -e "SELECT * FROM log WHERE level = 'error'")",
      .takes_words = true,
      .groups = {QueryGroup(), InputGroup(), TextGroup(), OutputGroup(), PaceGroup(), NodeGroup(),
                 MetricsGroup()},
      .run = Run,
  };
}

}  // namespace dquob::cli
