#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_PART_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_PART_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "quoblet/client/remote_stream.h"
#include "quoblet/dataflow/local_query.h"

namespace dquob {

// This node's part in one subscription: it runs the query, or has another node run it. It lives in
// Core::queries, and erasing it from there unsubscribes. For the loop's thread only.
class SubscriptionPart {
 public:
  // Called at most once, when the policy is known.
  using SinkMaker = std::function<std::shared_ptr<Sink>(QueueLimits)>;

  // Queries that are started together share a `subscriber` id.
  SubscriptionPart(Core& core, QueryRequest request, SinkMaker make_sink, std::string peer,
                   uint64_t subscriber);
  SubscriptionPart(const SubscriptionPart&) = delete;
  SubscriptionPart& operator=(const SubscriptionPart&) = delete;
  ~SubscriptionPart();

  // Puts the queries with these ids in place, on other nodes too. If any fails, all are erased.
  static void Start(Core& core, const std::vector<uint64_t>& ids, Instant deadline,
                    const Done<>& done);

  // The rest is for a query that is in place.
  bool in_place() const { return in_place_; }
  uint64_t subscriber() const { return subscriber_; }
  const Schema& schema() const { return schema_; }
  // As in ChannelType. Both are empty if the query calls something that this node lacks.
  const std::string& time_field() const { return time_field_; }
  const std::string& step_field() const { return step_field_; }
  // If not null, there is no sink: the subscriber takes the results straight from the socket.
  const RemoteStream* direct() const { return local_ == nullptr ? shipped_.get() : nullptr; }
  bool is_shipped() const { return shipped_ != nullptr; }
  // Its part on this node, if it has one.
  const LocalQuery* run() const { return local_.get(); }

  void SetParameters(const Parameters& changes, const Done<>& done);
  void WantProgress();

  bool Reads(const Feed& feed) const;
  // Whether it reads nothing but `sys.` channels.
  bool OnlyWatches() const { return only_watches_; }
  // Whether it serves a peer, and has ended or is about to.
  bool AwaitsAcknowledgement() const;
  // Ends the streams from other nodes that it has to itself.
  void AbortStreams(const Item& end);
  SubscriberStats Stats() const;

 private:
  static void Attempt(Core& core, const std::vector<uint64_t>& ids, bool may_ship, Instant deadline,
                      const Done<>& done);
  absl::Status Install(bool may_ship, StreamBatch& batch);
  absl::Status RunHere(Route route, StreamBatch& batch);
  std::shared_ptr<Feed> LocalFeed(const std::shared_ptr<Feed>& listed) const;
  // Those that it is to succeed. If one has gone, that is a Gap in `sink`.
  std::vector<LocalQuery*> Predecessors(Sink& sink);
  void Complete();

  Core& core_;
  QueryRequest request_;
  const SinkMaker make_sink_;
  const std::string peer_;
  const uint64_t subscriber_;
  const bool only_watches_;

  QueueLimits limits_;
  Schema schema_;
  std::string time_field_;
  std::string step_field_;
  bool in_place_ = false;
  bool superseded_ = false;
  std::shared_ptr<RemoteStream> shipped_;
  std::vector<std::shared_ptr<Channel>> private_channels_;
  std::unique_ptr<LocalQuery> local_;
};

// Waits until `count` subscribers are in place; with a `feed`, only those that read it count.
void AwaitSubscribers(Core& core, std::shared_ptr<Feed> feed, size_t count, Instant deadline,
                      const Done<>& done);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_SUBSCRIPTION_PART_H_
