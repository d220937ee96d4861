// What libnats's and JetStream's errors mean.
#ifndef DQUOB_STORE_JETSTREAM_NATS_ERRORS_H_
#define DQUOB_STORE_JETSTREAM_NATS_ERRORS_H_

#include <nats/nats.h>

#include <string>

#include "absl/status/status.h"

namespace dquob::jetstream {

// libnats keeps one for each thread, as "(file.c:12): text".
std::string Explanation(natsStatus status);

// What an error that JetStream itself gave means to the caller.
absl::Status FromCode(jsErrCode code, const std::string& why);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_NATS_ERRORS_H_
