#include "quoblet/mirror.h"

#include <utility>

#include "quoblet/core.h"
#include "schemas/compatible.h"
#include "schemas/status.h"

namespace dquob {

absl::StatusOr<Script> SelectAllFrom(const std::string& channel, std::string_view condition) {
  return Script::Parse(
      Cat("SELECT * FROM ", QuoteName(channel), condition.empty() ? "" : " WHERE ", condition),
      "query");
}

Mirror::Mirror(Core& core, std::shared_ptr<Upstream> upstream, std::shared_ptr<const FeedSpec> spec,
               std::shared_ptr<Channel> channel, QueryRequest request)
    : Feed(std::move(spec), std::move(channel)),
      core_(core),
      upstream_(std::move(upstream)),
      request_(std::move(request)) {}

void Mirror::WantProgress() {
  request_.progress = true;
  if (const std::shared_ptr<RemoteStream> stream = stream_.lock()) stream->WantProgress();
}

std::shared_ptr<void> Mirror::Demand(StreamBatch& batch) {
  std::shared_ptr<RemoteStream> stream = stream_.lock();
  if (stream == nullptr) {
    if (channel()->ended()) return nullptr;
    channel()->ForgetRetained();  // The new stream brings what is retained now.
    stream_ = stream = std::make_shared<RemoteStream>(core_.network(), upstream_, request_);
    // Events wait in the stream until the whole batch is in place, and all its readers with it.
    batch.Then([mirror = weak_from_this(), weak = stream_, this] {
      const std::shared_ptr<RemoteStream> answered = weak.lock();
      if (answered != nullptr && !mirror.expired()) OnAnswer(*answered);
    });
  }
  batch.Need(stream);
  return stream;
}

void Mirror::OnAnswer(RemoteStream& stream) {
  const Schema& schema = spec()->type.schema;
  absl::Status status = stream.verdict().value_or(absl::CancelledError());
  if (status.ok()) {
    status = Prefixed(Cat("the type of '", name(), "' has changed"),
                      CheckReadableAs(stream.schema(), schema));
  }
  if (status.ok()) {
    stream.PumpInto(channel(), schema);
  } else {
    channel()->Forward(End{status});
  }
}

}  // namespace dquob
