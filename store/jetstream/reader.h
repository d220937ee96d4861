#ifndef DQUOB_STORE_JETSTREAM_READER_H_
#define DQUOB_STORE_JETSTREAM_READER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "store/jetstream/rollback.h"
#include "store/jetstream/store.h"

namespace dquob::jetstream {

// Reads a share of one channel's lanes, in stored order and each message once, from a cursor. It
// first replays what the cursor says was held. If the stream is restored from a backup, it gives a
// Gap, and goes on with the messages that were stored after the restore. For one thread at a time.
class Reader {
 public:
  enum class Ends : uint8_t {
    kNone,
    kLast,   // One that no later run follows.
    kClean,  // Every clean one. That does not depend on when the channel is read.
  };
  struct Options {
    Partition share;
    Ends ends = Ends::kLast;
    bool holds_events = false;  // Whether its query does, until Forget.
  };
  struct Delivery {
    std::vector<Item> items;
    bool is_end = false;         // Its only item is the End.
    uint64_t message = 0;        // Its sequence; 0 if it tells of messages that have expired.
    bool is_incomplete = false;  // It closes a replay that some messages were missing from.
    // The cursor has gone back. Unless this closes a replay, its only item is the Gap.
    bool is_rollback = false;
  };

  Reader(Store store, Options options, Cursor cursor);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  // Whether Take has something to give. During an outage it may take seconds.
  absl::StatusOr<bool> Poll(Nanos timeout);
  Delivery Take();
  // Has Take give a clean End, as it did before the cursor was stored.
  void RepeatEnd() { end_ = absl::OkStatus(); }
  // Says that the query no longer holds events that are before `floor` in time, or in steps.
  void Forget(Progress floor);

  bool is_replaying() const { return is_replaying_; }
  // Whether it may have stored messages still to fetch.
  bool is_behind() const { return is_behind_; }
  Progress progress() const;
  const Cursor& cursor() const { return cursor_; }

 private:
  struct Staged {
    uint64_t sequence = 0;  // 0 if it is no message.
    int64_t stored_at = 0;
    std::optional<Batch> batch;
    std::optional<Gap> loss;
  };
  struct Held {
    uint64_t sequence = 0;
    Progress latest;
  };

  uint32_t LaneAt(size_t index) const;
  absl::Status Fetch(Nanos timeout);
  absl::Status Attach();
  void Detach();
  // Takes the cursor back, and detaches, if the stream has lost the messages before it.
  absl::Status LookForRollback();
  absl::Status CheckCursor();
  absl::Status Stage(const Message& message);
  absl::Status LookForExpiry();
  absl::Status LookForEnd();
  Delivery FinishReplay();
  // Gives what the lane has lost before the batch.
  std::optional<Gap> Advance(LaneState& lane, const Batch& batch);
  void Hold(uint64_t sequence, const std::vector<Item>& items);

  const Store store_;
  const Options options_;
  Cursor cursor_;
  std::deque<Held> held_;
  bool is_cursor_checked_ = false;
  bool owes_rollback_ = false;  // Take has yet to tell of one.

  bool is_replaying_ = true;
  bool replay_has_holes_ = false;
  uint64_t replayed_ = 0;
  std::vector<LaneState> replay_lanes_;

  std::string consumer_;
  std::unique_ptr<Inbox> inbox_;
  uint64_t deliveries_ = 0;
  uint64_t fetched_ = 0;
  bool is_behind_ = true;
  Instant heard_at_;
  Outage outage_;
  std::optional<Instant> looked_at_;

  std::deque<Staged> staged_;
  bool may_have_ended_ = true;
  std::optional<absl::Status> end_;
};

// Where a new reader of `store` begins. Events before `start` may still follow it.
absl::StatusOr<Cursor> Seek(const Store& store, Partition share, StartAt start);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_READER_H_
