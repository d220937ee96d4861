// Subscribing to other nodes. For the loop's thread only.
#ifndef DQUOB_QUOBLET_CLIENT_REMOTE_STREAM_H_
#define DQUOB_QUOBLET_CLIENT_REMOTE_STREAM_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "channels/session/pump.h"
#include "quoblet/client/upstream.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// The results of a query that another node runs for this one. A StreamBatch asks for it; destroying
// it unsubscribes.
class RemoteStream {
 public:
  RemoteStream(Network& network, std::shared_ptr<Upstream> upstream, QueryRequest request);
  RemoteStream(const RemoteStream&) = delete;
  RemoteStream& operator=(const RemoteStream&) = delete;
  ~RemoteStream();

  uint32_t id() const { return id_; }
  const std::shared_ptr<Dialer>& dialer() const { return dialer_; }
  const std::shared_ptr<Inbound>& inbound() const { return inbound_; }
  // Set once the other node has answered.
  const std::optional<absl::Status>& verdict() const { return verdict_; }
  const Schema& schema() const { return schema_; }

  // Once it is accepted: feeds it into `channel`, verified as `schema`. Its other items go to
  // `on_mark` instead, if that is given.
  void PumpInto(const std::shared_ptr<Channel>& channel, const Schema& schema,
                Pump::MarkHandler on_mark = nullptr);

  void SetParameters(const Parameters& parameters, const Done<>& done);
  void WantProgress();

 private:
  friend class StreamBatch;

  void WhenSettled(Done<> done);
  void Settle(const absl::Status& verdict);

  Network& network_;
  const std::shared_ptr<Upstream> upstream_;
  QueryRequest request_;
  const std::shared_ptr<Dialer> dialer_;
  const uint32_t id_;
  const std::shared_ptr<Inbound> inbound_;

  bool asked_ = false;
  std::optional<absl::Status> verdict_;
  std::vector<Done<>> waiting_;
  Schema schema_;
  std::shared_ptr<void> watch_;
  std::shared_ptr<Pump> pump_;
};

// The streams that one subscriber or deployment needs. Those from one node are asked for in one
// request, so that a producer which waits for a subscriber starts only when all are in place.
class StreamBatch {
 public:
  // The stream may have been asked for already.
  void Need(const std::shared_ptr<RemoteStream>& stream);
  // Runs `work` when every stream has its answer, just before `done`.
  void Then(std::function<void()> work) { then_.push_back(std::move(work)); }

  // Runs `step` first thing in Send, when it may still add streams, and waits for its verdict too.
  using Step = std::function<void(StreamBatch& batch, Instant deadline, const Done<>& done)>;
  void Await(Step step) { steps_.push_back(std::move(step)); }

  bool empty() const { return streams_.empty() && steps_.empty(); }

  // `done` gets the first refusal, if any.
  void Send(Instant deadline, const Done<>& done) &&;

 private:
  static void Ask(const std::vector<std::shared_ptr<RemoteStream>>& streams, Instant deadline);

  std::vector<std::shared_ptr<RemoteStream>> streams_;
  std::vector<Step> steps_;
  std::vector<std::function<void()>> then_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_REMOTE_STREAM_H_
