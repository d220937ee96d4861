// What a node does with nats:// endpoints. These block, so none is for the loop's thread.
#ifndef DQUOB_QUOBLET_STORES_STORED_H_
#define DQUOB_QUOBLET_STORES_STORED_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "dquob/node.h"
#include "query/compiler.h"
#include "query/script.h"
#include "quoblet/dataflow/item_source.h"
#include "store/jetstream/link.h"

namespace dquob {

struct StoreContext;
struct Delivery;
class SourceFeed;

jetstream::Host HostOf(StoreContext& context);

// The results of a query on stored channels, which runs inside Next.
class StoredSource : public ItemSource {
 public:
  static absl::StatusOr<std::unique_ptr<StoredSource>> Open(StoreContext& context,
                                                            const Script& script,
                                                            const SubscribeOptions& options);

  virtual const ChannelType& type() const = 0;
  virtual absl::Status Commit() = 0;
  virtual absl::Status SetParameters(const Parameters& changes) = 0;
};

// Whether the subscription reads stored channels. Refuses options that do not suit the answer.
absl::StatusOr<bool> ReadsStored(const SubscribeOptions& options);
absl::StatusOr<Plan> ExplainStored(StoreContext& context, const Script& script,
                                   const SubscribeOptions& options);

// Refuses an event that is too large to store.
using SizeCheck = std::function<absl::Status(size_t bytes)>;
struct Storing {
  SizeCheck check_size;
  std::shared_ptr<Delivery> delivery;  // For the loop.
};
// Has the channel stored at `options.to` from now on.
absl::StatusOr<Storing> StoreFeed(StoreContext& context, const std::shared_ptr<SourceFeed>& feed,
                                  const ChannelOptions& options);

absl::StatusOr<std::vector<ChannelInfo>> ListStored(StoreContext& context, const Target& target);
absl::Status WorkOnStored(StoreContext& context, std::string_view text, const WorkOptions& options);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_STORES_STORED_H_
