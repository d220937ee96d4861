// A filtered channel with many subscriptions, from one node or from several processes, to set
// beside the peers.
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

// An abstract socket leaves no file behind.
std::string LocalEndpoint() { return Cat("ipc://@dquob_bench.", getpid()); }

void ReadFanOut(const Settings& settings, size_t subscribers, const Link& link) {
  Audience audience(link, subscribers);
  Node node = Must(Node::Create());
  const std::string endpoint = link.Receive();
  std::vector<Subscription> subscriptions;
  while (subscriptions.size() < subscribers) {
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
  Peer audience(Peer::In::kProcess,
                [&](const Link& link) { ReadFanOut(settings, settings["subscribers"], link); });
  const Broadcast broadcast(settings);
  Node node =
      Must(Node::Create(settings["ipc"] != 0 ? NodeOptions{.listen = {LocalEndpoint()}} : OnTcp()));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  audience.link().Send(node.endpoints().front());
  audience.link().Receive();
  const auto send = [&](size_t index) { Must(blocks.Publish(broadcast.events()[index])); };
  Numbers figures = broadcast.Run({&audience}, send, [] {});
  Must(blocks.Close());
  audience.Join();
  return figures;
}

// Each event is copied in, unless it is `borrowed`.
Numbers ToProcesses(const Settings& settings) {
  const Readers readers(settings["readers"],
                        [&](const Link& link) { ReadFanOut(settings, 1, link); });
  const Broadcast broadcast(settings);
  Node node = Must(Node::Create({.listen = {LocalEndpoint()}}));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  readers.Meet(node.endpoints().front());
  const auto send = [&, borrows = settings["borrowed"] != 0](size_t index) {
    const Bytes event = broadcast.events()[index].bytes();
    if (!borrows) return Must(blocks.Publish(event));
    Loan loan = blocks.Borrow(event.size());
    CopyEnds(event, loan.bytes.data());
    Must(blocks.Publish(Buffer(std::move(loan.owner), loan.bytes)));
  };
  Numbers figures = broadcast.Run(readers.all(), send, [] {});
  Must(blocks.Close());
  Must(node.Drain());
  return figures;
}

const Registration kLocal({"dquob_local",
                           "A channel with `readers` subscribers, each in a process of its own",
                           LocalDefaults({}), ToProcesses});
const Registration kFanOut(
    {"dquob_fan_out",
     "A channel with `subscribers` subscriptions, over TCP or, with `ipc`, shared memory",
     FanOutDefaults({{"ipc", 0}}), FanOut});

}  // namespace
}  // namespace dquob::bench
