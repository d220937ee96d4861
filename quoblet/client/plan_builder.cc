#include "quoblet/client/plan_builder.h"

#include "base/status.h"
#include "quoblet/client/fetch.h"

namespace dquob {

void PlanBuilder::Receive(const std::string& channel, const Plan& remote, std::string_view what) {
  const auto base = static_cast<uint32_t>(plan_.steps.size());
  for (Plan::Step step : remote.steps) {
    for (uint32_t& input : step.inputs) input += base;
    plan_.steps.push_back(std::move(step));
  }
  Warn(remote.warnings);
  plan_.schema = remote.schema;
  channels_[channel] = Add(Cat("receive from ", remote.steps.back().node, what), {Last()});
}

void PlanBuilder::Read(const FeedSpec& spec, const Portion& needed) {
  const std::string& name = spec.type.name;
  if (channels_.contains(name)) return;
  const std::string what = Cat(spec.is_rule ? "results of rule " : "channel ", QuoteName(name));
  if (spec.path.empty()) {
    channels_[name] = Add(what, {});
    return;
  }
  plan_.steps.push_back({spec.origin, "source", what, {}});
  const absl::StatusOr<QueryRequest> fetch = FetchFor(spec, needed, {});
  channels_[name] =
      Add(Cat("receive ", fetch.ok() ? DescribeFetch(*fetch) : "events", kForAllReaders), {Last()});
}

uint32_t PlanBuilder::AddRule(const CompiledRule& rule) {
  std::vector<uint32_t> inputs;
  for (size_t i = 0; i < rule.inputs.size(); ++i) {
    inputs.push_back(channels_.at(rule.inputs[i].channel));
    if (i >= rule.predicate_text.size() || rule.predicate_text[i].empty()) continue;
    inputs.back() = Add(Cat("filter before any copy: ", rule.predicate_text[i]), {inputs.back()});
  }
  for (const std::string& step : rule.steps) inputs = {Add(step, inputs)};
  if (rule.named) {
    inputs = {
        Add(Cat("rule ", QuoteName(rule.output.name), rule.enabled ? "" : " (disabled)"), inputs)};
  }
  Warn(rule.warnings);
  if (rule.is_last) plan_.schema = rule.output.schema;
  return channels_[rule.output.name] = inputs.back();
}

uint32_t PlanBuilder::Add(std::string text, std::vector<uint32_t> inputs) {
  plan_.steps.push_back({node_, role_, std::move(text), std::move(inputs)});
  return Last();
}

void PlanBuilder::Warn(const std::vector<std::string>& warnings) {
  plan_.warnings.insert(plan_.warnings.end(), warnings.begin(), warnings.end());
}

void PlanBuilder::Merge(const std::string& channel, const std::vector<std::string>& runs) {
  std::vector<uint32_t> inputs;
  inputs.reserve(runs.size());
  for (const std::string& run : runs) inputs.push_back(channels_.at(run));
  channels_[channel] = runs.size() == 1
                           ? inputs.front()
                           : Add(Cat("merge ", runs.size(), " producers of ", QuoteName(channel)),
                                 std::move(inputs));
}

}  // namespace dquob
