#ifndef DQUOB_QUERY_OPERATORS_NETWORK_H_
#define DQUOB_QUERY_OPERATORS_NETWORK_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "channels/filter.h"

namespace dquob {

// One select or union of a statement that has subqueries.
struct NetworkNode {
  struct Source {
    bool is_node = false;  // Or else it is an input of the network.
    size_t index = 0;
    std::unique_ptr<Predicate> predicate;  // On a node's results. Null takes every event.
  };

  std::unique_ptr<Filter> filter;  // Null forwards its one source.
  std::vector<Source> sources;     // By input of the filter.
};

// Runs `nodes`, each of which comes after those that it reads, with no queue between them. The
// results are those of the last. Each input of the network is the source of just one node. A node
// that has ended, and those that only it read, are given nothing more.
std::unique_ptr<Filter> MakeNetwork(std::vector<NetworkNode> nodes);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_NETWORK_H_
