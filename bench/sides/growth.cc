// What a node's work costs as its rules, channels, subscriptions and producers grow in number, and
// as one query grows in width.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ctime>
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

double ProcessorSeconds() {
  timespec time{};
  MustCall(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time), "clock_gettime");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

// The measured node is alone in this process. Whatever talks to it is in the peer's.
Node Measured(const Peer& peer) {
  Node node = Must(Node::Create(OnTcp({.accept_rules = true, .accept_channels = true})));
  peer.link().Send(node.endpoints().front());
  return node;
}

[[noreturn]] void FinishSince(double start, const Peer& peer) {
  const double seconds = ProcessorSeconds() - start;
  peer.Freeze();
  Finish({{"processor_ns", seconds * 1e9}});
}

std::string OfOneStep(size_t step) {
  return Cat("SELECT * FROM blocks WHERE ticket >= 0 AND species <> ",
             -1 - static_cast<int64_t>(step));
}

Numbers AddRules(const Settings& settings) {
  const size_t count = settings["count"];
  const Peer peer(Peer::In::kProcess, [&](const Link& link) {
    const std::string endpoint = link.Receive();
    Node admin = Must(Node::Create());
    link.Receive();
    for (size_t i = 0; i < count; ++i) {
      Must(admin.Deploy(Cat("CREATE RULE r", i, " IF ", OfOneStep(i)),
                        {.target = {.endpoint = endpoint}}));
    }
    link.Send("deployed");
    link.Receive();
  });
  Node node = Measured(peer);
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  const double start = ProcessorSeconds();
  peer.link().Send("go");
  peer.link().Receive();
  Subscription last = Must(node.Subscribe(Cat("SELECT * FROM r", count - 1)));
  Must(blocks.Publish(Pool(kSmallBytes, 1).events[0]));
  MustBeEvent(last.Next());
  FinishSince(start, peer);
}

Numbers AddChannels(const Settings& settings) {
  const size_t count = settings["count"];
  const Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Node relay = Must(Node::Create({.upstreams = {link.Receive()}}));
    const Subscription first = Must(relay.Subscribe("SELECT * FROM first"));
    link.Send("connected");
    const Subscription last = Must(
        relay.Subscribe(Cat("SELECT * FROM c", count - 1), {.timeout = absl::InfiniteDuration()}));
    const std::vector<ChannelInfo> heard = Must(relay.Channels());
    link.SendValue<size_t>(
        std::ranges::count_if(heard, [](const ChannelInfo& one) { return one.name[0] == 'c'; }));
    link.Receive();
  });
  Node node = Measured(peer);
  std::vector<Publisher> channels;
  channels.push_back(AdvertiseBlocks(node, "first"));
  peer.link().Receive();
  const double start = ProcessorSeconds();
  for (size_t i = 0; i < count; ++i) channels.push_back(AdvertiseBlocks(node, Cat("c", i)));
  if (peer.link().ReceiveValue<size_t>() != count) Fail("the relay has not heard of every channel");
  FinishSince(start, peer);
}

Numbers AddSubscriptions(const Settings& settings) {
  const size_t count = settings["count"];
  const Peer peer(Peer::In::kProcess, [&](const Link& link) {
    const std::string endpoint = link.Receive();
    Node sink = Must(Node::Create());
    link.Receive();
    std::vector<Subscription> all;
    all.reserve(count);
    for (size_t i = 0; i < count; ++i) all.push_back(Must(sink.Subscribe(endpoint, OfOneStep(i))));
    for (Subscription& each : all) MustBeEvent(each.Next());
    link.Send("read");
    link.Receive();
  });
  Node node = Measured(peer);
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  const double start = ProcessorSeconds();
  peer.link().Send("go");
  Must(blocks.WaitForSubscribers(count));
  Must(blocks.Publish(Pool(kSmallBytes, 1).events[0]));
  peer.link().Receive();
  FinishSince(start, peer);
}

