#ifndef DQUOB_TESTS_SUPPORT_AWAITS_H_
#define DQUOB_TESTS_SUPPORT_AWAITS_H_

#include <string>

#include "dquob/node.h"

namespace dquob {

// Whether the node knows of a reader that waits for the channel.
bool IsAwaited(Node& node, const std::string& channel);

}  // namespace dquob

#endif  // DQUOB_TESTS_SUPPORT_AWAITS_H_
