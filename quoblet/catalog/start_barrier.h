#ifndef DQUOB_QUOBLET_CATALOG_START_BARRIER_H_
#define DQUOB_QUOBLET_CATALOG_START_BARRIER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/env.h"
#include "quoblet/catalog/awaited.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/settings.h"

namespace dquob {

// Sees that a reader which waits for a channel gets each new run from its first event. It passes
// the readers' awaits upstream, and has this node's own channels keep their events while they are
// awaited. Other readers are served meanwhile.
//
// Keeping costs a producer nothing until the kept events fill the node's queue size, or the
// producer wants to go. From then on it waits for a lease at most, and the readers get a Gap.
// For the loop's thread only, and it must last until the loop stops.
class StartBarrier {
 public:
  StartBarrier(Env& env, const NodeSettings& settings, Directory& directory);

  // The await stands while the result lives. It goes to `from`, or else to the node's upstreams.
  std::shared_ptr<void> Add(std::string_view name, const Await& await, const Suppliers& from = {});
  // Gives a new upstream the awaits that would have gone to it.
  void Introduce(Supplier& upstream);

  // Keeps the start of the next producer of `feed` for a lease, for readers that were cut off from
  // it and cannot have said so yet.
  void ExpectReturns(const Feed& feed);

  // Whether `feed`, which is listed and has no more to come, must stay on offer for a reader; with
  // `only_peers`, for one on another node. The directory changes when it need not.
  bool Holds(const Feed& feed, bool only_peers = false);

  // What is kept for readers counts against it.
  const std::shared_ptr<QueueMemory>& memory() const { return settings_.memory; }

  // Whether the channel of that exact name is keeping events for a reader.
  bool Guards(const std::string& name) const { return guarded_.contains(name); }
  // Whether a reader here or downstream awaits a run of that name.
  bool IsAwaited(std::string_view name) const;

 private:
  struct Guarded {
    std::weak_ptr<Channel> channel;
    Instant returns_until = Instant::min();
    std::optional<Instant> patience_ends;  // Set once the producer has had to wait.
    bool has_given_up = false;
  };
  // What the readers that lack a run want between them.
  struct Wanted {
    bool any = false;
    bool everything = false;
    Await::Urgency urgency = Await::Urgency::kPassive;
  };

  Wanted WantedOf(const Feed& feed, bool only_peers) const;
  // Whether the node has only just begun to listen, so that readers may still be dialling it.
  bool ExpectsDiallers() const;
  void KeepStartUntil(const Feed& feed, Instant until);
  void Update(const std::string& name);
  void BeginPatience(const std::string& name);
  void OnPatienceOver(const std::string& name);

  Env& env_;
  const NodeSettings& settings_;
  Directory& directory_;
  const Instant diallers_due_;
  AwaitSet awaits_;
  AwaitSet passed_on_{[](const std::string& /*name*/) {}};  // Those that go to the upstreams.
  std::map<std::string, Guarded> guarded_;  // The channels that are keeping events, by exact name.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_START_BARRIER_H_
