#ifndef DQUOB_QUOBLET_API_ITEM_SOURCE_H_
#define DQUOB_QUOBLET_API_ITEM_SOURCE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "channels/queue.h"
#include "dquob/item.h"

namespace dquob {

class Core;
class RemoteStream;

// Where a subscriber's own thread takes its items from.
class ItemSource {
 public:
  // For results that are made on this node.
  static std::unique_ptr<ItemSource> FromQueue(Core& core, std::shared_ptr<Queue> queue);
  // For results that arrive complete. Call it on the loop.
  static std::unique_ptr<ItemSource> FromStream(Core& core, const RemoteStream& stream);

  virtual ~ItemSource() = default;

  // As Subscription::Next, but it need not be called again after End.
  virtual absl::StatusOr<Item> Next(absl::Duration timeout) = 0;

  // For any thread. Makes Next return, now and from now on.
  virtual void Cancel() = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_ITEM_SOURCE_H_
