#ifndef DQUOB_CHANNELS_SHM_SYSTEM_PORT_H_
#define DQUOB_CHANNELS_SHM_SYSTEM_PORT_H_

#include <memory>

#include "channels/session/local_link.h"
#include "channels/session/network.h"

namespace dquob {

// The port of a real node. Its links are rings in memfd files, and its blocks an EventHeap's.
std::shared_ptr<LocalPort> NewSystemPort(Network& network);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_SYSTEM_PORT_H_
