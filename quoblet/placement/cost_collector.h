#ifndef DQUOB_QUOBLET_PLACEMENT_COST_COLLECTOR_H_
#define DQUOB_QUOBLET_PLACEMENT_COST_COLLECTOR_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "introspect/cost_model.h"
#include "introspect/node_load.h"
#include "quoblet/placement/link_probe.h"
#include "quoblet/placement/sample_keeper.h"
#include "quoblet/protocol/findings.h"
#include "quoblet/subscriptions/route.h"
#include "quoblet/subscriptions/subscription_table.h"

namespace dquob {

struct SurveyRequest {
  QueryText text;
  Suppliers from;
  bool for_peer = false;
  bool only_explains = false;  // No subscription will follow.

  // These three are as in wire::Survey.
  bool reviews = false;
  std::optional<Workload> known;
  bool tries_again = false;
  bool times_last_link = false;  // Even if a new subscription's choice could not depend on it.
};

// Gathers findings. A survey goes up to the channels' origin, which tries the query on recent
// events, and each node on the way back adds itself. What it measures serves the surveys of the
// next few seconds too, and between surveys it costs nothing. For the loop's thread only.
class CostCollector {
 public:
  using Answer = Done<absl::StatusOr<Findings>>;

  // Of a running subscription with that text, if there is one.
  using MeasuredErt = std::function<std::optional<double>(const Script& script)>;

  CostCollector(Engine& engine, Network& network, const RuleCompiler& compiler,
                const SubscriptionTable& subscriptions);

  void CompareWith(MeasuredErt measured) { measured_ert_ = std::move(measured); }

  void Survey(SurveyRequest request, const Answer& answer);

  // Says that a subscription has begun to use the workers.
  void NoteStarted(uint64_t id);
  // Since it was last asked; that of an idle node if that was long ago.
  NodeLoad Load();
  LinkProbe& links() { return links_; }

 private:
  struct Visit;
  struct Tried {
    Parameters parameters;
    Workload load;
    Instant lapses;
  };

  uint64_t AnswerDigest(const Script& script, const std::vector<CompiledRule>& rules) const;
  void AskUpstream(const std::shared_ptr<Visit>& visit);
  void AddOwnSite(const std::shared_ptr<Visit>& visit);
  std::string MoveOfOneLike(const Script& script) const;
  void Finish(const std::shared_ptr<Visit>& visit, absl::Status status = absl::OkStatus());

  // In cost_collector_trial.cc.
  void BeginTrial(const std::shared_ptr<Visit>& visit);
  std::string WhyNoTrial(const Visit& visit) const;
  bool SparesTrial(Visit& visit);
  void RunTrial(const std::shared_ptr<Visit>& visit);

  Engine& engine_;
  Network& network_;
  const RuleCompiler& compiler_;
  const SubscriptionTable& subscriptions_;
  MeasuredErt measured_ert_;
  SampleKeeper samples_;
  LinkProbe links_;
  std::map<std::string, Tried> tried_;  // By canonical text.
  Instant next_review_trial_ = Instant::min();

  std::optional<LoadReading> reading_;
  std::optional<NodeLoad> load_;
  double in_trials_ = 0;  // Seconds, which are no part of the load.
  uint64_t last_started_ = 0;
  uint64_t started_ = 0;
  uint64_t started_at_reading_ = 0;
  double started_in_load_ = 0;  // Those whose work `load_` shows.
  size_t under_way_ = 0;        // Reviews bring no new subscriber, and are not counted.
};

// One survey's passage through this node.
struct CostCollector::Visit {
  SurveyRequest request;
  Answer answer;
  size_t ahead = 0;  // The surveys that were under way when it came.
  Sources sources;
  std::vector<CompiledRule> rules;
  std::shared_ptr<Upstream> upstream;
  std::vector<ChannelSample> samples;
  Site site;
  Findings findings;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_COST_COLLECTOR_H_
