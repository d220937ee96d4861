#include "query/run/pipeline.h"

#include <map>

#include "channels/late_join.h"
#include "channels/stamping.h"
#include "query/expr/event_budget.h"

namespace dquob {

Pipeline::Pipeline(std::vector<CompiledRule> rules, const std::vector<std::string>& sources,
                   const Limits& limits)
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

void Pipeline::Send(const Outlet& outlet, const Item& item) {
  const Event* event = item.event();
  for (const Port& port : outlet.readers) {
    Step& step = steps_[port.rule];
    if (event != nullptr) {
      Predicate* predicate = step.rule.inputs[port.input].predicate.get();
      if (!step.rule.enabled) continue;
      if (predicate && !predicate->Accepts(event->record.bytes().data(), event->envelope)) continue;
    }
    step.waiting.emplace_back(port.input, item);
  }
}

void Pipeline::Push(size_t source, Item item) {
  if (!Stamp(sources_[source], item)) return;
  Send(sources_[source], item);
  Run(/*ticks=*/false);
}

void Pipeline::Run(bool ticks) {
  // Each rule comes after those that it reads.
  for (running_ = 0; running_ < steps_.size(); ++running_) {
    Step& step = steps_[running_];
    Filter* const filter = step.rule.filter.get();
    for (auto& [input, item] : step.waiting) {
      if (step.has_ended) break;
      expr::EventBudget budget(limits_);
      filter != nullptr ? filter->Consume(input, std::move(item), *this) : Emit(std::move(item));
    }
    step.waiting.clear();
    if (!ticks || !step.rule.stateful || step.has_ended) continue;
    // This has it report the losses that it has summed.
    expr::EventBudget budget(limits_);
    filter->Tick(Instant(), *this);
  }
  for (const auto& [name, enabled] : std::exchange(switches_, {})) {
    for (Step& step : steps_) {
      if (step.rule.output.name == name) step.rule.enabled = enabled;
    }
  }
}

void Pipeline::Emit(Item item) {
  Step& step = steps_[running_];
  if (!Stamp(step.outlet, item)) return;
  step.has_ended |= item.end() != nullptr;
  Send(step.outlet, item);
  if (!step.rule.is_last) return;
  if (item.progress() != nullptr) {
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

std::vector<Item> Pipeline::TakeResults() {
  Run(/*ticks=*/true);
  if (progress_) results_.push_back(*std::exchange(progress_, std::nullopt));
  if (end_) results_.push_back(*std::exchange(end_, std::nullopt));
  return std::exchange(results_, {});
}

}  // namespace dquob
