// nats:// endpoints and credentials. No error or name made here holds a secret.
#ifndef DQUOB_STORE_JETSTREAM_ADDRESS_H_
#define DQUOB_STORE_JETSTREAM_ADDRESS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/jetstream.h"

namespace dquob::jetstream {

bool IsNatsEndpoint(std::string_view endpoint);

struct Address {
  std::string name;                  // The endpoint without its secret.
  std::vector<std::string> servers;  // Each as nats://HOST:PORT.
  std::string domain;                // Of JetStream. Empty for that of the servers themselves.
  // A secret with no user is a token.
  std::string user;
  std::string secret;
  std::string creds_file;
  std::string seed;  // The key in that file.
  NatsAccess access;
};

// Takes nats://[USER:PASSWORD@|TOKEN@]HOST[:PORT][,HOST[:PORT]...][/DOMAIN], and reads the
// credentials.
absl::StatusOr<Address> ParseAddress(std::string_view endpoint, const NatsAccess& access);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_ADDRESS_H_
