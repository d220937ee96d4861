#ifndef DQUOB_QUOBLET_ANNEX_JOB_H_
#define DQUOB_QUOBLET_ANNEX_JOB_H_

#include <cstddef>
#include <memory>

namespace dquob {

class Annex;
class Scheduler;

// An annex that the scheduler's workers serve until its channel has gone. When the scheduler stops,
// what is left is served at once, so that every reader hears of the end.
std::shared_ptr<Annex> StartAnnex(Scheduler& scheduler, size_t backlog_bytes);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_ANNEX_JOB_H_
