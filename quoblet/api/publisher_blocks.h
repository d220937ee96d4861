#ifndef DQUOB_QUOBLET_API_PUBLISHER_BLOCKS_H_
#define DQUOB_QUOBLET_API_PUBLISHER_BLOCKS_H_

#include <memory>

#include "base/block_source.h"
#include "dquob/publisher.h"

namespace dquob {

// The memory of the publisher's node, for a binding that builds its own records.
const std::shared_ptr<BlockSource>& BlocksOf(const Publisher& publisher);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_PUBLISHER_BLOCKS_H_
