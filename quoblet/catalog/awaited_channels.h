#ifndef DQUOB_QUOBLET_CATALOG_AWAITED_CHANNELS_H_
#define DQUOB_QUOBLET_CATALOG_AWAITED_CHANNELS_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "quoblet/catalog/waits.h"

namespace dquob {

class Client;

// The channels that peers are waiting for. When one appears, they need some round trips to hear of
// it and subscribe, so its first events wait for them. For the loop's thread only.
class AwaitedChannels {
 public:
  explicit AwaitedChannels(Waits& waits) : waits_(waits) {}

  // Replaces what `peer` has said before.
  void Set(const Client* peer, const std::vector<std::string>& names);
  // Whatever its case, as a query would take it.
  bool Has(std::string_view name) const;
  // Calls `done` when nobody waits for `name`, which may be at once. A peer that is frozen, or
  // waits for another channel too, is given only a few seconds.
  void WhenServed(std::string name, std::function<void()> done);

 private:
  Waits& waits_;
  std::map<const Client*, std::set<std::string>> names_;  // In lower case.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_AWAITED_CHANNELS_H_
