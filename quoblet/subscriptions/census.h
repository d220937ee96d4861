#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_CENSUS_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_CENSUS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/waits.h"
#include "quoblet/subscriptions/subscription_table.h"

namespace dquob {

// Counts a node's subscribers, those behind relays too. Relays name theirs only while a producer
// upstream is counting, which the catalogs say. For the loop's thread only, and it must last until
// the loop stops.
class Census {
 public:
  Census(Network& network, Waits& waits, Directory& directory, SubscriptionTable& subscriptions);

  // Waits until `count` subscribers are in place; with a `feed`, only those that read it count.
  void Await(std::shared_ptr<Feed> feed, size_t count, Instant deadline, const Done<>& done);

  // For this node's catalog, as in wire::Catalog.
  uint32_t counting_hops() const;
  // A part has come or gone, or a relay has named other subscribers.
  void Changed();

 private:
  // A relay that names none counts as one, for its rules.
  void AddIds(const SubscriptionPart& part, std::set<uint64_t>& ids) const;
  bool Has(size_t count, const Feed* feed) const;
  void Report();

  Network& network_;
  Waits& waits_;
  Directory& directory_;
  SubscriptionTable& subscriptions_;
  size_t counting_ = 0;
  // Callers often wait in short spells, and a relay needs a round trip to answer.
  Instant counts_until_ = Instant::min();
  bool report_is_posted_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_CENSUS_H_
