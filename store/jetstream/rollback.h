// A stream that is restored from a backup loses its latest messages, and gives their sequences to
// new ones. The time at which the server stored a message tells the two apart.
#ifndef DQUOB_STORE_JETSTREAM_ROLLBACK_H_
#define DQUOB_STORE_JETSTREAM_ROLLBACK_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "store/jetstream/store.h"

namespace dquob::jetstream {

// A message that a channel's stream is known to have had.
struct Landmark {
  bool operator==(const Landmark&) const = default;

  uint64_t sequence = 0;
  int64_t stored_at = 0;  // 0 if it is not known.
};

// The time is unknown if the message has gone.
absl::StatusOr<Landmark> LandmarkAt(const Store& store, uint64_t sequence);

// Nothing if the stream's history still passes through `seen`. Otherwise the last message from
// before the histories part. Replicas that lack `seen` may only be behind, so they are given a
// lease, and at least 10 s, to catch up.
absl::StatusOr<std::optional<Landmark>> FindRollback(const Store& store, Landmark seen);

// Says that the channel has lost its latest messages, for an error or a Gap.
std::string RollbackText(const Store& store);
Gap RollbackGap(const Store& store);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_ROLLBACK_H_
