#include "quoblet/server/hosted_feed.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/session/listener.h"
#include "quoblet/api/core.h"
#include "schemas/compatible.h"

namespace dquob {
namespace {

// With no producer, progress follows the last one's clock this far behind, which allows for the
// next one's being a little slower.
constexpr Nanos kIdleClockLag = std::chrono::seconds(1);
constexpr Nanos kIdleProgressPeriod = std::chrono::milliseconds(100);

}  // namespace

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
  auto feed = std::make_shared<HostedFeed>(
      core.network(), std::make_shared<const FeedSpec>(std::move(wanted)), std::move(channel));
  core.directory().Add(feed);
  core.ChannelsChanged();
  return feed;
}

HostedFeed::HostedFeed(Network& network, std::shared_ptr<const FeedSpec> spec,
                       std::shared_ptr<Channel> channel)
    : Feed(std::move(spec), std::move(channel)), network_(network) {}

std::weak_ptr<HostedFeed> HostedFeed::Weak() {
  return std::static_pointer_cast<HostedFeed>(shared_from_this());
}

int64_t HostedFeed::Join(const std::shared_ptr<Client>& producer, std::shared_ptr<Inbound> stream,
                         bool from_clock) {
  // One that has been told that we have everything comes wholly before this one.
  std::vector<std::shared_ptr<Pump>> finished;
  for (const auto& [id, member] : members_) {
    if (member.pump->HasAllArrived()) finished.push_back(member.pump);
  }
  for (const std::shared_ptr<Pump>& pump : finished) pump->CatchUp();

  const uint64_t id = ++last_member_;
  const auto pump = Pump::Start(network_, std::move(stream), spec()->type.schema, channel(),
                                std::bind_front(&HostedFeed::OnMark, this, id));
  pump->HoldFirstEventIf(std::bind_front(&HostedFeed::HoldsFirstEvent, this, id));
  members_[id] = {producer->name(), producer, from_clock, pump};
  if (!from_clock) clock_.reset();
  return std::max<int64_t>(progress_.step, 0);
}

bool HostedFeed::OnMark(uint64_t member, const Item& mark) {
  if (mark.gap() != nullptr) return channel()->Forward(mark);
  const auto found = members_.find(member);
  if (found == members_.end()) return true;
  if (const End* end = mark.end()) {
    if (!end->status.ok()) {
      is_complete_ = false;
      channel()->Forward(Gap{.reason = Gap::Reason::kProducerLost,
                             .detail = Cat(found->second.name, ": ", end->status.message())});
    }
    members_.erase(found);
    WantProgress();
  } else {
    const Progress& progress = found->second.progress = *mark.progress();
    if (found->second.from_clock && progress.time_ns != Progress::kNone) {
      clock_ = {progress.time_ns, Now()};
    }
  }
  if (members_.empty()) return true;
  Progress least = members_.begin()->second.progress;
  for (const auto& [id, other] : members_) {
    least.time_ns = std::min(least.time_ns, other.progress.time_ns);
    least.step = std::min(least.step, other.progress.step);
  }
  return Advance(least);
}

bool HostedFeed::Advance(Progress progress) {
  Raise(progress_, progress);
  return channel()->Forward(progress_);
}

void HostedFeed::WantProgress() {
  if (!members_.empty() || !clock_ || std::exchange(ticking_, true)) return;
  network_.loop.At(Now() + kIdleProgressPeriod, IfAlive(Weak(), &HostedFeed::Tick));
}

void HostedFeed::Tick() {
  ticking_ = false;
  if (!members_.empty() || !clock_) return;
  const Nanos idle = Now() - clock_->at - kIdleClockLag;
  if (int64_t time_ns = 0; !__builtin_add_overflow(clock_->time_ns, idle.count(), &time_ns)) {
    Advance({.time_ns = time_ns});
  }
  if (channel()->FlushProgress()) WantProgress();
}

}  // namespace dquob
