#ifndef DQUOB_CHANNELS_SHM_RING_LINK_H_
#define DQUOB_CHANNELS_SHM_RING_LINK_H_

#include <memory>

#include "channels/queue_memory.h"
#include "channels/session/local_link.h"
#include "channels/shm/event_heap.h"
#include "channels/shm/side_socket.h"

namespace dquob {

// Makes this end's ring and sends it over `side`; null if the system refuses. With a null `heap`,
// all that the link sends is copied through the ring.
std::shared_ptr<LocalLink> NewRingLink(SideSocket side, std::shared_ptr<EventHeap> heap,
                                       std::shared_ptr<QueueMemory> memory);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_RING_LINK_H_
