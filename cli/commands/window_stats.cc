#include "cli/commands/window_stats.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/io/format.h"
#include "dquob/report.h"
#include "schemas/formats/text/escape.h"
#include "schemas/timestamp.h"

namespace dquob::cli {
namespace {

std::string InputOf(const WindowStats& window) {
  const bool renamed = !window.alias.empty() && window.alias != window.channel;
  return renamed ? Cat(window.channel, " ", window.alias) : window.channel;
}

std::string KindOf(const WindowStats& window) {
  if (!window.horizon_ns) return window.kind;
  return Cat("auto ", absl::FormatDuration(absl::Nanoseconds(*window.horizon_ns)));
}

std::string ProgressOf(const WindowStats& window) {
  if (window.ended) return "ended";
  return Cat(window.progress_ns ? FormatTimestamp(*window.progress_ns) : "none",
             window.holds_back ? ", holds the join back" : "");
}

}  // namespace

std::vector<JsonObject> WindowsAsJson(const NodeStats& stats) {
  std::vector<JsonObject> windows;
  for (const WindowStats& window : stats.windows) {
    JsonObject& json = windows.emplace_back();
    json.Count("window_id", window.id)
        .Text("rule_name", window.rule_name)
        .Text("channel", window.channel)
        .Text("alias", window.alias)
        .Text("kind", window.kind);
    window.horizon_ns ? json.Count("horizon_ns", static_cast<uint64_t>(*window.horizon_ns))
                      : json.Null("horizon_ns");
    window.size ? json.Count("size", *window.size) : json.Null("size");
    json.Number("rate", window.rate)
        .Count("held", window.held)
        .Count("bytes", window.bytes)
        .Count("received", window.received)
        .Count("matched", window.matched)
        .Count("unmatched", window.unmatched)
        .Count("late", window.late)
        .Count("evicted", window.evicted)
        .Number("miss_probability", window.miss_probability)
        .Flag("ended", window.ended)
        .Flag("holds_back", window.holds_back);
    window.progress_ns ? json.Text("progress", FormatTimestamp(*window.progress_ns))
                       : json.Null("progress");
    window.warning.empty() ? json.Null("warning") : json.Text("warning", window.warning);
  }
  return windows;
}

std::string WindowsAsText(const NodeStats& stats) {
  if (stats.windows.empty() && stats.join_memory_bytes == 0) return "";
  std::vector<std::vector<std::string>> rows = {{"JOIN", "INPUT", "WINDOW", "RATE", "SIZE", "HELD",
                                                 "BYTES", "IN", "MATCHED", "UNMATCHED", "LATE",
                                                 "EVICTED", "MISS", "PROGRESS"}};
  std::string warnings;
  for (const WindowStats& window : stats.windows) {
    rows.push_back({window.rule_name, InputOf(window), KindOf(window),
                    absl::StrFormat("%.*f/s", window.rate < 10 ? 1 : 0, window.rate),
                    window.size ? FormatCount(*window.size) : "-", FormatCount(window.held),
                    FormatBytes(window.bytes), FormatCount(window.received),
                    FormatCount(window.matched), FormatCount(window.unmatched),
                    FormatCount(window.late), FormatCount(window.evicted),
                    absl::StrFormat("%.1f%%", 100 * window.miss_probability), ProgressOf(window)});
    if (!window.warning.empty()) warnings += Cat("warning: ", Printable(window.warning), "\n");
  }
  const std::string table =
      stats.windows.empty() ? "" : Cat("\n", FormatTable("<<<>>>>>>>>>><", std::move(rows)));
  return Cat(table, "\njoin memory: ", FormatBytes(stats.join_memory_bytes), " of ",
             FormatBytes(stats.join_memory_limit), "\n", warnings);
}

}  // namespace dquob::cli
