#ifndef DQUOB_STORE_JETSTREAM_PRODUCER_H_
#define DQUOB_STORE_JETSTREAM_PRODUCER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "channels/queue.h"
#include "store/jetstream/lane_writer.h"
#include "store/jetstream/partition_key.h"

namespace dquob::jetstream {

// Stores one run of a channel, in rounds: one message for each lane that has news.
class StoringProducer {
 public:
  // Makes the channel if need be, and begins the run. AlreadyExists while it has another producer.
  static absl::StatusOr<std::unique_ptr<StoringProducer>> Open(const Host& host,
                                                               std::string_view endpoint,
                                                               const ChannelType& type,
                                                               const StoreOptions& options,
                                                               Instant deadline);

  const Store& store() const { return store_; }
  // What the run before this one promised, if that was broken off and so still holds.
  Progress promised() const { return promised_; }
  // Where steps that are only counted go on.
  int64_t first_step() const { return first_step_; }

  // Stores the queue's items until its End, or an event that is larger than Store::Room.
  absl::Status Drain(Queue& queue);

 private:
  StoringProducer(Store store, std::optional<PartitionKey> key)
      : store_(std::move(store)), key_(std::move(key)) {}

  absl::Status Begin();
  absl::Status Add(Item item);
  absl::Status Finish(const absl::Status& status);
  // Gives whether there were any items.
  absl::StatusOr<bool> WriteRound(bool to_every_lane);

  const Store store_;
  std::optional<PartitionKey> key_;
  std::shared_ptr<void> role_;
  std::vector<LaneWriter> lanes_;
  size_t room_ = 0;
  bool has_lost_a_key_ = false;

  Progress promised_;
  int64_t first_step_ = 0;
  uint64_t first_sequence_ = 0;
  Progress progress_;
  Peak earlier_;
  Peak peak_;
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_PRODUCER_H_
