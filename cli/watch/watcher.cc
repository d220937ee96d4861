#include "cli/watch/watcher.h"

#include <cmath>
#include <utility>

#include "base/status.h"
#include "dquob/value_view.h"
#include "introspect/window_channels.h"
#include "schemas/formats/text/escape.h"

namespace dquob::cli {
namespace {

struct WatchedChannel {
  std::string_view name;
  std::string_view key;  // The column that tells its rows apart.
};

// `sys.node` is subscribed to last, so that each of its rows follows those of the others.
constexpr std::array<WatchedChannel, kSubjects> kWatchedChannels = {{{"sys.channels", "name"},
                                                                     {"sys.rules", "name"},
                                                                     {"sys.subscribers", "id"},
                                                                     {"sys.windows", "window_id"},
                                                                     {"sys.node", ""}}};

// No row says that something has gone. The channels keep their own time, so one that is still
// there may miss a beat.
constexpr uint64_t kBeatsUntilGone = 2;
constexpr size_t kMaxTableMebibytes = 256;
constexpr size_t kEntryOverheadBytes = 256;
constexpr size_t kMaxTextBytes = 1024;

size_t CostOf(const SystemRow& row) { return row.bytes() + kEntryOverheadBytes; }

}  // namespace

std::optional<double> SystemRow::Number(std::string_view column) const {
  const ValueView value = record_[column];
  if (value.kind() == ValueView::Kind::kBool) return value.Get<bool>().value_or(false) ? 1 : 0;
  const absl::StatusOr<double> number = value.Get<double>();
  return number.ok() && std::isfinite(*number) ? std::optional(*number) : std::nullopt;
}

std::string SystemRow::Text(std::string_view column) const {
  const ValueView value = record_[column];
  if (value.kind() == ValueView::Kind::kInteger) return value.ToJson();
  return Printable(value.Get<std::string_view>().value_or("").substr(0, kMaxTextBytes));
}

bool SystemRow::IsHousekeeping(Subject subject) const {
  if (subject == Subject::kSubscriber) return Flag("only_watches");
  return (subject == Subject::kChannel || subject == Subject::kRule) && IsSystemName(Text("name"));
}

absl::StatusOr<Watcher> Watcher::Start(Node& node, const Target& target) {
  SubscribeOptions options = {.on_slow = OnSlow::kDrop, .timeout = target.timeout};
  if (!target.endpoint.empty()) options.from = {target.endpoint};
  Watcher watcher;
  for (size_t i = 0; i < kSubjects; ++i) {
    DQUOB_ASSIGN_OR_RETURN(
        Subscription subscription,
        node.Subscribe(Cat("SELECT * FROM ", kWatchedChannels[i].name), options));
    watcher.tables_.push_back({static_cast<Subject>(i), std::move(subscription)});
  }
  return watcher;
}

absl::StatusOr<std::optional<Snapshot>> Watcher::Poll(absl::Duration timeout) {
  const uint64_t before = beats_;
  DQUOB_RETURN_IF_ERROR(Drain(tables_.back(), timeout));
  for (Table& table : tables_) {
    if (table.subject != Subject::kNode) DQUOB_RETURN_IF_ERROR(Drain(table, absl::ZeroDuration()));
  }
  if (beats_ == before || beats_ < 2) return std::nullopt;
  return TakeSnapshot();
}

absl::Status Watcher::Drain(Table& table, absl::Duration timeout) {
  // A peer that floods one channel must not keep the caller from its keys and signals.
  constexpr int kMaxRowsAtOnce = 200'000;
  for (int i = 0; i < kMaxRowsAtOnce; ++i) {
    const absl::StatusOr<Item> item = table.subscription.Next(std::exchange(timeout, {}));
    if (absl::IsDeadlineExceeded(item.status())) break;
    if (!item.ok()) return item.status();
    if (const End* end = item->end()) {
      if (!end->status.ok()) return absl::AbortedError(end->status.message());
      ended_ = true;
      break;
    }
    // A gap loses nothing, since each row supersedes the last.
    if (const Event* event = item->event()) DQUOB_RETURN_IF_ERROR(Keep(table, *event));
  }
  return absl::OkStatus();
}

absl::Status Watcher::Keep(Table& table, const Event& event) {
  if (table.subject == Subject::kNode) {
    ++beats_;
    time_ = absl::FromUnixNanos(event.envelope.time_ns);
  }
  const WatchedChannel& channel = kWatchedChannels[static_cast<size_t>(table.subject)];
  const Entry entry = {SystemRow(event.record), beats_};
  const auto [place, is_new] = table.entries.try_emplace(entry.row.Text(channel.key), entry);
  if (!is_new) table.bytes -= CostOf(std::exchange(place->second, entry).row);
  table.bytes += CostOf(entry.row);
  if (table.bytes <= kMaxTableMebibytes << 20) return absl::OkStatus();
  return absl::AbortedError(
      Cat("the rows of ", channel.name, " pass the limit of ", kMaxTableMebibytes, " MiB"));
}

Snapshot Watcher::TakeSnapshot() {
  Snapshot snapshot = {.time = time_};
  for (Table& table : tables_) {
    std::vector<SystemRow>& rows = snapshot.rows[static_cast<size_t>(table.subject)];
    for (auto entry = table.entries.begin(); entry != table.entries.end();) {
      if (beats_ - entry->second.beat > kBeatsUntilGone) {
        table.bytes -= CostOf(entry->second.row);
        entry = table.entries.erase(entry);
      } else {
        rows.push_back(entry++->second.row);
      }
    }
  }
  return snapshot;
}

}  // namespace dquob::cli
