// Switches with which tests and benchmarks turn a node's optimisations off. None changes an answer.
#ifndef DQUOB_QUOBLET_CATALOG_OPTIMISATIONS_H_
#define DQUOB_QUOBLET_CATALOG_OPTIMISATIONS_H_

#include "absl/status/statusor.h"
#include "dquob/node.h"

namespace dquob {

class Core;
class Env;

struct Optimisations {
  bool order_terms = true;    // Fold constants, and test cheap terms first.
  bool index_filters = true;  // Look up the filters on a channel that an event can pass.
  bool share_work = true;     // Compute identical queries and pure actions once.
  bool push_back = true;      // Ask other nodes for only the rows and columns that are needed.
  bool reoptimise = true;     // Reorder terms and probes by what the events are like.
  // Keep statistics and run the housekeeping rules. Without them there is no `sys.` channel, and no
  // window is given a size, so a stated horizon evicts nothing.
  bool introspect = true;
};

// As Node::Create, which has them all on.
absl::StatusOr<Node> CreateNode(const NodeOptions& options, const Optimisations& optimisations,
                                std::shared_ptr<Env> env = nullptr);

// The parts of `node`, for a test to reach through Core::Ask.
Core& CoreOf(Node& node);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_OPTIMISATIONS_H_
