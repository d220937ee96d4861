#include "channels/session/access.h"

#include <algorithm>

#include "base/status.h"

namespace dquob {

Identify IdentifyBy(const Security& security) {
  if (security.allow.empty()) return nullptr;
  return [allow = security.allow](const PublicKey& key) {
    const auto grant = std::ranges::find(allow, key, &Grant::key);
    return grant == allow.end() ? kAnonymous : static_cast<Identity>(grant - allow.begin()) + 1;
  };
}

absl::Status CheckSecurity(const Security& security, bool listens, bool insecure) {
  const bool guards = !security.allow.empty();
  const bool proves = !security.server_keys.empty();
  if (!security.key) {
    if (!guards && !proves) return absl::OkStatus();
    return Invalid("this node needs a key of its own too: give --key (Security::key)");
  }
  if (guards && !listens) {
    return Invalid("--allow (Security::allow) has no effect on a node that does not listen");
  }
  if (guards && insecure) return Invalid("--insecure and --allow contradict each other");
  if (guards) return absl::OkStatus();
  // What a relay was trusted with must not be opened to all by an oversight.
  if (listens && !(proves && insecure)) {
    return Invalid("say who may connect, with --allow ROLE=FILE.pub (Security::allow)",
                   proves ? ", or listen without keys, with --insecure" : "");
  }
  if (proves) return absl::OkStatus();
  return Invalid("a key needs the other node's too: give --server-key (Security::server_keys)");
}

absl::StatusOr<std::optional<PublicKey>> ServerKeyFor(const Security& security,
                                                      const std::string& endpoint) {
  if (security.server_keys.empty()) return std::nullopt;
  DQUOB_RETURN_IF_ERROR(CheckTakesKeys(endpoint));
  auto found = security.server_keys.find(endpoint);
  if (found == security.server_keys.end()) found = security.server_keys.find("");
  if (found != security.server_keys.end()) return found->second;
  return Invalid("there is no server key for ", endpoint, " (Security::server_keys)");
}

absl::Status CheckTakesKeys(const std::string& endpoint) {
  if (!endpoint.starts_with("inproc://")) return absl::OkStatus();
  return Invalid("keys cannot protect ", endpoint,
                 "; use tcp:// or ipc://, or a node without keys");
}

bool HasRole(const Security& security, Identity peer, Role role) {
  if (security.allow.empty()) return true;
  if (peer == kAnonymous || peer > security.allow.size()) return false;
  const PublicKey& key = security.allow[peer - 1].key;
  return std::ranges::any_of(security.allow, [&](const Grant& grant) {
    return (grant.role == role || grant.role == Role::kAdmin) && grant.key == key;
  });
}

std::string_view RoleName(Role role) {
  if (role == Role::kSubscribe) return "subscribe";
  return role == Role::kPublish ? "publish" : "admin";
}

}  // namespace dquob
