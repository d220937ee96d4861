#include "tests/support/nodes.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <utility>

#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {

std::string FreshEndpoint(std::string_view scheme) {
  static std::atomic<int> count = 0;
  static const char* const usual =
      std::getenv("DQUOB_TEST_SCHEME");  // NOLINT(concurrency-mt-unsafe)
  if (scheme.empty()) scheme = usual != nullptr ? usual : "inproc";
  if (scheme == "tcp") return "tcp://127.0.0.1:*";
  // A leading @ makes a socket with no file.
  return Cat(scheme, scheme == "ipc" ? "://@" : "://", "dquob-test-", getpid(), "-", ++count);
}

Node Listening(NodeOptions options) {
  if (options.listen.empty()) options.listen = {FreshEndpoint()};
  return Must(Node::Create(options));
}

Node RelayOf(const Node& upstream, std::string name) {
  return Listening({.name = std::move(name),
                    .upstreams = {EndpointOf(upstream)},
                    .accept_rules = true,
                    .accept_channels = true});
}

Publisher Samples(Node& node, std::string_view channel) {
  return Must(node.Advertise(channel, SampleSchema(), {.allow_blocking = true}));
}

void PublishRange(Publisher& publisher, int64_t from, int64_t to, size_t pad_bytes) {
  for (int64_t n = from; n < to; ++n) {
    ASSERT_OK(publisher.Publish(Sample(n, pad_bytes), {.timeout = kPatience}));
  }
}

std::string NextItem(Subscription& subscription) {
  const absl::StatusOr<Item> item = subscription.Next(kPatience);
  return item.ok() ? Spell(*item) : Cat("failed: no item: ", item.status().ToString());
}

std::vector<std::string> ReadToEnd(Subscription& subscription) {
  std::vector<std::string> items;
  do {
    items.push_back(NextItem(subscription));
  } while (items.back() != "end" && !items.back().starts_with("failed"));
  return items;
}

Counters ChannelCounters(Node& node, std::string_view channel) {
  const NodeStats stats = Must(node.Stats());
  for (const ChannelStats& each : stats.channels) {
    if (each.name == channel) return each.counters;
  }
  ADD_FAILURE() << "no statistics for " << channel;
  return {};
}

}  // namespace dquob
