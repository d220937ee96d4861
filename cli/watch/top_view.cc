#include "cli/watch/top_view.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/utf8.h"
#include "cli/io/format.h"
#include "schemas/formats/text/escape.h"

namespace dquob::cli {
namespace {

enum class Form : uint8_t { kText, kState, kCount, kRate, kBytes, kShare, kSeconds };

struct ViewColumn {
  std::string_view heading;
  std::string_view column;
  Form form;
  int rank;  // The highest is the first to go.

  bool is_text() const { return form <= Form::kState; }
};

constexpr ViewColumn kChannelView[] = {
    {"CHANNEL", "name", Form::kText, 0},          {"STATE", "", Form::kState, 6},
    {"READERS", "readers", Form::kCount, 5},      {"IN/S", "event_rate_in", Form::kRate, 1},
    {"OUT/S", "event_rate_out", Form::kRate, 4},  {"BYTES/S IN", "byte_rate_in", Form::kBytes, 7},
    {"EVENTS", "events_in", Form::kCount, 10},    {"PASS", "pass_probability", Form::kShare, 3},
    {"QUEUED", "queued_events", Form::kCount, 9}, {"LOST", "lost", Form::kCount, 2},
    {"ERRORS", "errors", Form::kCount, 8}};

constexpr ViewColumn kRuleView[] = {{"RULE", "name", Form::kText, 0},
                                    {"STATE", "", Form::kState, 7},
                                    {"IN/S", "event_rate_in", Form::kRate, 6},
                                    {"OUT/S", "event_rate_out", Form::kRate, 1},
                                    {"BYTES/S OUT", "byte_rate_out", Form::kBytes, 10},
                                    {"PASS", "pass_probability", Form::kShare, 3},
                                    {"SAVED", "bytes_saved", Form::kBytes, 5},
                                    {"LATENCY", "measured_ert", Form::kSeconds, 4},
                                    {"QUEUED", "queued_events", Form::kCount, 9},
                                    {"LOST", "lost", Form::kCount, 2},
                                    {"ERRORS", "errors", Form::kCount, 8}};

constexpr ViewColumn kSubscriberView[] = {{"SUBSCRIBER", "peer", Form::kText, 0},
                                          {"ID", "id", Form::kCount, 11},
                                          {"IN/S", "event_rate_in", Form::kRate, 6},
                                          {"OUT/S", "event_rate_out", Form::kRate, 1},
                                          {"BYTES/S OUT", "byte_rate_out", Form::kBytes, 10},
                                          {"PASS", "pass_probability", Form::kShare, 3},
                                          {"SAVED", "bytes_saved", Form::kBytes, 5},
                                          {"LATENCY", "measured_ert", Form::kSeconds, 4},
                                          {"QUEUED", "queued_events", Form::kCount, 7},
                                          {"LOST", "lost", Form::kCount, 2},
                                          {"ERRORS", "errors", Form::kCount, 8},
                                          {"QUERY", "text", Form::kText, 9}};

constexpr ViewColumn kWindowView[] = {
    {"JOIN", "rule_name", Form::kText, 0},   {"INPUT", "channel", Form::kText, 1},
    {"IN/S", "rate", Form::kRate, 6},        {"SIZE", "size", Form::kCount, 7},
    {"HELD", "held", Form::kCount, 2},       {"BYTES", "bytes", Form::kBytes, 8},
    {"MATCHED", "matched", Form::kCount, 9}, {"MISS", "miss_probability", Form::kShare, 3},
    {"LATE", "late", Form::kCount, 5},       {"EVICTED", "evicted", Form::kCount, 4}};

constexpr size_t kColumnGap = 2;
// What text may be cut to, before a column of figures has to go.
constexpr size_t kLeastTextWidth = 18;

uint64_t Whole(double value) { return static_cast<uint64_t>(std::clamp(value + 0.5, 0.0, 1e19)); }

std::string StateOf(const SystemRow& row) {
  if (!row.Number("enabled")) return row.Flag("ended") ? "ended" : "open";
  if (!row.Flag("enabled")) return "disabled";
  return row.Flag("waiting") ? "waiting" : "enabled";
}

std::string Figure(const SystemRow& row, std::string_view column, Form form) {
  if (form == Form::kState) return StateOf(row);
  if (form == Form::kText) return row.Text(column);
  const std::optional<double> value = row.Number(column);
  if (!value) return "-";
  if (form == Form::kBytes) return FormatBytes(Whole(*value));
  if (form == Form::kSeconds) return FormatNanoseconds(static_cast<double>(Whole(*value * 1e9)));
  if (form == Form::kShare) {
    return *value < 9.99 ? absl::StrFormat("%.3g%%", 100 * *value)
                         : Cat(FormatCount(Whole(100 * *value)), "%");
  }
  const bool is_slow = form == Form::kRate && *value > 0 && *value < 9.95;
  return is_slow ? absl::StrFormat("%.1f", *value) : FormatCount(Whole(*value));
}

struct FilledColumn {
  ViewColumn spec;
  std::vector<std::string> cells;  // The heading first.
  size_t width = 0;

