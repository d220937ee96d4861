// The origin's part in a survey: it tries the query on recent events.
#include <algorithm>
#include <chrono>
#include <utility>

#include "base/status.h"
#include "query/expr/event_budget.h"
#include "quoblet/placement/cost_collector.h"
#include "quoblet/subscriptions/movable.h"

namespace dquob {
namespace {

constexpr double kTrialSeconds = 0.01;
constexpr Nanos kTrialPatience = std::chrono::seconds(1);
constexpr Nanos kTrialLife = std::chrono::seconds(1);
constexpr size_t kMostTrialsKept = 256;
// The trials of running subscriptions, which go on for ever, get this share of one worker.
constexpr double kShareForReviews = 0.01;
constexpr Nanos kLeastBetweenReviewTrials = std::chrono::milliseconds(50);

// Its one piece of work is posted to it as a command.
class OneOffJob final : public Job {
 public:
  const Head* Peek(Instant /*now*/) override { return nullptr; }
  Instant Step(Instant now) override { return now; }
  bool idle_for_good() const override { return true; }
};

}  // namespace

std::string CostCollector::WhyNoTrial(const Visit& visit) const {
  const auto is_here = [](const auto& each) {
    return each.second.is_local() && each.second.runs.size() == 1;
  };
  if (!std::ranges::all_of(visit.sources, is_here)) return "its channels come from several nodes";
  if (!visit.site.can_run)
    return Cat("'", network_.node_name, "' lacks one of its functions or actions");
  const std::string impure = FirstImpureCall(visit.request.text.script, compiler_.registry());
  return impure.empty() ? "" : Cat(impure, " is not pure, so it is neither tried nor moved");
}

void CostCollector::BeginTrial(const std::shared_ptr<Visit>& visit) {
  const QueryText& text = visit->request.text;
  visit->findings.no_trial = WhyNoTrial(*visit);
  visit->findings.why_fixed = WhyFixed(text.script, visit->rules, compiler_.registry());
  if (visit->findings.why_fixed.empty()) visit->findings.why_fixed = visit->findings.no_trial;
  if (!visit->findings.no_trial.empty()) return AddOwnSite(visit);

  const auto tried = tried_.find(text.script.Canonical());
  if (tried != tried_.end() && network_.Now() < tried->second.lapses &&
      tried->second.parameters == text.parameters) {
    visit->findings.load = tried->second.load;
    return AddOwnSite(visit);
  }
  if (SparesTrial(*visit)) return AddOwnSite(visit);
  for (const auto& [name, source] : visit->sources) {
    samples_.Sample(*source.runs.front().local, [this, visit](ChannelSample sample) {
      visit->samples.push_back(std::move(sample));
      if (visit->samples.size() == visit->sources.size()) RunTrial(visit);
    });
  }
}

// Whether it is a review that is to do without a trial.
bool CostCollector::SparesTrial(Visit& visit) {
  const SurveyRequest& request = visit.request;
  if (!request.reviews) return false;
  if ((request.tries_again || !request.known) && network_.Now() >= next_review_trial_) {
    next_review_trial_ = network_.Now() + kLeastBetweenReviewTrials;
    return false;
  }
  visit.findings.load = request.known;
  visit.findings.is_known = request.known.has_value();
  if (!request.known) visit.findings.no_trial = "other queries have had the time for trials";
  return true;
}

void CostCollector::RunTrial(const std::shared_ptr<Visit>& visit) {
  if (std::ranges::all_of(visit->samples, [](const auto& each) { return each.events.empty(); })) {
    visit->findings.no_trial = "there are no recent events to try it on";
    return AddOwnSite(visit);
  }
  const auto waiting = std::make_shared<std::shared_ptr<Visit>>(visit);
  const auto conclude = [this, waiting](const std::optional<Workload>& load) {
    const std::shared_ptr<Visit> own = std::exchange(*waiting, nullptr);
    if (own == nullptr) return;
    own->findings.load = load;
    if (own->request.reviews) {
      const std::chrono::duration<double> spent =
          load ? std::chrono::duration<double>(load->events * WorkPerEvent(*load)) : kTrialPatience;
      next_review_trial_ =
          std::max(next_review_trial_,
                   network_.Now() + std::chrono::duration_cast<Nanos>(spent / kShareForReviews));
    }
    if (load) {
      in_trials_ += load->events * WorkPerEvent(*load);
      if (tried_.size() >= kMostTrialsKept) tried_.clear();
      const QueryText& text = own->request.text;
      tried_[text.script.Canonical()] = {text.parameters, *load, network_.Now() + kTrialLife};
    } else {
      own->findings.no_trial = "its trial did not finish in time";
    }
    AddOwnSite(own);
  };
  network_.loop.At(network_.Now() + kTrialPatience, [conclude] { conclude(std::nullopt); });

  // It may call users' functions, and take long, so it is work for a worker.
  const auto rules = std::make_shared<std::vector<CompiledRule>>(std::move(visit->rules));
  engine_.scheduler.Post(
      std::make_shared<OneOffJob>(), [&env = engine_.env, &limits = engine_.settings.options.limits,
                                      rules, samples = std::move(visit->samples), conclude] {
        // The clock is read only between events, and one event can give a join any amount to do.
        expr::EventBudget budget(limits);
        const auto clock = [&env] { return env.ThreadSeconds(); };
        env.loop().Post(
            [conclude, load = TryQuery(*rules, samples, kTrialSeconds, clock)] { conclude(load); });
      });
}

}  // namespace dquob
