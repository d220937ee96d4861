// An ordering as `explain` shows it.
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "query/adapt/ordering.h"
#include "schemas/formats/text/escape.h"

namespace dquob {
namespace {

constexpr char kColumns[] = "    %9s %9s   %9s %9s   %s\n";

std::string SpellShare(std::optional<double> share) {
  return share ? absl::StrFormat("%.1f%%", 100 * *share) : "-";
}

std::string SpellTime(std::optional<double> ns) {
  if (!ns) return "-";
  if (*ns < 1e3) return absl::StrFormat("%.0f ns", *ns);
  return *ns < 1e6 ? absl::StrFormat("%.1f us", *ns / 1e3) : absl::StrFormat("%.1f ms", *ns / 1e6);
}

std::string SpellValues(const Histogram& values) {
  if (values.empty()) return "";
  return absl::StrFormat("  (values %g to %g, median about %g)", values.Quantile(0),
                         values.Quantile(1), values.Quantile(0.5));
}

std::string Counted(uint64_t count, const char* noun) {
  return Cat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace

std::string Ordering::Describe() const {
  const MutexLock control(control_);
  const Order current = order();
  StepResults results = Pooled();
  {
    const MutexLock lock(mutex_);
    results.insert(results.end(), reservoir_.begin(), reservoir_.end());
  }
  const std::vector<StepEstimate> estimates = EstimateSteps(info_.steps, results);
  std::vector<std::optional<double>> observed(current.size());

  std::string text = Cat(Printable(info_.place), ": ", Counted(reorders_, "reorder"), ", ",
                         Counted(results.size() / current.size(), "sample"));
  if (!results.empty()) {
    const Forecast forecast(estimates, results);
    observed = forecast.Observed(current);
    text += Cat(", ", SpellTime(forecast.Cost(current)), " a row");
  }
  absl::StrAppendFormat(&text, "\n    %19s   %19s\n", "selectivity", "cost");
  absl::StrAppendFormat(&text, kColumns, "estimated", "observed", "estimated", "observed", "step");
  for (size_t i = 0; i < current.size(); ++i) {
    const OrderedStep& step = info_.steps[current[i]];
    const StepEstimate& estimate = estimates[current[i]];
    absl::StrAppendFormat(&text, kColumns, SpellShare(estimate.selectivity),
                          SpellShare(observed[i]), SpellTime(step.guessed_ns),
                          SpellTime(estimate.ns),
                          Cat(Printable(step.text), SpellValues(estimate.values)));
  }
  for (const std::string& step : info_.fixed) {
    absl::StrAppendFormat(&text, kColumns, "-", "-", "-", "-",
                          Cat(Printable(step), "  (may not move)"));
  }
  return text;
}

}  // namespace dquob
