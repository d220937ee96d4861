#ifndef DQUOB_QUOBLET_PLACEMENT_SAMPLE_KEEPER_H_
#define DQUOB_QUOBLET_PLACEMENT_SAMPLE_KEEPER_H_

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/loop.h"
#include "introspect/trial.h"
#include "quoblet/catalog/feed.h"

namespace dquob {

// Catches a few events of a channel when a query is to be tried on them, and keeps them for some
// seconds, so that many subscriptions cost the publisher no more than one does. For the loop's
// thread only, and it must last until the loop stops.
class SampleKeeper {
 public:
  using Taker = std::function<void(ChannelSample)>;

  explicit SampleKeeper(Env& env) : env_(env) {}

  // Calls `take` once: at once if it has a sample or the channel has never had an event, and
  // otherwise within a third of a second. The sample of a quiet channel is empty.
  void Sample(const Feed& feed, Taker take);

 private:
  class Catch;
  struct Entry {
    ChannelSample sample;
    Instant sampled_at = Instant::min();
    std::vector<Taker> waiting;
    // While events are being caught.
    std::shared_ptr<Catch> caught;
    Instant began;
    uint64_t events_before = 0;
  };
  using Key = std::weak_ptr<Channel>;

  void Watch(const std::shared_ptr<Channel>& channel, Entry& entry);
  void Check(const Key& key);
  void ForgetIfStale(const Key& key);

  Env& env_;
  std::map<Key, Entry, std::owner_less<>> entries_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_SAMPLE_KEEPER_H_
