// Whole nodes, and frames that must cross in parts.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "channels/session/listener.h"
#include "channels/zmq/zmq_socket.h"
#include "dquob/node.h"
#include "quoblet/api/create_node.h"
#include "tests/faults/support.h"
#include "tests/simulator/env/simulated_env.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr size_t kLargeBytes = 3 * kMaxWholeFrameBytes;

TEST(LargeFrames, EventsCrossBothWaysInTheirPlaces) {
  for (const char* scheme : {"tcp", "inproc"}) {
    Node hub = Listening({.listen = {FreshEndpoint(scheme)}, .accept_channels = true});
    Node source = Must(Node::Create());
    Node sink = Must(Node::Create());
    Publisher publisher = Must(source.Advertise("s", SampleSchema(), {.to = EndpointOf(hub)}));
    Subscription all = Must(sink.Subscribe(EndpointOf(hub), "SELECT * FROM s"));
    const std::vector<size_t> sizes = {
        1, kLargeBytes, 2, kMaxWholeFrameBytes - 200, kMaxWholeFrameBytes, 3};
    for (const size_t bytes : sizes) ASSERT_OK(publisher.Publish(Sample(7, bytes)));
    for (const size_t bytes : sizes) {
      const Item item = Must(all.Next(kPatience));
      ASSERT_NE(item.event(), nullptr) << Spell(item);
      EXPECT_TRUE(std::ranges::equal(item.event()->record.bytes(), Sample(7, bytes).bytes()));
    }
    EXPECT_EQ(Must(hub.Stats()).malformed_frames + Must(sink.Stats()).malformed_frames, 0);
  }
}

TEST(LargeFrames, EventsArePushedWithKeys) {
  const KeyPair key = Must(KeyPair::Generate());
  Node hub = Listening({.listen = {FreshEndpoint("tcp")},
                        .accept_channels = true,
                        .security = {.key = key, .allow = {{Role::kPublish, key.public_key()}}}});
  Node source =
      Must(Node::Create({.security = {.key = key, .server_keys = {{"", key.public_key()}}}}));
  Publisher publisher = Must(source.Advertise("s", SampleSchema(), {.to = EndpointOf(hub)}));
  Subscription all = Must(hub.Subscribe("SELECT * FROM s"));
  PublishRange(publisher, 0, 1, kLargeBytes);
  PublishRange(publisher, 1, 2, kMaxWholeFrameBytes - 200);
  EXPECT_THAT(NextItems(all, 2), ElementsAre("0", "1"));
}

TEST(LargeFrames, AnEventPastTheReadersLimitIsAGap) {
  Node source = Listening();
  Publisher publisher = Samples(source);
  Node sink = Must(Node::Create({.limits = {.event_bytes = kLargeBytes / 2}}));
  Subscription all = Must(sink.Subscribe(EndpointOf(source), "SELECT * FROM s"));
  PublishRange(publisher, 0, 1, kLargeBytes);
  PublishRange(publisher, 1, 2);
  EXPECT_THAT(Must(all.Next(kPatience)).gap()->detail, HasSubstr("Limits::event_bytes"));
  EXPECT_EQ(NextItem(all), "1");
}

TEST(LargeFrames, ARequestCrosses) {
  const Limits limits{.query_bytes = 2 * kLargeBytes};
  Node source = Listening({.listen = {FreshEndpoint("tcp")}, .limits = limits});
  Publisher publisher = Samples(source);
  Node sink = Must(Node::Create({.limits = limits}));
  Subscription all = Must(sink.Subscribe("SELECT * FROM s WHERE _source <> $p",
                                         {.from = {EndpointOf(source)},
                                          .parameters = {{"p", std::string(kLargeBytes, 'x')}},
                                          .placement = Placement::kSource}));
  PublishRange(publisher, 0, 1);
  EXPECT_EQ(NextItem(all), "0");
}

TEST(LargeFrames, AListenerCutsALinkThatBringsOneWhole) {
  std::string endpoint = FreshEndpoint("tcp");
  const std::shared_ptr<Socket> listener = Must(ZmqTransport().Listen({&endpoint, 1}, {}));
  const std::shared_ptr<Socket> client = Must(ZmqTransport().Dial(endpoint, {}));
  std::vector<size_t> sizes;
  for (const size_t bytes : {kMaxWholeFrameBytes, kMaxWholeFrameBytes + 2000, size_t{1}}) {
    Await([&] {
      client->FollowLink();
      const std::optional<Socket::Arrival> arrival = listener->Receive();
      if (arrival) sizes.push_back(arrival->frame.size());
      return arrival.has_value();
    });
    client->Send("", std::vector{Frame{.head = Buffer::Own(std::vector<uint8_t>(bytes))}});
  }
  // Each connection begins with an empty frame.
  EXPECT_THAT(sizes, ElementsAre(0, kMaxWholeFrameBytes, 0));
}

