// Core NATS: a publisher, a server and a connection with many subscriptions.
#include <nats/nats.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/fan_out.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"
#include "bench/peers/daemon.h"

namespace dquob::bench {
namespace {

// A port of -1 is any free one. One large event for 200 subscriptions is 546 MB pending.
constexpr std::string_view kServerConfig = R"(
  host: 127.0.0.1
  port: -1
  max_payload: 4MB
  max_pending: 2GB
  write_deadline: "120s"
)";

void MustSucceed(natsStatus status) {
  if (status != NATS_OK) Fail(Cat("NATS: ", natsStatus_GetText(status)));
}

Daemon StartServer(const Settings& settings) {
  setenv("GOGC", Cat(settings["gogc"]).c_str(), 1);
  setenv("GOMEMLIMIT", "2GiB", 1);
  return {{NATS_SERVER, "--config"}, kServerConfig, "Server is ready"};
}

std::string UrlOf(const Daemon& server) {
  const std::string& log = server.greeting();
  const size_t start = log.find("127.0.0.1:");
  if (start == std::string::npos) Fail(Cat("nats-server gave no address:\n", log));
  return Cat("nats://", log.substr(start, log.find('\n', start) - start));
}

natsConnection* Connect(const Settings& settings, const std::string& url) {
  natsOptions* options = nullptr;
  MustSucceed(natsOptions_Create(&options));
  MustSucceed(natsOptions_SetURL(options, url.c_str()));
  MustSucceed(natsOptions_SetTimeout(options, 60'000));
  MustSucceed(natsOptions_SetAllowReconnect(options, false));
  MustSucceed(natsOptions_SetIOBufSize(options, settings["buffer_kb"] << 10));
  // One thread delivers for all subscriptions, in place of one for each.
  MustSucceed(natsOptions_UseGlobalMessageDelivery(options, true));
  const auto on_error = [](natsConnection*, natsSubscription*, natsStatus error, void*) {
    MustSucceed(error);
  };
  MustSucceed(natsOptions_SetErrorHandler(options, on_error, nullptr));
  natsConnection* connection = nullptr;
  MustSucceed(natsConnection_Connect(&connection, options));
  natsOptions_Destroy(options);
  return connection;
}

// Core NATS cuts off a slow subscriber, so the publisher bounds the deliveries in flight. Credit
// comes back through an eventfd, which costs less than it would through NATS.
class Window {
 public:
  explicit Window(const Settings& settings)
      : size_(std::max<size_t>((settings["window_mb"] << 20) / settings["bytes"], 2)),
        credit_(MustCall(eventfd(0, EFD_CLOEXEC), "eventfd")) {}

  // The publisher's side. While it waits, the client's own thread sends what is buffered.
  void Reserve(size_t deliveries) {
    while (count_ >= size_) {
      eventfd_t released = 0;
      MustCall(eventfd_read(credit_, &released), "eventfd_read");
      count_ -= released;
    }
    count_ += deliveries;
  }

  // The subscribers' side.
  void Release() {
    if (++count_ <= size_ / 4) return;
    MustCall(eventfd_write(credit_, count_), "eventfd_write");
    count_ = 0;
  }

 private:
  size_t size_;
  int credit_;
  size_t count_ = 0;  // In each process: what it has reserved, or has yet to give back.
};

enum class Filter { kAtSink, kBySubject };

// The subject holds the ticket's two digits, so that a wildcard can select 1% or 10%.
std::string SubjectOf(const Block& block) {
  return Cat("b.", block.ticket() / 10, ".", block.ticket() % 10);
}

const char* SubjectsPassing(size_t pass_percent) {
  if (pass_percent == 1) return "b.0.0";
  if (pass_percent == 10) return "b.0.*";
  if (pass_percent != 100) Fail("by subject, pass is 1, 10 or 100");
  return "b.>";
}

struct Subscriber {
  static void OnMessage(natsConnection*, natsSubscription*, natsMsg* message, void* closure) {
    const auto& self = *static_cast<const Subscriber*>(closure);
    const Block& block = BlockOf(natsMsg_GetData(message));
    if (Passes(block, self.pass_percent)) self.audience.Take(self.index, block);
    natsMsg_Destroy(message);
    self.window.Release();
  }

  Audience& audience;
  Window& window;
  size_t index;
  int pass_percent;
};

[[noreturn]] void ReadMessages(const Settings& settings, Filter filter, Window& window,
                               const Link& link) {
  Audience audience(link, settings["subscribers"]);
  natsConnection* connection = Connect(settings, link.Receive());
  const bool at_sink = filter == Filter::kAtSink;
  const char* subject = at_sink ? "b" : SubjectsPassing(settings["pass"]);
  const int wanted = at_sink ? settings["pass"] : 100;
  std::deque<Subscriber> subscribers;
  for (size_t i = 0; i < settings["subscribers"]; ++i) {
    subscribers.push_back({audience, window, i, wanted});
    natsSubscription* subscription = nullptr;
    MustSucceed(natsConnection_Subscribe(&subscription, connection, subject, Subscriber::OnMessage,
                                         &subscribers.back()));
    MustSucceed(natsSubscription_SetPendingLimits(subscription, -1, -1));
  }
  MustSucceed(natsConnection_Flush(connection));
  link.Send("subscribed");
  link.Receive();
  std::_Exit(0);
}

template <Filter kFilter>
Numbers PublishMessages(const Settings& settings) {
  Window window(settings);
  Peer audience(Peer::In::kProcess,
                [&](const Link& link) { ReadMessages(settings, kFilter, window, link); });
  const Daemon server = StartServer(settings);
  const std::string url = UrlOf(server);
  audience.link().Send(url);
  natsConnection* connection = Connect(settings, url);

  struct Message {
    std::string subject;
    Bytes bytes;
    size_t deliveries;
  };
  const Broadcast broadcast(settings);
  std::vector<Message> messages;
  for (const Buffer& event : broadcast.events()) {
    const bool at_sink = kFilter == Filter::kAtSink;
    const bool delivered = at_sink || Passes(BlockOf(event), settings["pass"]);
    messages.push_back({at_sink ? "b" : SubjectOf(BlockOf(event)), event.bytes(),
                        delivered ? settings["subscribers"] : 0});
  }
  audience.link().Receive();

  const auto flush = [&] { MustSucceed(natsConnection_FlushTimeout(connection, 120'000)); };
  const auto send = [&](size_t index) {
    const Message& message = messages[index];
    if (message.deliveries > 0) window.Reserve(message.deliveries);
    MustSucceed(natsConnection_Publish(connection, message.subject.c_str(), message.bytes.data(),
                                       message.bytes.size()));
  };
  Numbers figures = broadcast.Run({&audience}, send, flush);
  audience.link().Send("done");
  audience.Join();
  natsConnection_Destroy(connection);
  return figures;
}

const Numbers kDefaults = FanOutDefaults({{"window_mb", 16}, {"buffer_kb", 32}, {"gogc", 100}});

const Registration kAtSink({"nats", "Core NATS, with a hand-written filter in each subscriber",
                            kDefaults, PublishMessages<Filter::kAtSink>});
const Registration kBySubject({"nats_by_subject", "Core NATS, with the ticket in the subject",
                               kDefaults, PublishMessages<Filter::kBySubject>});

}  // namespace
}  // namespace dquob::bench
