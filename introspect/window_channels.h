// The two channels on which a node describes its join windows. docs/housekeeping.md explains their
// columns.
#ifndef DQUOB_INTROSPECT_WINDOW_CHANNELS_H_
#define DQUOB_INTROSPECT_WINDOW_CHANNELS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/record.h"
#include "dquob/schema.h"
#include "query/state/window_gauge.h"

namespace dquob {

// Whether `name` begins with `sys.`, in any case: such channels and rules are a node's own.
bool IsSystemName(std::string_view name);

// What one window saw in one sampling interval. Durations are in seconds.
struct WindowSample {
  static constexpr std::string_view kChannel = "sys.samples";
  static const absl::StatusOr<Schema>& Type();
  absl::StatusOr<Record> ToRecord() const;

  uint64_t window_id = 0;
  std::string rule_name;
  std::string channel;
  double horizon = 0;
  uint64_t events = 0;
  double timestamp_interval = 0;
  double max_timestamp_interval = 0;
  std::optional<double> timestamp_advance;
  bool started_late = false;
  bool blocked = false;
  std::optional<uint64_t> size;
  std::optional<double> predicted;
};

// How one window stands.
struct WindowReport {
  static constexpr std::string_view kChannel = "sys.windows";
  static const absl::StatusOr<Schema>& Type();
  absl::StatusOr<Record> ToRecord() const;

  uint64_t window_id = 0;
  std::string rule_name;
  WindowInfo info;
  WindowFigures figures;
  double rate = 0;
  double miss_probability = 0;
  std::string warning;
};

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_WINDOW_CHANNELS_H_
