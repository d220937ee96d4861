#ifndef DQUOB_QUOBLET_CATALOG_DELIVERIES_H_
#define DQUOB_QUOBLET_CATALOG_DELIVERIES_H_

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/waits.h"

namespace dquob {

// The sending of one of this node's channels to a hub or a store.
struct Delivery {
  std::shared_ptr<Feed> feed;
  std::optional<absl::Status> result;  // Set once the other side has all of it, or never will.
};

// Those that are under way. For the loop's thread only.
class Deliveries {
 public:
  explicit Deliveries(Waits& waits) : waits_(waits) {}

  std::shared_ptr<Delivery> Begin(std::shared_ptr<Feed> feed) {
    return *under_way_.insert(std::make_shared<Delivery>(Delivery{std::move(feed)})).first;
  }
  // After a failure the channel ends with it.
  void Finish(const std::shared_ptr<Delivery>& delivery, const absl::Status& result) {
    delivery->result = result;
    delivery->feed->channel()->Forward(End{result});
    under_way_.erase(delivery);
    waits_.Changed();
  }

  // Whether a channel has ended, and the other side does not yet have all of it.
  bool AnyIsFinishing() const {
    return std::ranges::any_of(under_way_,
                               [](const auto& each) { return each->feed->Finishing(); });
  }
  bool Sends(const Feed& feed) const {
    return std::ranges::any_of(under_way_,
                               [&](const auto& each) { return each->feed.get() == &feed; });
  }
  void Clear() { under_way_.clear(); }

 private:
  Waits& waits_;
  std::set<std::shared_ptr<Delivery>> under_way_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_DELIVERIES_H_