// The listening end of a session, which is handed a request in parts.
class SessionRoom : public testing::Test {
 protected:
  bool Takes(size_t text_bytes) {
    wire::MessageT message;
    message.bye = ToWire(absl::InternalError(std::string(text_bytes, 'x')));
    std::vector<Frame> parts;
    splitter_.Add(EncodeControl(message), parts);
    splitter_.Flush(parts);
    std::unique_ptr<wire::MessageT> taken;
    for (const Frame& part : parts) taken = session_.Dispatch({"peer", part});
    return taken != nullptr;
  }

  sim::World world_{1};
  sim::SimulatedEnv env_{world_, {"node"}};
  Network network_{env_, "node", std::chrono::seconds(1)};
  std::string endpoint_ = sim::EndpointOf("node");
  Session session_{network_, Must(env_.transport().Listen({&endpoint_, 1}, {})), "peer"};
  Splitter splitter_;
};

TEST_F(SessionRoom, PartsAreKeptOnlyAfterTheHandshakeAndWithinTheLimit) {
  network_.limits = {.query_bytes = kMaxWholeFrameBytes, .schema_bytes = 1};
  EXPECT_FALSE(Takes(kMaxWholeFrameBytes));
  session_.Introduce("peer", "");
  EXPECT_TRUE(Takes(kMaxWholeFrameBytes));
  EXPECT_FALSE(Takes(MaxRequestBytes(network_.limits)));
  EXPECT_EQ(network_.malformed_frames, 2);
}

// A large event takes several leases to cross. The parameter says whether it is pushed.
class SlowLink : public testing::TestWithParam<bool> {
 protected:
  static constexpr auto kLease = std::chrono::seconds(3);

  Node NewNode(const std::string& name, bool listens) {
    NodeOptions options{.name = name, .accept_channels = listens, .workers = 0};
    options.lease = absl::FromChrono(kLease);
    if (listens) options.listen = {sim::EndpointOf(name)};
    return Must(
        CreateNode(options, {},
                   std::make_shared<sim::SimulatedEnv>(world_, sim::SimulatedEnv::Options{name})));
  }

  SlowLink() {
    ChannelOptions channel;
    SubscribeOptions reader;
    if (GetParam()) channel.to = sim::EndpointOf("sink");
    if (!GetParam()) reader.from = {sim::EndpointOf("source")};
    publisher_ = Must(source_.Advertise("s", SampleSchema(), channel));
    all_ = Must(sink_.Subscribe("SELECT * FROM s", reader));
    world_.network.Between("source", "sink").bytes_per_second = 1 << 20;
    world_.network.SetTap([this](const std::string&, const std::string& to, Bytes head) {
      if (to == "sink") kinds_.push_back(ReadHeader<FramePrefix>(head).value_or(kNone).kind);
    });
    PublishRange(*publisher_, 0, 1, kLargeBytes);
    PublishRange(*publisher_, 1, 2);
  }

  std::vector<std::string> ReadFor(Nanos time) {
    std::vector<std::string> items;
    for (const Nanos end = world_.now() + time; world_.now() < end;) {
      world_.timeline.RunFor(std::chrono::milliseconds(100));
      const absl::StatusOr<Item> item = all_->Next(absl::ZeroDuration());
      if (item.ok()) items.push_back(Spell(*item));
    }
    return items;
  }

  static constexpr FramePrefix kNone{.kind = FrameKind{}};
  sim::World world_{1};
  std::vector<FrameKind> kinds_;  // Of what the sink has been sent.
  Node source_ = NewNode("source", !GetParam());
  Node sink_ = NewNode("sink", GetParam());
  std::optional<Publisher> publisher_;
  std::optional<Subscription> all_;
};

TEST_P(SlowLink, AnEventOutlastsTheLeaseAndPingsPassIt) {
  EXPECT_THAT(ReadFor(3 * kLease), testing::IsEmpty());
  const auto first_part = std::ranges::find(kinds_, FrameKind::kPart);
  EXPECT_GE(std::count(first_part, kinds_.end(), FrameKind::kControl), 3);
  EXPECT_THAT(ReadFor(3 * kLease), ElementsAre("0", "1"));
}

TEST_P(SlowLink, CutsBetweenThePartsLoseAndRepeatNothing) {
  for (const int seconds : {1, 7, 2}) {
    EXPECT_THAT(ReadFor(std::chrono::seconds(seconds)), testing::IsEmpty());
    world_.network.Cut("source", "sink", std::chrono::milliseconds(100));
  }
  EXPECT_THAT(ReadFor(10 * kLease), ElementsAre("0", "1"));
}

INSTANTIATE_TEST_SUITE_P(PulledAndPushed, SlowLink, testing::Bool());

}  // namespace
}  // namespace dquob
