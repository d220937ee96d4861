#include "query/adapt/term_probe.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "query/expr/kernel.h"

namespace dquob {
namespace {

// A term this quick is timed over several more runs, as the clock and cold caches swamp the first.
constexpr Nanos kQuickTerm = std::chrono::microseconds(2);
constexpr int kRepeats = 4;
// Cold caches can account for most of a time that is under this.
constexpr Nanos kColdStart = std::chrono::microseconds(50);

// The customary guesses.
double GuessSelectivity(const expr::Node& term) {
  if (term.op == expr::Op::kAnd) return 0.25;
  if (term.op != expr::Op::kCompare) return 0.5;
  if (term.comparison == expr::Comparison::kEqual) return 0.1;
  return term.comparison == expr::Comparison::kNotEqual ? 0.9 : 1.0 / 3;
}

expr::Value NoteValue(const expr::Call& call) {
  return *call.data<std::shared_ptr<expr::Value>>() = call[0];
}

// A ValueTest's condition, which also leaves its operand in `noted`.
expr::NodePtr Noting(const expr::Node& test, const std::shared_ptr<expr::Value>& noted) {
  expr::Nodes children = test.children;
  expr::NodePtr& first = children[0];
  if (first->kind() == expr::Kind::kBool) {
    first = Noting(*first, noted);
  } else {
    first = expr::Make({.op = expr::Op::kCall,
                        .type = first->type,
                        .children = {first},
                        .kernel = NoteValue,
                        .data = std::make_shared<std::shared_ptr<expr::Value>>(noted)});
  }
  return WithChildren(test, std::move(children));
}

bool HasCostlyOperand(const OrderedStep& step) {
  return step.test && !step.test->operand()->facts.inline_safe;
}

}  // namespace

Ordering::Info InfoOfTerms(std::span<const expr::Term> terms, std::string place) {
  Ordering::Info info{.place = std::move(place)};
  for (const expr::Term& term : terms) {
    if (!term.movable || !info.fixed.empty() || info.steps.size() == Ordering::kMaxSteps) {
      info.fixed.push_back(term.text);
      continue;
    }
    info.steps.push_back({.text = term.text,
                          .guessed_selectivity = GuessSelectivity(*term.condition),
                          .guessed_ns = static_cast<double>(term.facts().cost),
                          .test = ValueTest::Of(*term.condition)});
  }
  info.order_matters = info.steps.size() > 1;
  return info;
}

expr::NodePtr AllInOrder(const expr::Nodes& terms, const Order& order) {
  std::vector<expr::Term> ordered(terms.size());
  for (size_t i = 0; i < terms.size(); ++i) {
    ordered[i].condition = terms[i < order.size() ? order[i] : i];
  }
  return AllOf(ordered);
}

TermProbe::TermProbe(const expr::NodePtr& term, const OrderedStep& step)
    : condition_(HasCostlyOperand(step) ? Noting(*term, noted_) : term), facts_(term->facts) {
  if (!step.test) return;
  operand_kind_ = step.test->operand()->kind();
  if (!HasCostlyOperand(step)) operand_.emplace(std::span(&step.test->operand(), 1));
}

void TermProbe::MeasureAll(std::span<TermProbe> probes, const expr::Row& row,
                           const Ordering& ordering, size_t turn, std::span<StepResult> results) {
  for (size_t i = 0; i < probes.size(); ++i) {
    const size_t step = (turn + i) % probes.size();
    results[step] = probes[step].Measure(row, ordering, /*is_first=*/i == 0);
  }
}

int TermProbe::Repeats(Nanos first_run, bool is_first) const {
  if (facts_.calls_user) return 0;
  if (facts_.inline_safe || first_run < kQuickTerm) return kRepeats;
  return is_first && first_run < kColdStart ? 1 : 0;
}

StepResult TermProbe::Measure(const expr::Row& row, const Ordering& ordering, bool is_first) {
  *noted_ = operand_ ? operand_->Evaluate(row)[0] : expr::Value();
  const Instant began = ordering.Now();
  const bool passes = Test(row);
  const Instant ended = ordering.Now();
  const Instant again = ordering.Now();
  const Nanos clock = again - ended;

  auto ns = static_cast<float>((ended - began - clock).count());
  if (const int repeats = Repeats(ended - began, is_first); repeats > 0) {
    for (int i = 0; i < repeats; ++i) Test(row);
    ns = static_cast<float>((ordering.Now() - again - clock).count()) / static_cast<float>(repeats);
  }
  return {.rows = passes ? 1.0F : 0.0F,
          .ns = std::max(ns, 0.0F),
          .value = ToDouble(*noted_, operand_kind_)};
}

}  // namespace dquob
