// What a node's Security means for one endpoint or one peer.
#ifndef DQUOB_CHANNELS_SESSION_ACCESS_H_
#define DQUOB_CHANNELS_SESSION_ACCESS_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/security.h"

namespace dquob {

// Who a peer has proved to be: one more than the position of the first Grant to its key.
using Identity = size_t;
inline constexpr Identity kAnonymous = 0;

// Gives kAnonymous for a key that may not connect.
using Identify = std::function<Identity(const PublicKey&)>;
// Null if `security` lets everyone connect.
Identify IdentifyBy(const Security& security);

// Refuses settings that contradict each other, or of which one would have no effect.
absl::Status CheckSecurity(const Security& security, bool listens, bool insecure);

// Nothing if the connection is to be made without keys.
absl::StatusOr<std::optional<PublicKey>> ServerKeyFor(const Security& security,
                                                      const std::string& endpoint);
absl::Status CheckTakesKeys(const std::string& endpoint);

// Without an allow-list, everyone has every role.
bool HasRole(const Security& security, Identity peer, Role role);
std::string_view RoleName(Role role);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_ACCESS_H_
