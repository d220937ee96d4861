#ifndef DQUOB_QUOBLET_SERVER_KEY_LIST_H_
#define DQUOB_QUOBLET_SERVER_KEY_LIST_H_

#include <map>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "base/sync.h"
#include "channels/session/access.h"
#include "quoblet/server/key_files.h"
#include "quoblet/server/permissions.h"

namespace dquob {

// Who may connect to a node now, and what each may do. It starts with nobody. Thread-safe, and no
// lookup waits for a file to be read.
class KeyList {
 public:
  // As Node::SetAllowed and Node::ReloadKeys, but for the effect on peers.
  absl::Status Replace(std::vector<Grant> grants, const std::vector<GrantFile>& files);
  absl::Status Reload();

  // kAnonymous unless the key may connect now. A key keeps its identity for as long as the list
  // lives, even across a withdrawal, and no other key is ever given it.
  Identity Identify(const PublicKey& key) const;
  // For an identity that Identify has given.
  PublicKey KeyOf(Identity identity) const;
  // Null unless that key may connect now.
  std::shared_ptr<const Permissions> Find(Identity identity) const;

 private:
  using KeyBytes = decltype(PublicKey::bytes);

  void TakeEffect() ABSL_EXCLUSIVE_LOCKS_REQUIRED(changing_);

  Mutex changing_ ABSL_ACQUIRED_BEFORE(mutex_);
  std::vector<Grant> grants_ ABSL_GUARDED_BY(changing_);
  std::vector<KeyFiles> files_ ABSL_GUARDED_BY(changing_);

  mutable Mutex mutex_;
  std::map<KeyBytes, Identity> identities_ ABSL_GUARDED_BY(mutex_);
  std::vector<PublicKey> keys_ ABSL_GUARDED_BY(mutex_);  // By identity, from 1.
  std::map<Identity, std::shared_ptr<const Permissions>> allowed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_KEY_LIST_H_
