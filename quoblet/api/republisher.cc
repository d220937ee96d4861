#include "quoblet/api/republisher.h"

#include <utility>

#include "base/status.h"
#include "channels/channel.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/node_root.h"
#include "quoblet/monitor/stats.h"
#include "schemas/annex_mark.h"
#include "schemas/limit_table.h"

namespace dquob {

struct Republisher::Room {
  Mutex mutex;
  CondVar changed;
  bool is_awaited ABSL_GUARDED_BY(mutex) = false;
};

absl::StatusOr<Republisher> Republisher::Open(Node& node, std::string_view channel,
                                              const Topic& topic, ChannelOptions options) {
  DQUOB_RETURN_IF_ERROR(topic.problem);
  const absl::Duration limit = std::exchange(options.inline_limit, absl::InfiniteDuration());
  if (limit != options.inline_limit && limit != ChannelOptions().inline_limit) {
    return Invalid("an inline limit does not apply to a recording");
  }
  options.time = topic.time_field;
  options.step = topic.step_field;
  options.own_clock = true;
  DQUOB_ASSIGN_OR_RETURN(Publisher publisher, node.Advertise(channel, topic.schema, options));
  // Readers of a hub take events with one epoch and sequence number for copies of one event.
  const PublisherParts parts = PartsOf(publisher);
  return Republisher(std::move(publisher), parts.is_pushed ? parts.root.env->RandomId() : 0);
}

Republisher::Republisher(Publisher publisher, uint64_t epoch_shift)
    : publisher_(std::move(publisher)),
      epoch_shift_(epoch_shift),
      room_(std::make_shared<Room>()) {}

absl::Status Republisher::CheckOpen() const {
  const std::optional<absl::Status> end = PartsOf(publisher_).channel.end_status();
  if (!end) return absl::OkStatus();
  return end->ok() ? absl::FailedPreconditionError("the channel is closed") : *end;
}

bool Republisher::AwaitRoom(absl::Duration timeout) {
  const Instant deadline = PartsOf(publisher_).root.env->clock().After(timeout);
  const auto wake = [room = room_] {
    MutexLock lock(room->mutex);
    room->is_awaited = false;
    room->changed.NotifyAll();
  };
  while (true) {
    {
      MutexLock lock(room_->mutex);
      while (room_->is_awaited) {
        if (!room_->changed.Wait(room_->mutex, deadline)) return false;
      }
      room_->is_awaited = true;
    }
    if (PartsOf(publisher_).channel.HasRoom(wake)) break;
  }
  wake();
  return true;
}

absl::Status Republisher::Publish(const Item& item, absl::Duration timeout) {
  const auto [root, channel, is_pushed] = PartsOf(publisher_);
  const Event* event = item.event();
  if (event != nullptr && is_full_) {
    root.scheduler.RunIfWorkerless();  // It may be what makes room.
    if (!AwaitRoom(timeout))
      return absl::DeadlineExceededError("a blocking subscriber has no room");
  }
  DQUOB_RETURN_IF_ERROR(CheckOpen());
  if (event == nullptr) {
    is_full_ |= !channel.Forward(item);
  } else if (HasAnnexMark(event->record.bytes().data())) {
    channel.CountRefused();
    is_full_ |=
        !channel.Forward(Gap{Gap::Reason::kMalformed, 1, std::string(AnnexRefused().message())});
  } else {
    const size_t bytes = event->record.bytes().size();
    if (bytes > root.settings.options.limits.event_bytes) {
      channel.CountRefused();
      return EventTooLarge(root.settings.options.limits, bytes);
    }
    Offer offer(event->record);
    offer.envelope = event->envelope;
    const Producer& recorded = event->envelope.producer;
    if (is_pushed)
      offer.envelope.producer = Producer(recorded.name(), recorded.epoch() + epoch_shift_);
    is_full_ = !channel.Forward(offer);
  }
  root.scheduler.RunIfWorkerless();
  return absl::OkStatus();
}

absl::Status Republisher::Close(const absl::Status& status, absl::Duration timeout) {
  return publisher_.Close(status, timeout);
}

absl::StatusOr<NodeStats> Republisher::Stats() const {
  NodeRoot& root = PartsOf(publisher_).root;
  return root.caller.Ask<absl::StatusOr<NodeStats>>(
      [&](const auto& done) { done(root.housekeeping.Stats()); });
}

}  // namespace dquob
