#include "quoblet/stores/stored_relay.h"

#include <set>
#include <thread>
#include <utility>

#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/stores/store_threads.h"
#include "quoblet/stores/stored.h"
#include "store/jetstream/reader.h"

namespace dquob {
namespace {

using Ends = jetstream::Reader::Ends;

constexpr int kGlancesBetweenListings = 5;

// A copy of a stored channel, which a thread feeds from when somebody first wants it.
class StoredCopy final : public Feed {
 public:
  StoredCopy(Core& core, std::shared_ptr<const FeedSpec> spec, jetstream::Store store, Ends ends)
      : Feed(std::move(spec), std::make_shared<Channel>()),
        core_(core),
        store_(std::move(store)),
        ends_(ends) {}

  std::shared_ptr<void> Demand(const Need& /*need*/, StreamBatch& /*batch*/) override {
    if (std::exchange(has_started_, true)) return nullptr;
    // Posted, as the reader has yet to attach.
    core_.loop().Post([&core = core_, feed = weak_from_this(), channel = channel(), store = store_,
                       ends = ends_] {
      const absl::Status started = core.store_threads().Start([&core, feed, channel, store, ends] {
        channel->Forward(End{Copy(core, store, ends, feed, *channel)});
        core.loop().Post([] {});
      });
      if (!started.ok()) channel->Forward(End{started});
    });
    return nullptr;
  }

 private:
  struct Room {
    Mutex mutex;
    CondVar changed;
    bool has_come = false;
  };

  static absl::Status Copy(Core& core, const jetstream::Store& store, Ends ends,
                           const std::weak_ptr<Feed>& feed, Channel& channel) {
    DQUOB_ASSIGN_OR_RETURN(jetstream::Cursor cursor, Seek(store, {}, {}));
    jetstream::Reader reader(store, {.ends = ends}, std::move(cursor));
    const auto is_wanted = [&] { return !feed.expired() && !core.aborted(); };
    while (is_wanted()) {
      DQUOB_ASSIGN_OR_RETURN(const bool is_ready, reader.Poll(jetstream::kGlance));
      if (!is_ready) continue;
      for (Item& item : reader.Take().items) {
        if (const End* end = item.end()) return end->status;
        if (!Forward(std::move(item), channel)) AwaitRoom(core, channel, is_wanted);
      }
      // A node without workers runs its rules after each task of the loop.
      if (core.runs_inline()) core.loop().Post([] {});
    }
    return jetstream::Stopped();
  }

  static bool Forward(Item item, Channel& channel) {
    Event* event = item.event();
    if (event == nullptr) return channel.Forward(item);
    Offer offer(std::move(event->record));
    offer.envelope = event->envelope;
    return channel.Forward(offer);
  }

  static void AwaitRoom(Core& core, Channel& channel, const std::function<bool()>& is_wanted) {
    const auto room = std::make_shared<Room>();
    const auto notify = [room] {
      MutexLock lock(room->mutex);
      room->has_come = true;
      room->changed.NotifyAll();
    };
    while (is_wanted() && !channel.HasRoom(notify)) {
      if (core.runs_inline()) core.loop().Post([] {});
      MutexLock lock(room->mutex);
      while (!std::exchange(room->has_come, false) && is_wanted()) {
        room->changed.Wait(room->mutex, Now() + jetstream::kGlance);
      }
    }
  }

  Core& core_;
  const jetstream::Store store_;
  const Ends ends_;
  bool has_started_ = false;
};

// Stands for a stored channel in the directory, and carries nothing itself.
class StoredListing final : public Feed {
 public:
  StoredListing(Core& core, const jetstream::Store& store)
      : Feed(
            std::make_shared<const FeedSpec>(FeedSpec{
                .type = store.about().type, .allow_blocking = true, .origin = core.options().name}),
            std::make_shared<Channel>()),
        core_(core),
        store_(store) {}

  std::shared_ptr<Feed> NewCopy(Ends ends) const {
    return std::make_shared<StoredCopy>(core_, spec(), store_, ends);
  }

  std::shared_ptr<Feed> SharedCopy() {
    std::shared_ptr<Feed> copy = shared_.lock();
    if (copy == nullptr || copy->channel()->ended()) shared_ = copy = NewCopy(Ends::kNone);
    return copy;
  }

 private:
  Core& core_;
  const jetstream::Store store_;
  std::weak_ptr<Feed> shared_;
};

void AddListing(Core& core, const jetstream::Store& store) {
  if (core.aborted()) return;
  if (!CheckChannelName(store.name()).ok() || core.directory().Local(store.name()) != nullptr ||
      core.rules().Has(store.name())) {
    return core.Warn(Cat("'", store.name(), "' of ", store.link().name(),
                         " is not relayed, as the name is taken"));
  }
  core.directory().Add(std::make_shared<StoredListing>(core, store));
  core.ChannelsChanged();
}

absl::Status FollowListings(Core& core, const jetstream::Host& host, const std::string& endpoint) {
  DQUOB_ASSIGN_OR_RETURN(const auto link, jetstream::Link::Open(host, endpoint, kNever));
  for (std::set<std::string> known; !core.aborted();) {
    DQUOB_ASSIGN_OR_RETURN(const auto names, jetstream::Store::List(*link));
    for (const std::string& name : names) {
      if (known.contains(name)) continue;
      const absl::StatusOr<jetstream::Store> store = jetstream::Store::Open(link, name);
      if (absl::IsNotFound(store.status())) continue;
      known.insert(name);
      if (store.ok()) {
        core.loop().Post([&core, store = *store] { AddListing(core, store); });
      } else if (!core.aborted()) {
        host.warn(std::string(store.status().message()));
      }
    }
    for (int i = 0; i < kGlancesBetweenListings && !core.aborted(); ++i) {
      std::this_thread::sleep_for(jetstream::kGlance);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RelayStored(Core& core, const std::string& endpoint) {
  jetstream::Host host = HostOf(core);
  host.is_tireless = true;
  // A server that is not there yet is waited for, but a refusal shows at once.
  const absl::Status tried = jetstream::Link::Open(host, endpoint, Now()).status();
  if (!absl::IsUnavailable(tried)) DQUOB_RETURN_IF_ERROR(tried);
  return core.store_threads().Start([&core, host, endpoint] {
    const absl::Status status = FollowListings(core, host, endpoint);
    if (!core.aborted()) host.warn(Cat("no more channels will be relayed from ", status.message()));
  });
}

std::shared_ptr<Feed> FeedForSubscriber(const std::shared_ptr<Feed>& listed) {
  const auto* stored = dynamic_cast<const StoredListing*>(listed.get());
  return stored != nullptr ? stored->NewCopy(Ends::kLast) : listed;
}

std::shared_ptr<Feed> FeedForRules(const std::shared_ptr<Feed>& listed) {
  auto* stored = dynamic_cast<StoredListing*>(listed.get());
  return stored != nullptr ? stored->SharedCopy() : listed;
}

}  // namespace dquob
