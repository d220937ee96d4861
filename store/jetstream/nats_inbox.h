// Pulling a consumer's messages through libnats.
#ifndef DQUOB_STORE_JETSTREAM_NATS_INBOX_H_
#define DQUOB_STORE_JETSTREAM_NATS_INBOX_H_

#include <nats/nats.h>

#include <cstdint>
#include <memory>
#include <string>

#include "store/jetstream/client.h"

namespace dquob::jetstream {

// Pulls up to `at_once` messages at a time, by requests to `subject`. `connection` outlives it.
natsStatus OpenInbox(natsConnection* connection, std::string subject, uint32_t at_once,
                     std::unique_ptr<Inbox>& inbox);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_NATS_INBOX_H_
