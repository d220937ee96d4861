#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/cost_stats.h"
#include "cli/commands/running_node.h"
#include "cli/commands/window_stats.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "dquob/node.h"
#include "dquob/report.h"
#include "dquob/rule.h"
#include "introspect/window_channels.h"
#include "schemas/formats/text/escape.h"

namespace dquob::cli {
namespace {

using Row = std::vector<std::string>;

JsonObject WithCounters(JsonObject json, const Counters& counters) {
  json.Count("events_in", counters.events_in)
      .Count("bytes_in", counters.bytes_in)
      .Count("events_out", counters.events_out)
      .Count("bytes_out", counters.bytes_out)
      .Number("pass_probability", counters.pass_probability)
      .Count("query_ns", counters.query_ns)
      .Count("action_ns", counters.action_ns)
      .Number("mean_service_ns", counters.mean_service_ns)
      .Count("queued_events", counters.queued_events)
      .Count("queued_bytes", counters.queued_bytes)
      .Count("lost", counters.lost)
      .Count("errors", counters.errors)
      .Count("deferred", counters.deferred);
  return json;
}

std::string AsJson(const NodeStats& stats) {
  std::vector<JsonObject> channels;
  for (const ChannelStats& channel : stats.channels) {
    JsonObject json;
    json.Text("name", channel.name).Count("readers", channel.readers).Flag("ended", channel.ended);
    json.Number("inline_ns", channel.inline_ns);
    if (const auto limit = channel.inline_limit_ns) json.Count("inline_limit_ns", *limit);
    channels.push_back(WithCounters(json, channel.counters));
  }
  std::vector<JsonObject> rules;
  for (const RuleStats& rule : stats.rules) {
    JsonObject json;
    json.Text("name", rule.name).Text("text", rule.text).Flag("enabled", rule.enabled);
    rules.push_back(WithCosts(WithCounters(json, rule.counters), rule.costs));
  }
  std::vector<JsonObject> subscribers;
  for (const SubscriberStats& one : stats.subscribers) {
    JsonObject json;
    json.Count("id", one.id)
        .Text("peer", one.peer)
        .Text("text", one.text)
        .Text("on_slow", one.on_slow);
    if (!one.moved.empty()) json.Text("moved", one.moved);
    subscribers.push_back(WithCosts(WithCounters(json, one.counters), one.costs));
  }
  JsonObject json;
  json.Text("name", stats.name)
      .Count("malformed_frames", stats.malformed_frames)
      .List("channels", channels)
      .List("rules", rules)
      .List("subscribers", subscribers)
      .List("links", LinksAsJson(stats))
      .List("windows", WindowsAsJson(stats))
      .Count("memory_bytes", stats.memory_bytes)
      .Count("memory_limit", stats.memory_limit)
      .Count("join_memory_bytes", stats.join_memory_bytes)
      .Count("join_memory_limit", stats.join_memory_limit);
  return Cat(json.ToString(), "\n");
}

// A table of counters, between two columns that say whose they are and a last one for a remark.
class CounterTable {
 public:
  CounterTable(const std::string& name, const std::string& state, const std::string& remark)
      : rows_({{name, state, "IN", "BYTES IN", "OUT", "BYTES OUT", "PASS", "QUERY", "ACTION",
                "SERVICE", "QUEUED", "LOST", "ERRORS", remark}}) {}

  void Add(const std::string& name, const std::string& state, const Counters& counters,
           const std::string& remark) {
    const auto time = [](double ns) { return ns > 0 ? FormatNanoseconds(ns) : "-"; };
    rows_.push_back({name, state, FormatCount(counters.events_in), FormatBytes(counters.bytes_in),
                     FormatCount(counters.events_out), FormatBytes(counters.bytes_out),
                     absl::StrFormat("%.3g", counters.pass_probability),
                     time(static_cast<double>(counters.query_ns)),
                     time(static_cast<double>(counters.action_ns)), time(counters.mean_service_ns),
                     FormatCount(counters.queued_events), FormatCount(counters.lost),
                     FormatCount(counters.errors), remark});
  }

