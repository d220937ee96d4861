#include "quoblet/subscriptions/explain.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/status.h"
#include "query/adapt/ordering.h"
#include "query/push/tally.h"
#include "quoblet/client/fetch.h"
#include "quoblet/client/plan_builder.h"
#include "quoblet/client/upstream.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/subscriptions/route.h"

namespace dquob {
namespace {

const char* TransportOf(const Upstream& node) {
  return node.connection().shares_memory() ? "; through shared memory" : "; on the socket";
}

// Follows one route, asking the other nodes in turn.
class Explainer : public std::enable_shared_from_this<Explainer> {
 public:
  Explainer(const RuleCompiler& compiler, const NodeSettings& settings, QueryRequest request,
            Instant deadline, Done<absl::StatusOr<Plan>> done)
      : compiler_(compiler),
        settings_(settings),
        request_(std::move(request)),
        deadline_(deadline),
        done_(std::move(done)) {}

  void Start(bool may_ship) {
    absl::StatusOr<Route> route = PlanRoute(compiler_, settings_.optimisations, request_, may_ship);
    if (!route.ok()) return done_(route.status());
    route_ = *std::move(route);
    const bool all_local = std::ranges::all_of(
        route_.sources, [](const auto& source) { return source.second.is_local(); });
    const char* const for_peer = all_local ? "source" : "relay";
    const char* const for_caller = all_local ? "here" : "sink";
    builder_ = std::make_unique<PlanBuilder>(settings_.options.name,
                                             request_.for_peer ? for_peer : for_caller);
    if (route_.ship_to == nullptr) {
      auto fetches = FetchesOf(route_);
      if (!fetches.ok()) return done_(fetches.status());
      fetches_ = *std::move(fetches);
      return FetchNext();
    }
    Ask(*route_.ship_to, ShippedRequest(request_, route_),
        [this](const absl::StatusOr<Plan>& plan) {
          if (absl::IsUnimplemented(plan.status())) return Start(/*may_ship=*/false);
          if (!plan.ok()) return done_(plan.status());
          builder_->Receive("", *plan, TransportOf(*route_.ship_to));
          Finish(builder_->Last());
        });
  }

 private:
  // No channel has a line break in its name.
  static std::string KeyOf(const Offering& run) { return Cat("\n", run.spec->run); }

  void Ask(Upstream& node, const QueryRequest& query, const Done<absl::StatusOr<Plan>>& then) {
    wire::RequestT request;
    request.explain = ToWire(query, /*stream=*/0);
    node.Call(std::move(request), deadline_, [self = shared_from_this(), then](const auto& reply) {
      then(reply.ok() ? FromWire((*reply)->plan.get()) : reply.status());
    });
  }

  void FetchNext() {
    if (asked_ < fetches_.size()) {
      const PlannedFetch& fetch = fetches_[asked_++];
      const std::string what =
          Cat(" ", DescribeFetch(fetch.request), route_.copies.is_shared ? kForAllReaders : "");
      const std::shared_ptr<Upstream> node = Upstream::Of(fetch.run.supplier);
      return Ask(*node, fetch.request,
                 [this, node, what, key = KeyOf(fetch.run)](const absl::StatusOr<Plan>& plan) {
                   if (!plan.ok()) return done_(plan.status());
                   builder_->Receive(key, *plan, Cat(what, TransportOf(*node)));
                   FetchNext();
                 });
    }
    for (const auto& [name, source] : route_.sources) {
      std::vector<std::string> runs;
      for (const Offering& run : source.runs) {
        if (run.local != nullptr) builder_->Read(*run.spec);
        runs.push_back(run.local != nullptr ? name : KeyOf(run));
      }
      builder_->Merge(name, runs);
    }
    uint32_t result = 0;
    for (const CompiledRule& rule : route_.rules) {
      const uint32_t step = builder_->AddRule(rule);
      if (rule.is_last) result = step;
    }
    Finish(result);
  }

  void Finish(uint32_t result) {
    builder_->Add(Cat(request_.for_peer ? "send" : "deliver",
                      "; when slow: ", NameOf(route_.limits.overflow)),
                  {result});
    done_(std::move(builder_->plan()));
  }

  const RuleCompiler& compiler_;
  const NodeSettings& settings_;
  const QueryRequest request_;
  const Instant deadline_;
  const Done<absl::StatusOr<Plan>> done_;
  Route route_;
  std::vector<PlannedFetch> fetches_;
  size_t asked_ = 0;
  std::unique_ptr<PlanBuilder> builder_;
};

}  // namespace

void ExplainQuery(const RuleCompiler& compiler, const NodeSettings& settings,
                  const QueryRequest& request, Instant deadline,
                  const Done<absl::StatusOr<Plan>>& done) {
  std::make_shared<Explainer>(compiler, settings, request, deadline, done)
      ->Start(/*may_ship=*/true);
}

}  // namespace dquob