  size_t least_width() const { return spec.is_text() ? std::min(width, kLeastTextWidth) : width; }
};

// Drops columns until the rest can fit, and then shares out the room among the texts.
void FitColumns(std::vector<FilledColumn>& columns, size_t width) {
  const auto needed = [&] {
    size_t sum = (columns.size() - 1) * kColumnGap;
    for (const FilledColumn& column : columns) sum += column.least_width();
    return sum;
  };
  const auto rank = [](const FilledColumn& column) { return column.spec.rank; };
  while (columns.size() > 1 && needed() > width) {
    columns.erase(std::ranges::max_element(columns, {}, rank));
  }
  size_t spare = width - std::min(width, needed());
  for (FilledColumn& column : columns) {
    const size_t more = std::min(spare, column.width - column.least_width());
    column.width = std::min(column.least_width() + more, width);
    spare -= more;
  }
}

void AddTable(const Snapshot& snapshot, Subject subject, std::span<const ViewColumn> specs,
              const ViewOptions& options, std::vector<ViewLine>& lines) {
  std::vector<const SystemRow*> rows;
  for (const SystemRow& row : snapshot.Of(subject)) {
    if (options.with_housekeeping || !row.IsHousekeeping(subject)) rows.push_back(&row);
  }
  if (rows.empty()) return;
  // Those with names are in order already.
  if (subject == Subject::kSubscriber || subject == Subject::kWindow) {
    const std::string_view id = subject == Subject::kWindow ? "window_id" : "id";
    std::ranges::stable_sort(rows, {}, [&](const SystemRow* row) { return row->Number(id); });
  }

  std::vector<FilledColumn> columns;
  for (const ViewColumn& spec : specs) {
    FilledColumn column = {spec, {std::string(spec.heading)}};
    for (const SystemRow* row : rows) column.cells.push_back(Figure(*row, spec.column, spec.form));
    for (const std::string& cell : column.cells) {
      column.width = std::max(column.width, WidthOf(cell));
    }
    columns.push_back(std::move(column));
  }
  FitColumns(columns, options.width);

  lines.emplace_back();
  for (size_t i = 0; i <= rows.size(); ++i) {
    std::string text;
    for (const FilledColumn& column : columns) {
      const std::string cell = Clipped(column.cells[i], column.width);
      const std::string padding(column.width - WidthOf(cell), ' ');
      text += column.spec.is_text() ? Cat(cell, padding) : Cat(padding, cell);
      text.append(kColumnGap, ' ');
    }
    absl::StripTrailingAsciiWhitespace(&text);
    lines.push_back({std::move(text), /*is_heading=*/i == 0});
  }
}

std::string NodeLine(const Snapshot& snapshot) {
  double saved = 0;
  for (const SystemRow& row : snapshot.Of(Subject::kSubscriber)) {
    saved += row.Number("bytes_saved").value_or(0);
  }
  const SystemRow& node = snapshot.Of(Subject::kNode).front();
  std::string line = Cat(
      node.Text("name"), "  ", absl::FormatTime("%H:%M:%SZ", snapshot.time, absl::UTCTimeZone()),
      "  workers ", Whole(100 * node.Number("utilisation").value_or(0)), "% busy  queues ",
      Figure(node, "memory_bytes", Form::kBytes), " of ",
      Figure(node, "memory_limit", Form::kBytes), "  joins ",
      Figure(node, "join_memory_bytes", Form::kBytes), "  saved ", FormatBytes(Whole(saved)));
  if (node.Flag("malformed_frames")) {
    line += Cat("  malformed frames ", Figure(node, "malformed_frames", Form::kCount));
  }
  return line;
}

}  // namespace

std::string Clipped(std::string_view text, size_t width) {
  if (WidthOf(text) <= width) return std::string(text);
  if (width == 0) return "";
  std::string_view rest = text;
  size_t kept = 0;
  for (size_t used = 0; (used += WidthOf(PopFront(rest))) < width;) {
    kept = text.size() - rest.size();
  }
  return Cat(text.substr(0, kept), "~");
}

std::vector<ViewLine> ViewOf(const Snapshot& snapshot, const ViewOptions& options) {
  std::vector<ViewLine> lines = {{Clipped(NodeLine(snapshot), options.width)}};
  AddTable(snapshot, Subject::kChannel, kChannelView, options, lines);
  AddTable(snapshot, Subject::kRule, kRuleView, options, lines);
  AddTable(snapshot, Subject::kSubscriber, kSubscriberView, options, lines);
  AddTable(snapshot, Subject::kWindow, kWindowView, options, lines);
  if (lines.size() == 1) {
    lines.push_back({Clipped("no channels, rules or subscribers", options.width)});
  }
  return lines;
}

}  // namespace dquob::cli
