#ifndef DQUOB_QUOBLET_DATAFLOW_DEFERRED_TAPS_JOB_H_
#define DQUOB_QUOBLET_DATAFLOW_DEFERRED_TAPS_JOB_H_

#include <cstddef>
#include <memory>

#include "channels/queue_memory.h"

namespace dquob {

class DeferredTaps;
class Scheduler;

// Deferred taps that the scheduler's workers serve until its channel has gone. When the scheduler
// stops, what is left is served at once, so that every reader hears of the end.
std::shared_ptr<DeferredTaps> StartDeferredTaps(Scheduler& scheduler, size_t backlog_bytes,
                                                std::shared_ptr<QueueMemory> memory);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_DEFERRED_TAPS_JOB_H_
