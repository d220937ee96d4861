#include "quoblet/placement/sample_keeper.h"

#include <chrono>
#include <utility>

namespace dquob {
namespace {

constexpr size_t kMostSampleEvents = 64;
constexpr size_t kMostSampleBytes = size_t{4} << 20;
// Fewer than this say too little of the rate.
constexpr uint64_t kEnoughEvents = 4;

constexpr Nanos kCheckPeriod = std::chrono::milliseconds(100);
constexpr Nanos kLongestWait = std::chrono::milliseconds(300);
// It goes on watching a slow channel, for the sake of later subscriptions.
constexpr Nanos kLongestWatch = std::chrono::seconds(3);
constexpr Nanos kSampleIsFresh = std::chrono::seconds(1);
constexpr Nanos kSampleLife = std::chrono::seconds(10);

}  // namespace

// Filled by the publisher's thread.
class SampleKeeper::Catch {
 public:
  // False once it is full.
  bool Add(Offer& event) {
    MutexLock lock(mutex_);
    events_.push_back({event.envelope, event.record()});
    bytes_ += event.bytes().size();
    return events_.size() < kMostSampleEvents && bytes_ < kMostSampleBytes;
  }

  std::vector<Event> events() {
    MutexLock lock(mutex_);
    return events_;
  }

 private:
  Mutex mutex_;
  std::vector<Event> events_ ABSL_GUARDED_BY(mutex_);
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

void SampleKeeper::Sample(const Feed& feed, Taker take) {
  const std::shared_ptr<Channel>& channel = feed.channel();
  if (channel->events_in() == 0 || channel->ended()) return take({.channel = feed.name()});
  Entry& entry = entries_[channel];
  entry.sample.channel = feed.name();
  const bool is_fresh = env_.Now() < entry.sampled_at + kSampleIsFresh;
  if (!is_fresh && entry.caught == nullptr) Watch(channel, entry);
  if (is_fresh || !entry.sample.events.empty()) return take(entry.sample);
  entry.waiting.push_back(std::move(take));
}

void SampleKeeper::Watch(const std::shared_ptr<Channel>& channel, Entry& entry) {
  entry.caught = std::make_shared<Catch>();
  entry.began = env_.Now();
  entry.events_before = channel->events_in();
  channel->Witness(std::bind_front(&Catch::Add, entry.caught));
  env_.loop().At(entry.began + kCheckPeriod, [this, key = Key(channel)] { Check(key); });
}

void SampleKeeper::Check(const Key& key) {
  Entry& entry = entries_.at(key);
  const std::shared_ptr<Channel> channel = key.lock();
  const uint64_t seen = channel != nullptr ? channel->events_in() - entry.events_before : 0;
  const Instant now = env_.Now();
  const std::chrono::duration<double> elapsed = now - entry.began;
  const bool is_over = channel == nullptr || seen >= kEnoughEvents || elapsed >= kLongestWatch;
  const bool answers = is_over || seen == 0 || elapsed >= kLongestWait;

  // A moment's silence does not undo an earlier sample.
  if (answers && (is_over || seen > 0 || entry.sample.events.empty())) {
    entry.sample.events = entry.caught->events();
    entry.sample.rate = static_cast<double>(seen) / elapsed.count();
    entry.sampled_at = now;
  }
  if (is_over) {
    if (channel != nullptr) channel->Witness(nullptr);
    entry.caught.reset();
    env_.loop().At(now + kSampleLife, [this, key] { ForgetIfStale(key); });
  } else {
    env_.loop().At(now + kCheckPeriod, [this, key] { Check(key); });
  }
  if (!answers) return;
  for (const Taker& take : std::exchange(entry.waiting, {})) take(entry.sample);
}

void SampleKeeper::ForgetIfStale(const Key& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || found->second.caught != nullptr) return;
  if (env_.Now() >= found->second.sampled_at + kSampleLife) entries_.erase(found);
}

}  // namespace dquob
