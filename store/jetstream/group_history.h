#ifndef DQUOB_STORE_JETSTREAM_GROUP_HISTORY_H_
#define DQUOB_STORE_JETSTREAM_GROUP_HISTORY_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "store/jetstream/rollback.h"

namespace dquob::jetstream {

// Finds out when a group's input or results have been restored from a backup. A landmark of each
// is kept in the other's notes, so a member that starts later finds out too. For one thread.
class GroupHistory {
 public:
  // The stores must outlive it.
  GroupHistory(const Store& input, const Store& output, const std::string& consumer);

  absl::Status Recall();
  void Handled(const Message& message);
  void Stored(const Receipt& receipt);

  // Whether the input has gone back. An error if the results have not gone back with it, since its
  // runs would then repeat theirs.
  absl::StatusOr<bool> CheckInput();
  // An error if the input has lost messages that the consumer counts as delivered.
  absl::Status CheckConsumer(const ConsumerState& consumer, const StreamState& input) const;
  // A landmark that the results have lost, if there is one. It is given once.
  absl::StatusOr<std::optional<Landmark>> CheckResults();
  // Notes the landmarks, which the two checks have just passed.
  absl::Status Save();

 private:
  struct Watch {
    absl::Status Recall();
    absl::Status Save();

    const Store& watched;
    const Store& keeper;
    std::string key;
    Landmark seen;
    Landmark noted;
  };

  absl::Status InputHasGoneBack() const;

  Watch input_;
  Watch results_;
  uint64_t stored_ = 0;  // The highest sequence that this member's results were given.
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_GROUP_HISTORY_H_
