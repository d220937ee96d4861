#include "introspect/window_channels.h"

#include <chrono>

#include "absl/strings/match.h"
#include "base/status.h"
#include "dquob/record_builder.h"

namespace dquob {

bool IsSystemName(std::string_view name) {
  return absl::StartsWithIgnoreCase(ToAbsl(name), "sys.");
}

const absl::StatusOr<Schema>& WindowSample::Type() {
  // Never destroyed, as a node's thread may outlast the process's static objects.
  static const auto* const schema = new absl::StatusOr<Schema>(Schema::FromText(R"(
    namespace dquob.sys;
    table Sample {
      window_id: ulong;
      rule_name: string;
      channel: string;
      horizon: double;
      events: ulong;
      timestamp_interval: double;
      max_timestamp_interval: double;
      timestamp_advance: double = null;
      started_late: bool;
      blocked: bool;
      size: long = null;
      predicted: double = null;
    })"));
  return *schema;
}

absl::StatusOr<Record> WindowSample::ToRecord() const {
  if (!Type().ok()) return Type().status();
  RecordBuilder builder(*Type());
  return builder.Set("window_id", window_id)
      .Set("rule_name", rule_name)
      .Set("channel", channel)
      .Set("horizon", horizon)
      .Set("events", events)
      .Set("timestamp_interval", timestamp_interval)
      .Set("max_timestamp_interval", max_timestamp_interval)
      .Set("timestamp_advance", timestamp_advance)
      .Set("started_late", started_late)
      .Set("blocked", blocked)
      .Set("size", size)
      .Set("predicted", predicted)
      .Finish();
}

const absl::StatusOr<Schema>& WindowReport::Type() {
  static const auto* const schema = new absl::StatusOr<Schema>(Schema::FromText(R"(
    namespace dquob.sys;
    table Window {
      rule_name: string;
      channel: string;
      rate: double;
      size: long = null;
      held: long;
      bytes: long;
      miss_probability: double;
      window_id: ulong;
      alias: string;
      horizon: double = null;
      matched: long;
      unmatched: long;
      late: long;
      evicted: long;
      holds_back: bool;
      warning: string;
    })"));
  return *schema;
}

absl::StatusOr<Record> WindowReport::ToRecord() const {
  if (!Type().ok()) return Type().status();
  RecordBuilder builder(*Type());
  if (info.horizon) builder.Set("horizon", std::chrono::duration<double>(*info.horizon).count());
  if (!warning.empty()) builder.Set("warning", warning);
  return builder.Set("rule_name", rule_name)
      .Set("channel", info.channel)
      .Set("rate", rate)
      .Set("size", figures.size)
      .Set("held", figures.held)
      .Set("bytes", figures.bytes)
      .Set("miss_probability", miss_probability)
      .Set("window_id", window_id)
      .Set("alias", info.alias)
      .Set("matched", figures.matched)
      .Set("unmatched", figures.unmatched)
      .Set("late", figures.late)
      .Set("evicted", figures.evicted)
      .Set("holds_back", figures.holds_back)
      .Finish();
}

}  // namespace dquob
