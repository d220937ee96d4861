#include "store/jetstream/producer.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/status.h"
#include "channels/stamping.h"

namespace dquob::jetstream {
namespace {

constexpr Nanos kLongestRest = std::chrono::milliseconds(20);
// Leaves room to count on.
constexpr int64_t kMaxFirstCount = int64_t{1} << 62;

}  // namespace

absl::StatusOr<std::unique_ptr<StoringProducer>> StoringProducer::Open(const Host& host,
                                                                       std::string_view endpoint,
                                                                       const ChannelType& type,
                                                                       const StoreOptions& options,
                                                                       Instant deadline) {
  Description wanted{.type = type, .origin = host.name};
  std::optional<PartitionKey> key;
  if (!options.partition_by.empty()) {
    DQUOB_ASSIGN_OR_RETURN(key, PartitionKey::Compile(options.partition_by, type));
    if (options.partitions > kMaxLanes) return Invalid("the limit is ", kMaxLanes, " partitions");
    wanted.key = key->text();
    wanted.lanes = options.partitions;
  } else if (options.partitions != 0) {
    return Invalid("a number of partitions needs an expression to partition by");
  }
  DQUOB_ASSIGN_OR_RETURN(const std::shared_ptr<Link> link, Link::Open(host, endpoint, deadline));
  DQUOB_ASSIGN_OR_RETURN(Store store, Store::Create(link, wanted, options, deadline));
  std::unique_ptr<StoringProducer> producer(new StoringProducer(store, std::move(key)));
  DQUOB_ASSIGN_OR_RETURN(
      producer->role_,
      link->Claim(store.names().Role("producer"), Cat("'", type.name, "' already has a producer")));
  DQUOB_RETURN_IF_ERROR(producer->Begin());
  return producer;
}

absl::Status StoringProducer::Begin() {
  room_ = store_.Room();
  uint64_t run = 0;
  for (uint32_t lane = 0; lane < store_.about().lanes; ++lane) {
    DQUOB_ASSIGN_OR_RETURN(LaneWriter writer, LaneWriter::Open(store_, lane));
    const Head& head = lanes_.emplace_back(std::move(writer)).head();
    run = std::max(run, head.state.run);
    peak_ = {std::max(peak_.time_ns, head.peak.time_ns),
             std::max(peak_.sequence, head.peak.sequence)};
  }
  // Ends are written after every event, so one clean End speaks for all the lanes.
  bool was_complete = run == 0;
  std::string why = "it went away without closing the channel";
  for (const LaneWriter& lane : lanes_) {
    const Head& head = lane.head();
    if (head.state.run != run) continue;
    Raise(promised_, head.state.progress);
    was_complete |= head.state.end == absl::StatusCode::kOk;
    if (head.state.end) why = head.end_message;
  }
  if (promised_.step < kMaxFirstCount) first_step_ = std::max<int64_t>(promised_.step, 0);
  first_sequence_ = std::clamp<int64_t>(peak_.sequence, -1, kMaxFirstCount) + 1;
  earlier_ = peak_;
  if (was_complete) promised_ = {};
  progress_ = promised_;

  for (LaneWriter& lane : lanes_) {
    Head& head = lane.head();
    if (was_complete && head.state.run != 0 && !head.state.end) {
      head.SetEnd(absl::OkStatus());
      DQUOB_RETURN_IF_ERROR(lane.Write());
    }
  }
  for (LaneWriter& lane : lanes_) {
    lane.head().state.run = run + 1;
    lane.head().state.end.reset();
    lane.head().end_message.clear();
  }
  if (!was_complete) {
    DQUOB_RETURN_IF_ERROR(Add(Gap{.reason = Gap::Reason::kProducerLost, .detail = why}));
  }
  return WriteRound(/*to_every_lane=*/true).status();
}

absl::Status StoringProducer::Add(Item item) {
  const auto make_room = [&](LaneWriter& lane) {
    return lane.packer().Admits(item, room_) ? absl::OkStatus() : WriteRound(false).status();
  };
  Event* event = item.event();
  if (event == nullptr) {
    for (LaneWriter& lane : lanes_) DQUOB_RETURN_IF_ERROR(make_room(lane));
    for (LaneWriter& lane : lanes_) lane.packer().Add(item, /*in_every_lane=*/true);
    return absl::OkStatus();
  }
  const absl::StatusOr<uint64_t> hash =
      key_ ? key_->HashOf(*event, store_.link().host().limits) : 0;
  // In any lane but its key's, the event would give wrong answers.
  if (!hash.ok()) {
    const std::string why(hash.status().message());
    if (!std::exchange(has_lost_a_key_, true))
      store_.link().host().warn(Cat("events are lost: ", why));
    return Add(Gap{Gap::Reason::kActionFailed, 1, why});
  }
  LaneWriter& lane = lanes_[*hash % lanes_.size()];
  DQUOB_RETURN_IF_ERROR(make_room(lane));
  event->envelope.sequence += first_sequence_;
  peak_ = {std::max(peak_.time_ns, event->envelope.time_ns),
           std::max(peak_.sequence, static_cast<int64_t>(event->envelope.sequence))};
  lane.packer().Add(std::move(item));
  return absl::OkStatus();
}

absl::StatusOr<bool> StoringProducer::WriteRound(bool to_every_lane) {
  const Instant now = Now();
  bool had_items = false;
  for (LaneWriter& lane : lanes_) {
    Head& head = lane.head();
    const bool has_items = !lane.packer().empty();
    had_items |= has_items;
    if (to_every_lane || has_items || (head.state.progress != progress_ && lane.IsBeatDue(now))) {
      head.state.progress = progress_;
      head.earlier = earlier_;
      head.peak = peak_;
      DQUOB_RETURN_IF_ERROR(lane.Write());
    }
    DQUOB_RETURN_IF_ERROR(lane.KeepNote(now));
  }
  earlier_ = peak_;
  return had_items;
}

absl::Status StoringProducer::Finish(const absl::Status& status) {
  DQUOB_RETURN_IF_ERROR(WriteRound(false).status());
  for (LaneWriter& lane : lanes_) lane.head().SetEnd(status);
  DQUOB_RETURN_IF_ERROR(WriteRound(/*to_every_lane=*/true).status());
  role_.reset();
  return absl::OkStatus();
}

absl::Status StoringProducer::Drain(Queue& queue) {
  while (!store_.link().host().is_stopping()) {
    if (queue.Front() == nullptr) {
      const Instant start = Now();
      DQUOB_ASSIGN_OR_RETURN(const bool had_items, WriteRound(false));
      // A message costs every reader more than its events do. So a producer that keeps up rests,
      // and the next round is the fuller.
      if (had_items && queue.level().bytes < room_ / 4) {
        std::this_thread::sleep_for(std::min<Nanos>(2 * (Now() - start), kLongestRest));
      }
      if (queue.Front() == nullptr) queue.Wait(Now() + kGlance);
      continue;
    }
    Item item = queue.Pop();
    if (const Progress* progress = item.progress()) {
      Raise(progress_, *progress);
    } else if (const End* end = item.end()) {
      return Finish(end->status);
    } else if (item.event() != nullptr && item.event()->record.bytes().size() > room_) {
      absl::Status refusal = store_.TooLarge(item.event()->record.bytes().size(), room_);
      DQUOB_RETURN_IF_ERROR(Finish(refusal));
      return refusal;
    } else {
      DQUOB_RETURN_IF_ERROR(Add(std::move(item)));
    }
  }
  return Stopped();
}

}  // namespace dquob::jetstream
