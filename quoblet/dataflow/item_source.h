#ifndef DQUOB_QUOBLET_DATAFLOW_ITEM_SOURCE_H_
#define DQUOB_QUOBLET_DATAFLOW_ITEM_SOURCE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "channels/queue.h"
#include "channels/session/network.h"
#include "dquob/item.h"
#include "scheduler/scheduler.h"

namespace dquob {

// Where a subscriber's own thread takes its items from.
class ItemSource {
 public:
  // For results that are made on this node.
  static std::unique_ptr<ItemSource> FromQueue(Network& network, Scheduler& scheduler,
                                               std::shared_ptr<Queue> queue);

  virtual ~ItemSource() = default;
  // As Subscription::Next, but it need not be called again after End.
  virtual absl::StatusOr<Item> Next(absl::Duration timeout) = 0;
  // For any thread. Makes Next return, now and from now on.
  virtual void Cancel() = 0;

 protected:
  static absl::Status Closed() { return absl::CancelledError("the subscription is closed"); }
  // It has no message, which spares a caller that polls an allocation.
  static absl::Status NothingYet() { return absl::DeadlineExceededError(""); }
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_ITEM_SOURCE_H_
