#include "store/jetstream/client.h"

namespace dquob::jetstream {

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(const Address& /*address*/,
                                                        const std::string& /*node*/) {
  return absl::UnimplementedError(
      "this build of dquob has no JetStream; install libnats (Debian's libnats-dev) and build it "
      "with -Djetstream=enabled");
}

}  // namespace dquob::jetstream
