// Each runs a query over stored channels and stores its results, until it fails or is stopped.
#ifndef DQUOB_STORE_JETSTREAM_WORKERS_H_
#define DQUOB_STORE_JETSTREAM_WORKERS_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "store/jetstream/stored_query.h"

namespace dquob::jetstream {

// For one share of the keys. Each message that it stores says how far it has read, so the results
// and the place are kept in one step. While the share has another worker, this one stands by.
absl::Status WorkOnShare(StoredQuery query, Partition share, const std::shared_ptr<Link>& to,
                         const StoreOptions& options);

// As a member of a group, which shares a consumer. It acknowledges an input message once the
// results are stored, under ids that any other member would give them too.
absl::Status WorkInGroup(const StoredQuery& query, const std::string& group,
                         const std::shared_ptr<Link>& to, const StoreOptions& options);

// `result`, or a gap in place of an event that no message has room for.
Item Storable(Item result, const Store& store, size_t room);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_WORKERS_H_
