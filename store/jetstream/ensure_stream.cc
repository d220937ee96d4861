#include "store/jetstream/ensure_stream.h"

#include <algorithm>

#include "base/option_names.h"
#include "base/status.h"

namespace dquob::jetstream {
namespace {

// Servers reserve a stream's whole size, so one that dquob chooses leaves room for other channels.
constexpr uint64_t kStreamsInAnAccount = 8;
constexpr uint64_t kMostForEvents = uint64_t{1} << 30;
constexpr uint64_t kMostForNotes = uint64_t{4} << 20;
constexpr uint64_t kLeastChosen = uint64_t{256} << 10;

absl::StatusOr<uint64_t> ChooseSize(Client& client, const StreamConfig& config) {
  DQUOB_ASSIGN_OR_RETURN(const Quota quota, client.QuotaFor(config.replicas));
  return std::min({config.keeps_only_last ? kMostForNotes : kMostForEvents, quota.stream_bytes,
                   quota.total_bytes / kStreamsInAnAccount});
}

// Servers do not publish all their limits, so each refusal decides what is asked for next.
absl::Status AddWithinLimits(const Link& link, StreamConfig config) {
  absl::Status status;
  while (!(status = link.client().AddStream(config)).ok()) {
    if (absl::IsOutOfRange(status) && config.duplicate_window != Nanos()) {
      config.duplicate_window = {};
    } else if (absl::IsInvalidArgument(status) && !config.refuses_when_full) {
      DQUOB_ASSIGN_OR_RETURN(config.max_bytes, ChooseSize(link.client(), config));
      config.refuses_when_full = true;
    } else if (absl::IsResourceExhausted(status) && config.refuses_when_full &&
               config.max_bytes / 4 >= kLeastChosen) {
      config.max_bytes /= 4;
    } else {
      return status;
    }
  }
  if (config.refuses_when_full && !config.keeps_only_last) {
    link.host().warn(Cat(link.name(), ": the account requires a size, so the stream ", config.name,
                         " holds ", config.max_bytes, " bytes and then refuses events; ",
                         OptionName(OptionId::kMaxBytes),
                         " chooses a new channel's "
                         "size, and lets its oldest events expire"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StreamState> EnsureStream(const Link& link, const StreamConfig& config,
                                         Instant deadline) {
  const auto attempt = [&](Client& client) -> absl::StatusOr<StreamState> {
    absl::StatusOr<StreamState> state = client.Stream(config.name);
    if (!absl::IsNotFound(state.status())) return state;
    absl::Status added = AddWithinLimits(link, config);
    if (!added.ok() && !absl::IsAlreadyExists(added)) return added;
    state = client.Stream(config.name);
    if (absl::IsNotFound(state.status())) return absl::UnavailableError(state.status().message());
    return state;
  };
  return link.Retry(attempt, deadline);
}

}  // namespace dquob::jetstream
