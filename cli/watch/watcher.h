#ifndef DQUOB_CLI_WATCH_WATCHER_H_
#define DQUOB_CLI_WATCH_WATCHER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/node.h"
#include "dquob/record.h"
#include "dquob/subscription.h"

namespace dquob::cli {

// What a `sys.` channel has a row for.
enum class Subject : uint8_t { kChannel, kRule, kSubscriber, kWindow, kNode };
inline constexpr size_t kSubjects = 5;

// A row of a `sys.` channel. A column that the node's version lacks reads as NULL.
class SystemRow {
 public:
  explicit SystemRow(Record record) : record_(std::move(record)) {}

  // Empty unless it is finite. A flag is 0 or 1.
  std::optional<double> Number(std::string_view column) const;
  bool Flag(std::string_view column) const { return Number(column).value_or(0) != 0; }
  // A string or number, on one line, with no control characters, and cut short if it is very long.
  std::string Text(std::string_view column) const;
  // Whether it is of the node's own channels and rules, or a subscriber that reads only those.
  bool IsHousekeeping(Subject subject) const;

  size_t bytes() const { return record_.bytes().size(); }

 private:
  Record record_;
};

// The latest row for everything that a node has.
struct Snapshot {
  const std::vector<SystemRow>& Of(Subject subject) const {
    return rows[static_cast<size_t>(subject)];
  }

  absl::Time time;  // By the node's clock.
  std::array<std::vector<SystemRow>, kSubjects> rows;
};

// Follows a node's `sys.` channels. For one thread at a time.
class Watcher {
 public:
  // Watches `target`, or `node` itself if that names no endpoint.
  static absl::StatusOr<Watcher> Start(Node& node, const Target& target = {});

  // Takes the rows that have come, waiting at most `timeout` for the node's next sample. Gives a
  // snapshot for each sample but the first, which has no rates.
  absl::StatusOr<std::optional<Snapshot>> Poll(absl::Duration timeout);

  // Whether the node has shut down.
  bool ended() const { return ended_; }

 private:
  struct Entry {
    SystemRow row;
    uint64_t beat = 0;
  };
  struct Table {
    Subject subject;
    Subscription subscription;
    std::map<std::string, Entry> entries;
    size_t bytes = 0;
  };

  Watcher() = default;

  absl::Status Drain(Table& table, absl::Duration timeout);
  absl::Status Keep(Table& table, const Event& event);
  Snapshot TakeSnapshot();

  std::vector<Table> tables_;  // In the order of Subject.
  uint64_t beats_ = 0;         // The rows of `sys.node` so far.
  absl::Time time_;
  bool ended_ = false;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_WATCH_WATCHER_H_
