#ifndef DQUOB_QUOBLET_SERVER_KEY_QUOTA_H_
#define DQUOB_QUOBLET_SERVER_KEY_QUOTA_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "channels/session/access.h"

namespace dquob {

// Counts, for each key, the rules or the channels that its peers have left on a node. It need not
// be told when one goes.
class KeyQuota {
 public:
  struct Reservation {
    Identity owner = kAnonymous;
    std::vector<std::string> names;
  };

  explicit KeyQuota(std::function<bool(const std::string& name)> exists)
      : exists_(std::move(exists)) {}

  // Holds room for those of `names` that are new. Nothing if `owner` would have more than `most`.
  std::optional<Reservation> Reserve(Identity owner, std::vector<std::string> names, uint64_t most);
  // Once for each reservation, when its request has succeeded or failed.
  void Settle(const Reservation& reservation);

 private:
  struct Account {
    std::set<std::string> names;  // Some may have gone.
    size_t reserved = 0;
  };

  const std::function<bool(const std::string&)> exists_;
  std::map<Identity, Account> accounts_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_KEY_QUOTA_H_
