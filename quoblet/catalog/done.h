#ifndef DQUOB_QUOBLET_CATALOG_DONE_H_
#define DQUOB_QUOBLET_CATALOG_DONE_H_

#include <functional>

#include "absl/status/status.h"

namespace dquob {

// Gets the result of work on the loop: once, unless the node stops first.
template <typename Result = absl::Status>
using Done = std::function<void(Result)>;

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_DONE_H_
