#ifndef DQUOB_QUOBLET_CATALOG_SOURCE_FEED_H_
#define DQUOB_QUOBLET_CATALOG_SOURCE_FEED_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "quoblet/catalog/feed.h"
#include "quoblet/protocol/request.h"

namespace dquob {

class Core;
class Queue;

// A channel whose events are published in this process. For the loop's thread only.
class SourceFeed : public Feed {
 public:
  SourceFeed(Core& core, std::shared_ptr<const FeedSpec> spec, std::shared_ptr<Channel> channel,
             bool from_clock);

  void WantProgress() override;

  // Sends all its events to the node at `endpoint`, to be hosted there. If that node is lost, the
  // channel ends with the reason.
  void PushTo(const std::string& endpoint, Instant deadline, const Done<>& done);
  // Likewise, but has `drain` take them from a queue, on a thread of its own.
  absl::Status DrainOnThread(std::function<absl::Status(Queue&)> drain);
  // Waits until that node has everything, the End included.
  void AwaitPush(Instant deadline, const Done<>& done);

 private:
  std::shared_ptr<SourceFeed> Self();
  void Tick();
  void AskToPush(const std::shared_ptr<Upstream>& host, Instant deadline, const Done<>& done);

  Core& core_;
  const bool from_clock_;
  bool ticking_ = false;
  std::optional<absl::Status> push_result_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_SOURCE_FEED_H_