// Every producer gives an event and its progress for each step.
Numbers AddProducers(const Settings& settings) {
  const size_t count = settings["count"];
  const auto steps = static_cast<int64_t>(settings["steps"]);
  RaiseDescriptorLimit();
  const Peer peer(Peer::In::kProcess, [&](const Link& link) {
    const ChannelOptions options{.allow_blocking = true,
                                 .own_clock = true,
                                 .to = link.Receive(),
                                 .timeout = absl::InfiniteDuration()};
    std::vector<Node> nodes;
    std::vector<Publisher> producers;
    nodes.reserve(count);
    producers.reserve(count);
    for (size_t i = 0; i < count; ++i) nodes.push_back(Must(Node::Create({.workers = 0})));
    link.Send("ready");
    for (Node& node : nodes)
      producers.push_back(Must(node.Advertise("blocks", BlockSchema(), options)));
    link.Receive();
    const Pool pool(kSmallBytes, 1);
    for (int64_t step = 0; step < steps; ++step) {
      for (Publisher& each : producers)
        Must(each.Publish(pool.events[0], {.time_ns = step, .step = step}));
    }
    for (Publisher& each : producers) Must(each.Advance({steps, steps}));
    link.Receive();
  });
  Node node = Measured(peer);
  peer.link().Receive();
  const double start = ProcessorSeconds();
  Subscription counts =
      Must(node.Subscribe("SELECT count(*) AS n FROM blocks GROUP BY TUMBLE(1 STEPS)"));
  peer.link().Send("go");
  for (int64_t step = 0; step < steps; ++step) {
    const absl::StatusOr<Item> item = counts.Next();
    if (Must(MustBeEvent(item).record["n"].Get<uint64_t>()) != count) Fail("a step is incomplete");
  }
  FinishSince(start, peer);
}

// Only the calls of Publish are timed. The results are read between two bursts.
Numbers PublishBesideAQuery(const Settings& settings) {
  const size_t branches = settings["branches"];
  std::string query = "SELECT * FROM blocks";
  for (size_t i = 1; i < branches; ++i) query += Cat(" UNION ALL ", OfOneStep(i));
  Node node = Must(Node::Create());
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  Subscription results = Must(node.Subscribe(query));
  const Pool pool = Pool::ForStream(kSmallBytes);
  uint64_t events = 0;
  double seconds = 0;
  const double until = NowSeconds() + settings.seconds();
  for (int burst = 0; burst < 2 || NowSeconds() < until; ++burst) {
    const double start = NowSeconds();
    for (const Buffer& event : pool.events) Must(blocks.Publish(event.bytes()));
    if (burst > 0) {
      seconds += NowSeconds() - start;
      events += pool.events.size();
    }
    for (const Buffer& event : pool.events) {
      for (size_t i = 0; i < branches; ++i) {
        const absl::StatusOr<Item> item = results.Next();
        if (Digest(*MustBeEvent(item).As<Block>()) != Digest(BlockOf(event)))
          Fail("a result is wrong");
      }
    }
  }
  Must(blocks.Close());
  MustEnd(results);
  return Rates(events, kSmallBytes, seconds);
}

const Registration kAddRules(
    {"dquob_add_rules", "Another node deploys rules, one by one", {{"count", 1000}}, AddRules});
const Registration kAddChannels({"dquob_add_channels",
                                 "Advertising channels one by one, beside a relay",
                                 {{"count", 1000}},
                                 AddChannels});
const Registration kAddSubscriptions({"dquob_add_subscriptions",
                                      "Another node subscribes, again and again",
                                      {{"count", 1000}},
                                      AddSubscriptions});
const Registration kAddProducers({"dquob_add_producers",
                                  "Many nodes push into one channel, and a window counts each step",
                                  {{"count", 100}, {"steps", 100}},
                                  AddProducers});
const Registration kWideQuery(
    {"dquob_wide_query",
     "Publishing beside one UNION ALL, each of whose branches takes every event",
     {{"branches", 1000}},
     PublishBesideAQuery});

}  // namespace
}  // namespace dquob::bench
