#ifndef DQUOB_STORE_JETSTREAM_ENSURE_STREAM_H_
#define DQUOB_STORE_JETSTREAM_ENSURE_STREAM_H_

#include "absl/status/statusor.h"
#include "store/jetstream/link.h"

namespace dquob::jetstream {

// Gives the stream as it is, whoever made it. If there is none, it makes one as near to `config` as
// the servers allow: the duplicate window may be shorter, and a stream with no size may get one, at
// which it refuses messages and loses none.
absl::StatusOr<StreamState> EnsureStream(const Link& link, const StreamConfig& config,
                                         Instant deadline);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_ENSURE_STREAM_H_
