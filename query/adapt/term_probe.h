#ifndef DQUOB_QUERY_ADAPT_TERM_PROBE_H_
#define DQUOB_QUERY_ADAPT_TERM_PROBE_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "query/adapt/ordering.h"
#include "query/expr/bind.h"
#include "query/expr/compiled.h"

namespace dquob {

// The ordering of `terms`. Those from the first that is not movable onwards are fixed, so it may
// have no steps.
Ordering::Info InfoOfTerms(std::span<const expr::Term> terms, std::string place);

// The AND of the first of `terms` in `order`, and then of the rest.
expr::NodePtr AllInOrder(const expr::Nodes& terms, const Order& order);

// One pure term, compiled on its own to be measured. It allocates only if the term does.
class TermProbe {
 public:
  TermProbe(const expr::NodePtr& term, const OrderedStep& step);

  // As for a Condition.
  bool Test(const expr::Row& row) { return condition_.Test(row); }
  const absl::Status& error() const { return condition_.error(); }

  // Tests each, and takes its time by the clock of `ordering`. Whichever runs first finds the
  // caches cold, so they take turns at that: add one to `turn` for each row.
  static void MeasureAll(std::span<TermProbe> probes, const expr::Row& row,
                         const Ordering& ordering, size_t turn, std::span<StepResult> results);

 private:
  StepResult Measure(const expr::Row& row, const Ordering& ordering, bool is_first);
  int Repeats(Nanos first_run, bool is_first) const;

  // A cheap operand is computed again for its histogram, and a costly one noted in passing.
  std::shared_ptr<expr::Value> noted_ = std::make_shared<expr::Value>();
  std::optional<expr::Values> operand_;
  expr::Kind operand_kind_ = expr::Kind::kNull;
  expr::Condition condition_;
  expr::Facts facts_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_TERM_PROBE_H_
