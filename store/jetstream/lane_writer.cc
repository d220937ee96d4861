#include "store/jetstream/lane_writer.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "store/jetstream/rollback.h"

namespace dquob::jetstream {
namespace {

constexpr Nanos kQuickestBeat = std::chrono::milliseconds(100);
constexpr Nanos kSlowestBeat = std::chrono::seconds(5);
constexpr Nanos kNotePeriod = std::chrono::milliseconds(500);
constexpr Nanos kIdleCheckPeriod = std::chrono::seconds(2);

}  // namespace

absl::StatusOr<LaneWriter> LaneWriter::Open(const Store& store, uint32_t lane) {
  DQUOB_ASSIGN_OR_RETURN(Tail tail, store.TailOf(lane));
  if (tail.has_expired && tail.sequence > 0) {
    DQUOB_ASSIGN_OR_RETURN(const StreamState state, store.State());
    if (tail.sequence > state.last) {
      return absl::FailedPreconditionError(Cat(store.link().name(), ": the stream ",
                                               store.names().EventStream(), " was deleted; delete ",
                                               store.names().NoteStream(), " too"));
    }
    // The note may be stale, and the id of the message that followed it may still be remembered.
    tail.sequence = state.first - 1;
  }
  LaneWriter writer(store);
  writer.head_ = std::move(tail.head);
  writer.head_.copy_of = 0;
  writer.noted_ = writer.sequence_ = tail.sequence;
  writer.has_expired_ = tail.has_expired;
  return writer;
}

absl::Status LaneWriter::Write() {
  if (!packer_.empty()) active_at_ = Now();
  head_.state.events += packer_.events();
  head_.state.gaps += packer_.gaps();
  const Encoded message = packer_.Finish(head_);
  DQUOB_ASSIGN_OR_RETURN(
      sequence_, store_.link().Retry([&](Client& client) { return TryToAppend(client, message); }));
  checked_at_ = Now();
  has_expired_ = false;
  written_ = head_;
  written_at_ = Now();
  if (head_.state.end) noted_at_ = {};
  return KeepNote(written_at_);
}

absl::StatusOr<uint64_t> LaneWriter::TryToAppend(Client& client, const Encoded& message) {
  const std::string subject = store_.names().Lane(head_.lane, store_.about().lanes);
  // A cluster checks the expected sequence before it has agreed on an order, so two writers could
  // both pass. The id, which is the same for any successor of one message, stops the second.
  const std::string id = Cat(head_.lane, ".", sequence_);
  while (true) {
    const absl::StatusOr<Receipt> receipt =
        client.Publish(subject, message, id, has_expired_ ? 0 : sequence_);
    if (receipt.ok() && !receipt->duplicate) return receipt->sequence;
    if (!receipt.ok() && !absl::IsAborted(receipt.status())) return receipt.status();

    DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> last,
                           client.GetLast(store_.names().EventStream(), subject));
    if (last && last->sequence > sequence_) {
      if (std::ranges::equal(last->body.bytes(), message)) return last->sequence;
      return Overtaken();
    }
    if (!last || last->sequence < sequence_) DQUOB_RETURN_IF_ERROR(CheckNotRolledBack());
    if (!last && receipt.ok()) return receipt->sequence;
    if (last || has_expired_) return absl::UnavailableError("the stream's leader is behind");
    has_expired_ = true;
  }
}

absl::Status LaneWriter::Overtaken() const {
  return absl::AbortedError(Cat("another process has written to '", store_.name(), "'"));
}

absl::Status LaneWriter::CheckNotRolledBack() const {
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Landmark> shared, FindRollback(store_, {sequence_}));
  if (shared) return absl::AbortedError(RollbackText(store_));
  // The stream reaches that far, but the writers of other lanes may have used the sequence again.
  DQUOB_ASSIGN_OR_RETURN(const Tail tail, store_.TailOf(head_.lane));
  if (tail.has_expired || tail.sequence >= sequence_) return absl::OkStatus();
  return absl::AbortedError(RollbackText(store_));
}

absl::Status LaneWriter::CheckIfIdle(Instant now) {
  if (now - checked_at_ < kIdleCheckPeriod) return absl::OkStatus();
  checked_at_ = now;
  DQUOB_ASSIGN_OR_RETURN(const Tail tail, store_.TailOf(head_.lane));
  if (!tail.has_expired && tail.sequence > sequence_) return Overtaken();
  return !tail.has_expired && tail.sequence == sequence_ ? absl::OkStatus() : CheckNotRolledBack();
}

bool LaneWriter::IsBeatDue(Instant now) const {
  return now - written_at_ >=
         std::clamp<Nanos>((now - active_at_) / 10, kQuickestBeat, kSlowestBeat);
}

absl::Status LaneWriter::KeepNote(Instant now) {
  if (noted_ == sequence_ || now - noted_at_ < kNotePeriod) return absl::OkStatus();
  noted_ = sequence_;
  noted_at_ = now;
  return store_.NoteTail(written_, sequence_);
}

}  // namespace dquob::jetstream
