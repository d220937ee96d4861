// What a node's Security means for one endpoint or one peer.
#ifndef DQUOB_CHANNELS_SESSION_ACCESS_H_
#define DQUOB_CHANNELS_SESSION_ACCESS_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/security.h"

namespace dquob {

// Who a peer has proved to be. It stands for one key, for as long as the node runs.
using Identity = size_t;
inline constexpr Identity kAnonymous = 0;

// Gives kAnonymous for a key that may not connect.
using Identify = std::function<Identity(const PublicKey&)>;

// Whether only the keys that it names may connect.
inline bool HasGrants(const Security& security) {
  return !security.allow.empty() || !security.allow_files.empty();
}

// Refuses settings that contradict each other, or of which one would have no effect.
absl::Status CheckSecurity(const Security& security, bool listens, bool insecure);

// Nothing if the connection is to be made without keys.
absl::StatusOr<std::optional<PublicKey>> ServerKeyFor(const Security& security,
                                                      const std::string& endpoint);
absl::Status CheckTakesKeys(const std::string& endpoint);

// For the `names` of a grant.
absl::Status CheckPatterns(const std::vector<std::string>& patterns);
std::string_view RoleName(Role role);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_ACCESS_H_
