#ifndef DQUOB_QUERY_OPERATORS_DISPATCH_H_
#define DQUOB_QUERY_OPERATORS_DISPATCH_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "channels/filter.h"

namespace dquob {

struct Outlet {
  size_t input = 0;                      // Of the inner filter.
  std::unique_ptr<Predicate> predicate;  // Null takes every event.
};

// Gives each item of its input `i` to `inner` once for each of `outlets[i]` that wants it, in
// order. It offers to pause between two, so that one event's results need not all be queued at
// once.
std::unique_ptr<Filter> MakeDispatch(std::unique_ptr<Filter> inner,
                                     std::vector<std::vector<Outlet>> outlets);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_DISPATCH_H_
