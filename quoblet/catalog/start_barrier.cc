#include "quoblet/catalog/start_barrier.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "introspect/window_channels.h"
#include "quoblet/catalog/lookup.h"

namespace dquob {
namespace {

// Readers that were dialling before the node listened take a moment to get through, so a new node
// keeps the start of its rules' and hosted channels for them. One that takes longer gets a Gap
// instead.
constexpr Nanos kTimeToDial = std::chrono::seconds(1);

}  // namespace

StartBarrier::StartBarrier(Env& env, const NodeSettings& settings, Directory& directory)
    : env_(env),
      settings_(settings),
      directory_(directory),
      diallers_due_(env.Now() + kTimeToDial),
      awaits_([this](const std::string& lower) {
        for (const std::string& name : directory_.Spellings(lower)) Update(name);
      }) {
  directory_.OnOwnChange([this](const std::string& name) {
    const std::shared_ptr<Feed> feed = directory_.Local(name);
    if (feed != nullptr && env_.Omits(Env::Safeguard::kMissedStartGap))
      feed->channel()->HideMissedStarts();
    if (feed != nullptr && (feed->spec()->is_rule || feed->SharesItsName()) &&
        !IsSystemName(name) && ExpectsDiallers()) {
      return KeepStartUntil(*feed, diallers_due_);
    }
    Update(name);
  });
}

std::shared_ptr<void> StartBarrier::Add(std::string_view name, const Await& await,
                                        const Suppliers& from) {
  if (IsSystemName(name)) return nullptr;
  const std::string lower = LowerCase(name);
  const auto apply = [this, lower, await,
                      from](void (AwaitSet::*change)(const std::string&, const Await&)) {
    (awaits_.*change)(lower, await);
    if (from.empty()) (passed_on_.*change)(lower, await);
    for (const std::shared_ptr<Supplier>& supplier : directory_.Searched(from)) {
      (supplier->awaited().*change)(lower, await);
    }
  };
  apply(&AwaitSet::Add);
  // Posted, since whatever holds the result may be destroyed in the midst of a change.
  return {this, [&loop = env_.loop(), apply](void* /*barrier*/) {
            loop.Post([apply] { apply(&AwaitSet::Remove); });
          }};
}

void StartBarrier::Introduce(Supplier& upstream) {
  for (const auto& [name, counts] : passed_on_.all()) {
    for (const auto& [await, count] : counts) {
      for (size_t i = 0; i < count; ++i) upstream.awaited().Add(name, await);
    }
  }
}

bool StartBarrier::IsAwaited(std::string_view name) const {
  return !awaits_.Of(LowerCase(name)).empty();
}

StartBarrier::Wanted StartBarrier::WantedOf(const Feed& feed, bool only_peers) const {
  Wanted wanted;
  if (env_.Omits(Env::Safeguard::kStartBarrier) || feed.Lost()) return wanted;
  for (const auto& [await, count] : awaits_.Of(LowerCase(feed.name()))) {
    if (std::ranges::binary_search(await.has, feed.spec()->family)) continue;
    if (only_peers && await.via.empty()) continue;
    wanted = {true, wanted.everything || await.everything, std::max(wanted.urgency, await.urgency)};
  }
  return wanted;
}

void StartBarrier::Update(const std::string& name) {
  const std::shared_ptr<Feed> feed = directory_.Local(name);
  const Wanted wanted = feed != nullptr ? WantedOf(*feed, /*only_peers=*/false) : Wanted();
  if (const auto known = guarded_.find(name); known != guarded_.end()) {
    // Somebody may be waiting for Holds to change.
    if (known->second.patience_ends) env_.loop().Post([this, name] { directory_.Changed(name); });
    const std::shared_ptr<Channel> channel = known->second.channel.lock();
    const bool is_listed = feed != nullptr && feed->channel() == channel;
    if (!is_listed || (!wanted.any && env_.Now() >= known->second.returns_until)) {
      guarded_.erase(known);
      if (channel != nullptr) channel->Keep({});
    }
  }
  if (!wanted.any && !guarded_.contains(name)) return;

  Guarded& guarded = guarded_[name];
  guarded.channel = feed->channel();
  const bool blocks = wanted.urgency == Await::Urgency::kBlocks && feed->spec()->allow_blocking &&
                      !guarded.has_given_up;
  feed->channel()->Keep(
      {wanted.everything ? Keeping::What::kEverything : Keeping::What::kStarts,
       settings_.options.queue_bytes, blocks, settings_.memory},
      [this, name, &loop = env_.loop()] { loop.Post([this, name] { BeginPatience(name); }); });
}

bool StartBarrier::ExpectsDiallers() const {
  return !settings_.options.listen.empty() && env_.Now() < diallers_due_;
}

void StartBarrier::ExpectReturns(const Feed& feed) {
  KeepStartUntil(feed, env_.clock().After(settings_.options.lease));
}

void StartBarrier::KeepStartUntil(const Feed& feed, Instant until) {
  if (env_.Omits(Env::Safeguard::kStartBarrier)) return;
  Update(feed.name());
  Guarded& guarded = guarded_[feed.name()];
  guarded.channel = feed.channel();
  guarded.returns_until = until;
  Update(feed.name());
  env_.loop().At(until, [this, name = feed.name()] { Update(name); });
}

bool StartBarrier::Holds(const Feed& feed, bool only_peers) {
  const auto guarded = guarded_.find(feed.name());
  if (guarded == guarded_.end() || guarded->second.channel.lock() != feed.channel()) return false;
  const bool is_awaited = WantedOf(feed, only_peers).urgency != Await::Urgency::kPassive;
  const bool is_expected =
      feed.spec()->is_rule ? ExpectsDiallers()
                           : feed.spec()->is_hosted && env_.Now() < guarded->second.returns_until;
  const bool may_be_dialled = !only_peers && !feed.Lost() && is_expected;
  if (guarded->second.has_given_up || (!is_awaited && !may_be_dialled)) return false;
  BeginPatience(feed.name());
  return true;
}

void StartBarrier::BeginPatience(const std::string& name) {
  const auto guarded = guarded_.find(name);
  if (guarded == guarded_.end() || guarded->second.patience_ends) return;
  const Instant ends = env_.clock().After(settings_.options.lease);
  guarded->second.patience_ends = ends;
  env_.loop().At(ends, [this, name] { OnPatienceOver(name); });
}

void StartBarrier::OnPatienceOver(const std::string& name) {
  const auto found = guarded_.find(name);
  if (found == guarded_.end() || env_.Now() < found->second.patience_ends.value_or(kNever)) return;
  if (std::exchange(found->second.has_given_up, true)) return;
  settings_.Warn(Cat("a reader that is waiting for '", name, "' has not come within ",
                     absl::FormatDuration(settings_.options.lease),
                     ", so the producer goes on without it"));
  Update(name);
}

}  // namespace dquob
