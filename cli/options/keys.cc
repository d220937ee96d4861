#include "cli/options/keys.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/status.h"
#include "cli/options/stored_options.h"

namespace dquob::cli {
namespace {

absl::Status ReadServerKeys(const Arguments& arguments, Security& security) {
  const std::vector<std::string> paths = arguments.All("--server-key");
  const std::vector<std::string> from = arguments.All("--from");
  if (paths.size() > 1 && paths.size() != from.size()) {
    return Invalid("give one for all, or one for each --from, in the same order");
  }
  const auto is_endpoint = [](const std::string& word) {
    return word.find("://") != std::string::npos;
  };
  if (!paths.empty() && from.empty() && !arguments.Has("--to") &&
      std::ranges::none_of(arguments.words, is_endpoint)) {
    return Invalid("it has no effect, as nothing is connected to");
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    DQUOB_ASSIGN_OR_RETURN(const PublicKey key, PublicKey::FromFile(paths[i]));
    const auto [entry, is_new] = security.server_keys.emplace(paths.size() > 1 ? from[i] : "", key);
    if (entry->second != key) return Invalid(from[i], " is given two keys");
  }
  return absl::OkStatus();
}

}  // namespace

OptionGroup KeyGroup(Links links) {
  OptionGroup group = {"Keys", {{"--key", "FILE", "Our own secret key, from 'dquob keygen'"}}};
  if (links != Links::kConnects) {
    group.options.push_back(
        {"--allow", "ROLE[:NAMES]=PATH",
         "Let the key in this .pub file, or those in this folder, connect as subscribe, publish or "
         "admin, and no key that is not named. NAMES, such as air,lab_*, limits the role to those "
         "channels and rules. SIGHUP reads the keys again",
         /*repeats=*/true});
  }
  if (links != Links::kListens) {
    group.options.push_back(
        {"--server-key", "FILE.pub",
         "The key of the node to connect to: one for all, or one for each --from",
         /*repeats=*/true});
    for (const Option& option : NatsAccessOptions()) group.options.push_back(option);
  }
  return group;
}

absl::StatusOr<Security> ReadSecurity(const Arguments& arguments) {
  Security security;
  if (const auto path = arguments.One("--key")) {
    const absl::StatusOr<KeyPair> key = KeyPair::FromFile(*path);
    if (!key.ok()) return Prefixed("--key", key.status());
    security.key = *key;
  }
  for (const std::string& text : arguments.All("--allow")) {
    const absl::StatusOr<GrantFile> grant = GrantFile::FromText(text);
    if (!grant.ok()) return Prefixed("--allow", grant.status());
    security.allow_files.push_back(*grant);
  }
  DQUOB_RETURN_IF_ERROR(Prefixed("--server-key", ReadServerKeys(arguments, security)));
  return security;
}

}  // namespace dquob::cli
