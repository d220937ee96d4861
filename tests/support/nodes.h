// Real nodes for tests.
#ifndef DQUOB_TESTS_SUPPORT_NODES_H_
#define DQUOB_TESTS_SUPPORT_NODES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dquob/node.h"

namespace dquob {

// Only a failing test waits this long.
inline constexpr absl::Duration kPatience = absl::Seconds(60);

// An endpoint that no other test uses. `scheme` is "tcp", "ipc" or "inproc". By default it is the
// last, or what DQUOB_TEST_SCHEME says, so that the same tests can run in shared memory.
std::string FreshEndpoint(std::string_view scheme = "");

// A node that listens, on a fresh endpoint unless `options` say otherwise.
Node Listening(NodeOptions options = {});
// One that relays `upstream` and accepts rules and channels.
Node RelayOf(const Node& upstream, std::string name = "relay");
inline const std::string& EndpointOf(const Node& node) { return node.endpoints().front(); }

// A channel of samples that allows blocking.
Publisher Samples(Node& node, std::string_view channel = "s");
void PublishRange(Publisher& publisher, int64_t from, int64_t to, size_t pad_bytes = 0);

// The items, as Spell gives them.
std::string NextItem(Subscription& subscription);
std::vector<std::string> ReadToEnd(Subscription& subscription);

Counters ChannelCounters(Node& node, std::string_view channel);

}  // namespace dquob

#endif  // DQUOB_TESTS_SUPPORT_NODES_H_
