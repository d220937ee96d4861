// Forwarding rules: each reads a channel of its own, and has a subscriber of its own.
#include <cstddef>
#include <string>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

// Gives each of its members in turn. The producer and the consumer go round in the same order.
template <typename T>
struct Rota {
  T& Next() {
    T& member = members[turn];
    if (++turn == members.size()) turn = 0;
    return member;
  }

  std::vector<T> members;
  size_t turn = 0;
};

Rota<Publisher> DeployRules(Node& node, size_t streams) {
  if (streams == 0) Fail("streams is at least 1");
  Rota<Publisher> channels;
  for (size_t i = 0; i < streams; ++i) {
    const std::string channel = Cat("blocks_", i);
    channels.members.push_back(AdvertiseBlocks(node, channel));
    Must(node.Deploy(Cat("CREATE RULE forward_", i, " IF ", SelectPassing(channel, 100))));
  }
  return channels;
}

void ReadRules(Node& node, size_t streams, const SubscribeOptions& options, const Link& link) {
  Rota<Subscription> rules;
  for (size_t i = 0; i < streams; ++i) {
    rules.members.push_back(Must(node.Subscribe(Cat("SELECT * FROM forward_", i), options)));
  }
  link.Send("subscribed");
  for (Consumer consumer(link); !consumer.done();) {
    consumer.Take(*MustBeEvent(rules.Next().Next()).As<Block>());
  }
  for (Subscription& rule : rules.members) MustEnd(rule);
}

Numbers Feed(const Settings& settings, Rota<Publisher>& channels, Peer& reader) {
  const Pool pool = Pool::ForStream(settings["bytes"]);
  reader.link().Receive();
  const auto send = [&](const Buffer& event) { Must(channels.Next().Publish(event)); };
  Numbers figures = Produce(settings, pool, 100, reader.link(), send, [] {});
  for (Publisher& channel : channels.members) Must(channel.Close());
  reader.Join();
  return figures;
}

Numbers InProcess(const Settings& settings) {
  Node node = Must(Node::Create());
  Rota<Publisher> channels = DeployRules(node, settings["streams"]);
  Peer reader(Peer::In::kThread,
              [&](const Link& link) { ReadRules(node, settings["streams"], {}, link); });
  return Feed(settings, channels, reader);
}

Numbers OverTcp(const Settings& settings) {
  Peer reader(Peer::In::kProcess, [&](const Link& link) {
    Node node = Must(Node::Create());
    ReadRules(node, settings["streams"], {.from = {link.Receive()}}, link);
    Must(node.Shutdown());
  });
  Node node = Must(Node::Create(OnTcp()));
  Rota<Publisher> channels = DeployRules(node, settings["streams"]);
  reader.link().Send(node.endpoints().front());
  return Feed(settings, channels, reader);
}

const Registration kInProcess({"dquob_rules_local",
                               "Channels with a forwarding rule on each, read by another thread",
                               {{"bytes", kSmallBytes}, {"streams", 1}},
                               InProcess});
const Registration kOverTcp({"dquob_rules",
                             "Channels with a forwarding rule on each, read by another process",
                             {{"bytes", kSmallBytes}, {"streams", 1}},
                             OverTcp});

}  // namespace
}  // namespace dquob::bench
