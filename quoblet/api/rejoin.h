// Keeping a subscriber on when a producer or node is lost and comes back.
#ifndef DQUOB_QUOBLET_API_REJOIN_H_
#define DQUOB_QUOBLET_API_REJOIN_H_

#include <functional>
#include <memory>

#include "base/clock.h"
#include "dquob/schema.h"
#include "quoblet/api/item_source.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// The results of one installation of a query.
struct Installed {
  Schema schema;
  std::unique_ptr<ItemSource> items;
};

// On the loop. Takes the query away, and tries to install it anew until `deadline`. Aborted means
// that the subscriber has left.
using Reinstall = std::function<void(Instant deadline, Done<absl::StatusOr<Installed>> done)>;

// Gives the items of `first`. In place of an End that is a loss it gives a Gap, and then the items
// of a new installation, as the first one's type; or an End, if there is none within `patience`.
std::unique_ptr<ItemSource> Rejoining(Core& core, Installed first, absl::Duration patience,
                                      Reinstall reinstall);

// Whether results of the type `now` will do for a subscriber that was promised `promised`.
absl::Status CheckSameResults(const Schema& now, const Schema& promised);
// The same, foreseen from the channels' types, so that a producer which waits for a subscriber does
// not start for one that cannot stay. OK if this node cannot tell. For the loop.
absl::Status ForeseeSameResults(Core& core, const QueryRequest& request, const Schema& promised);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_REJOIN_H_
