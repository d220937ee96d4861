#include "query/adapt/predicate.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/tuner.h"
#include "query/adapt/ordering.h"
#include "query/adapt/term_probe.h"
#include "query/expr/compiled.h"
#include "query/expr/field_filter.h"
#include "query/expr/fused_predicate.h"
#include "query/script.h"

namespace dquob {
namespace {

class TermTuner final : public Tuner, public Ordering {
 public:
  TermTuner(std::span<const expr::Term> terms, Info info) : Ordering(std::move(info)) {
    for (const expr::Term& term : terms) terms_.push_back(term.condition);
  }

  void Sample(const uint8_t* record, const Envelope& envelope) override {
    if (!BeginSample(countdown())) return;
    inputs_.back() = {record, &envelope};
    TermProbe::MeasureAll(probes_, {.inputs = inputs_}, *this, samples_++, results_);
    EndSample(results_, /*needed_ns=*/0, countdown());
  }

 private:
  void OnPrepare() override {
    const std::vector<OrderedStep>& steps = info().steps;
    uint64_t inputs = 1;
    for (size_t i = 0; i < steps.size(); ++i) {
      probes_.emplace_back(terms_[i], steps[i]);
      inputs |= terms_[i]->facts.inputs;
    }
    results_.resize(steps.size());
    inputs_.resize(std::bit_width(inputs));
  }

  void OnReorder(const Order& order) override {
    Propose(expr::MakePredicate(AllInOrder(terms_, order)));
  }

  expr::Nodes terms_;  // As compiled.
  std::vector<TermProbe> probes_;
  StepResults results_;
  size_t samples_ = 0;
  std::vector<expr::RowInput> inputs_;  // The last is the one that the terms read.
};

// One block of a fused predicate makes all its tests, whatever their outcomes.
bool IsOneBlock(std::span<const expr::Term> terms) {
  return terms.size() <= expr::kFusedBlockSize &&
         std::ranges::all_of(terms, [](const expr::Term& term) {
           return expr::RemainderFilter::Of(*term.condition) ||
                  expr::FieldFilter::Of(*term.condition, true);
         });
}

}  // namespace

std::vector<expr::Term> PlanPredicate(std::vector<expr::Term>& terms, size_t index,
                                      CompiledInput& input, CompiledRule& rule) {
  std::vector<expr::Term> cheap = expr::TakeInlineTerms(terms, index);
  if (cheap.empty()) return cheap;
  input.predicate = expr::MakePredicate(expr::AllOf(cheap));
  Ordering::Info info =
      InfoOfTerms(cheap, Cat("terms before any copy of ", QuoteName(input.channel)));
  info.order_matters = info.order_matters && !IsOneBlock(cheap);
  const auto tuner = std::make_shared<TermTuner>(cheap, std::move(info));
  input.predicate->tuner = tuner;
  rule.orderings.push_back(tuner);
  return cheap;
}

void DropUnwatchedTuners(CompiledRule& rule) {
  for (const CompiledInput& input : rule.inputs) {
    if (input.predicate == nullptr) continue;
    const auto* ordering = dynamic_cast<const Ordering*>(input.predicate->tuner.get());
    if (ordering != nullptr && !ordering->watched()) input.predicate->tuner.reset();
  }
  std::erase_if(rule.orderings, [](const auto& ordering) { return !ordering->watched(); });
}

}  // namespace dquob
