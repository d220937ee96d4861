#include "quoblet/server/hosted_channel.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "channels/late_join.h"
#include "query/state/until.h"
#include "schemas/common_type.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

// A producer that has finished no longer feels back-pressure, and its last events stay in memory.
constexpr int kMostUnreadProducers = 1024;

// With no producer, progress follows the last one's clock this far behind, which allows for the
// next one's being a little slower.
constexpr Nanos kIdleClockLag = std::chrono::seconds(1);
constexpr Nanos kIdleProgressPeriod = std::chrono::milliseconds(100);

}  // namespace

class HostedChannel::Listing final : public Feed {
 public:
  explicit Listing(std::shared_ptr<HostedChannel> hosted)
      : Feed(hosted->spec_, hosted->channel_), hosted_(std::move(hosted)) {}

  const std::shared_ptr<HostedChannel>& hosted() const { return hosted_; }

  bool SharesItsName() const override { return true; }
  void WantProgress() override { hosted_->WantProgress(); }
  Instant IdleAt(Instant now) const override { return hosted_->IdleAt(now); }
  std::vector<uint64_t> Programs() const override {
    std::vector<uint64_t> programs;
    for (const auto& [id, member] : hosted_->members_) {
      if (const std::shared_ptr<Client> client = member.client.lock())
        programs.push_back(client->token());
    }
    return programs;
  }

 private:
  const std::shared_ptr<HostedChannel> hosted_;
};

absl::StatusOr<std::shared_ptr<HostedChannel>> HostedChannel::For(const Services& node,
                                                                  FeedSpec wanted,
                                                                  const Joining& joining) {
  Network& network = node.network;
  const std::string name = wanted.type.name;
  DQUOB_RETURN_IF_ERROR(CheckChannelName(name));
  DQUOB_RETURN_IF_ERROR(CheckTeam(joining.producers, joining.job));
  if (const std::shared_ptr<Feed> known = node.directory.Local(name)) {
    const auto listing = std::dynamic_pointer_cast<Listing>(known);
    if (listing == nullptr) {
      return absl::AlreadyExistsError(
          Cat("'", network.node_name, "' has a channel or rule of its own named '", name, "'"));
    }
    std::shared_ptr<HostedChannel> hosted = listing->hosted();
    hosted->CatchUpWithFinished();
    DQUOB_RETURN_IF_ERROR(hosted->FindPlaceFor(joining));
    const auto is_unread = [](const auto& member) { return member.second.pump->HasAllArrived(); };
    if (std::ranges::count_if(hosted->members_, is_unread) >= kMostUnreadProducers) {
      return absl::ResourceExhaustedError(Cat("the readers of '", name,
                                              "' have yet to take the events of ",
                                              kMostUnreadProducers, " finished producers"));
    }
    const ChannelType& type = known->spec()->type;
    const bool is_same = HasSameClocks(type, wanted.type) &&
                         type.schema.fingerprint() == wanted.type.schema.fingerprint();
    // With no reader and no producer, nothing binds a newcomer to the old type.
    if (is_same || hosted->IsInUse()) {
      DQUOB_RETURN_IF_ERROR(
          Prefixed(Cat("cannot join the channel '", name, "'"), hosted->Widen(wanted.type)));
      return hosted;
    }
  }
  FeedSpec spec{.type = std::move(wanted.type),
                .allow_blocking = wanted.allow_blocking,
                .retain = wanted.retain,
                .retain_key = wanted.retain_key,
                .origin = network.node_name,
                .is_hosted = true};
  spec.run = spec.family = network.env.RandomId();
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Channel> channel, NewChannel(spec, network.clock));
  auto hosted = std::make_shared<HostedChannel>(node, std::move(channel));
  hosted->List(std::move(spec));
  return hosted;
}

void HostedChannel::List(FeedSpec spec) {
  spec_ = std::make_shared<const FeedSpec>(std::move(spec));
  const auto feed = std::make_shared<Listing>(shared_from_this());
  std::erase_if(feeds_, [](const std::weak_ptr<Feed>& each) { return each.expired(); });
  feeds_.push_back(feed);
  directory_.Add(feed);
  directory_.Changed();
}

std::shared_ptr<Feed> HostedChannel::Listed() const {
  const std::shared_ptr<Feed> feed = directory_.Local(spec_->type.name);
  return feed != nullptr && feed->channel() == channel_ ? feed : nullptr;
}

bool HostedChannel::IsInUse() const {
  return !members_.empty() || team_ || channel_->tap_count() > 0 ||
         barrier_.Guards(spec_->type.name);
}

absl::Status HostedChannel::Widen(const ChannelType& producer) {
  if (!HasSameClocks(spec_->type, producer)) {
    return absl::FailedPreconditionError("it takes its time or step from another field");
  }
  for (const std::weak_ptr<Feed>& each : feeds_) {
    const std::shared_ptr<Feed> read = each.lock();
    if (read == nullptr || read->spec() == spec_) continue;
    DQUOB_RETURN_IF_ERROR(CheckFeeds(producer.schema, read->spec()->type.schema));
  }
  DQUOB_RETURN_IF_ERROR(CheckFeeds(producer.schema, spec_->type.schema));
  DQUOB_ASSIGN_OR_RETURN(const Schema common, CommonType(spec_->type.schema, producer.schema));
  if (std::ranges::equal(common.binary(), spec_->type.schema.binary())) return absl::OkStatus();
  DQUOB_RETURN_IF_ERROR(CheckSchemaLimits(network_.limits, common));
  for (const auto& [id, member] : members_) member.pump->Widen(common);
  // Those that have passed were verified only as the old type.
  channel_->KeepOnlyValid(common);
  FeedSpec wider = *spec_;
  wider.type.schema = common;
  List(std::move(wider));
  return absl::OkStatus();
}

