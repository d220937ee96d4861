#ifndef DQUOB_QUOBLET_API_CREATE_NODE_H_
#define DQUOB_QUOBLET_API_CREATE_NODE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "dquob/node.h"
#include "quoblet/catalog/settings.h"

namespace dquob {

class Env;
class NodeRoot;

// As Node::Create, which has every optimisation on. A null `env` stands for the system's.
absl::StatusOr<Node> CreateNode(const NodeOptions& options, const Optimisations& optimisations,
                                std::shared_ptr<Env> env = nullptr);

// The parts of `node`, for a test to reach through NodeRoot::caller.
NodeRoot& RootOf(Node& node);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_CREATE_NODE_H_
