#ifndef DQUOB_QUOBLET_STATS_H_
#define DQUOB_QUOBLET_STATS_H_

#include "dquob/report.h"

namespace dquob {

class Core;

// For the loop's thread only.
NodeStats CollectStats(Core& core);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_STATS_H_
