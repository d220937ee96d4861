// Lets the one thread of a node with no workers give its rule several events at a time.
#ifndef DQUOB_QUOBLET_API_POSTPONED_PUBLISHING_H_
#define DQUOB_QUOBLET_API_POSTPONED_PUBLISHING_H_

#include "dquob/publisher.h"

namespace dquob {

// Whether the publisher's events go into one queue, and the node has gained at most one job since
// the publisher was made. If it is the node's only publisher, the results then do not depend on
// when that job runs.
bool FeedsOneQueue(const Publisher& publisher);

// As Publisher::Publish, but the rules wait for the node's next Publish or Next. Nothing makes room
// meanwhile, so the caller must postpone much less than a queue holds.
absl::Status PublishPostponed(Publisher& publisher, Bytes bytes, const PublishOptions& options);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_POSTPONED_PUBLISHING_H_
