#include "query/adapt/forecast.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dquob {
namespace {

// A step that is too quick for the clock still costs something.
constexpr double kLeastStepNs = 1;

double Sum(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

// The longest tenth count as no longer than the rest, since the thread may have lost its core.
double MeanTime(const StepResults& results, size_t step, size_t steps) {
  std::vector<double> times;
  for (size_t at = step; at < results.size(); at += steps) times.push_back(results[at].ns);
  std::ranges::sort(times);
  const double longest = times[(times.size() - 1) * 9 / 10];
  for (double& time : times) time = std::min(time, longest);
  return std::max(Sum(times) / static_cast<double>(times.size()), kLeastStepNs);
}

}  // namespace

std::vector<StepEstimate> EstimateSteps(std::span<const OrderedStep> steps,
                                        const StepResults& results) {
  std::vector<StepEstimate> estimates(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    StepEstimate& estimate = estimates[i];
    std::vector<double> values;
    double passed = 0;
    for (size_t at = i; at < results.size(); at += steps.size()) {
      values.push_back(results[at].value);
      passed += results[at].rows;
    }
    const auto rows = static_cast<double>(values.size());
    if (const std::optional<ValueTest>& test = steps[i].test) {
      estimate.values = Histogram(std::move(values));
      passed = rows * test->Selectivity(estimate.values);
    }
    // The guess counts as one row, so that no sample makes a step seem certain.
    estimate.selectivity = (passed + steps[i].guessed_selectivity) / (rows + 1);
    if (rows > 0) estimate.ns = MeanTime(results, i, steps.size());
  }
  return estimates;
}

Forecast::Forecast(std::span<const StepEstimate> estimates, const StepResults& results)
    : estimates_(estimates), results_(results) {
  for (size_t i = 0; i < estimates.size(); ++i) {
    costs_.push_back(MeanTime(results, i, estimates.size()));
  }
}

double Forecast::Cost(const Order& order) const {
  Flow flow = Start();
  double reaching = 1;
  double cost = 0;
  for (const size_t step : order) {
    cost += reaching * costs_[step];
    reaching *= Selectivity(flow, step);
    Pass(flow, step);
  }
  return cost;
}

Order Forecast::Best(const Order& current) const {
  Flow flow = Start();
  Order order = current;
  const auto rank = [&](size_t step) { return (Selectivity(flow, step) - 1) / costs_[step]; };
  for (auto next = order.begin(); next != order.end(); ++next) {
    const auto best = std::ranges::min_element(next, order.end(), {}, rank);
    std::rotate(next, best, best + 1);
    Pass(flow, *next);
  }
  return Cost(order) < Cost(current) ? order : current;
}

std::vector<std::optional<double>> Forecast::Observed(const Order& order) const {
  Flow flow = Start();
  std::vector<std::optional<double>> observed(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    if (const double in = Sum(flow); in > 0) observed[i] = RowsOut(flow, order[i]) / in;
    Pass(flow, order[i]);
  }
  return observed;
}

Forecast::Flow Forecast::Start() const {
  Flow flow(results_.size() / costs_.size(), 1.0);
  return flow;
}

double Forecast::RowsOut(const Flow& flow, size_t step) const {
  double out = 0;
  for (size_t row = 0; row < flow.size(); ++row) {
    out += flow[row] * results_[row * costs_.size() + step].rows;
  }
  return out;
}

double Forecast::Selectivity(const Flow& flow, size_t step) const {
  return (RowsOut(flow, step) + estimates_[step].selectivity) / (Sum(flow) + 1);
}

void Forecast::Pass(Flow& flow, size_t step) const {
  for (size_t row = 0; row < flow.size(); ++row) {
    flow[row] *= results_[row * costs_.size() + step].rows;
  }
}

}  // namespace dquob
