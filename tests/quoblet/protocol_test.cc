// A node against a peer that is written by hand, and does not always behave.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>

#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "channels/session/socket.h"
#include "channels/wire/control.h"
#include "channels/wire/sender.h"
#include "channels/zmq/zmq_socket.h"
#include "dquob/node.h"
#include "quoblet/protocol/messages.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

class Peer {
 public:
  explicit Peer(const Node& node) : socket_(Must(ZmqTransport().Dial(EndpointOf(node), {}))) {
    Await([](const wire::MessageT& message) { return message.welcome != nullptr; });
  }

  void Send(const Frame& frame) { ASSERT_TRUE(socket_->Send("", {&frame, 1})); }

  void Hello(uint32_t version = kProtocolVersion) {
    wire::MessageT message;
    message.hello = std::make_unique<wire::HelloT>();
    message.hello->version = version;
    message.hello->node_name = "by hand";
    message.hello->lease_ms = 60'000;
    Send(EncodeControl(message));
  }

  absl::Status Ask(wire::RequestT request, uint64_t id) {
    wire::MessageT message;
    message.request = std::make_unique<wire::RequestT>(std::move(request));
    message.request->id = id;
    Send(EncodeControl(message));
    const auto answer = Await([](const wire::MessageT& each) { return each.reply != nullptr; });
    return answer->reply->error ? FromWire(*answer->reply->error) : absl::OkStatus();
  }

  std::unique_ptr<wire::MessageT> Await(const std::function<bool(const wire::MessageT&)>& wanted) {
    while (true) {
      socket_->FollowLink();
      while (const std::optional<Socket::Arrival> arrival = socket_->Receive()) {
        std::unique_ptr<wire::MessageT> message = DecodeControl(arrival->frame);
        if (message != nullptr && wanted(*message)) return message;
      }
      pollfd readable[] = {{.fd = socket_->fd(), .events = POLLIN},
                           {.fd = socket_->link_fd().value_or(-1), .events = POLLIN}};
      if (poll(readable, 2, static_cast<int>(absl::ToInt64Milliseconds(kPatience))) == 0) {
        std::abort();
      }
    }
  }

 private:
  std::shared_ptr<Socket> socket_;
};

wire::RequestT SubscribeTo(const std::string& sql, uint32_t stream, size_t queue_bytes = 1) {
  wire::RequestT request;
  request.subscribe = std::make_unique<wire::SubscribeT>();
  request.subscribe->streams.push_back(ToWire({.text = {Must(Script::Parse("SELECT * FROM s", ""))},
                                               .overflow = Overflow::kBlock,
                                               .queue_bytes = queue_bytes},
                                              stream));
  request.subscribe->streams[0]->query->text = sql;
  return request;
}

TEST(Protocol, AnUnknownVersionIsTurnedAway) {
  const Node node = Listening();
  Peer peer(node);
  peer.Hello(kProtocolVersion + 1);
  const auto answer =
      peer.Await([](const auto& message) { return message.welcome && message.welcome->refusal; });
  EXPECT_THAT(answer->welcome->refusal->message, HasSubstr("upgrade dquob on"));
}

TEST(Protocol, BadRequestsAreRefusedAndARepeatedOneActsOnce) {
  Node node = Listening();
  const Publisher publisher = Samples(node);
  Peer peer(node);
  peer.Hello();
  EXPECT_TRUE(FailsWith(peer.Ask({}, 1), StatusCode::kUnimplemented));
  EXPECT_TRUE(FailsWith(peer.Ask(SubscribeTo("SELECT", 1), 2), StatusCode::kInvalidArgument));
  EXPECT_TRUE(
      FailsWith(peer.Ask(SubscribeTo("SELECT x FROM s", 1), 3), StatusCode::kInvalidArgument));
  EXPECT_TRUE(FailsWith(peer.Ask(SubscribeTo("SELECT * FROM s", 1, SIZE_MAX), 4),
                        StatusCode::kResourceExhausted));
  EXPECT_OK(peer.Ask(SubscribeTo("SELECT * FROM s", 1), 5));
  EXPECT_OK(peer.Ask(SubscribeTo("SELECT * FROM s", 1), 5));
  EXPECT_TRUE(
      FailsWith(peer.Ask(SubscribeTo("SELECT * FROM s", 1), 6), StatusCode::kInvalidArgument));
  EXPECT_THAT(Must(node.Stats()).subscribers, testing::SizeIs(1));
}