// Deliver all of a finished producer's events before any of a new producer's.
void HostedChannel::CatchUpWithFinished() {
  std::vector<std::shared_ptr<Pump>> finished;
  for (const auto& [id, member] : members_) {
    if (member.pump->HasAllArrived()) finished.push_back(member.pump);
  }
  for (const std::shared_ptr<Pump>& pump : finished) pump->CatchUp();
}

int64_t HostedChannel::Join(const std::shared_ptr<Client>& producer,
                            std::shared_ptr<Inbound> stream, const Joining& joining) {
  const uint64_t id = ++last_member_;
  const auto pump = Pump::Start(network_, std::move(stream), spec_->type.schema, channel_,
                                std::bind_front(&HostedChannel::OnMark, this, id));
  pump->RefuseAnnexes();
  pump->HoldFirstEventIf(std::bind_front(&HostedChannel::HoldsFirstEvent, this, id));
  members_[id] = {.name = producer->name(),
                  .client = producer,
                  .id_in_team = joining.producer,
                  .from_clock = joining.from_clock,
                  .pump = pump,
                  .began_elsewhere = joining.earlier_family.value_or(family()) != family()};
  members_progress_.Set(id, {});
  JoinTeam(joining, members_[id]);
  if (!joining.from_clock) clock_.reset();
  return std::max<int64_t>(progress_.step, 0);
}

bool HostedChannel::OnMark(uint64_t id, const Item& mark) {
  const auto found = members_.find(id);
  if (const Progress* unseen = AsLateJoin(mark)) {
    return found == members_.end() || OnUnseen(found->second, *unseen);
  }
  if (const Gap* gap = mark.gap()) {
    // A producer only ever reports losses, whatever its bytes say.
    return gap->reason == kLateJoin || gap->reason == kSeam ||
           channel_->Forward(Gap{gap->reason, gap->count, gap->detail});
  }
  if (found == members_.end()) return true;
  if (const End* end = mark.end()) {
    OnEnd(id, *end);
  } else {
    const Progress& progress = *mark.progress();
    members_progress_.Set(id, progress);
    if (found->second.from_clock && progress.time_ns != Progress::kNone)
      clock_ = {progress.time_ns, network_.Now()};
  }
  return members_.empty() || Advance(members_progress_.least());
}

bool HostedChannel::OnUnseen(Member& member, Progress unseen) {
  Raise(member.unseen, unseen);
  if (!std::exchange(member.began_elsewhere, false)) {
    // The present readers have had those events, or get a Gap for them.
    channel_->NoteUnseen(unseen);
    return true;
  }
  // A reader of the other producers' events may already have given a window that lacks this one's.
  if (channel_->events_in() > 0 && channel_->tap_count() > 0) {
    channel_->Forward(
        Gap{.reason = Gap::Reason::kMissedStart,
            .detail = Cat("'", member.name, "' sent its first events to a hub that was lost")});
  }
  return channel_->Forward(LateJoin(unseen));
}

void HostedChannel::OnEnd(uint64_t id, const End& end) {
  Member& member = members_.at(id);
  const ProducerLifecycle::Effects effects =
      member.lifecycle.On(end.status.ok() ? Input::kEnd : Input::kFail);
  if (effects.tell_of_loss) {
    is_complete_ = false;
    channel_->Forward(Gap{.reason = Gap::Reason::kProducerLost,
                          .detail = Cat(member.name, ": ", end.status.message()),
                          // The rest of a team's run lacks this part, for later readers too.
                          .until = team_ ? std::optional(kForEver) : std::nullopt});
  } else if (team_) {
    team_->Finish(member.id_in_team);
  }
  if (!effects.leave) return;
  members_.erase(id);
  members_progress_.Erase(id);
  WantProgress();
  BeginAgainIfUnbound();
  ReviewTeam();
  if (held_ > 0) network_.loop.Post(IfAlive(weak_from_this(), &HostedChannel::ReviewHeld));
}

bool HostedChannel::Advance(Progress progress) {
  Raise(progress_, progress);
  return channel_->Forward(progress_);
}

void HostedChannel::WantProgress() {
  if (!members_.empty() || team_ || !clock_ || std::exchange(ticking_, true)) return;
  network_.loop.At(network_.Now() + kIdleProgressPeriod,
                   IfAlive(weak_from_this(), &HostedChannel::Tick));
}

void HostedChannel::Tick() {
  ticking_ = false;
  if (!members_.empty() || team_ || !clock_) return;
  const Nanos idle = network_.Now() - clock_->at - kIdleClockLag;
  if (int64_t time_ns = 0; !__builtin_add_overflow(clock_->time_ns, idle.count(), &time_ns)) {
    Advance({.time_ns = time_ns});
  }
  if (channel_->FlushProgress()) WantProgress();
}

Instant HostedChannel::IdleAt(Instant now) const {
  Instant idle = now;
  for (const auto& [id, member] : members_) idle = std::min(idle, member.pump->IdleAt());
  return idle;
}

}  // namespace dquob
