#ifndef DQUOB_QUOBLET_CATALOG_DIRECTORY_H_
#define DQUOB_QUOBLET_CATALOG_DIRECTORY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/env.h"
#include "quoblet/catalog/departures.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/supplier.h"
#include "quoblet/catalog/supply.h"
#include "quoblet/catalog/worker_list.h"

namespace dquob {

// Finds channels by name, on this node and at its suppliers. For the loop's thread only.
//
// Each search takes a `from`. If that is given, it looks there, and here only if the name is not
// there. If it is empty, it looks here and at the node's upstreams.
class Directory {
 public:
  // The channels, here or at a supplier, that may have come, gone or ended.
  struct Change {
    void Add(const Change& more) {
      is_total |= more.is_total;
      names.insert(more.names.begin(), more.names.end());
    }

    std::set<std::string> names;  // In lower case.
    bool is_total = false;        // Any of them may have.
  };

  explicit Directory(Env& env) : env_(env) {}

  void OnChange(std::function<void(const Change&)> listener) {
    listeners_.push_back(std::move(listener));
  }
  // This `listener` is called with the name, at once, when one of the node's own is added or
  // removed.
  void OnOwnChange(std::function<void(const std::string&)> listener) {
    on_own_change_ = std::move(listener);
  }
  // Notes a change, for the next call of Changed.
  void Touch(std::string_view name) { change_.names.insert(LowerCase(name)); }
  void TouchAll() { change_.is_total = true; }
  // Tells the first kind of listener what has been touched, added or removed.
  void Changed();
  void Changed(std::string_view name) {
    Touch(name);
    Changed();
  }
  // Grows with each of those calls.
  uint64_t version() const { return version_; }
  // Takes the end of `feed`, which need not be listed, as a change.
  void Watch(const Feed& feed);

  void AddUpstream(std::shared_ptr<Supplier> upstream);
  const Suppliers& upstreams() const { return upstreams_; }
  // The suppliers that a search with `from` asks.
  const Suppliers& Searched(const Suppliers& from) const {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller keeps the result.
    return from.empty() ? upstreams_ : from;
  }
  // Replaces one of the same name. Neither of these calls Changed.
  void Add(std::shared_ptr<Feed> feed);
  void Remove(const std::string& name);
  // Remembers what has passed through `feed` so far as a run that is over.
  void NoteDeparture(const Feed& feed);
  void Clear();

  // The runs on offer under `name`, as a query would take it. One with two routes is given once.
  std::vector<Offering> Offerings(std::string_view name, const Suppliers& from = {}) const;
  // Those runs as one channel. NotFound lists the channels that there are, or says that a run which
  // `claim` names has gone. Unavailable means that a node has not answered.
  absl::StatusOr<Supply> Find(std::string_view name, const Suppliers& from = {},
                              const Claim* claim = nullptr) const;
  // By its exact name; null if there is none.
  std::shared_ptr<Feed> Local(std::string_view name) const;
  // The names of its own channels that are `lower` in lower case.
  std::set<std::string> Spellings(const std::string& lower) const;

  // An upstream has begun to offer a run, so the others may have begun theirs.
  void NoteNewRun() { newest_run_at_ = env_.Now(); }
  // Why `supplier` may have runs that are not on offer here.
  std::vector<Doubt> DoubtsOf(const Supplier& supplier) const {
    return supplier.Doubts(newest_run_at_);
  }

  // What this node offers to others: in all, or under one name in lower case.
  Catalog Offered() const;
  Catalog Offered(const std::string& lower) const;
  // Its own channels, and its shared copies of its upstreams'.
  std::vector<std::shared_ptr<Feed>> AllFeeds() const;

  WorkerList& workers() { return workers_; }
  const WorkerList& workers() const { return workers_; }

 private:
  std::vector<Offering> OfferingsExactly(const std::string& name, const Suppliers& from) const;
  absl::Status NoSuchChannel(std::string_view name, const Suppliers& from) const;
  bool MayGrow(const std::vector<Offering>& runs, const Suppliers& from) const;
  std::optional<Gap> Missed(const Supply& supply, const Suppliers& from) const;
  std::vector<std::string> Names(const Suppliers& from) const;
  void OfferRelayed(const Catalog::value_type& entry, Catalog& offered) const;

  Env& env_;
  std::vector<std::function<void(const Change&)>> listeners_;
  Change change_;
  Instant newest_run_at_ = Instant::min();
  std::function<void(const std::string&)> on_own_change_;
  uint64_t version_ = 0;
  std::map<std::string, std::shared_ptr<Feed>, std::less<>> local_;
  std::map<std::string, std::set<std::string>> spellings_;  // Of `local_`, by name in lower case.
  Departures departures_;
  WorkerList workers_;
  Suppliers upstreams_;
  std::vector<std::shared_ptr<void>> watches_;
};

// Refuses what cannot name a user's channel or rule.
absl::Status CheckChannelName(std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_DIRECTORY_H_
