// A fetch is a node's request for the part of another's channel that its own readers need.
#ifndef DQUOB_QUOBLET_CLIENT_FETCH_H_
#define DQUOB_QUOBLET_CLIENT_FETCH_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "query/push/portion.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// For at least `portion` of the channel. A relay serves it from its own shared copy.
absl::StatusOr<QueryRequest> FetchFor(const FeedSpec& spec, const Portion& portion,
                                      QueueLimits limits);

// A query that is placed at a relay by name leaves no work to the nodes before it. If `request` is
// such a one, this makes its `rules` need everything.
void KeepWorkAtRelay(const QueryRequest& request, std::vector<CompiledRule>& rules);

// Widens what `rules` need of the channel to what its node can pick inside Publish: whole events,
// by their cheap terms.
void SpareWorkers(const ChannelType& channel, std::vector<CompiledRule>& rules);

// For `explain`: "the events where n < 3, and only the columns key, n".
std::string DescribeFetch(const QueryRequest& fetch);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_FETCH_H_
