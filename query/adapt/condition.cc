#include "query/adapt/condition.h"

#include <optional>
#include <utility>
#include <vector>

#include "query/adapt/ordering.h"
#include "query/adapt/term_probe.h"
#include "query/expr/compiled.h"

namespace dquob {

class AdaptiveCondition::Impl {
 public:
  Impl(std::span<const expr::Term> terms, std::string place, CompiledRule& rule)
      : ordering_(std::make_shared<Ordering>(InfoOfTerms(terms, std::move(place)))),
        order_(ordering_->order()),
        whole_(AllOf(terms)) {
    for (const expr::Term& term : terms) terms_.push_back(term.condition);
    if (!order_.empty()) rule.orderings.push_back(ordering_);
  }

  bool Test(const expr::Row& row) {
    if (!error_.ok()) error_ = absl::OkStatus();
    if (ordering_->TakeOrder(order_)) whole_ = expr::Condition(AllInOrder(terms_, order_));
    if (countdown_.Due()) [[unlikely]] {
      if (ordering_->BeginSample(countdown_)) return Sample(row);
    }
    if (whole_.Test(row)) return true;
    if (!whole_.error().ok()) Reconsider(row);
    return false;
  }

  const absl::Status& error() const { return error_; }

 private:
  // The sample gives the answer too, so the terms that were due to run cost nothing more.
  bool Sample(const expr::Row& row) {
    MakeProbes();
    TermProbe::MeasureAll(probes_, row, *ordering_, samples_++, results_);
    double needed_ns = 0;
    for (const size_t step : order_) {
      needed_ns += results_[step].ns;
      if (results_[step].rows == 0) break;
    }
    ordering_->EndSample(results_, needed_ns, countdown_);

    if (!Conclude()) return false;
    if (!fixed_ || fixed_->Test(row)) return true;
    error_ = fixed_->error();
    return false;
  }

  // Decides whether a failure counts, which must not depend on what happened to run before it.
  void Reconsider(const expr::Row& row) {
    if (order_.size() > 1) {
      MakeProbes();
      for (size_t i = 0; i < probes_.size(); ++i) results_[i].rows = probes_[i].Test(row) ? 1 : 0;
      if (!Conclude()) return;
    }
    error_ = whole_.error();
  }

  // Whether every probe passed the last row. If those that did not all failed, sets the error.
  bool Conclude() {
    absl::Status first;
    for (size_t i = 0; i < probes_.size(); ++i) {
      if (results_[i].rows != 0) continue;
      if (probes_[i].error().ok()) return false;
      first.Update(probes_[i].error());
    }
    error_ = std::move(first);
    return error_.ok();
  }

  void MakeProbes() {
    if (!probes_.empty()) return;
    const std::vector<OrderedStep>& steps = ordering_->info().steps;
    for (size_t i = 0; i < steps.size(); ++i) probes_.emplace_back(terms_[i], steps[i]);
    results_.resize(steps.size());
    const std::span<const expr::NodePtr> fixed = std::span(terms_).subspan(steps.size());
    if (!fixed.empty()) fixed_.emplace(AllInOrder({fixed.begin(), fixed.end()}, {}));
  }

  const std::shared_ptr<Ordering> ordering_;
  Order order_;
  expr::Condition whole_;
  Countdown countdown_;
  absl::Status error_;

  expr::Nodes terms_;  // As compiled.
  std::vector<TermProbe> probes_;
  std::optional<expr::Condition> fixed_;
  StepResults results_;
  size_t samples_ = 0;
};

AdaptiveCondition::AdaptiveCondition(std::span<const expr::Term> terms, std::string place,
                                     CompiledRule& rule)
    : impl_(std::make_unique<Impl>(terms, std::move(place), rule)) {}
AdaptiveCondition::AdaptiveCondition(AdaptiveCondition&&) noexcept = default;
AdaptiveCondition& AdaptiveCondition::operator=(AdaptiveCondition&&) noexcept = default;
AdaptiveCondition::~AdaptiveCondition() = default;

bool AdaptiveCondition::Test(const expr::Row& row) { return impl_->Test(row); }

const absl::Status& AdaptiveCondition::error() const { return impl_->error(); }

}  // namespace dquob
