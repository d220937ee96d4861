// What the product's sides have in common.
#ifndef DQUOB_BENCH_HARNESS_PRODUCT_H_
#define DQUOB_BENCH_HARNESS_PRODUCT_H_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/item.h"
#include "dquob/node.h"

namespace dquob::bench {

// A node that listens on loopback as it would on a network.
inline NodeOptions OnTcp(NodeOptions options = {}) {
  options.listen = {kAnyLoopbackPort};
  options.shared_memory = false;
  return options;
}

inline Publisher AdvertiseBlocks(Node& node, std::string_view channel) {
  return Must(node.Advertise(channel, BlockSchema(), {.allow_blocking = true}));
}

inline std::string SelectPassing(std::string_view channel, size_t pass_percent) {
  return Cat("SELECT * FROM ", channel, " WHERE ticket < ", pass_percent);
}

// The event that Subscription::Next gave. Anything else fails the run.
inline const Event& MustBeEvent(const absl::StatusOr<Item>& item) {
  Must(item.status());
  if (item->event() != nullptr) return *item->event();
  if (item->gap() != nullptr) Fail(item->gap()->ToString());
  Fail(item->end() != nullptr ? Cat("the stream ended early: ", item->end()->status.ToString())
                              : "progress came unasked");
}

inline void MustEnd(Subscription& subscription) {
  const Item item = Must(subscription.Next());
  if (item.end() == nullptr) Fail("the stream went on after its last event");
  Must(item.end()->status);
}

// The consuming half of a stream: subscribes to the node that ProduceBlocks names.
inline void ConsumeBlocks(Node node, std::string_view query, Placement placement,
                          const Link& producer) {
  Subscription blocks =
      Must(node.Subscribe(query, {.from = {producer.Receive()}, .placement = placement}));
  producer.Send("subscribed");
  for (Consumer consumer(producer); !consumer.done();) {
    consumer.Take(*MustBeEvent(blocks.Next()).As<Block>());
  }
  MustEnd(blocks);
  Must(node.Shutdown());
}

// The producing half. Publishes what `prepare` makes of each event, as the channel `blocks`.
template <typename Prepare = std::identity>
Numbers ProduceBlocks(const Settings& settings, const Pool& pool, size_t pass_percent, Node node,
                      Peer& consumer, Prepare prepare = {}) {
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  consumer.link().Send(node.endpoints().front());
  consumer.link().Receive();
  const auto send = [&](const Buffer& event) { Must(blocks.Publish(prepare(event))); };
  Numbers figures = Produce(settings, pool, pass_percent, consumer.link(), send, [] {});
  Must(blocks.Close());
  consumer.Join();
  return figures;
}

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_PRODUCT_H_
