// iceoryx: untyped publishers that block, and a process for each subscriber.
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/popo/untyped_publisher.hpp>
#include <iceoryx_posh/popo/untyped_subscriber.hpp>
#include <iceoryx_posh/popo/wait_set.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>
#include <memory>
#include <string>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/fan_out.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "bench/peers/daemon.h"

namespace dquob::bench {
namespace {

// The daemon's sockets and locks have fixed names in /tmp, so this process and its children get an
// empty one. That must be done before any thread starts.
Daemon StartRoudi(const Settings& settings) {
  MustCall(unshare(CLONE_NEWNS), "unshare");
  MustCall(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "mount");
  MustCall(mount("tmp", "/tmp", "tmpfs", 0, nullptr), "mounting /tmp");
  // Readers share chunks, so the pool needs one full queue, and the few that are in hand.
  const std::string config =
      Cat("[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = ",
          (settings["bytes"] + 63) / 32 * 32, "\ncount = ", settings["queue"] + 16, "\n");
  return {{IOX_ROUDI, "--monitoring-mode", "off", "--log-level", "warning", "--config-file"},
          config,
          "RouDi is ready"};
}

void JoinRuntime() {
  iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kError,
                                                           iox::log::LogLevelOutput::kHideLogLevel);
  iox::runtime::PoshRuntime::initRuntime(
      iox::RuntimeName_t(iox::cxx::TruncateToCapacity, Cat("bench", getpid())));
}

iox::capro::ServiceDescription Topic(const char* name) {
  return {"bench", "blocks", iox::capro::IdString_t(iox::cxx::TruncateToCapacity, name)};
}

class ChunkWriter {
 public:
  explicit ChunkWriter(const char* topic)
      : publisher_(Topic(topic), {.subscriberTooSlowPolicy =
                                      iox::popo::ConsumerTooSlowPolicy::WAIT_FOR_CONSUMER}) {}

  void Send(Bytes event, bool only_ends = false) {
    auto chunk = publisher_.loan(static_cast<uint32_t>(event.size()));
    if (chunk.has_error()) Fail("iceoryx has no chunk to lend");
    if (only_ends) {
      CopyEnds(event, chunk.value());
    } else {
      std::memcpy(chunk.value(), event.data(), event.size());
    }
    publisher_.publish(chunk.value());
  }

 private:
  iox::popo::UntypedPublisher publisher_;
};

class ChunkReader {
 public:
  // It is subscribed on return, if the topic's writer is there.
  ChunkReader(const Settings& settings, const char* topic)
      : polls_(settings["poll"] != 0),
        subscriber_(Topic(topic), {.queueCapacity = settings["queue"],
                                   .queueFullPolicy = iox::popo::QueueFullPolicy::BLOCK_PRODUCER}) {
    // A subscriber that is attached costs its publisher a notification for each event.
    if (!polls_ &&
        waits_.attachState(subscriber_, iox::popo::SubscriberState::HAS_DATA).has_error()) {
      Fail("iceoryx cannot wait for a subscriber");
    }
    while (subscriber_.getSubscriptionState() != iox::SubscribeState::SUBSCRIBED) sched_yield();
  }

  // The next event, which is valid until the next call.
  const void* Next() {
    if (held_ != nullptr) subscriber_.release(held_);
    while (true) {
      auto chunk = subscriber_.take();
      if (!chunk.has_error()) return held_ = chunk.value();
      if (polls_) {
        sched_yield();
      } else {
        waits_.wait();
      }
    }
  }

 private:
  const bool polls_;
  iox::popo::WaitSet<1> waits_;
  iox::popo::UntypedSubscriber subscriber_;
  const void* held_ = nullptr;
};

// It is killed when the run is over.
[[noreturn]] void ReadChunks(const Settings& settings, const Link& link) {
  Audience audience(link, 1);
  link.Receive();
  JoinRuntime();
  ChunkReader reader(settings, "ping");
  link.Send("subscribed");
  while (true) audience.Take(0, BlockOf(reader.Next()));
}

Numbers PublishChunks(const Settings& settings) {
  const Daemon roudi = StartRoudi(settings);
  Readers readers(settings["readers"], [&](const Link& link) { ReadChunks(settings, link); });
  const Broadcast broadcast(settings);
  JoinRuntime();
  ChunkWriter writer("ping");
  readers.Meet("offered");
  const auto send = [&, borrows = settings["borrowed"] != 0](size_t index) {
    writer.Send(broadcast.events()[index].bytes(), borrows);
  };
  const Numbers figures = broadcast.Run(readers.all(), send, [] {});
  for (const Peer* reader : readers.all()) reader->Freeze();
  Finish(figures);
}

Numbers ChunkRoundTrip(const Settings& settings) {
  const Daemon roudi = StartRoudi(settings);
  const Pool pool = Pool::ForStream(settings["bytes"]);
  const auto meet = [](const Link& link) {
    link.Send("ready");
    link.Receive();
  };
  const Peer echo(Peer::In::kProcess, [&](const Link& link) {
    JoinRuntime();
    ChunkWriter out("pong");
    meet(link);
    ChunkReader in(settings, "ping");
    meet(link);
    while (true) {
      const void* event = in.Next();
      if (Passes(BlockOf(event), 100))
        out.Send({static_cast<const uint8_t*>(event), pool.event_bytes()});
    }
  });
  JoinRuntime();
  ChunkWriter out("ping");
  meet(echo.link());
  ChunkReader in(settings, "pong");
  meet(echo.link());
  const Numbers figures = Ping(settings, pool, [&](const Buffer& event) {
    out.Send(event.bytes());
    return Digest(BlockOf(in.Next()));
  });
  echo.Freeze();
  Finish(figures);
}

const Registration kChunks(
    {"iceoryx", "Each event, or if `borrowed` its ends, copied into a loan for `readers` processes",
     LocalDefaults({{"queue", 16}, {"poll", 0}}), PublishChunks});
const Registration kChunkRoundTrip({"iceoryx_round_trip",
                                    "An event there and back, copied into a loan each way",
                                    {{"bytes", kSmallBytes}, {"queue", 16}, {"poll", 0}},
                                    ChunkRoundTrip});

}  // namespace
}  // namespace dquob::bench
