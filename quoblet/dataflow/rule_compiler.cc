#include "quoblet/dataflow/rule_compiler.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "query/list_parameters.h"
#include "query/plan/wide_inputs.h"
#include "query/share/shared_work.h"
#include "query/state/memory_budget.h"
#include "quoblet/catalog/lookup.h"

namespace dquob {

RuleCompiler::RuleCompiler(const NodeSettings& settings, const Directory& directory)
    : settings_(settings),
      directory_(directory),
      join_memory_(std::make_shared<MemoryBudget>(settings.options.join_memory_bytes)),
      shared_work_(std::make_shared<SharedWork>(settings.options.queue_bytes)) {}

CompileOptions RuleCompiler::NewOptions(const Suppliers& from) const {
  CompileOptions compile{
      .registry = &registry_,
      .optimise = settings_.optimisations.order_terms,
      .memory = std::make_shared<MemoryBudget>(
          std::min(settings_.options.limits.query_memory, join_memory_->limit()), join_memory_)};
  compile.reads_other_nodes =
      settings_.optimisations.push_back && !directory_.Searched(from).empty();
  compile.outline = settings_.optimisations.index_filters;
  if (settings_.optimisations.share_work) compile.shared_work = shared_work_;
  if (settings_.options.window_horizon)
    compile.window_horizon = ToNanos(*settings_.options.window_horizon);
  if (settings_.IsOpenToTheWorld() && settings_.options.max_wait != absl::InfiniteDuration()) {
    compile.max_wait = ToNanos(settings_.options.max_wait);
  }
  return compile;
}

QueryText RuleCompiler::WithUserFunctions(QueryText text) const {
  for (const std::string& name : text.script.Calls()) {
    if (!registry_.FindFunction(name) || std::ranges::count(text.user_functions, name) > 0)
      continue;
    text.user_functions.push_back(name);
  }
  return text;
}

absl::StatusOr<std::vector<CompiledRule>> RuleCompiler::Compile(const QueryText& text,
                                                                const Suppliers& from,
                                                                const Claims& claims,
                                                                const SwitchCheck& check_switch,
                                                                Sources& sources) const {
  absl::Status missing;
  std::map<std::string, absl::StatusOr<ChannelType>> types;
  for (const std::string& name : text.script.Sources()) {
    const Claim* claim = Lookup(claims, name);
    const bool is_claimed = claim != nullptr && !claim->runs.empty();
    absl::StatusOr<Supply> source = directory_.Find(name, from, claim);
    // Neither a silent node nor a run that has gone is the query's fault, so the error has no place
    // in its text.
    if (absl::IsUnavailable(source.status()) || (is_claimed && !source.ok()))
      return source.status();
    missing.Update(source.status());
    types.emplace(name,
                  source.ok() ? absl::StatusOr<ChannelType>(source->spec->type) : source.status());
    if (source.ok()) sources.emplace(source->spec->type.name, *source);
  }
  for (const std::string& name : text.user_functions) {
    if (registry_.FindFunction(name)) continue;
    DQUOB_RETURN_IF_ERROR(missing);
    return absl::UnimplementedError(Cat("there is no function '", name, "' on '",
                                        settings_.options.name,
                                        "'; register the subscriber's function there too"));
  }
  CompileOptions options = NewOptions(from);
  options.has_private_views = text.has_private_views;
  options.check_switch = check_switch;
  options.parameters = text.parameters;
  if (text.is_built_in) options.registry = nullptr;
  options.find_channel = [&](std::string_view name) -> absl::StatusOr<ChannelType> {
    if (const auto* known = Lookup(types, std::string(name))) return *known;
    DQUOB_ASSIGN_OR_RETURN(const Supply source, directory_.Find(name, from));
    return source.spec->type;
  };
  absl::StatusOr<std::vector<CompiledRule>> rules = dquob::Compile(text.script, options);
  if (absl::IsUnimplemented(rules.status())) DQUOB_RETURN_IF_ERROR(missing);
  if (!rules.ok()) return rules;
  DQUOB_RETURN_IF_ERROR(CheckParameterNames(text.script, text.parameters));
  std::ranges::for_each(*rules, MergeWideInputs);
  return rules;
}

absl::Status RuleCompiler::AddNodeAction(Action action) {
  node_actions_.push_back(action.name);
  return registry_.Add(std::move(action));
}

absl::Status RuleCompiler::CheckSubscription(const Script& script) const {
  for (const Script::Statement& statement : script.statements()) {
    for (const auto& action : statement.actions) {
      const std::optional<size_t> own = FindName(action.name, node_actions_);
      if (!own) continue;
      return script.source().Error(action.span, "a subscription cannot call ", node_actions_[*own],
                                   "; deploy the rule on the node");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckParameterNames(const Script& script, const Parameters& parameters) {
  std::vector<std::string> names = script.ParameterNames();
  std::ranges::sort(names);
  for (const auto& [name, value] : parameters) {
    if (std::ranges::binary_search(names, name) || FindName(name, names)) continue;
    return Invalid("the query has no parameter $", name, Suggestion(name, names));
  }
  return CheckLists(script, parameters);
}

void Overwrite(Parameters& values, const Parameters& changes) {
  std::vector<std::string> changed;
  for (const auto& [name, value] : changes) changed.push_back(name);
  std::erase_if(values, [&](const auto& old) { return FindName(old.first, changed).has_value(); });
  values.insert(changes.begin(), changes.end());
}

}  // namespace dquob
