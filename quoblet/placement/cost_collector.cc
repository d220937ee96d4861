// A survey's way up and back. The trial at the origin is in cost_collector_trial.cc.
#include "quoblet/placement/cost_collector.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/status.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/client/upstream.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/protocol/stats_messages.h"
#include "quoblet/subscriptions/subscription_part.h"

namespace dquob {
namespace {

constexpr Nanos kSurveyPatience = std::chrono::seconds(2);
// Nobody waits for a review, and its answer matters most when it is behind a long queue.
constexpr Nanos kReviewPatience = std::chrono::seconds(20);
// The system counts a core's time in hundredths of a second.
constexpr Nanos kShortestLoadInterval = std::chrono::milliseconds(100);
constexpr Nanos kLongestLoadInterval = std::chrono::seconds(10);

// Whether the node's shared copies of these channels already get all that `rules` need of them.
bool ReceivesAll(const Upstream& upstream, const Sources& sources,
                 const std::vector<CompiledRule>& rules) {
  std::vector<std::shared_ptr<Feed>> copies;
  upstream.AppendSharedCopies(copies);
  const auto receives = [&](const CompiledInput& input) {
    const auto copy = std::ranges::find(copies, input.channel, &Feed::name);
    if (copy == copies.end()) return !sources.contains(input.channel);
    return std::static_pointer_cast<ChannelCopy>(*copy)->Brings(input.need);
  };
  return !rules.empty() && std::ranges::all_of(rules, [&](const CompiledRule& rule) {
    return std::ranges::all_of(rule.inputs, receives);
  });
}

}  // namespace

CostCollector::CostCollector(Engine& engine, Network& network, const RuleCompiler& compiler,
                             const SubscriptionTable& subscriptions)
    : engine_(engine),
      network_(network),
      compiler_(compiler),
      subscriptions_(subscriptions),
      samples_(engine.env),
      links_(network.clock) {}

// Of what the answer depends on, besides the text and the events.
uint64_t CostCollector::AnswerDigest(const Script& script,
                                     const std::vector<CompiledRule>& rules) const {
  uint64_t digest = 0;
  const auto mix = [&digest](uint64_t part) { digest = (digest ^ part) * 0x9E3779B97F4A7C15 + 1; };
  mix(FirstImpureCall(script, compiler_.registry()).empty() ? 0 : network_.node_id);
  const CompileOptions options = compiler_.NewOptions();
  for (const CompiledRule& rule : rules) {
    if (rule.is_last) mix(rule.output.schema.fingerprint());
    if (rule.windows.empty()) continue;
    mix(options.window_horizon.value_or(Nanos::max()).count());
    mix(options.max_wait.value_or(Nanos::max()).count());
  }
  return digest;
}

void CostCollector::Survey(SurveyRequest request, const Answer& answer) {
  const auto visit = std::make_shared<Visit>();
  const auto own_rules_only = [](std::string_view rule) { return Invalid("no rule '", rule, "'"); };
  if (!request.for_peer) request.text = compiler_.WithUserFunctions(std::move(request.text));
  request.text.has_private_views = true;
  absl::StatusOr<std::vector<CompiledRule>> rules =
      compiler_.Compile(request.text, request.from, {}, own_rules_only, visit->sources);
  if (!rules.ok() && !absl::IsUnimplemented(rules.status())) return answer(rules.status());
  visit->site = {.node = engine_.settings.options.name, .can_run = rules.ok()};
  if (rules.ok()) visit->rules = *std::move(rules);
  visit->site.digest = AnswerDigest(request.text.script, visit->rules);
  visit->request = std::move(request);
  visit->answer = answer;
  if (!visit->request.reviews) visit->ahead = under_way_++;
  Load();  // So that the load is measured while the survey waits.

  visit->upstream = Upstream::Of(SoleSupplier(visit->sources));
  if (visit->upstream != nullptr) return AskUpstream(visit);
  BeginTrial(visit);
}

void CostCollector::AskUpstream(const std::shared_ptr<Visit>& visit) {
  wire::RequestT request;
  request.survey = std::make_unique<wire::SurveyT>();
  request.survey->query = ToWire(visit->request.text);
  request.survey->compare = visit->request.only_explains;
  request.survey->reviews = visit->request.reviews;
  if (visit->request.known) request.survey->known = ToWire(*visit->request.known);
  request.survey->tries_again = visit->request.tries_again;
  const Nanos patience = visit->request.reviews ? kReviewPatience : kSurveyPatience;
  visit->upstream->connection().Call(
      std::move(request), network_.Now() + patience, [this, visit](const auto& reply) {
        absl::StatusOr<Findings> findings =
            reply.ok() ? FromWire((*reply)->findings.get()) : reply.status();
        if (!findings.ok()) return Finish(visit, findings.status());
        visit->findings = *std::move(findings);
        AddOwnSite(visit);
      });
}

void CostCollector::AddOwnSite(const std::shared_ptr<Visit>& visit) {
  Findings& findings = visit->findings;
  const NodeLoad load = Load();
  if (findings.load && !load_ && reading_) {
    return network_.loop.At(reading_->at + kShortestLoadInterval,
                            [this, visit] { AddOwnSite(visit); });
  }
  Site& site = findings.path.emplace_back(visit->site);
  if (!findings.load) return Finish(visit);

  // Subscribers that are too new to show in the load are taken to be like this one.
  const double newcomers = static_cast<double>(started_) - started_in_load_ +
                           static_cast<double>(visit->request.for_peer ? visit->ahead : 0);
  const double each = findings.load->rate * WorkPerEvent(*findings.load);
  site.workers = load.workers;
  const auto takes_events = [](const auto& entry) { return !entry.second->OnlyWatches(); };
  site.subscribers = std::ranges::count_if(subscriptions_.parts(), takes_events) + visit->ahead;
  site.utilisation = load.utilisation + newcomers * each / static_cast<double>(load.workers);
  site.slowdown = load.slowdown;
  if (visit->upstream == nullptr) return Finish(visit);

  const SurveyRequest& request = visit->request;
  site.has_events = request.for_peer && ReceivesAll(*visit->upstream, visit->sources, visit->rules);
  site.hop = links_.HopFrom(visit->upstream, !visit->request.reviews);
  if (!request.for_peer && !request.only_explains && !request.times_last_link &&
      !LastLinkMatters(findings.path, *findings.load)) {
    return Finish(visit);
  }
  links_.Measure(visit->upstream, [this, visit](absl::Status status) {
    Hop& hop = visit->findings.path.back().hop =
        links_.HopFrom(visit->upstream, !visit->request.reviews);
    // A link that is too busy to be timed is carrying all that it can.
    if (visit->request.reviews && !status.ok() && hop.traffic >= 1) {
      hop.capacity = hop.traffic;
      return Finish(visit);
    }
    Finish(visit, std::move(status));
  });
}

std::string CostCollector::MoveOfOneLike(const Script& script) const {
  const std::string text = script.Canonical();
  for (const auto& [id, part] : subscriptions_.parts()) {
    const QueryRequest& running = part->request();
    if (running.moved.empty() || !part->in_place() || part->reader().give_way) continue;
    if (running.text.script.Canonical() == text) return running.moved;
  }
  return "";
}

void CostCollector::Finish(const std::shared_ptr<Visit>& visit, absl::Status status) {
  if (!visit->request.reviews) --under_way_;
  if (!status.ok()) return visit->answer(std::move(status));
  Findings& findings = visit->findings;
  const SurveyRequest& request = visit->request;
  if (request.only_explains) {
    if (const auto ert = measured_ert_(request.text.script)) findings.measured_ert_ns = ert;
    if (findings.moved.empty()) findings.moved = MoveOfOneLike(request.text.script);
  } else if (request.for_peer && !request.reviews && findings.load && visit->upstream != nullptr) {
    // A relay does not hear what is chosen, so it allows for the results passing through.
    const Workload& load = *findings.load;
    links_.Expect(visit->upstream, load.rate * load.pass_probability * load.result_bytes);
  }
  visit->answer(std::move(findings));
}

void CostCollector::NoteStarted(uint64_t id) {
  if (std::exchange(last_started_, std::max(last_started_, id)) < id) ++started_;
}

NodeLoad CostCollector::Load() {
  const Instant now = network_.Now();
  if (!reading_ || now >= reading_->at + kShortestLoadInterval) {
    LoadReading next = engine_.env.ReadLoad();
    next.workers = std::chrono::duration<double>(engine_.scheduler.busy()).count();
    next.machine -= in_trials_;
    next.process -= in_trials_;
    load_.reset();
    if (reading_ && now < reading_->at + kLongestLoadInterval) {
      load_ = LoadBetween(*reading_, next, engine_.settings.options.workers.value_or(1));
    }
    reading_ = next;
    // Those that started during the interval worked for half of it, on average.
    started_in_load_ =
        static_cast<double>(std::exchange(started_at_reading_, started_) + started_) / 2;
  }
  return load_.value_or(
      NodeLoad{.workers = std::max<size_t>(engine_.settings.options.workers.value_or(1), 1)});
}

}  // namespace dquob