  std::string ToText() const {
    return rows_.size() > 1 ? Cat("\n", FormatTable("<<>>>>>>>>>>><", rows_)) : "";
  }

 private:
  std::vector<Row> rows_;
};

// A line for each channel on which queries have passed the limit on their time.
std::string InlineLimitsAsText(const NodeStats& stats) {
  std::string text;
  for (const ChannelStats& channel : stats.channels) {
    if (!channel.inline_limit_ns || channel.counters.deferred == 0) continue;
    text += Cat(Printable(channel.name), ": queries take ", FormatNanoseconds(channel.inline_ns),
                " of each Publish, and may take ",
                FormatNanoseconds(static_cast<double>(*channel.inline_limit_ns)),
                "; workers took on some for ", Counted(channel.counters.deferred, "event"), "\n");
  }
  return text.empty() ? text : Cat("\n", text);
}

std::string AsText(NodeStats stats) {
  const auto is_idle_housekeeping = [](const auto& row) {
    return IsSystemName(row.name) && row.counters.events_in == 0;
  };
  std::erase_if(stats.channels, is_idle_housekeeping);
  std::erase_if(stats.rules, is_idle_housekeeping);

  CounterTable channels("CHANNEL", "STATE", "READERS");
  for (const ChannelStats& channel : stats.channels) {
    channels.Add(channel.name, channel.ended ? "ended" : "open", channel.counters,
                 FormatCount(channel.readers));
  }
  CounterTable rules("RULE", "STATE", "");
  for (const RuleStats& rule : stats.rules) {
    rules.Add(rule.name, rule.enabled ? "enabled" : "disabled", rule.counters, "");
  }
  CounterTable subscribers("SUBSCRIBER", "ON SLOW", "TEXT");
  std::string moves;
  for (const SubscriberStats& one : stats.subscribers) {
    subscribers.Add(one.peer, one.on_slow, one.counters, OneLine(one.text));
    if (one.moved.empty()) continue;
    moves += Cat(moves.empty() ? "\n" : "", "a query of ", Printable(one.peer), " now runs ",
                 Printable(one.moved), "\n");
  }
  return Cat(Printable(stats.name), ": ", Counted(stats.channels.size(), "channel"), ", ",
             Counted(stats.rules.size(), "rule"), ", ",
             Counted(stats.subscribers.size(), "subscriber"), ", ",
             Counted(stats.malformed_frames, "malformed frame"), "\n", channels.ToText(),
             rules.ToText(), subscribers.ToText(), moves, CostsAsText(stats),
             InlineLimitsAsText(stats), "\nqueue memory: ", FormatBytes(stats.memory_bytes), " of ",
             FormatBytes(stats.memory_limit), "\n", WindowsAsText(stats));
}

absl::StatusOr<ExitCode> Stats(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(const Target target, ReadTarget(arguments));
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  DQUOB_ASSIGN_OR_RETURN(const auto client, RunningNode::StartClient(arguments));
  DQUOB_ASSIGN_OR_RETURN(const NodeStats stats, client->node().Stats(target));
  return PrintResult(arguments.Has("--json") ? AsJson(stats) : AsText(stats));
}

}  // namespace

Command StatsCommand() {
  return {
      .name = "stats",
      .summary = "Show the counters of a node's channels, rules, subscribers, links and joins",
      .usage = {"EP [OPTION...]"},
      .details =
          "Each count runs from the start of its channel, rule or subscription. PASS is results "
          "for each event in. QUERY and ACTION are total times, estimated from a sample of the "
          "events. SERVICE is the mean time from an event's arrival until a rule is done with it. "
          "COST OF gives the times for one event, and the time from publication to delivery (ERT) "
          "as the cost model predicts it and as it was measured. "
          "Each input of a join has a row too. MISS is the estimated chance that one of its rows "
          "is gone when the match arrives.",
      .examples = "dquob stats tcp://127.0.0.1:7400\ndquob stats tcp://127.0.0.1:7400 --json",
      .takes_words = true,
      .groups = {{"Options", {JsonOption(), TimeoutOption()}}, KeyGroup(Links::kConnects)},
      .run = Stats,
  };
}

}  // namespace dquob::cli