TEST(Protocol, MalformedFramesAreCountedAndHarmNobody) {
  constexpr int kNoise = 200;
  Node node = Listening();
  Publisher publisher = Samples(node);
  Peer peer(node);
  peer.Hello();
  std::mt19937 random(7);
  for (int i = 0; i < kNoise; ++i) {
    std::vector<uint8_t> noise(1 + random() % 100);
    for (uint8_t& byte : noise) byte = static_cast<uint8_t>(random());
    peer.Send({.head = Chunk::CopyOf(noise)});
  }
  wire::RequestT stats;
  stats.stats = true;
  ASSERT_OK(peer.Ask(std::move(stats), 1));
  EXPECT_EQ(Must(node.Stats()).malformed_frames, kNoise);

  wire::MessageT message;
  message.request = std::make_unique<wire::RequestT>(SubscribeTo("SELECT * FROM s WHERE n < 0", 1));
  for (int i = 0; i < 2000; ++i) {
    message.request->id = 2 + i;
    const Frame whole = EncodeControl(message);
    std::vector<uint8_t> damaged(whole.head.bytes().begin(), whole.head.bytes().end());
    damaged[random() % damaged.size()] = static_cast<uint8_t>(random());
    peer.Send({.head = Chunk::CopyOf(damaged)});
  }
  Node sink = Must(Node::Create());
  Subscription subscription = Must(sink.Subscribe(EndpointOf(node), "SELECT * FROM s"));
  PublishRange(publisher, 0, 1);
  EXPECT_EQ(NextItem(subscription), "0");
}

TEST(Protocol, APushedRecordThatFailsVerificationIsAGap) {
  Node hub = Listening({.accept_channels = true});
  Peer peer(hub);
  peer.Hello();
  wire::RequestT request;
  request.push = std::make_unique<wire::PushT>();
  request.push->stream = 1;
  request.push->queue_bytes = 1 << 20;
  request.push->channel = ToWire(FeedSpec{.type = {"s", SampleSchema()}}, 1);
  ASSERT_OK(peer.Ask(std::move(request), 1));
  Subscription subscription = Must(hub.Subscribe("SELECT * FROM s"));

  Sender sender(1, {.bytes = 1 << 20});
  Sender::Outbox frames;
  const std::vector<uint8_t> noise(40, 0xEE);
  Offer bad(SampleSchema(), Bytes(noise));
  Offer good(Sample(7));
  for (Offer* event : {&bad, &good}) sender.AddEvent(*event, /*hold=*/false, frames);
  for (const Frame& frame : frames) peer.Send(frame);
  EXPECT_EQ(NextItem(subscription), "gap 1");
  EXPECT_EQ(NextItem(subscription), "7");
  EXPECT_EQ(ChannelCounters(hub, "s").errors, 1);
}

TEST(Protocol, ASilentBlockingSubscriberReleasesTheProducerAfterTheLease) {
  Node node = Listening({.lease = absl::Seconds(1)});
  Publisher publisher = Samples(node);
  Peer peer(node);
  peer.Hello();
  ASSERT_OK(peer.Ask(SubscribeTo("SELECT * FROM s", 1), 1));
  PublishRange(publisher, 0, 10);
  ASSERT_OK(publisher.Close());
  EXPECT_TRUE(FailsWith(node.Drain(kPatience), StatusCode::kUnavailable, "silent"));
}

}  // namespace
}  // namespace dquob
