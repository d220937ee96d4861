#include "quoblet/subscriptions/explain.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/status.h"
#include "query/adapt/ordering.h"
#include "query/push/tally.h"
#include "quoblet/api/core.h"
#include "quoblet/client/fetch.h"
#include "quoblet/client/upstream.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/subscriptions/route.h"

namespace dquob {
namespace {

constexpr std::string_view kForAllReaders = "; once for all the readers here, with what they need";

// Builds the plan of one node, around those of the nodes that it asks.
class PlanBuilder {
 public:
  PlanBuilder(std::string node, std::string role)
      : node_(std::move(node)), role_(std::move(role)) {}

  // Adds another node's plan, whose last step sends `channel` here.
  void Receive(const std::string& channel, const Plan& remote, std::string_view what = "") {
    const auto base = static_cast<uint32_t>(plan_.steps.size());
    for (Plan::Step step : remote.steps) {
      for (uint32_t& input : step.inputs) input += base;
      plan_.steps.push_back(std::move(step));
    }
    Warn(remote.warnings);
    plan_.schema = remote.schema;
    channels_[channel] = Add(Cat("receive from ", remote.steps.back().node, what), {Last()});
  }

  // Adds a channel that is here already: this node's own, or its shared copy of another's.
  void Read(const FeedSpec& spec, const Portion& needed = {}) {
    const std::string& name = spec.type.name;
    if (channels_.contains(name)) return;
    const std::string what = Cat(spec.is_rule ? "results of rule " : "channel ", QuoteName(name));
    if (spec.path.empty()) {
      channels_[name] = Add(what, {});
      return;
    }
    plan_.steps.push_back({spec.origin, "source", what, {}});
    const absl::StatusOr<QueryRequest> fetch = FetchFor(spec, needed, {});
    channels_[name] = Add(
        Cat("receive ", fetch.ok() ? DescribeFetch(*fetch) : "events", kForAllReaders), {Last()});
  }

  // Returns the step that gives its results.
  uint32_t AddRule(const CompiledRule& rule) {
    std::vector<uint32_t> inputs;
    for (size_t i = 0; i < rule.inputs.size(); ++i) {
      inputs.push_back(channels_.at(rule.inputs[i].channel));
      if (i >= rule.predicate_text.size() || rule.predicate_text[i].empty()) continue;
      inputs.back() = Add(Cat("filter before any copy: ", rule.predicate_text[i]), {inputs.back()});
    }
    for (const std::string& step : rule.steps) inputs = {Add(step, inputs)};
    if (rule.named) {
      inputs = {Add(Cat("rule ", QuoteName(rule.output.name), rule.enabled ? "" : " (disabled)"),
                    inputs)};
    }
    Warn(rule.warnings);
    if (rule.is_last) plan_.schema = rule.output.schema;
    return channels_[rule.output.name] = inputs.back();
  }

  uint32_t Add(std::string text, std::vector<uint32_t> inputs) {
    plan_.steps.push_back({node_, role_, std::move(text), std::move(inputs)});
    return Last();
  }

  uint32_t Last() const { return static_cast<uint32_t>(plan_.steps.size() - 1); }
  Plan& plan() { return plan_; }

 private:
  void Warn(const std::vector<std::string>& warnings) {
    plan_.warnings.insert(plan_.warnings.end(), warnings.begin(), warnings.end());
  }

  const std::string node_;
  const std::string role_;
  Plan plan_;
  std::map<std::string, uint32_t> channels_;
};

// Follows one route, asking the other nodes in turn.
class Explainer : public std::enable_shared_from_this<Explainer> {
 public:
  Explainer(Core& core, QueryRequest request, Instant deadline, Done<absl::StatusOr<Plan>> done)
      : core_(core), request_(std::move(request)), deadline_(deadline), done_(std::move(done)) {}

  void Start(bool may_ship) {
    absl::StatusOr<Route> route = PlanRoute(core_, request_, may_ship);
    if (!route.ok()) return done_(route.status());
    route_ = *std::move(route);
    const bool all_local = std::ranges::all_of(
        route_.sources, [](const auto& source) { return source.second.local != nullptr; });
    const char* const for_peer = all_local ? "source" : "relay";
    const char* const for_caller = all_local ? "here" : "sink";
    builder_ = std::make_unique<PlanBuilder>(core_.options().name,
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
          builder_->Receive("", *plan);
          Finish(builder_->Last());
        });
  }

 private:
  void Ask(Upstream& node, const QueryRequest& query, const Done<absl::StatusOr<Plan>>& then) {
    wire::RequestT request;
    request.explain = ToWire(query, /*stream=*/0);
    node.Call(std::move(request), deadline_, [self = shared_from_this(), then](const auto& reply) {
      then(reply.ok() ? FromWire((*reply)->plan.get()) : reply.status());
    });
  }

  void FetchNext() {
    if (!fetches_.empty()) {
      const auto fetch = fetches_.extract(fetches_.begin());
      const std::string what =
          Cat(" ", DescribeFetch(fetch.mapped()), route_.shares_copies ? kForAllReaders : "");
      return Ask(*route_.sources.at(fetch.key()).upstream, fetch.mapped(),
                 [this, what, channel = fetch.key()](const absl::StatusOr<Plan>& plan) {
                   if (!plan.ok()) return done_(plan.status());
                   builder_->Receive(channel, *plan, what);
                   FetchNext();
                 });
    }
    for (const auto& [name, source] : route_.sources) builder_->Read(*source.spec);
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

  Core& core_;
  const QueryRequest request_;
  const Instant deadline_;
  const Done<absl::StatusOr<Plan>> done_;
  Route route_;
  std::map<std::string, QueryRequest> fetches_;  // Those still to be asked about.
  std::unique_ptr<PlanBuilder> builder_;
};

}  // namespace

void ExplainQuery(Core& core, const QueryRequest& request, Instant deadline,
                  const Done<absl::StatusOr<Plan>>& done) {
  std::make_shared<Explainer>(core, request, deadline, done)->Start(/*may_ship=*/true);
}

RunningPlan ExplainRule(Core& core, const CompiledRule& rule, const Feeds& feeds) {
  PlanBuilder builder(core.options().name, "here");
  std::map<std::string, PortionTally> needs;
  for (const CompiledInput& input : rule.inputs) {
    needs[input.channel].Add(core.optimisations().push_back ? Portion::Of(input.need) : Portion());
  }
  for (const CompiledInput& input : rule.inputs) {
    FeedSpec spec = *feeds.at(input.channel)->spec();
    spec.type.name = input.channel;
    builder.Read(spec, needs[input.channel].Union());
  }
  builder.AddRule(rule);
  builder.plan().schema = rule.output.schema;
  return {std::move(builder.plan()), rule.orderings};
}

std::string RunningPlan::ToText() const {
  Plan plan = compiled;
  std::string figures;
  // Two orderings may be spelt alike, as in a UNION ALL, so a step is given to only one.
  std::vector<bool> is_taken(plan.steps.size());
  for (const std::shared_ptr<Ordering>& ordering : orderings) {
    figures += ordering->Describe();
    const Order order = ordering->order();
    Order at_first = order;
    std::ranges::sort(at_first);
    const std::string before = ordering->Spell(at_first);
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      std::string& text = plan.steps[i].text;
      if (is_taken[i] || !text.ends_with(" " + before)) continue;
      text.replace(text.size() - before.size(), before.size(), ordering->Spell(order));
      is_taken[i] = true;
      break;
    }
  }
  return plan.ToText() + figures;
}

}  // namespace dquob
