#include "quoblet/subscriptions/route.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "query/push/tally.h"
#include "query/push/trim.h"
#include "quoblet/api/core.h"
#include "quoblet/client/fetch.h"
#include "quoblet/client/upstream.h"
#include "quoblet/monitor/housekeeping.h"

namespace dquob {
namespace {

absl::StatusOr<Overflow> ChooseOverflow(const QueryRequest& request, const Sources& sources) {
  for (const auto& [name, source] : sources) {
    if (source.spec->allow_blocking) continue;
    if (request.overflow != Overflow::kBlock) return request.overflow.value_or(Overflow::kDrop);
    return absl::FailedPreconditionError(
        Cat("the producer of '", name, "' does not allow blocking; ask for drop or latest"));
  }
  return request.overflow.value_or(Overflow::kBlock);
}

absl::Status RefuseOutsideSwitch(std::string_view rule) {
  return Invalid("a subscription can switch only its own rules, and it defines no '", rule, "'");
}

// Whether the query is to run on this node as a relay, on the copies that all its readers share.
bool StaysOnRelay(const QueryRequest& request, const std::vector<CompiledRule>& rules) {
  if (!request.for_peer) return request.from.empty() && request.placement == Placement::kRelay;
  const bool takes_all =
      rules.size() == 1 && rules[0].filter == nullptr && rules[0].inputs[0].predicate == nullptr;
  return request.placement != Placement::kSource || takes_all;
}

}  // namespace

std::shared_ptr<Upstream> SoleUpstream(const Sources& sources) {
  if (sources.empty()) return nullptr;
  const std::shared_ptr<Upstream>& first = sources.begin()->second.upstream;
  const auto is_there = [&](const auto& entry) { return entry.second.upstream == first; };
  return std::ranges::all_of(sources, is_there) ? first : nullptr;
}

void AwaitSources(Core& core, const Script& script, const Upstreams& from, Instant deadline,
                  std::function<void()> done) {
  if (!core.IsOpenToTheWorld()) return done();
  std::vector<std::shared_ptr<void>> watches;
  for (const auto& upstream : from) watches.push_back(upstream->connection().Watch());
  const auto settled = [&core, script, from, watches] {
    const auto refuses = [](const auto& upstream) {
      return !upstream->connection().refusal().ok();
    };
    return core.directory().HasSourcesOf(script, from) || std::ranges::any_of(from, refuses);
  };
  core.waits().Until(settled, deadline, [done = std::move(done)](bool /*held*/) { done(); });
}

absl::Status CheckParameterNames(const Script& script, const Parameters& parameters) {
  std::vector<std::string> names = script.ParameterNames();
  std::ranges::sort(names);
  for (const auto& [name, value] : parameters) {
    if (std::ranges::binary_search(names, name) || FindName(name, names)) continue;
    return Invalid("the query has no parameter $", name, Suggestion(name, names));
  }
  return absl::OkStatus();
}

void Overwrite(Parameters& values, const Parameters& changes) {
  std::vector<std::string> changed;
  for (const auto& [name, value] : changes) changed.push_back(name);
  std::erase_if(values, [&](const auto& old) { return FindName(old.first, changed).has_value(); });
  values.insert(changes.begin(), changes.end());
}

absl::StatusOr<std::vector<CompiledRule>> CompileAt(Core& core, const QueryText& text,
                                                    const Upstreams& from,
                                                    const SwitchCheck& check_switch,
                                                    Sources& sources) {
  absl::Status missing;
  for (const std::string& name : text.script.Sources()) {
    absl::StatusOr<Supply> source = core.directory().Find(name, from);
    // That a node does not answer is not the query's fault, so the error has no place in its text.
    if (absl::IsUnavailable(source.status())) return source.status();
    missing.Update(source.status());
    if (source.ok()) sources.emplace(source->spec->type.name, *source);
  }
  CompileOptions options = core.NewCompileOptions();
  options.check_switch = check_switch;
  options.parameters = text.parameters;
  options.find_channel = [&](std::string_view name) -> absl::StatusOr<ChannelType> {
    DQUOB_ASSIGN_OR_RETURN(const Supply source, core.directory().Find(name, from));
    return source.spec->type;
  };
  absl::StatusOr<std::vector<CompiledRule>> rules = Compile(text.script, options);
  if (absl::IsUnimplemented(rules.status())) DQUOB_RETURN_IF_ERROR(missing);
  if (rules.ok()) DQUOB_RETURN_IF_ERROR(CheckParameterNames(text.script, text.parameters));
  return rules;
}

absl::StatusOr<Route> PlanRoute(Core& core, const QueryRequest& request, bool may_ship) {
  DQUOB_RETURN_IF_ERROR(core.housekeeping().CheckSubscription(request.text.script));
  Route route;
  absl::StatusOr<std::vector<CompiledRule>> rules =
      CompileAt(core, request.text, request.from, RefuseOutsideSwitch, route.sources);
  if (!rules.ok() && !absl::IsUnimplemented(rules.status())) return rules.status();
  if (rules.ok()) route.rules = std::move(*rules);
  DQUOB_ASSIGN_OR_RETURN(route.limits.overflow, ChooseOverflow(request, route.sources));
  route.limits.bytes = request.queue_bytes;

  // Under `auto`, a relay that lacks a function lets the nodes before it try.
  const bool passes_on = !rules.ok() && request.placement == Placement::kAuto;
  const bool stays = StaysOnRelay(request, route.rules) && !passes_on;
  if (may_ship && !stays && !request.stays_here && request.placement != Placement::kSink) {
    route.ship_to = SoleUpstream(route.sources);
    if (route.ship_to != nullptr) return route;
  }
  DQUOB_RETURN_IF_ERROR(rules.status());
  route.shares_copies = stays;
  route.narrows =
      core.optimisations().push_back && (stays || request.placement != Placement::kSink);
  if (request.stays_here) {
    for (const auto& [name, source] : route.sources) SpareWorkers(source.spec->type, route.rules);
  }
  if (request.columns) {
    DQUOB_RETURN_IF_ERROR(TrimResults(request.text.script, *request.columns, route.rules[0]));
  }
  KeepWorkAtRelay(request, route.rules);
  return route;
}

absl::StatusOr<std::map<std::string, QueryRequest>> FetchesOf(const Route& route) {
  std::map<std::string, PortionTally> needs;
  for (const CompiledRule& rule : route.rules) {
    for (const CompiledInput& input : rule.inputs) {
      needs[input.channel].Add(route.narrows ? Portion::Of(input.need) : Portion());
    }
  }
  std::map<std::string, QueryRequest> fetches;
  for (const auto& [name, source] : route.sources) {
    if (source.upstream == nullptr) continue;
    DQUOB_ASSIGN_OR_RETURN(fetches[name],
                           FetchFor(*source.spec, needs[name].Union(), route.limits));
  }
  return fetches;
}

QueryRequest ShippedRequest(const QueryRequest& request, const Route& route) {
  return {.text = request.text,
          .placement = request.placement,
          .overflow = route.limits.overflow,
          .queue_bytes = route.limits.bytes,
          .progress = request.progress};
}

}  // namespace dquob
