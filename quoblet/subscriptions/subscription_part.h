#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_PART_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_PART_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dquob/report.h"
#include "quoblet/catalog/input_watch.h"
#include "quoblet/client/remote_stream.h"
#include "quoblet/dataflow/local_query.h"
#include "quoblet/subscriptions/part_lifecycle.h"
#include "quoblet/subscriptions/route.h"

namespace dquob {

// For messages, with whatever a terminal would obey escaped.
std::string SubscriberNamed(std::string_view peer);

// This node's part in one subscription: it runs the query, or has another node run it. Destroying
// it unsubscribes. For the loop's thread only.
class SubscriptionPart {
 public:
  // Who gets the results.
  struct Reader {
    std::string peer;
    uint64_t subscriber = 0;  // Parts that are started together share one.
    // Called at most once, when the policy is known.
    std::function<std::shared_ptr<Sink>(QueueLimits)> make_sink;
    // Follows the query's channels. A fetch has none, since it reads just one run.
    std::shared_ptr<InputWatch> watch;
    // For a relay's shared fetch: the subscribers behind it that read the channel.
    std::function<const std::set<uint64_t>*(const std::string& channel)> behind;
    // For a reader on another node: tells that node that it holds up other readers, and gives how
    // long it has been silent.
    std::function<Nanos()> tell_holding_up;
    // Set while the part only stands by to take another's place, and has no reader yet. It is
    // called if the part holds up other readers, and must not erase it.
    std::function<void()> give_way;
  };

  SubscriptionPart(Engine& engine, const RuleCompiler& compiler, SharedQueries& shared_queries,
                   QueryRequest request, Reader reader);
  SubscriptionPart(const SubscriptionPart&) = delete;
  SubscriptionPart& operator=(const SubscriptionPart&) = delete;
  ~SubscriptionPart();

  const QueryRequest& request() const { return request_; }
  const Reader& reader() const { return reader_; }

  // SubscriptionTable starts it with these. It replaces `earlier` between two events; a null one
  // has gone, which is a Gap.
  absl::Status Install(bool may_ship, const std::vector<SubscriptionPart*>& earlier,
                       StreamBatch& batch);
  void OnAccepted();

  // The rest is for a part that is in place.
  bool in_place() const { return lifecycle_.is_in_place(); }
  const Schema& schema() const { return schema_; }
  // As in ChannelType. Both are empty if the query calls something that this node lacks.
  const std::string& time_field() const { return time_field_; }
  const std::string& step_field() const { return step_field_; }
  // If not null, there is no sink: the subscriber takes the results straight from the socket, after
  // `missed`.
  const RemoteStream* direct() const { return is_direct_ ? shipped_.get() : nullptr; }
  const std::vector<Gap>& missed() const { return missed_; }
  RemoteStream* shipped() const { return shipped_.get(); }
  bool is_shipped() const { return shipped_ != nullptr; }
  // What runs on this node, if anything does.
  const LocalQuery* local() const { return local_.get(); }
  const std::vector<std::string>& source_names() const { return source_names_; }

  // Whether it blocks only by default.
  bool may_yield() const { return limits_.yields; }
  // From now on its results are dropped when they do not fit.
  void Yield();

  void SetParameters(const Parameters& changes, const Done<>& done);
  void WantProgress();
  // Not 0 if its results carry the seams with this key, so that it can be moved.
  uint64_t seam_key() const { return limits_.seam_key; }
  // As Feed::PutSeam, for its channel. It refuses a seam that its results would not carry.
  void PutSeam(Seam seam, const Done<>& done);
  // Its reader has come over from `earlier`, which is about to be erased.
  void TakePlaceOf(const SubscriptionPart& earlier);
  // Takes in the runs that have joined its channels, or else ends as a loss.
  void Review();

  // Whether it reads nothing but `sys.` channels.
  bool OnlyWatches() const { return only_watches_; }
  // Whether it serves a peer, and has ended or is about to.
  bool AwaitsAcknowledgement() const;
  // Ends the streams from other nodes that it has to itself.
  void AbortStreams(const Item& end);
  SubscriberStats Stats() const;

 private:
  using Input = PartLifecycle::Input;
  using State = PartLifecycle::State;

  absl::Status RunHere(Route route, const std::vector<SubscriptionPart*>& earlier,
                       StreamBatch& batch);
  std::vector<LocalQuery*> TakeOverFrom(const std::vector<SubscriptionPart*>& earlier);
  void MakeSink();
  void StartForwarding();
  void BreakOff(const absl::Status& why);
  bool OutlivesAnInput(const InputWatch::News& news) const;

  Engine& engine_;
  const RuleCompiler& compiler_;
  SharedQueries& shared_queries_;
  QueryRequest request_;
  Reader reader_;
  const std::vector<std::string> source_names_;
  const bool only_watches_;

  PartLifecycle lifecycle_;
  absl::Status successors_fault_;  // What a part that took its place would fail to hear of.
  QueueLimits limits_;
  Schema schema_;
  std::string time_field_;
  std::string step_field_;
  std::vector<Gap> missed_;
  std::shared_ptr<Sink> sink_;
  std::shared_ptr<RemoteStream> shipped_;
  bool is_direct_ = false;
  uint64_t edition_ = 0;  // Registry::EditionOf the text, when it began to run here.
  Instant seams_paid_off_at_;
  std::unique_ptr<LocalQuery> local_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_PART_H_
