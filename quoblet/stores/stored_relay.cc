#include "quoblet/stores/stored_relay.h"

#include <set>
#include <thread>
#include <utility>

#include "base/status.h"
#include "quoblet/stores/store_context.h"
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
  StoredCopy(StoreContext& context, std::shared_ptr<const FeedSpec> spec, jetstream::Store store,
             Ends ends)
      : Feed(std::move(spec), std::make_shared<Channel>()),
        context_(context),
        store_(std::move(store)),
        ends_(ends) {}

  // The store cannot say whether a producer has more to come, so a reader waits as long as it would
  // for one on this node.
  Instant IdleAt(Instant now) const override { return now; }

  std::shared_ptr<void> Demand(const Need& /*need*/, const Wait* /*wait*/,
                               StreamBatch& /*batch*/) override {
    if (std::exchange(has_started_, true)) return nullptr;
    // Posted, as the reader has yet to attach.
    context_.env.loop().Post([&context = context_, feed = weak_from_this(), channel = channel(),
                              store = store_, ends = ends_] {
      const absl::Status started = context.threads.Start([&context, feed, channel, store, ends] {
        channel->Forward(End{Copy(context, store, ends, feed, *channel)});
        context.env.loop().Post([] {});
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

  static absl::Status Copy(StoreContext& context, const jetstream::Store& store, Ends ends,
                           const std::weak_ptr<Feed>& feed, Channel& channel) {
    DQUOB_ASSIGN_OR_RETURN(jetstream::Cursor cursor, Seek(store, {}, {}));
    jetstream::Reader reader(store, {.ends = ends}, std::move(cursor));
    const auto is_wanted = [&] { return !feed.expired() && !context.settings.is_stopping; };
    while (is_wanted()) {
      DQUOB_ASSIGN_OR_RETURN(const bool is_ready, reader.Poll(jetstream::kGlance));
      if (!is_ready) continue;
      for (Item& item : reader.Take().items) {
        if (const End* end = item.end()) return end->status;
        if (!Forward(std::move(item), channel)) AwaitRoom(context, channel, is_wanted);
      }
      // A node without workers runs its rules after each task of the loop.
      if (context.settings.runs_inline()) context.env.loop().Post([] {});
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

  static void AwaitRoom(StoreContext& context, Channel& channel,
                        const std::function<bool()>& is_wanted) {
    const auto room = std::make_shared<Room>();
    const auto notify = [room] {
      MutexLock lock(room->mutex);
      room->has_come = true;
      room->changed.NotifyAll();
    };
    while (is_wanted() && !channel.HasRoom(notify)) {
      if (context.settings.runs_inline()) context.env.loop().Post([] {});
      MutexLock lock(room->mutex);
      while (!std::exchange(room->has_come, false) && is_wanted()) {
        room->changed.Wait(room->mutex, context.env.Now() + jetstream::kGlance);
      }
    }
  }

  StoreContext& context_;
  const jetstream::Store store_;
  const Ends ends_;
  bool has_started_ = false;
};

// Stands for a stored channel in the directory, and carries nothing itself.
class StoredListing final : public Feed {
 public:
  StoredListing(StoreContext& context, const jetstream::Store& store)
      : Feed(NewRun({.type = store.about().type,
                     .allow_blocking = true,
                     .origin = context.settings.options.name},
                    context.env),
             std::make_shared<Channel>()),
        context_(context),
        store_(store) {}

  // A subscriber gets its own copy, from the beginning to the last End. Rules share one that never
  // ends.
  std::shared_ptr<Feed> ForReader(bool is_rule) override {
    return is_rule ? SharedCopy() : NewCopy(Ends::kLast);
  }

 private:
  std::shared_ptr<Feed> NewCopy(Ends ends) const {
    return std::make_shared<StoredCopy>(context_, spec(), store_, ends);
  }

  std::shared_ptr<Feed> SharedCopy() {
    std::shared_ptr<Feed> copy = shared_.lock();
    if (copy == nullptr || copy->channel()->ended()) shared_ = copy = NewCopy(Ends::kNone);
    return copy;
  }

  StoreContext& context_;
  const jetstream::Store store_;
  std::weak_ptr<Feed> shared_;
};

void AddListing(StoreContext& context, const jetstream::Store& store) {
  if (context.settings.is_stopping) return;
  if (!CheckChannelName(store.name()).ok() || context.directory.Local(store.name()) != nullptr ||
      context.is_rule(store.name())) {
    return context.settings.Warn(Cat("'", store.name(), "' of ", store.link().name(),
                                     " is not relayed, as the name is taken"));
  }
  context.directory.Add(std::make_shared<StoredListing>(context, store));
  context.directory.Changed();
}

absl::Status FollowListings(StoreContext& context, const jetstream::Host& host,
                            const std::string& endpoint) {
  DQUOB_ASSIGN_OR_RETURN(const auto link, jetstream::Link::Open(host, endpoint, kNever));
  for (std::set<std::string> known; !context.settings.is_stopping;) {
    DQUOB_ASSIGN_OR_RETURN(const auto names, jetstream::Store::List(*link));
    for (const std::string& name : names) {
      if (known.contains(name)) continue;
      const absl::StatusOr<jetstream::Store> store = jetstream::Store::Open(link, name);
      if (absl::IsNotFound(store.status())) continue;
      known.insert(name);
      if (store.ok()) {
        context.env.loop().Post([&context, store = *store] { AddListing(context, store); });
      } else if (!context.settings.is_stopping) {
        host.warn(std::string(store.status().message()));
      }
    }
    for (int i = 0; i < kGlancesBetweenListings && !context.settings.is_stopping; ++i) {
      std::this_thread::sleep_for(jetstream::kGlance);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RelayStored(StoreContext& context, const std::string& endpoint) {
  jetstream::Host host = HostOf(context);
  host.is_tireless = true;
  // A server that is not there yet is waited for, but a refusal shows at once.
  const absl::Status tried = jetstream::Link::Open(host, endpoint, context.env.Now()).status();
  if (!absl::IsUnavailable(tried)) DQUOB_RETURN_IF_ERROR(tried);
  return context.threads.Start([&context, host, endpoint] {
    const absl::Status status = FollowListings(context, host, endpoint);
    if (!context.settings.is_stopping)
      host.warn(Cat("no more channels will be relayed from ", status.message()));
  });
}

}  // namespace dquob
