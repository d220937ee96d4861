#include "store/jetstream/rollback.h"

#include <algorithm>
#include <thread>

#include "base/status.h"

namespace dquob::jetstream {
namespace {

constexpr Nanos kLeastCatchUp = std::chrono::seconds(10);

// A new leader answers before it has applied all that its followers have. It then lacks messages,
// but has none that is newer than they are.
bool MayBeCatchingUp(const StreamState& state, Landmark seen) {
  return state.config.replicas > 1 && state.last < seen.sequence &&
         (seen.stored_at == 0 || state.last_stored_at <= seen.stored_at);
}

absl::StatusOr<StreamState> SettledState(const Store& store, Landmark seen) {
  const Host& host = store.link().host();
  // Counting the answers leaves out the time for which the stream has no leader.
  for (auto looks = std::max(host.lease, kLeastCatchUp) / kGlance;; --looks) {
    absl::StatusOr<StreamState> state = store.State();
    if (!state.ok() || !MayBeCatchingUp(*state, seen) || looks == 0) return state;
    if (host.is_stopping()) return Stopped();
    std::this_thread::sleep_for(kGlance);
  }
}

absl::StatusOr<bool> PassesThrough(const Store& store, const StreamState& state, Landmark seen) {
  if (state.last < seen.sequence) return false;
  if (seen.stored_at == 0 || seen.sequence < state.first ||
      seen == Landmark{state.last, state.last_stored_at}) {
    return true;
  }
  DQUOB_ASSIGN_OR_RETURN(const Landmark found, LandmarkAt(store, seen.sequence));
  return found.stored_at == 0 || found == seen;
}

}  // namespace

absl::StatusOr<Landmark> LandmarkAt(const Store& store, uint64_t sequence) {
  if (sequence == 0) return Landmark();
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> message, store.MessageAt(sequence));
  return Landmark{sequence, message ? message->stored_at : 0};
}

absl::StatusOr<std::optional<Landmark>> FindRollback(const Store& store, Landmark seen) {
  if (seen.sequence == 0) return std::nullopt;
  DQUOB_ASSIGN_OR_RETURN(const StreamState state, SettledState(store, seen));
  DQUOB_ASSIGN_OR_RETURN(const bool is_intact, PassesThrough(store, state, seen));
  if (is_intact) return std::nullopt;

  Landmark shared{state.first - 1, seen.stored_at};
  for (uint64_t end = std::min(state.last + 1, seen.sequence); shared.sequence + 1 < end;) {
    DQUOB_ASSIGN_OR_RETURN(const Landmark middle,
                           LandmarkAt(store, shared.sequence + (end - shared.sequence) / 2));
    if (middle.stored_at != 0 && middle.stored_at <= seen.stored_at) {
      shared = middle;
    } else {
      end = middle.sequence;
    }
  }
  return shared;
}

std::string RollbackText(const Store& store) {
  return Cat("'", store.name(),
             "' has lost its latest messages, as when a server is restored from a backup");
}

Gap RollbackGap(const Store& store) {
  return {.reason = Gap::Reason::kExpired, .detail = RollbackText(store)};
}

}  // namespace dquob::jetstream
