#include "introspect/window_rules.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "dquob/extension.h"
#include "dquob/record_builder.h"

namespace dquob {
namespace {

// The start-up rule stays enabled, for joins that are deployed later and streams that start late.
constexpr std::string_view kRules = R"(
CREATE RULE sys.start_up IF
  SELECT window_id, rule_name, channel,
    window_rows(events, horizon, CASE WHEN started_late THEN timestamp_interval
                                      ELSE max_timestamp_interval END) AS size
  FROM sys.samples
  WHERE size IS NULL AND events > 0 AND NOT blocked
THEN FUNC resize_window, ENABLE RULE sys.adapt;

CREATE RULE sys.adapt DISABLED IF
  SELECT window_id, rule_name, channel,
    window_rows(events, horizon,
                greatest(timestamp_interval, least(timestamp_advance, horizon))) AS needed,
    exponential_average(coalesce(predicted, size), needed, 0.8) AS prediction,
    CASE WHEN needed > 1.1 * size THEN needed
         WHEN prediction < 0.9 * size THEN greatest(prediction, 0.75 * size) END AS size
  FROM sys.samples
  WHERE size IS NOT NULL AND events > 0 AND NOT blocked
THEN FUNC resize_window;
)";

// More rows than any memory holds, and few enough to be exact as a double.
constexpr double kMostRows = 1e15;

// Rounds up, but not for the last digits of a quotient that should have been whole.
int64_t WholeRows(double rows) {
  return std::isnan(rows) ? 0 : std::llround(std::ceil(std::clamp(rows - 1e-6, 0.0, kMostRows)));
}

template <typename Formula>
Function OfThreeNumbers(const std::string& name, Function::Type result, Formula formula) {
  return {.name = name,
          .arguments = std::vector(3, Function::Type::kDouble),
          .result = result,
          .pure = true,
          .call = [formula](std::span<const Function::Argument> arguments) {
            return absl::StatusOr<Function::Result>(formula(std::get<double>(arguments[0]),
                                                            std::get<double>(arguments[1]),
                                                            std::get<double>(arguments[2])));
          }};
}

// Events that share one timestamp say nothing of a rate, only that they must all fit.
int64_t WindowRows(double events, double horizon, double timestamp_interval) {
  return WholeRows(timestamp_interval > 0 ? events * horizon / timestamp_interval : events);
}

double ExponentialAverage(double previous, double observed, double alpha) {
  return alpha * observed + (1 - alpha) * previous;
}

struct Resize {
  std::optional<uint64_t> window_id;
  std::optional<double> size;
  std::optional<double> prediction;
};

absl::StatusOr<Resize> ReadResize(const Record& record) {
  Resize resize;
  DQUOB_ASSIGN_OR_RETURN(resize.window_id, record["window_id"].Get<std::optional<uint64_t>>());
  DQUOB_ASSIGN_OR_RETURN(resize.size, record["size"].Get<std::optional<double>>());
  if (const ValueView prediction = record["prediction"]; prediction.status().ok()) {
    DQUOB_ASSIGN_OR_RETURN(resize.prediction, prediction.Get<std::optional<double>>());
  }
  return resize;
}

absl::StatusOr<Action::Bound> BindResize(const std::shared_ptr<WindowTable>& windows,
                                         const Schema& input,
                                         std::span<const Parameter> arguments) {
  if (!arguments.empty()) return Invalid("it takes no arguments; select window_id and size");
  // An empty record shows a missing column now, and not at every sample.
  if (const absl::StatusOr<Record> blank = RecordBuilder(input).Finish(); blank.ok()) {
    DQUOB_RETURN_IF_ERROR(
        Prefixed("the rule must select window_id and size", ReadResize(*blank).status()));
  }
  return Action::Bound{.run = [windows](const Event& event, std::vector<Record>& out) {
    const absl::StatusOr<Resize> resize = ReadResize(event.record);
    if (!resize.ok()) return resize.status();
    std::optional<uint64_t> rows;
    if (resize->size && !std::isnan(*resize->size)) rows = WholeRows(*resize->size);
    if (resize->window_id) windows->Update(*resize->window_id, rows, resize->prediction);
    out.push_back(event.record);
    return absl::OkStatus();
  }};
}

}  // namespace

std::string_view WindowRules() { return kRules; }

absl::Status RegisterWindowFunctions(Registry& registry) {
  DQUOB_RETURN_IF_ERROR(
      registry.Add(OfThreeNumbers("window_rows", Function::Type::kInteger, WindowRows)));
  return registry.Add(
      OfThreeNumbers("exponential_average", Function::Type::kDouble, ExponentialAverage));
}

Action ResizeAction(std::shared_ptr<WindowTable> windows) {
  return {.name = "resize_window", .bind = std::bind_front(BindResize, std::move(windows))};
}

}  // namespace dquob
