#include "channels/session/access.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/option_names.h"
#include "base/status.h"

namespace dquob {

absl::StatusOr<GrantFile> GrantFile::FromText(std::string_view text) {
  const size_t equals = std::min(text.find('='), text.size());
  const size_t colon = std::min(text.find(':'), equals);
  for (const Role role : {Role::kSubscribe, Role::kPublish, Role::kAdmin}) {
    if (text.substr(0, colon) != RoleName(role) || equals + 1 >= text.size()) continue;
    GrantFile grant{role, std::string(text.substr(equals + 1))};
    if (colon < equals)
      grant.names = absl::StrSplit(ToAbsl(text.substr(colon + 1, equals - colon - 1)), ',');
    DQUOB_RETURN_IF_ERROR(CheckPatterns(grant.names));
    return grant;
  }
  return Invalid("expected ROLE=PATH or ROLE:PATTERN,...=PATH, with the role subscribe, publish ",
                 "or admin and the path of a .pub file or a folder, not '", text, "'");
}

absl::Status CheckSecurity(const Security& security, bool listens, bool insecure) {
  const bool guards = HasGrants(security);
  const bool proves = !security.server_keys.empty();
  if (!security.key) {
    if (!guards && !proves) return absl::OkStatus();
    return Invalid("this node needs a key of its own too: give ", OptionName(OptionId::kKey));
  }
  if (guards && !listens) {
    return Invalid(OptionName(OptionId::kAllow), " has no effect on a node that does not listen");
  }
  if (guards && insecure)
    return Invalid(OptionName(OptionId::kInsecure), " and ", OptionName(OptionId::kAllow),
                   " contradict each other");
  if (guards) return absl::OkStatus();
  // What a relay was trusted with must not be opened to all by an oversight.
  if (listens && !(proves && insecure)) {
    return Invalid(
        "say who may connect, with ", OptionName(OptionId::kAllow),
        proves ? Cat(", or listen without keys, with ", OptionName(OptionId::kInsecure)) : "");
  }
  if (proves) return absl::OkStatus();
  return Invalid("a key needs the other node's too: give ", OptionName(OptionId::kServerKey));
}

absl::StatusOr<std::optional<PublicKey>> ServerKeyFor(const Security& security,
                                                      const std::string& endpoint) {
  if (security.server_keys.empty()) return std::nullopt;
  DQUOB_RETURN_IF_ERROR(CheckTakesKeys(endpoint));
  auto found = security.server_keys.find(endpoint);
  if (found == security.server_keys.end()) found = security.server_keys.find("");
  if (found != security.server_keys.end()) return found->second;
  return Invalid("there is no server key for ", endpoint, " in ", OptionName(OptionId::kServerKey));
}

absl::Status CheckTakesKeys(const std::string& endpoint) {
  if (!endpoint.starts_with("inproc://")) return absl::OkStatus();
  return Invalid("keys cannot protect ", endpoint,
                 "; use tcp:// or ipc://, or a node without keys");
}

absl::Status CheckPatterns(const std::vector<std::string>& patterns) {
  if (patterns.empty()) return Invalid("a grant needs at least one pattern; * matches every name");
  for (const std::string& pattern : patterns) {
    if (pattern.empty()) return Invalid("a pattern cannot be empty; * matches every name");
    if (absl::StripAsciiWhitespace(pattern) != pattern) {
      return Invalid("the pattern '", pattern, "' begins or ends with a space");
    }
    if (absl::StartsWithIgnoreCase(pattern, "sys.")) {
      return Invalid("the pattern '", pattern, "' would have no effect: every subscriber may read ",
                     "its own rows of the sys. channels");
    }
  }
  return absl::OkStatus();
}

std::string_view RoleName(Role role) {
  if (role == Role::kSubscribe) return "subscribe";
  return role == Role::kPublish ? "publish" : "admin";
}

}  // namespace dquob
