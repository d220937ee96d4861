#include "quoblet/subscriptions/route.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "query/push/tally.h"
#include "query/push/trim.h"
#include "quoblet/client/fetch.h"
#include "quoblet/client/upstream.h"
#include "quoblet/subscriptions/movable.h"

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

// Whether the query must run here, where other runs can be added to its channels. A follower could
// not tell a run that another node has added for it from the next, and a node that has not answered
// may be about to offer one.
bool MustSeeRunsJoin(const QueryRequest& request, const Sources& sources) {
  return request.follows && (!std::ranges::all_of(request.from, &Supplier::ready) ||
                             std::ranges::any_of(sources, [](const auto& source) {
                               return source.second.spec->may_merge;
                             }));
}

}  // namespace

absl::StatusOr<Route> PlanRoute(const RuleCompiler& compiler, const Optimisations& optimisations,
                                const QueryRequest& request, bool may_ship) {
  DQUOB_RETURN_IF_ERROR(compiler.CheckSubscription(request.text.script));
  Route route;
  QueryText& text = route.text =
      request.for_peer ? request.text : compiler.WithUserFunctions(request.text);
  text.has_private_views = true;
  text.is_built_in = request.purpose != QueryRequest::Purpose::kQuery;
  absl::StatusOr<std::vector<CompiledRule>> rules =
      compiler.Compile(text, request.from, request.claims, RefuseOutsideSwitch, route.sources);
  if (!rules.ok() && !absl::IsUnimplemented(rules.status())) return rules.status();
  if (rules.ok()) route.rules = std::move(*rules);
  DQUOB_ASSIGN_OR_RETURN(route.limits.overflow, ChooseOverflow(request, route.sources));
  route.limits.bytes = request.queue_bytes;
  route.limits.yields =
      route.limits.overflow == Overflow::kBlock && (!request.overflow || request.yields);
  if (SeamsOf(request) != 0 &&
      WhyFixed(request.text.script, route.rules, compiler.registry()).empty())
    route.limits.seam_key = SeamsOf(request);

  // Under `auto`, a relay that lacks a function lets the nodes before it try.
  const bool passes_on = !rules.ok() && request.placement == Placement::kAuto;
  const bool stays = StaysOnRelay(request, route.rules) && !passes_on;
  if (may_ship && !stays && !request.stays_here && !MustSeeRunsJoin(request, route.sources) &&
      request.placement != Placement::kSink) {
    route.ship_to = Upstream::Of(SoleSupplier(route.sources));
    if (route.ship_to != nullptr) return route;
  }
  DQUOB_RETURN_IF_ERROR(rules.status());
  route.copies.is_shared = stays;
  route.copies.limits = route.limits;
  // Its channels may all come from one node, which is to hold one queue's worth for it.
  route.copies.limits.bytes =
      std::max<size_t>(route.limits.bytes / std::max<size_t>(route.sources.size(), 1), 1);
  route.copies.narrows =
      optimisations.push_back && (stays || request.placement != Placement::kSink);
  if (request.stays_here) {
    for (const auto& [name, source] : route.sources) SpareWorkers(source.spec->type, route.rules);
  }
  if (request.columns) {
    DQUOB_RETURN_IF_ERROR(
        TrimResults(request.text.script, *request.columns, request.cuts, route.rules[0]));
  }
  KeepWorkAtRelay(request, route.rules);
  return route;
}

absl::StatusOr<std::vector<PlannedFetch>> FetchesOf(const Route& route) {
  std::map<std::string, PortionTally> needs;
  for (const CompiledRule& rule : route.rules) {
    for (const CompiledInput& input : rule.inputs) {
      needs[input.channel].Add(route.copies.narrows ? Portion::Of(input.need) : Portion());
    }
  }
  std::vector<PlannedFetch> fetches;
  for (const auto& [name, source] : route.sources) {
    for (const Offering& run : source.runs) {
      if (run.supplier == nullptr) continue;
      const bool is_alike =
          run.spec->type.schema.fingerprint() == source.spec->type.schema.fingerprint();
      DQUOB_ASSIGN_OR_RETURN(
          QueryRequest fetch,
          FetchFor(*run.spec, is_alike ? needs[name].Union() : Portion(), route.limits));
      fetches.push_back({run, std::move(fetch)});
    }
  }
  return fetches;
}

QueryRequest ShippedRequest(const QueryRequest& request, const Route& route) {
  Claims claims;
  for (const auto& [name, source] : route.sources) {
    Claim& claim = claims[name] = {.wait = source.wait};
    for (const Offering& run : source.runs) claim.runs.push_back(run.spec->run);
  }
  return {.text = route.text,
          .placement = request.placement,
          .overflow = route.limits.overflow,
          .queue_bytes = route.limits.bytes,
          .yields = route.limits.yields,
          .progress = request.progress,
          .claims = std::move(claims),
          .seam_key = route.limits.seam_key,
          .moved = request.moved};
}

}  // namespace dquob
