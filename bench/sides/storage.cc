// The side `dquob` again, through a relay or through JetStream.
#include <string>
#include <thread>

#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

// Is told an endpoint, and takes the events that pass from there.
void ConsumeFrom(const Link& link, const std::string& query) {
  Node node = Must(Node::Create());
  const SubscribeOptions options{
      .from = {link.Receive()}, .placement = Placement::kRelay, .timeout = absl::Seconds(60)};
  Subscription blocks = Must(node.Subscribe(query, options));
  link.Send("subscribed");
  for (Consumer consumer(link); !consumer.done();) {
    consumer.Take(*MustBeEvent(blocks.Next()).As<Block>());
  }
  MustEnd(blocks);
  Must(node.Shutdown());
}

Numbers ProduceFor(const Settings& settings, Publisher& blocks, Peer& consumer,
                   const std::string& endpoint) {
  const Pool pool = Pool::ForStream(settings["bytes"], settings["pass"]);
  consumer.link().Send(endpoint);
  consumer.link().Receive();
  Numbers figures = Produce(
      settings, pool, settings["pass"], consumer.link(),
      [&](const Buffer& event) { Must(blocks.Publish(event)); }, [] {});
  Must(blocks.Close());
  consumer.Join();
  return figures;
}

Numbers Relayed(const Settings& settings) {
  const std::string query = SelectPassing("blocks", settings["pass"]);
  Peer consumer(Peer::In::kProcess, [&](const Link& link) { ConsumeFrom(link, query); });
  Peer relay(Peer::In::kProcess, [](const Link& link) {
    const Node node = Must(Node::Create(OnTcp({.upstreams = {link.Receive()}})));
    link.Send(node.endpoints().front());
    link.Receive();
  });
  Node node = Must(Node::Create(OnTcp()));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  relay.link().Send(node.endpoints().front());
  Numbers figures = ProduceFor(settings, blocks, consumer, relay.link().Receive());
  relay.link().Send("done");
  return figures;
}

Numbers Stored(const Settings& settings) {
  enum Worker : size_t { kNone, kInGroup, kWithPartition };
  if (settings["port"] == 0) Fail("port= must be that of a NATS server on 127.0.0.1");
  const std::string nats = Cat("nats://127.0.0.1:", settings["port"]);
  const StoreOptions store{.replicas = static_cast<uint32_t>(settings["replicas"])};
  const std::string select = SelectPassing("blocks", settings["pass"]);
  const size_t kind = settings["worker"];

  Peer consumer(Peer::In::kProcess, [&](const Link& link) {
    ConsumeFrom(link, kind == kNone ? select : "SELECT * FROM passed");
  });
  Peer worker(Peer::In::kProcess, [&](const Link& link) {
    Node node = Must(Node::Create());
    std::thread work([&] {
      if (kind == kNone) return;
      const absl::Status stopped =
          node.Work(Cat("CREATE VIEW passed AS ", select),
                    {.from = {nats}, .group = kind == kInGroup ? "all" : "", .store = store});
      if (!absl::IsCancelled(stopped)) Must(stopped);
    });
    link.Receive();
    Must(node.Shutdown());
    work.join();
  });
  Node node = Must(Node::Create());
  Publisher blocks = Must(node.Advertise(
      "blocks", BlockSchema(),
      {.allow_blocking = true, .to = nats, .timeout = absl::Seconds(60), .store = store}));
  Numbers figures = ProduceFor(settings, blocks, consumer, nats);
  worker.link().Send("done");
  return figures;
}

const Registration kRelayed({"dquob_relayed",
                             "The side dquob through a relay, which is a third process",
                             {{"bytes", kSmallBytes}, {"pass", 100}},
                             Relayed});
const Registration kStored(
    {"dquob_stored",
     "The same through an empty JetStream at `port`; `worker` 1 adds one in a group, and 2 one "
     "with "
     "a partition",
     {{"bytes", kSmallBytes}, {"pass", 100}, {"port", 0}, {"replicas", 1}, {"worker", 0}},
     Stored});

}  // namespace
}  // namespace dquob::bench
