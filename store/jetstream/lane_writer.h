#ifndef DQUOB_STORE_JETSTREAM_LANE_WRITER_H_
#define DQUOB_STORE_JETSTREAM_LANE_WRITER_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "store/jetstream/store.h"

namespace dquob::jetstream {

// Appends to one lane, as its only writer. A message is sent once the one before it is stored, and
// names that one. So however often it is sent, it is stored once, and in order.
class LaneWriter {
 public:
  static absl::StatusOr<LaneWriter> Open(const Store& store, uint32_t lane);

  // As last written. The caller changes it for the next message, all but the counts.
  Head& head() { return head_; }
  const Head& head() const { return head_; }
  Packer& packer() { return packer_; }

  // Stores the head and whatever is in the packer. Aborted if another has written to the lane, or
  // it has lost what this writer stored.
  absl::Status Write();
  // Now and then, while there is nothing to write, looks for what would make Write give Aborted.
  absl::Status CheckIfIdle(Instant now);

  // Whether a message with no items is worth writing yet. The longer a lane has had no item, the
  // less often that is.
  bool IsBeatDue(Instant now) const;
  // Now and then, copies the head to the lane's note.
  absl::Status KeepNote(Instant now);

 private:
  explicit LaneWriter(Store store) : store_(std::move(store)) {}

  absl::StatusOr<uint64_t> TryToAppend(Client& client, const Encoded& message);
  absl::Status CheckNotRolledBack() const;
  absl::Status Overtaken() const;

  Store store_;
  Head head_;
  Packer packer_;
  Head written_;
  uint64_t sequence_ = 0;
  bool has_expired_ = false;  // The message at `sequence_`.
  uint64_t noted_ = 0;
  Instant noted_at_;
  Instant written_at_;
  Instant checked_at_ = Now();
  Instant active_at_ = Now();
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_LANE_WRITER_H_
