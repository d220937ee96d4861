// A filtered channel with many subscriptions from one node, to set beside the peers.
#include "bench/harness/fan_out.h"

#include <unistd.h>

#include <cstddef>
#include <string>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

void ReadFanOut(const Settings& settings, const Link& link) {
  Audience audience(link, settings["subscribers"]);
  Node node = Must(Node::Create());
  const std::string endpoint = link.Receive();
  std::vector<Subscription> subscriptions;
  while (subscriptions.size() < settings["subscribers"]) {
    subscriptions.push_back(
        Must(node.Subscribe(endpoint, SelectPassing("blocks", settings["pass"]))));
  }
  link.Send("subscribed");
  while (true) {
    const absl::StatusOr<Item> first = subscriptions.front().Next();
    if (first.ok() && first->end() != nullptr) break;
    audience.Take(0, *MustBeEvent(first).As<Block>());
    for (size_t i = 1; i < subscriptions.size(); ++i) {
      audience.Take(i, *MustBeEvent(subscriptions[i].Next()).As<Block>());
    }
  }
  for (Subscription& subscription : subscriptions) MustEnd(subscription);
  Must(node.Shutdown());
}

Numbers FanOut(const Settings& settings) {
  Peer audience(Peer::In::kProcess, [&](const Link& link) { ReadFanOut(settings, link); });
  const Broadcast broadcast(settings);
  // An abstract socket leaves no file behind.
  const std::string ipc = Cat("ipc://@dquob_bench.", getpid());
  Node node = Must(Node::Create({.listen = {settings["ipc"] != 0 ? ipc : kAnyLoopbackPort}}));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  audience.link().Send(node.endpoints().front());
  audience.link().Receive();
  const auto send = [&](size_t index) { Must(blocks.Publish(broadcast.events()[index])); };
  Numbers figures = broadcast.Run(audience, send, [] {});
  Must(blocks.Close());
  audience.Join();
  return figures;
}

const Registration kFanOut({"dquob_fan_out",
                            "A channel with `subscribers` subscriptions, over TCP or `ipc`",
                            FanOutDefaults({{"ipc", 0}}), FanOut});

}  // namespace
}  // namespace dquob::bench
