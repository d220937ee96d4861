#ifndef DQUOB_QUOBLET_SERVER_PEER_INTEREST_H_
#define DQUOB_QUOBLET_SERVER_PEER_INTEREST_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "channels/wire/control.h"
#include "quoblet/catalog/start_barrier.h"
#include "quoblet/client/interest.h"
#include "quoblet/server/permissions.h"

namespace dquob {

// What one client has said that the readers at and behind it await, and who they are. For the
// loop's thread only.
class PeerInterest {
 public:
  PeerInterest(StartBarrier& barrier, uint64_t node_id, std::shared_ptr<const Permissions> may)
      : barrier_(barrier), node_id_(node_id), may_(std::move(may)) {}

  // False if it would then hold more than `most` awaits and ids. The channels that it names then
  // have no awaits.
  bool Update(const wire::InterestT& interest, size_t most);
  // No producer waits for the readers of a client that has fallen silent.
  void SetSilent(bool is_silent);
  // An await has no effect, here or upstream, while the client may not read its channel.
  void SetPermissions(std::shared_ptr<const Permissions> may);

  // Null if it has named none.
  const std::set<uint64_t>* ReadersOf(const std::string& channel) const;

 private:
  struct Awaited {
    std::vector<Await> awaits;
    std::vector<std::shared_ptr<void>> tickets;
    size_t weight = 0;
  };

  void Register(const std::string& name, Awaited& awaited);

  StartBarrier& barrier_;
  const uint64_t node_id_;
  std::shared_ptr<const Permissions> may_;
  std::map<std::string, Awaited> awaited_;
  size_t awaited_weight_ = 0;
  ReaderIds readers_;
  bool is_silent_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_PEER_INTEREST_H_
