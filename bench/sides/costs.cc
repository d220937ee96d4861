// What running costs apart from speed: latency at a steady rate, processor time at rest, memory.
#include <sys/resource.h>

#include <chrono>
#include <cstddef>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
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

void SleepFor(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

// Of this process so far. getrusage's figure would include the program that started it.
double PeakBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  Fail("/proc/self/status has no VmHWM");
}

// What this process has used so far.
struct Usage {
  static Usage Now() {
    rusage usage{};
    MustCall(getrusage(RUSAGE_SELF, &usage), "getrusage");
    const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
    return {seconds(usage.ru_utime) + seconds(usage.ru_stime), static_cast<double>(usage.ru_nvcsw)};
  }

  double cpu_seconds = 0;
  double sleeps = 0;
};

Numbers Paced(const Settings& settings) {
  const size_t rate = settings["rate"];
  const auto timed = static_cast<size_t>(settings.seconds() * rate);
  if (timed == 0) Fail("the run needs at least one event");
  const size_t warm_up = timed / 5;
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Node node = Must(Node::Create());
    Subscription blocks = Must(node.Subscribe(link.Receive(), SelectPassing("blocks", 100)));
    std::vector<double> arrivals(warm_up + timed);
    link.Send("subscribed");
    Tally tally;
    for (double& arrival : arrivals) {
      tally.Add(Digest(*MustBeEvent(blocks.Next()).As<Block>()));
      arrival = NowSeconds();
    }
    MustEnd(blocks);
    link.SendValue(tally);
    for (const double arrival : arrivals) link.SendValue(arrival);
    Must(node.Shutdown());
  });

  const Pool pool = Pool::ForStream(settings["bytes"]);
  Node node = Must(Node::Create(OnTcp()));
  Publisher blocks = AdvertiseBlocks(node, "blocks");
  peer.link().Send(node.endpoints().front());
  peer.link().Receive();
  std::vector<double> times(warm_up + timed);
  Tally sent;
  double due = NowSeconds();
  for (double& time : times) {
    const Buffer& event = pool.events[sent.count % pool.events.size()];
    sent.Add(Digest(BlockOf(event)));
    due += 1.0 / rate;
    SleepFor(due - NowSeconds());
    time = NowSeconds();
    Must(blocks.Publish(event));
  }
  Must(blocks.Close());
  peer.link().ReceiveValue<Tally>().MustEqual(sent);
  for (double& time : times) time = peer.link().ReceiveValue<double>() - time;
  peer.Join();
  return Latencies({times.begin() + warm_up, times.end()});
}

std::vector<Publisher> AdvertiseMany(Node& node, size_t channels) {
  if (channels == 0) Fail("channels is at least 1");
  std::vector<Publisher> publishers;
  while (publishers.size() < channels) {
    publishers.push_back(AdvertiseBlocks(node, Cat("blocks_", publishers.size())));
  }
  return publishers;
}

// What this process uses in each second while its caller sleeps.
Usage UsageAtRest(const Settings& settings) {
  const double start = NowSeconds();
  const Usage before = Usage::Now();
  SleepFor(settings.seconds());
  const Usage after = Usage::Now();
  const double seconds = NowSeconds() - start;
  return {(after.cpu_seconds - before.cpu_seconds) / seconds,
          (after.sleeps - before.sleeps - 1) / seconds};
}

// Each channel carries an event before the rest and one after, to show that its rule is at work.
Numbers Idle(const Settings& settings) {
  const size_t channels = settings["channels"];
  const Pool pool(kSmallBytes, 1);
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Node node = Must(Node::Create());
    const std::string endpoint = link.Receive();
    std::vector<Subscription> rules;
    for (size_t i = 0; i < channels; ++i) {
      rules.push_back(Must(node.Subscribe(endpoint, Cat("SELECT * FROM forward_", i))));
    }
    const auto read_each = [&] {
      link.Send("reading");
      for (Subscription& rule : rules) {
        if (Digest(*MustBeEvent(rule.Next()).As<Block>()) != Digest(BlockOf(pool.last))) {
          Fail("a rule gave the wrong event");
        }
      }
      link.Send("read");
    };
    read_each();
    link.SendValue(UsageAtRest(settings));
    read_each();
    link.SendValue(PeakBytes());
    link.Receive();
  });

  Node node = Must(Node::Create(OnTcp()));
  std::vector<Publisher> publishers = AdvertiseMany(node, channels);
  for (size_t i = 0; i < channels; ++i) {
    Must(node.Deploy(Cat("CREATE RULE forward_", i, " IF ", SelectPassing(Cat("blocks_", i), 50))));
  }
  peer.link().Send(node.endpoints().front());
  const auto publish_each = [&] {
    peer.link().Receive();
    for (Publisher& publisher : publishers) Must(publisher.Publish(pool.last));
    peer.link().Receive();
  };
  publish_each();
  const Usage producer = UsageAtRest(settings);
  const auto consumer = peer.link().ReceiveValue<Usage>();
  publish_each();
  const auto consumer_bytes = peer.link().ReceiveValue<double>();
  peer.link().Send("done");
  peer.Join();
  return {{"producer_cpu", producer.cpu_seconds}, {"producer_wakes_per_s", producer.sleeps},
          {"consumer_cpu", consumer.cpu_seconds}, {"consumer_wakes_per_s", consumer.sleeps},
          {"producer_bytes", PeakBytes()},        {"consumer_bytes", consumer_bytes}};
}

