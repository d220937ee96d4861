// How busy a node and its cores are.
#ifndef DQUOB_INTROSPECT_NODE_LOAD_H_
#define DQUOB_INTROSPECT_NODE_LOAD_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "base/clock.h"
#include "base/processor_use.h"

namespace dquob {

// As in a Site.
struct NodeLoad {
  size_t workers = 1;
  double utilisation = 0;
  double slowdown = 1;
};

NodeLoad LoadBetween(const LoadReading& before, const LoadReading& after, size_t workers);

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_NODE_LOAD_H_
