// What a list of steps would cost in each order, going by a sample of rows. It has no clock or
// lock.
#ifndef DQUOB_QUERY_ADAPT_FORECAST_H_
#define DQUOB_QUERY_ADAPT_FORECAST_H_

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/adapt/histogram.h"
#include "query/adapt/value_test.h"

namespace dquob {

// A term, or a join's probe: something that each row goes through, and that may stop it.
struct OrderedStep {
  std::string text;
  // What is assumed before there are samples.
  double guessed_selectivity = 0.5;
  double guessed_ns = 1;
  std::optional<ValueTest> test;
};

// Positions in the list of steps as it was compiled.
using Order = std::vector<size_t>;

// What one step did with one sampled row.
struct StepResult {
  float rows = 0;  // That it gave: 0 or 1 for a term.
  float ns = 0;
  double value = std::numeric_limits<double>::quiet_NaN();  // Of its test's operand.
};

// For each sampled row, a result for every step, as if that step had come first.
using StepResults = std::vector<StepResult>;

// One step, taken alone.
struct StepEstimate {
  double selectivity = 0;
  std::optional<double> ns;  // As measured.
  Histogram values;
};

std::vector<StepEstimate> EstimateSteps(std::span<const OrderedStep> steps,
                                        const StepResults& results);

// Follows the sampled rows through the steps, and so allows for steps that reject the same rows.
// Where few of them get as far as a step, its estimate counts for more than they do.
class Forecast {
 public:
  // `results` is not empty. Both must outlive it.
  Forecast(std::span<const StepEstimate> estimates, const StepResults& results);

  // Nanoseconds for a row.
  double Cost(const Order& order) const;
  // Takes next, each time, the step that rejects most for its cost. A tie keeps to `current`.
  Order Best(const Order& current) const;
  // For each place in `order`, the rows that came out for each that went in, if any did.
  std::vector<std::optional<double>> Observed(const Order& order) const;

 private:
  // How many rows each sampled row has become.
  using Flow = std::vector<double>;

  Flow Start() const;
  double RowsOut(const Flow& flow, size_t step) const;
  double Selectivity(const Flow& flow, size_t step) const;
  void Pass(Flow& flow, size_t step) const;

  std::span<const StepEstimate> estimates_;
  std::span<const StepResult> results_;
  std::vector<double> costs_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_FORECAST_H_
