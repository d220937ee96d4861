#include "store/jetstream/group_history.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/status.h"

namespace dquob::jetstream {

GroupHistory::GroupHistory(const Store& input, const Store& output, const std::string& consumer)
    : input_{.watched = input, .keeper = output, .key = "input"},
      results_{.watched = output, .keeper = input, .key = Cat(consumer, ".results")} {}

absl::Status GroupHistory::Watch::Recall() {
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> note, keeper.ReadNote(key));
  const Bytes body = note ? note->body.bytes() : Bytes();
  std::istringstream text(std::string(body.begin(), body.end()));
  uint64_t identity = 0;
  text >> identity >> noted.sequence >> noted.stored_at;
  if (!text || identity != watched.about().identity) noted = {};
  seen = noted;
  return absl::OkStatus();
}

absl::Status GroupHistory::Watch::Save() {
  if (seen == noted) return absl::OkStatus();
  const std::string text = Cat(watched.about().identity, " ", seen.sequence, " ", seen.stored_at);
  // One try only: after an outage the landmark must be checked again.
  const absl::StatusOr<Receipt> receipt = keeper.link().client().Publish(
      keeper.names().Note(key), Encoded(text.begin(), text.end()), "", std::nullopt);
  if (receipt.ok()) noted = seen;
  if (absl::IsUnavailable(receipt.status())) return absl::OkStatus();
  return Prefixed(keeper.link().name(), receipt.status());
}

absl::Status GroupHistory::Recall() {
  DQUOB_RETURN_IF_ERROR(input_.Recall());
  return results_.Recall();
}

void GroupHistory::Handled(const Message& message) {
  if (message.sequence > input_.seen.sequence) input_.seen = {message.sequence, message.stored_at};
}

void GroupHistory::Stored(const Receipt& receipt) { stored_ = std::max(stored_, receipt.sequence); }

absl::Status GroupHistory::InputHasGoneBack() const {
  return absl::FailedPreconditionError(
      Cat(input_.watched.link().name(), ": ", RollbackText(input_.watched),
          ", and the group has already worked on them; give the group and its results new names"));
}

absl::StatusOr<bool> GroupHistory::CheckInput() {
  DQUOB_ASSIGN_OR_RETURN(std::optional<Landmark> shared, FindRollback(input_.watched, input_.seen));
  // The newest message may have come after a restore, and would then hide it.
  if (!shared && input_.noted != input_.seen) {
    DQUOB_ASSIGN_OR_RETURN(shared, FindRollback(input_.watched, input_.noted));
  }
  if (!shared) return false;
  // Results that come from the same backup have an earlier note.
  DQUOB_RETURN_IF_ERROR(input_.Recall());
  DQUOB_ASSIGN_OR_RETURN(shared, FindRollback(input_.watched, input_.seen));
  if (shared) return InputHasGoneBack();
  return true;
}

absl::Status GroupHistory::CheckConsumer(const ConsumerState& consumer,
                                         const StreamState& input) const {
  if (consumer.delivered <= input.last) return absl::OkStatus();
  const Store& store = input_.watched;
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Landmark> shared,
                         FindRollback(store, {consumer.delivered}));
  return shared ? InputHasGoneBack() : absl::OkStatus();
}

absl::StatusOr<std::optional<Landmark>> GroupHistory::CheckResults() {
  const Store& store = results_.watched;
  // Read first, so that a restore which comes after it is found by one landmark or the other.
  DQUOB_ASSIGN_OR_RETURN(const StreamState state, store.State());
  const Landmark newest{state.last, state.first <= state.last ? state.last_stored_at : 0};
  const Landmark seen = stored_ > state.last ? Landmark{stored_} : results_.seen;
  std::optional<Landmark> shared;
  if (seen != newest) {
    DQUOB_ASSIGN_OR_RETURN(shared, FindRollback(store, seen));
  }
  if (shared || newest.sequence >= results_.seen.sequence) results_.seen = newest;
  stored_ = 0;
  return shared ? std::optional(seen) : std::nullopt;
}

absl::Status GroupHistory::Save() {
  DQUOB_RETURN_IF_ERROR(input_.Save());
  return results_.Save();
}

}  // namespace dquob::jetstream
