#include "quoblet/subscriptions/stall_watch.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "channels/session/outbound.h"
#include "introspect/window_channels.h"
#include "quoblet/catalog/merged_feed.h"
#include "quoblet/client/channel_copy.h"

namespace dquob {
namespace {

constexpr Nanos kReviewPeriod = std::chrono::seconds(1);

// A count that changes as the part's reader takes results. Nothing if it has none to take or, for a
// reader on another node, if there is room for more.
std::optional<uint64_t> TakenIfBehind(const SubscriptionPart& part) {
  if (const RemoteStream* direct = part.direct()) {
    return direct->has_unread() ? std::optional(direct->items_read()) : std::nullopt;
  }
  if (part.local() == nullptr || part.local()->sink().overflow() != Overflow::kBlock)
    return std::nullopt;
  const Sink& sink = part.local()->sink();
  if (const auto* queue = dynamic_cast<const Queue*>(&sink)) {
    return queue->IsDrained() ? std::nullopt : std::optional(queue->popped());
  }
  return sink.is_full() ? std::optional<uint64_t>(0) : std::nullopt;
}

}  // namespace

StallWatch::StallWatch(Env& env, const NodeSettings& settings, SubscriptionTable& subscriptions,
                       const Deliveries& deliveries)
    : env_(env), settings_(settings), subscriptions_(subscriptions), deliveries_(deliveries) {
  subscriptions_.OnChange([this] { SetTimer(); });
}

void StallWatch::SetTimer() {
  if (subscriptions_.parts().empty() || !settings_.IsOpenToTheWorld() ||
      std::exchange(timer_is_set_, true))
    return;
  env_.loop().At(env_.Now() + kReviewPeriod, [this] {
    timer_is_set_ = false;
    Review();
    ReviewEnded();
    SetTimer();
  });
}

StallWatch::Backlog StallWatch::Renewed(const std::map<uint64_t, Backlog>& before, uint64_t id,
                                        uint64_t taken) const {
  const auto known = before.find(id);
  const bool is_still = known != before.end() && known->second.taken == taken;
  return is_still ? known->second : Backlog{taken, env_.Now()};
}

void StallWatch::Review() {
  const std::map<uint64_t, Backlog> before = std::exchange(backlogs_, {});
  std::optional<Waiting> waiting;
  for (const auto& [id, part] : subscriptions_.parts()) {
    const std::optional<uint64_t> taken = part->in_place() ? TakenIfBehind(*part) : std::nullopt;
    if (!taken) continue;
    const Backlog& backlog = backlogs_[id] = Renewed(before, id, *taken);
    if (!Starves(*part, HeldUpBy(*part), waiting)) continue;
    if (const auto& give_way = part->reader().give_way) {
      give_way();
      continue;
    }
    const auto& tell = part->reader().tell_holding_up;
    if ((tell ? tell() : env_.Now() - backlog.since) >= kPatience) {
      Resolve(id, *part, part->reader().peer, part->may_yield());
    }
  }
}

std::shared_ptr<void> StallWatch::Leaving() {
  std::shared_ptr<void> leaving = leaving_.lock();
  if (leaving == nullptr) leaving_ = leaving = std::make_shared<bool>();
  return leaving;
}

void StallWatch::ReviewEnded() {
  const std::map<uint64_t, Backlog> before = std::exchange(ended_, {});
  if (leaving_.expired()) return;
  const absl::Duration lease = settings_.options.lease;
  for (const auto& [id, part] : subscriptions_.parts()) {
    if (!part->AwaitsAcknowledgement() || !part->local()->result().end()) continue;
    auto* const stream = dynamic_cast<Outbound*>(&part->local()->sink());
    if (stream == nullptr || stream->overflow() == Overflow::kBlock) continue;
    const auto [unsent, on_the_way, unread] = stream->backlog();
    // While frames are still crossing, it is the link that is slow.
    if (unsent == 0 || on_the_way > 0) continue;
    const Backlog& backlog = ended_[id] = Renewed(before, id, unsent + unread);
    if (absl::FromChrono(env_.Now() - backlog.since) < lease) continue;
    stream->GiveUp();
    settings_.Warn(Cat(SubscriberNamed(part->reader().peer),
                       " has made no room for the end of its stream in ",
                       absl::FormatDuration(lease), "; it gets a Gap for the rest"));
  }
}

StallWatch::HoldUp StallWatch::HeldUpBy(const SubscriptionPart& part) {
  HoldUp held;
  const auto note = [&held](RemoteStream* stream) {
    if (stream != nullptr && stream->IsHoldingUp()) held.streams.push_back(stream);
  };
  if (part.local() != nullptr && !part.local()->sink().is_full()) return held;
  note(part.shipped());
  if (part.local() == nullptr) return held;
  std::vector<const Feed*> frontier = {&part.local()->result()};
  for (absl::flat_hash_set<const Feed*> seen; !frontier.empty();) {
    const Feed* const feed = frontier.back();
    frontier.pop_back();
    if (!seen.insert(feed).second) continue;
    if (feed->channel()->is_held_up()) {
      held.feeds.push_back(feed);
      if (const auto* copy = dynamic_cast<const ChannelCopy*>(feed)) note(copy->stream());
    } else if (dynamic_cast<const MergedFeed*>(feed) == nullptr) {
      continue;
    }
    for (const Feed* input : feed->Inputs().value_or(std::vector<const Feed*>()))
      frontier.push_back(input);
  }
  return held;
}

StallWatch::Waiting StallWatch::FindWaiting() {
  Waiting waiting;
  const std::map<const Channel*, uint64_t> before = std::exchange(events_seen_, {});
  for (const auto& [id, part] : subscriptions_.parts()) {
    const LocalQuery* const query = part->in_place() ? part->local() : nullptr;
    if (query == nullptr || query->result().end() || !query->sink().IsDrained()) continue;
    // Two are enough to show that one is another's.
    const auto add = [subscriber = part->reader().subscriber](std::set<uint64_t>& subscribers) {
      if (subscribers.size() < 2) subscribers.insert(subscriber);
    };
    for (const Feed* feed : query->result().Lineage()) {
      const Channel* const channel = feed->channel().get();
      add(waiting.by_channel[channel]);
      const uint64_t events = events_seen_[channel] = channel->events_in();
      const auto earlier = before.find(channel);
      if (earlier == before.end() || earlier->second != events || feed->end() ||
          IsSystemName(feed->name()))
        continue;
      for (const uint64_t program : feed->Programs()) add(waiting.by_program[program]);
    }
  }
  return waiting;
}

bool StallWatch::Starves(const SubscriptionPart& part, const HoldUp& held,
                         std::optional<Waiting>& waiting) {
  if (!held.streams.empty()) return true;
  if (held.feeds.empty()) return false;
  if (!waiting) waiting = FindWaiting();
  const auto has_another = [own = part.reader().subscriber](const std::set<uint64_t>& subscribers) {
    return subscribers.size() > subscribers.count(own);
  };
  return std::ranges::any_of(held.feeds, [&](const Feed* feed) {
    return has_another(waiting->by_channel[feed->channel().get()]) || deliveries_.Sends(*feed) ||
           std::ranges::any_of(feed->Programs(), [&](uint64_t program) {
             return has_another(waiting->by_program[program]);
           });
  });
}

void StallWatch::OnStalledBehind(uint64_t id, const std::string& peer, bool yields) {
  SubscriptionPart* const part = subscriptions_.Find(id);
  if (part != nullptr && backlogs_.contains(id)) Resolve(id, *part, peer, yields);
}

void StallWatch::Resolve(uint64_t id, SubscriptionPart& part, const std::string& peer,
                         bool yields) {
  if (std::exchange(backlogs_.at(id).is_reported, true)) return;
  for (RemoteStream* stream : HeldUpBy(part).streams) stream->ReportStalled(peer, yields);
  if (yields && part.may_yield()) part.Yield();
  const char* outcome = "it asked for block, so they go on waiting";
  if (yields) {
    outcome = "it goes on under drop, and will get a Gap";
  } else if (part.reader().behind && peer == part.reader().peer) {
    outcome = "it is a relay that has fallen silent, so they go on waiting until its lease ends";
  }
  settings_.Warn(Cat(SubscriberNamed(peer), " has taken nothing of '",
                     absl::StrJoin(part.source_names(), "', '"), "' for ",
                     absl::FormatDuration(absl::FromChrono(kPatience)),
                     ", while other readers wait for it; ", outcome));
}

}  // namespace dquob
