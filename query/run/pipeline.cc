#include "query/run/pipeline.h"

#include <iterator>
#include <map>

#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/expr/event_budget.h"

namespace dquob {
namespace {

constexpr size_t kMostSpareResults = 4096;

}  // namespace

Pipeline::Pipeline(std::vector<CompiledRule> rules, const std::vector<std::string>& sources,
                   const std::optional<Limits>& limits)
    : limits_(limits), steps_(rules.size()), sources_(sources.size()) {
  std::map<std::string, Outlet*> outlets;
  for (size_t i = 0; i < sources.size(); ++i) outlets[sources[i]] = &sources_[i];
  for (size_t i = 0; i < rules.size(); ++i) {
    const CompiledRule& rule = steps_[i].rule = std::move(rules[i]);
    for (size_t input = 0; input < rule.inputs.size(); ++input) {
      outlets.at(rule.inputs[input].channel)->readers.push_back({i, input});
    }
    outlets[rule.output.name] = &steps_[i].outlet;
  }
}

void Pipeline::Replace(std::vector<CompiledRule> rules) {
  for (size_t i = 0; i < rules.size(); ++i) {
    CompiledRule& old = steps_[i].rule;
    if (rules[i].filter != nullptr && old.filter != nullptr) rules[i].filter->Inherit(*old.filter);
    rules[i].enabled = old.enabled;
    old = std::move(rules[i]);
  }
}

bool Pipeline::Stamp(Outlet& outlet, Item& item) {
  if (Event* event = item.event()) {
    event->envelope.late_time |= event->envelope.time_ns < outlet.progress.time_ns;
    event->envelope.late_step |= event->envelope.step < outlet.progress.step;
  } else if (const Progress* progress = item.progress()) {
    const Progress before = outlet.progress;
    Raise(outlet.progress, *progress);
    item = outlet.progress;
    return outlet.progress != before;
  }
  return true;
}

bool Pipeline::Accepts(const Port& port, const Item& item) const {
  const Event* const event = item.event();
  if (event == nullptr) return true;
  const CompiledRule& rule = steps_[port.rule].rule;
  Predicate* const predicate = rule.inputs[port.input].predicate.get();
  return rule.enabled && (predicate == nullptr ||
                          predicate->Accepts(event->record.bytes().data(), event->envelope));
}

bool Pipeline::Send(const Outlet& outlet, Item&& item) {
  // Each reader is served once the next is known, so that the last needs no copy.
  const Port* taker = nullptr;
  for (const Port& port : outlet.readers) {
    if (!Accepts(port, item)) continue;
    if (taker != nullptr) steps_[taker->rule].waiting.emplace_back(taker->input, item);
    taker = &port;
    ++waiting_;
  }
  if (taker == nullptr) return false;
  steps_[taker->rule].waiting.emplace_back(taker->input, std::move(item));
  return true;
}

[[gnu::always_inline]] inline void Pipeline::Consume(size_t input, Item&& item) {
  const Step& step = steps_[running_];
  if (step.has_ended) return;
  if (step.rule.filter == nullptr) return Emit(std::move(item));
  std::optional<expr::EventBudget> budget;
  if (limits_) budget.emplace(*limits_);
  step.rule.filter->Consume(input, std::move(item), *this);
}

bool Pipeline::Push(size_t source, Item item) {
  Outlet& outlet = sources_[source];
  if (!Stamp(outlet, item) || outlet.readers.empty()) return false;
  const Port& first = outlet.readers.front();
  if (outlet.readers.size() > 1) {
    if (!Send(outlet, std::move(item))) return false;
  } else {
    // Nothing is waiting, so the only reader can have the item at once.
    if (!Accepts(first, item)) return false;
    running_ = first.rule;
    Consume(first.input, std::move(item));
  }
  if (waiting_ > 0 || !switches_.empty()) Run(first.rule, /*ticks=*/false);
  return true;
}

void Pipeline::Run(size_t first, bool ticks) {
  // Each rule comes after those that it reads.
  for (running_ = first; running_ < steps_.size() && (ticks || waiting_ > 0); ++running_) {
    Step& step = steps_[running_];
    for (auto& [input, item] : step.waiting) Consume(input, std::move(item));
    waiting_ -= step.waiting.size();
    step.waiting.clear();
    if (!ticks || !step.rule.stateful || step.has_ended) continue;
    // This has it report the losses that it has summed.
    std::optional<expr::EventBudget> budget;
    if (limits_) budget.emplace(*limits_);
    step.rule.filter->Tick(Instant(), *this);
  }
  for (const auto& [name, enabled] : switches_) {
    for (Step& step : steps_) {
      if (step.rule.output.name == name) step.rule.enabled = enabled;
    }
  }
  switches_.clear();
}

void Pipeline::Emit(Item item) {
  Step& step = steps_[running_];
  if (!Stamp(step.outlet, item)) return;
  step.has_ended |= item.end() != nullptr;
  if (!step.rule.is_last) {
    Send(step.outlet, std::move(item));
    return;
  }
  if (!step.outlet.readers.empty()) Send(step.outlet, Item(item));
  KeepResult(std::move(item));
}

void Pipeline::KeepResult(Item&& item) {
  if (Event* event = item.event()) {
    if (on_event_) return on_event_(std::move(*event));
    results_.push_back(std::move(item));
  } else if (item.progress() != nullptr) {
    progress_ = std::move(item);
  } else if (item.end() != nullptr) {
    end_ = std::move(item);
  } else if (AsLateJoin(item) == nullptr) {
    results_.push_back(std::move(item));
  }
}

void Pipeline::Switch(std::string_view rule, bool enabled) {
  switches_.emplace_back(rule, enabled);
}

void Pipeline::BeginAction() {
  if (action_clock_) action_began_ = action_clock_();
}

void Pipeline::EndAction() {
  if (action_clock_) action_time_ += action_clock_() - action_began_;
}

std::vector<Item> Pipeline::TakeResults() {
  Run(0, /*ticks=*/true);
  if (progress_) results_.push_back(*std::exchange(progress_, std::nullopt));
  if (end_) results_.push_back(*std::exchange(end_, std::nullopt));
  // `results_` keeps its memory, so that it does not have to grow again each time.
  std::vector<Item> results(std::move_iterator(results_.begin()),
                            std::move_iterator(results_.end()));
  results_.clear();
  if (results_.capacity() > kMostSpareResults) results_.shrink_to_fit();
  return results;
}

}  // namespace dquob
