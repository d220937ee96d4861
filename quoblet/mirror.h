#ifndef DQUOB_QUOBLET_MIRROR_H_
#define DQUOB_QUOBLET_MIRROR_H_

#include <memory>
#include <string>
#include <string_view>

#include "quoblet/feed.h"
#include "quoblet/remote_stream.h"

namespace dquob {

// The query that gives a channel's own events, or with a `condition` some of them.
absl::StatusOr<Script> SelectAllFrom(const std::string& channel, std::string_view condition = "");

// This node's copy of another's channel. It is subscribed only while there is demand for it.
class Mirror final : public Feed {
 public:
  Mirror(Core& core, std::shared_ptr<Upstream> upstream, std::shared_ptr<const FeedSpec> spec,
         std::shared_ptr<Channel> channel, QueryRequest request);

  void WantProgress() override;
  std::shared_ptr<void> Demand(StreamBatch& batch) override;

 private:
  void OnAnswer(RemoteStream& stream);

  Core& core_;
  const std::shared_ptr<Upstream> upstream_;
  QueryRequest request_;
  std::weak_ptr<RemoteStream> stream_;  // Its owners are the demand.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MIRROR_H_
