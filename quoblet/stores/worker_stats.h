#ifndef DQUOB_QUOBLET_STORES_WORKER_STATS_H_
#define DQUOB_QUOBLET_STORES_WORKER_STATS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "dquob/jetstream.h"
#include "query/script.h"
#include "store/jetstream/work_meter.h"

namespace dquob {

struct StoreContext;

// Has the worker appear among the rules of the node's statistics, while the result lives. Not for
// the loop's thread.
absl::StatusOr<std::shared_ptr<const void>> ListWorker(
    StoreContext& context, const Script& script, const WorkOptions& options,
    const std::shared_ptr<const jetstream::WorkMeter>& meter);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_STORES_WORKER_STATS_H_
