#ifndef DQUOB_PUBLISHER_H_
#define DQUOB_PUBLISHER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/buffer.h"
#include "dquob/item.h"
#include "dquob/jetstream.h"
#include "dquob/record.h"
#include "dquob/record_builder.h"
#include "dquob/schema.h"

namespace dquob {

struct ChannelOptions {
  // Whether a subscriber may ask for `block`, and so make Publish wait.
  bool allow_blocking = false;

  // Limits the mean time that subscribers' queries take inside each Publish. Those that do not fit
  // are run by the node's workers, with the same results. It does nothing on a node with none.
  absl::Duration inline_limit = absl::Microseconds(50);

  // SQL expressions over an event's fields that give its timestamp and its logical step. Without
  // them, Publish takes them from PublishOptions, or else from the clock and the sequence number.
  std::string time;
  std::string step;
  // Says that the timestamps come from PublishOptions, so that the clock is not progress.
  bool own_clock = false;
  // The disorder to allow: progress stays this far behind the greatest value published.
  absl::Duration lateness = absl::ZeroDuration();
  int64_t step_lateness = 0;

  // Keeps the latest event for subscribers that join late; with `retain_key`, the path of a scalar
  // or string field, the latest for each of its values.
  bool retain = false;
  std::string retain_key;

  // `_source` in queries. By default the node's name.
  std::string producer;

  // The endpoint of a node that is to host the channel, and how long to keep trying to reach it.
  std::string to;
  absl::Duration timeout = absl::Seconds(10);
  // For a `to` that is a nats:// endpoint.
  StoreOptions store;
  // For a `to` that is a hub: how many producers this run of the channel has. Its progress waits
  // for all of them, and it ends when all have. With 0, producers come and go, and it never ends.
  uint32_t producers = 0;
};

struct PublishOptions {
  std::optional<int64_t> time_ns;  // Needs ChannelOptions::own_clock.
  std::optional<int64_t> step;
  // How long to wait for blocking subscribers.
  absl::Duration timeout = absl::InfiniteDuration();
};

// Uninitialised memory to build an event in, aligned to 64 bytes. It stays allocated while `owner`
// lives. Once it has been published it must not be written again.
struct Loan {
  std::shared_ptr<void> owner;
  std::span<uint8_t> bytes;
};

// The producing end of a channel. Safe to use from several threads.
class Publisher {
 public:
  class Impl;

  Publisher(Publisher&&) noexcept;
  Publisher& operator=(Publisher&&) noexcept;
  // Without Close, the stream ends with an error: an abandoned stream is not a complete one.
  ~Publisher();

  // Verifies the event and queues it for every subscriber that wants it, or for none. Waits only
  // for blocking subscribers; safe to retry after DeadlineExceeded.
  //
  // Borrowed bytes are copied only if somebody wants them.
  absl::Status Publish(Bytes bytes, const PublishOptions& options = {});
  // A large buffer or record is shared. It is copied, once, only if a reader in another process on
  // this host wants it and it was not built in the node's memory.
  absl::Status Publish(const Buffer& buffer, const PublishOptions& options = {});
  absl::Status Publish(const Record& record, const PublishOptions& options = {});
  // Borrows the bytes of a finished flatbuffers::FlatBufferBuilder.
  template <typename Builder>
  requires requires(const Builder& builder) { builder.GetBufferPointer(); }
  absl::Status Publish(const Builder& builder, const PublishOptions& options = {}) {
    return Publish(Bytes(builder.GetBufferPointer(), builder.GetSize()), options);
  }

  // Each gives memory that the node reuses, and that readers on this host see with no copy.
  // dquob/allocator.h offers it to a flatbuffers::FlatBufferBuilder.
  RecordBuilder NewBuilder() const;
  Loan Borrow(size_t bytes) const;

  // Whether any reader could want the next event, of which all but the vectors is given. If so,
  // complete it and Publish it. If not, it counts as published: it has used its step and sequence
  // number, and progress has passed it. It never waits. A RecordBuilder keeps what was set only if
  // the answer is yes.
  absl::StatusOr<bool> Wants(Bytes scalars, const PublishOptions& options = {});
  absl::StatusOr<bool> Wants(RecordBuilder& scalars, const PublishOptions& options = {});

  // Promises that no later event is earlier than `progress`.
  absl::Status Advance(Progress progress);

  // Waits until `count` subscribers that read this channel have their whole query in place.
  absl::Status WaitForSubscribers(size_t count, absl::Duration timeout = absl::InfiniteDuration());

  // Ends the stream with `status`. With ChannelOptions::to, waits until that node has everything;
  // it may be called again after DeadlineExceeded. Node::Shutdown waits for subscribers.
  absl::Status Close(const absl::Status& status = absl::OkStatus(),
                     absl::Duration timeout = absl::InfiniteDuration());

  const Schema& schema() const;

 private:
  explicit Publisher(std::shared_ptr<Impl> impl);
  std::shared_ptr<Impl> impl_;
};

}  // namespace dquob

#endif  // DQUOB_PUBLISHER_H_
