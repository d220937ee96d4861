#ifndef DQUOB_QUOBLET_SERVER_KEY_QUOTA_H_
#define DQUOB_QUOBLET_SERVER_KEY_QUOTA_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "channels/session/access.h"

namespace dquob {

// Counts, for each key, the rules or the channels that its peers have left on a node. No call looks
// at any name but those that it is given.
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
  // The name has gone from the node.
  void Release(const std::string& name);

 private:
  const std::function<bool(const std::string&)> exists_;
  std::map<std::string, Identity> owners_;
  std::map<Identity, size_t> counts_;  // Of the names that each owns or has reserved.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_KEY_QUOTA_H_
