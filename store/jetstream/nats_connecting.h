// Starting libnats, and the settings of a connection.
#ifndef DQUOB_STORE_JETSTREAM_NATS_CONNECTING_H_
#define DQUOB_STORE_JETSTREAM_NATS_CONNECTING_H_

#include <nats/nats.h>

#include <string>

#include "absl/status/status.h"
#include "store/jetstream/address.h"
#include "store/jetstream/nats_handles.h"

namespace dquob::jetstream {

using OwnedOptions = Owned<natsOptions, natsOptions_Destroy>;

// The settings with which `node` connects to `address`. The first call starts libnats.
absl::Status MakeOptions(const Address& address, const std::string& node, OwnedOptions& options);

// For a connection that has just failed with `status`, on this thread.
absl::Status WhyNotConnected(const Address& address, natsStatus status);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_NATS_CONNECTING_H_
