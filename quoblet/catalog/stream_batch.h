#ifndef DQUOB_QUOBLET_CATALOG_STREAM_BATCH_H_
#define DQUOB_QUOBLET_CATALOG_STREAM_BATCH_H_

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "quoblet/catalog/done.h"

namespace dquob {

// A stream that another node is to send.
class WantedStream {
 public:
  using Group = std::vector<std::shared_ptr<WantedStream>>;

  virtual ~WantedStream() = default;

  // Set once the other node has answered.
  const std::optional<absl::Status>& verdict() const { return verdict_; }

 protected:
  // Streams with the same one are asked for in one request.
  virtual const void* node() const = 0;
  // Asks for all of `group`, of which this is one, and settles each.
  virtual void AskFor(const Group& group, Instant deadline) = 0;

  bool is_asked() const { return is_asked_; }
  void WhenSettled(Done<> done);
  void Settle(const absl::Status& verdict);
  std::vector<Done<>> TakeWaiting() { return std::exchange(waiting_, {}); }

 private:
  friend class StreamBatch;

  bool is_asked_ = false;
  std::optional<absl::Status> verdict_;
  std::vector<Done<>> waiting_;
};

// The streams that one subscriber or deployment needs. Those from one node are asked for in one
// request, so that a producer which waits for a subscriber starts only when all are in place.
class StreamBatch {
 public:
  // The stream may have been asked for already.
  void Need(const std::shared_ptr<WantedStream>& stream);
  // Runs `work` when every stream has its answer, just before `done`.
  void Then(std::function<void()> work) { then_.push_back(std::move(work)); }

  // Runs `step` first thing in Send, when it may still add streams, and waits for its verdict too.
  using Step = std::function<void(StreamBatch& batch, Instant deadline, const Done<>& done)>;
  void Await(Step step) { steps_.push_back(std::move(step)); }

  bool empty() const { return streams_.empty() && steps_.empty(); }

  // `done` gets the first refusal, if any.
  void Send(Instant deadline, const Done<>& done) &&;

 private:
  std::vector<std::shared_ptr<WantedStream>> streams_;
  std::vector<Step> steps_;
  std::vector<std::function<void()>> then_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_STREAM_BATCH_H_
