// A filtered channel between two nodes.
#include <cstddef>
#include <utility>

#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

// For nodes that listen, connect or do both. With `curve` all have one key, and otherwise none.
struct Keys {
  explicit Keys(const Settings& settings) {
    if (settings["curve"] == 0) return;
    const KeyPair key = Must(KeyPair::Generate());
    listens = {.key = key, .allow = {{Role::kSubscribe, key.public_key()}}};
    connects = {.key = key, .server_keys = {{"", key.public_key()}}};
    both = listens;
    both.server_keys = connects.server_keys;
  }

  Security listens;
  Security connects;
  Security both;
};

// Builds the event afresh, as a producer must whose array lies elsewhere.
Buffer Rebuilt(const Buffer& event) {
  const Block& b = BlockOf(event);
  flatbuffers::FlatBufferBuilder builder(event.bytes().size() + 64);
  const auto values = builder.CreateVector(ValuesOf(b).data(), ValuesOf(b).size());
  builder.Finish(CreateBlock(builder, b.timestep(), b.ticket(), b.species(), b.level_min(),
                             b.level_max(), b.lat_min(), b.lat_max(), b.lon_min(), b.lon_max(),
                             b.quality(), values));
  return Buffer::Own(builder.Release());
}

template <bool kRebuilds>
Numbers Stream(const Settings& settings) {
  const size_t pass = settings["pass"];
  const Keys keys(settings);
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    ConsumeBlocks(Must(Node::Create({.security = keys.connects})), SelectPassing("blocks", pass),
                  Placement::kAuto, link);
  });
  const Pool pool = Pool::ForStream(settings["bytes"], pass);
  Node node = Must(Node::Create(OnTcp({.security = keys.listens})));
  if (kRebuilds) return ProduceBlocks(settings, pool, pass, std::move(node), peer, Rebuilt);
  return ProduceBlocks(settings, pool, pass, std::move(node), peer);
}

// One end of a round trip: it publishes one channel, and subscribes to the other end's.
struct Terminal {
  Terminal(const Link& link, const Settings& settings, const Keys& keys, const char* writes,
           const char* reads)
      : node(Must(Node::Create({.listen = {kAnyLoopbackPort},
                                .security = keys.both,
                                .shared_memory = settings["local"] != 0}))),
        out(AdvertiseBlocks(node, writes)),
        in(Meet(link, reads)) {
    Must(out.WaitForSubscribers(1));
  }

  Subscription Meet(const Link& link, const char* reads) {
    link.Send(node.endpoints().front());
    return Must(node.Subscribe(link.Receive(), SelectPassing(reads, 100)));
  }

  Node node;
  Publisher out;
  Subscription in;
};

Numbers RoundTrip(const Settings& settings) {
  const Keys keys(settings);
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Terminal echo(link, settings, keys, "pong", "ping");
    for (bool last = false; !last;) {
      const absl::StatusOr<Item> item = echo.in.Next();
      const Event& event = MustBeEvent(item);
      Must(echo.out.Publish(event.record));
      last = IsLast(*event.As<Block>());
    }
    link.Receive();
  });

  const Pool pool = Pool::ForStream(settings["bytes"]);
  Terminal origin(peer.link(), settings, keys, "ping", "pong");
  Numbers figures = Ping(settings, pool, [&](const Buffer& event) {
    Must(origin.out.Publish(event));
    return Digest(*MustBeEvent(origin.in.Next()).As<Block>());
  });
  peer.link().Send("done");
  peer.Join();
  return figures;
}

const Registration kStream({"dquob",
                            "A channel, with a query that `pass` percent of the events meet",
                            {{"bytes", kSmallBytes}, {"pass", 100}, {"curve", 0}},
                            Stream<false>});
const Registration kCopyingStream(
    {"dquob_copying",
     "The same, with each event built from an array as it is published",
     {{"bytes", kSmallBytes}, {"pass", 100}, {"curve", 0}},
     Stream<true>});
const Registration kRoundTrip(
    {"dquob_round_trip",
     "An event there and back, through a query each way, on TCP unless `local`",
     {{"bytes", kSmallBytes}, {"curve", 0}, {"local", 0}},
     RoundTrip});

}  // namespace
}  // namespace dquob::bench