// Each subscriber is a node, and subscribes to every channel.
void ReadJob(const Settings& settings, const Link& link) {
  const std::string endpoint = link.Receive();
  const size_t channels = settings["channels"];
  std::vector<Node> nodes;
  std::vector<std::vector<Subscription>> by_channel(channels);
  while (nodes.size() < settings["subscribers"]) {
    Node& node = nodes.emplace_back(Must(Node::Create()));
    for (size_t i = 0; i < channels; ++i) {
      by_channel[i].push_back(
          Must(node.Subscribe(endpoint, SelectPassing(Cat("blocks_", i), 100))));
    }
  }
  link.Send("subscribed");
  std::vector<Tally> tallies(nodes.size());
  for (size_t event = 0, events = settings["events"]; event < events; ++event) {
    std::vector<Subscription>& readers = by_channel[event % channels];
    for (size_t i = 0; i < readers.size(); ++i) {
      tallies[i].Add(Digest(*MustBeEvent(readers[i].Next()).As<Block>()));
    }
  }
  link.SendValue(PhaseReport{NowSeconds(), tallies.front()});
  for (const Tally& tally : tallies) tally.MustEqual(tallies.front());
  for (std::vector<Subscription>& readers : by_channel) {
    for (Subscription& reader : readers) MustEnd(reader);
  }
  link.SendValue(PeakBytes());
}

Numbers Job(const Settings& settings) {
  if (settings["subscribers"] == 0) Fail("subscribers is at least 1");
  RaiseDescriptorLimit();
  Peer peer(Peer::In::kProcess, [&](const Link& link) { ReadJob(settings, link); });

  const Pool pool = Pool::ForStream(settings["bytes"]);
  const size_t events = settings["events"];
  Tally sent;
  while (sent.count < events) {
    sent.Add(Digest(BlockOf(pool.events[sent.count % pool.events.size()])));
  }

  const double begin = NowSeconds();
  Node node = Must(Node::Create(OnTcp()));
  std::vector<Publisher> publishers = AdvertiseMany(node, settings["channels"]);
  peer.link().Send(node.endpoints().front());
  peer.link().Receive();
  const double start = NowSeconds();
  for (size_t i = 0; i < events; ++i) {
    Must(publishers[i % publishers.size()].Publish(pool.events[i % pool.events.size()]));
  }
  const auto report = peer.link().ReceiveValue<PhaseReport>();
  report.tally.MustEqual(sent);
  for (Publisher& publisher : publishers) Must(publisher.Close());

  Numbers figures = Rates(events, pool.event_bytes(), report.end_seconds - start);
  figures["set_up_seconds"] = start - begin;
  figures["consumer_bytes"] = peer.link().ReceiveValue<double>();
  figures["producer_bytes"] = PeakBytes();
  figures["pool_bytes"] = (pool.events.size() + 1) * pool.event_bytes();
  peer.Join();
  return figures;
}

const Registration kPaced({"dquob_paced",
                           "The time from Publish until Next, at `rate` events a second",
                           {{"bytes", kSmallBytes}, {"rate", 1000}},
                           Paced});
const Registration kIdle({"dquob_idle",
                          "Channels at rest, each with a rule that another process subscribes to",
                          {{"channels", 1}},
                          Idle});
const Registration kJob(
    {"dquob_job",
     "Time and peak memory for a number of events, whatever `seconds` says",
     {{"bytes", kSmallBytes}, {"events", 100'000}, {"channels", 1}, {"subscribers", 1}},
     Job});

}  // namespace
}  // namespace dquob::bench
