#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_MOVABLE_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_MOVABLE_H_

#include <span>
#include <string>

#include "query/compiler.h"

namespace dquob {

// Why a running query cannot pass from one node to another at a seam; "" if it can. It can if each
// result depends on one event of one channel and on nothing else, and if no harm comes of computing
// a result twice. `rules` is empty if this node cannot compile the script, which leaves the last
// word to the node that runs it.
std::string WhyFixed(const Script& script, std::span<const CompiledRule> rules,
                     const Registry& registry);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_MOVABLE_H_
