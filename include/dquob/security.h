// Keys, and who may do what. A connection with keys is authenticated both ways, and encrypted.
#ifndef DQUOB_SECURITY_H_
#define DQUOB_SECURITY_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace dquob {

struct PublicKey {
  // The text is that of a `.pub` file.
  static absl::StatusOr<PublicKey> FromText(std::string_view text);
  static absl::StatusOr<PublicKey> FromFile(const std::string& path);
  std::string ToText() const;

  bool operator==(const PublicKey&) const = default;

  std::array<uint8_t, 32> bytes{};
};

class KeyPair {
 public:
  static absl::StatusOr<KeyPair> Generate();
  // The text is that of a `.key` file. A file that other users may read or write is refused.
  static absl::StatusOr<KeyPair> FromText(std::string_view text);
  static absl::StatusOr<KeyPair> FromFile(const std::string& path);

  // Writes `path`.key, for its owner alone, and `path`.pub. AlreadyExists if either is there.
  absl::Status Save(const std::string& path) const;

  const PublicKey& public_key() const { return public_key_; }
  const std::array<uint8_t, 32>& secret() const { return secret_; }

 private:
  KeyPair() = default;

  PublicKey public_key_;
  std::array<uint8_t, 32> secret_{};
};

// Every role may list the channels that it is given for, and their schemas.
enum class Role : uint8_t {
  kSubscribe,  // Subscribes to channels, and reads their plans, rules and statistics.
  kPublish,    // Pushes channels.
  kAdmin,      // Does both, and deploys, switches and drops rules.
};

struct Grant {
  Role role = Role::kSubscribe;
  PublicKey key;
  // The channels and rules that the role is for. In each pattern `*` stands for any characters, and
  // case is ignored. The key learns nothing of the names that none of its grants matches.
  std::vector<std::string> names = {"*"};
};

// A grant to the key in a `.pub` file, or to those in all the `.pub` files of a folder.
struct GrantFile {
  // The text is ROLE=PATH or ROLE:PATTERN[,PATTERN...]=PATH. No file is read.
  static absl::StatusOr<GrantFile> FromText(std::string_view text);

  Role role = Role::kSubscribe;
  std::string path;
  std::vector<std::string> names = {"*"};  // As in Grant.
};

// Keys apply to tcp:// and ipc://. A setting that would have no effect is an error.
struct Security {
  // This node's own, with which it both listens and connects.
  std::optional<KeyPair> key;
  // If there are any here or in `allow_files`, only those keys may connect to this node. A key may
  // have several grants.
  std::vector<Grant> allow;
  // The key that each endpoint must prove that it has, by the endpoint as it is given to the node;
  // "" stands for any other. If there are none, the node connects without keys.
  std::map<std::string, PublicKey> server_keys;
  // These are read when the node starts, and again by Node::ReloadKeys.
  std::vector<GrantFile> allow_files;
};

}  // namespace dquob

#endif  // DQUOB_SECURITY_H_
