#include <algorithm>

#include "base/status.h"
#include "store/jetstream/reader.h"

namespace dquob::jetstream {
namespace {

bool Reaches(const Peak& peak, StartAt start) {
  return (start.kind == StartAt::Kind::kTime ? peak.time_ns : peak.sequence) >= start.value;
}

// Nothing if the message has gone, or is none of ours.
absl::StatusOr<std::optional<Head>> HeadAt(const Store& store, uint64_t sequence) {
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> message, store.MessageAt(sequence));
  if (!message) return std::nullopt;
  const absl::StatusOr<Head> head = DecodeHead(message->body.bytes());
  return head.ok() ? std::optional(*head) : std::nullopt;
}

// Whether events from `start` on may have been in messages before the stream's first.
absl::StatusOr<bool> MayHaveExpired(const Store& store, const StreamState& state, StartAt start) {
  if (state.first <= state.last) {
    DQUOB_ASSIGN_OR_RETURN(const std::optional<Head> head, HeadAt(store, state.first));
    // A round of several messages may have expired in part.
    return !head || Reaches(store.about().lanes > 1 ? head->peak : head->earlier, start);
  }
  for (uint32_t lane = 0; lane < store.about().lanes; ++lane) {
    DQUOB_ASSIGN_OR_RETURN(const Tail tail, store.TailOf(lane));
    if (Reaches(tail.head.peak, start)) return true;
  }
  return false;
}

absl::StatusOr<Cursor> FindStart(const Store& store, Partition share, StartAt start) {
  Cursor cursor{.channel = store.name(),
                .lanes = std::vector<LaneState>(store.about().lanes / share.count)};
  // Only a producer's peaks rise along the stream.
  const bool can_search = store.about().writers == Writers::kProducer;
  if (start.kind == StartAt::Kind::kBeginning ||
      (start.kind != StartAt::Kind::kNow && !can_search)) {
    return cursor;
  }
  cursor.from_beginning = false;
  DQUOB_ASSIGN_OR_RETURN(const StreamState state, store.State());
  cursor.position = state.last;
  if (start.kind == StartAt::Kind::kNow) return cursor;

  uint64_t low = std::max<uint64_t>(state.first, 1);
  for (uint64_t high = state.last + 1; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    DQUOB_ASSIGN_OR_RETURN(const std::optional<Head> head, HeadAt(store, middle));
    if (head && !Reaches(head->peak, start)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  cursor.position = low - 1;
  if (low == state.first && low > 1) {
    DQUOB_ASSIGN_OR_RETURN(const bool is_cut_short, MayHaveExpired(store, state, start));
    // The reader then finds for itself that something is missing.
    if (is_cut_short) cursor.position = 0;
  }
  return cursor;
}

}  // namespace

absl::StatusOr<Cursor> Seek(const Store& store, Partition share, StartAt start) {
  DQUOB_ASSIGN_OR_RETURN(Cursor cursor, FindStart(store, share, start));
  DQUOB_ASSIGN_OR_RETURN(const Landmark last, LandmarkAt(store, cursor.position));
  cursor.stored_at = last.stored_at;
  return cursor;
}

}  // namespace dquob::jetstream
