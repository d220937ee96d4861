#ifndef DQUOB_QUOBLET_DATAFLOW_LOCAL_QUERY_H_
#define DQUOB_QUOBLET_DATAFLOW_LOCAL_QUERY_H_

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "quoblet/dataflow/rule_compiler.h"
#include "quoblet/dataflow/running_rule.h"
#include "quoblet/dataflow/shared_queries.h"

namespace dquob {

// A subscription's statements running on this node, from their channels to one sink. Destroying it
// stops them and seals the sink. For the loop's thread only.
class LocalQuery {
 public:
  // `waits` is by source. One that it lacks carries on from an earlier stream.
  LocalQuery(Engine& engine, Feeds sources, std::map<std::string, Wait> waits, QueueLimits limits,
             std::shared_ptr<Sink> sink);
  LocalQuery(const LocalQuery&) = delete;
  LocalQuery& operator=(const LocalQuery&) = delete;
  ~LocalQuery();

  // The first call starts the rules. A later one takes the same text compiled with other parameter
  // values: each event then meets the old values in every statement, or the new.
  //
  // It replaces the queries of `earlier` between two events. Each of those ends as Superseded once
  // it has given its last result.
  void Install(std::vector<CompiledRule> rules, bool progress, StreamBatch& batch,
               std::span<LocalQuery* const> earlier = {});
  // Lets later subscriptions with this key use the statements that it has just installed.
  void Offer(SharedQueries& queries, const std::string& key);
  // In place of Install. False if there is no `shared`, or it is too late to get all its results.
  bool Join(std::shared_ptr<const SharedQuery> shared, bool progress, StreamBatch& batch);
  void WantProgress();

  const Feeds& sources() const { return sources_; }
  const RunningRules& running_rules() const { return running_rules_; }
  // What the sink reads.
  const Feed& result() const { return *result_.feed; }
  Sink& sink() const { return *sink_; }
  Counters counters() const;
  // How many calls of Install have yet to take effect, because earlier results have not been taken.
  size_t changes_in_waiting() const;

 private:
  void InstallRules(std::vector<CompiledRule>& rules, Rewiring& rewiring);
  const Wait* WaitFor(const std::string& source) const;
  void DemandSources(StreamBatch& batch);
  void HandOver(Rewiring& rewiring);
  void ReadResult(std::shared_ptr<Feed> feed, std::unique_ptr<Predicate> predicate,
                  const Wait* wait, Rewiring& rewiring);

  Engine& engine_;
  const Feeds sources_;
  const std::map<std::string, Wait> waits_;
  const QueueLimits limits_;
  const std::shared_ptr<Sink> sink_;

  std::vector<std::shared_ptr<void>> demands_;
  RunningRules running_rules_;
  size_t bytes_before_sink_ = 0;  // What the queues of its rules share.
  Reader result_;
  std::shared_ptr<const SharedQuery> shared_;
  Traffic before_joining_;  // What the shared statements had been offered by then.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_LOCAL_QUERY_H_
