#ifndef DQUOB_QUOBLET_HOSTED_FEED_H_
#define DQUOB_QUOBLET_HOSTED_FEED_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "channels/net/pump.h"
#include "quoblet/feed.h"

namespace dquob {

class Core;

// A channel that other nodes push into. Each producer keeps its order, progress is the least of
// theirs, and the channel outlives them all. For the loop's thread only.
class HostedFeed final : public Feed {
 public:
  // The channel that a producer of `wanted` may join, which is made if need be.
  static absl::StatusOr<std::shared_ptr<HostedFeed>> For(Core& core, FeedSpec wanted);

  using Feed::Feed;

  void Join(Network& network, std::shared_ptr<Inbound> stream, const std::string& producer);

 private:
  struct Member {
    std::string name;
    std::shared_ptr<Pump> pump;
    Progress progress;
  };

  bool OnMark(uint64_t member, const Item& mark);

  std::map<uint64_t, Member> members_;
  uint64_t last_member_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_HOSTED_FEED_H_
