#ifndef DQUOB_CHANNELS_ZMQ_SYSTEM_ENV_H_
#define DQUOB_CHANNELS_ZMQ_SYSTEM_ENV_H_

#include <memory>

#include "base/env.h"
#include "channels/zmq/name_lookup.h"

namespace dquob {

// The system's clocks and randomness, a loop on its own thread, and ZeroMQ.
std::shared_ptr<Env> NewSystemEnv(Resolver resolver = ResolveHost);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_SYSTEM_ENV_H_
