#include "quoblet/hosted_feed.h"

#include <algorithm>
#include <utility>

#include "quoblet/core.h"
#include "schemas/compatible.h"
#include "schemas/status.h"

namespace dquob {

absl::StatusOr<std::shared_ptr<HostedFeed>> HostedFeed::For(Core& core, FeedSpec wanted) {
  const std::string name = wanted.type.name;
  DQUOB_RETURN_IF_ERROR(CheckChannelName(name));
  if (const std::shared_ptr<Feed> known = core.directory().Local(name)) {
    auto hosted = std::dynamic_pointer_cast<HostedFeed>(known);
    if (hosted == nullptr) {
      return absl::AlreadyExistsError(
          Cat("'", core.options().name, "' has a channel or rule of its own named '", name, "'"));
    }
    const ChannelType& type = hosted->spec()->type;
    absl::Status fits = CheckReadableAs(wanted.type.schema, type.schema);
    if (type.time_field != wanted.type.time_field || type.step_field != wanted.type.step_field) {
      fits.Update(absl::FailedPreconditionError("it takes its time or step from another field"));
    }
    const bool in_use = !hosted->members_.empty() || hosted->channel()->tap_count() > 0;
    if (in_use) DQUOB_RETURN_IF_ERROR(Prefixed(Cat("cannot join the channel '", name, "'"), fits));
    if (in_use || (fits.ok() && type.schema.fingerprint() == wanted.type.schema.fingerprint())) {
      return hosted;
    }
  }
  wanted.is_rule = false;
  wanted.origin = core.options().name;
  wanted.path.clear();
  wanted.run = NewRunId();
  wanted.end.reset();
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Channel> channel, NewChannel(wanted));
  auto feed = std::make_shared<HostedFeed>(std::make_shared<const FeedSpec>(std::move(wanted)),
                                           std::move(channel));
  core.directory().Add(feed);
  core.ChannelsChanged();
  return feed;
}

void HostedFeed::Join(Network& network, std::shared_ptr<Inbound> stream,
                      const std::string& producer) {
  const uint64_t id = ++last_member_;
  members_[id] = {producer, Pump::Start(network, std::move(stream), spec()->type.schema, channel(),
                                        std::bind_front(&HostedFeed::OnMark, this, id))};
}

bool HostedFeed::OnMark(uint64_t member, const Item& mark) {
  if (mark.gap() != nullptr) return channel()->Forward(mark);
  const auto found = members_.find(member);
  if (found == members_.end()) return true;
  if (const End* end = mark.end()) {
    if (!end->status.ok()) {
      channel()->Forward(Gap{.reason = Gap::Reason::kProducerLost,
                             .detail = Cat(found->second.name, ": ", end->status.message())});
    }
    members_.erase(found);
  } else {
    found->second.progress = *mark.progress();
  }
  if (members_.empty()) return true;
  Progress least = members_.begin()->second.progress;
  for (const auto& [id, other] : members_) {
    least.time_ns = std::min(least.time_ns, other.progress.time_ns);
    least.step = std::min(least.step, other.progress.step);
  }
  return channel()->Forward(least);
}

}  // namespace dquob
