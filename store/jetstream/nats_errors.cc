#include "store/jetstream/nats_errors.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/status.h"
#include "store/jetstream/nats_handles.h"

namespace dquob::jetstream {
namespace {

// Errors of servers from 2.11 on, which libnats 3.4 has no names for. Each passes once the cluster
// has dealt with the messages that it holds.
constexpr std::array kBusyCodes = {
    10158,  // An earlier try with this id is not yet stored.
    10163,  // The subject's last sequence is not yet known.
    10164,  // Another message on the subject is not yet stored.
    10167,  // The stream's queue is full.
};

}  // namespace

std::string Explanation(natsStatus status) {
  natsStatus last = NATS_OK;
  std::string text = OrEmpty(nats_GetLastError(&last));
  if (last != status || text.empty()) return natsStatus_GetText(status);
  const size_t start = text.starts_with('(') ? text.find("): ") : std::string::npos;
  return start == std::string::npos ? text : text.substr(start + 3);
}

absl::Status FromCode(jsErrCode code, const std::string& why) {
  if (std::ranges::count(kBusyCodes, static_cast<int>(code)) > 0)
    return absl::UnavailableError(why);
  const auto says = [&](std::string_view words) { return why.find(words) != std::string::npos; };
  const std::string refusal = Cat("JetStream refused: ", why);
  switch (code) {
    case JSStreamNotFoundErr:
      return absl::NotFoundError("the stream is not there");
    case JSConsumerNotFoundErr:
      return absl::NotFoundError("the consumer is not there");
    case JSStreamNameExistErr:
      return absl::AlreadyExistsError(why);
    case JSStreamWrongLastSequenceErr:
      return absl::AbortedError(why);
    case JSStreamReplicasNotSupportedErr:
      return absl::FailedPreconditionError("more than one replica needs a cluster of servers");
    case JSStreamMaxBytesRequiredErr:
      return absl::InvalidArgumentError(refusal);
    case JSStorageResourcesExceededErr:
      return absl::ResourceExhaustedError(refusal);
    case JSClusterIncompleteErr:
    case JSClusterNotAssignedErr:
    case JSClusterNotAvailErr:
    case JSClusterNotLeaderErr:
    case JSConsumerOfflineErr:
    case JSInsufficientResourcesErr:
    case JSRaftGeneralErr:
    case JSStreamOfflineErr:
    case JSStreamSequenceNotMatchErr:
      return absl::UnavailableError(why);
    // Each of the rest has several causes, which only its words tell apart.
    case JSClusterNoPeersErr:
      return says("insufficient storage") && !says("offline")
                 ? absl::ResourceExhaustedError(refusal)
                 : absl::UnavailableError(why);
    case JSStreamInvalidConfig:
      if (says("duplicates window")) return absl::OutOfRangeError(refusal);
      break;
    case JSConsumerCreateErr:
    case JSStreamStoreFailedErr:
      // The server is shutting down.
      if (says("closed") || says("invalid stream")) return absl::UnavailableError(why);
      break;
    default:
      break;
  }
  return absl::InternalError(refusal);
}

}  // namespace dquob::jetstream
