// Whole nodes on one host.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "dquob/allocator.h"
#include "dquob/node.h"
#include "tests/faults/support.h"
#include "tests/support/cutter.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using testing::HasSubstr;

constexpr size_t kLarge = 300'000;

// Which byte of which shared file is at `address`; empty for any other memory.
std::string SharedPlaceOf(const void* address) {
  const auto at = reinterpret_cast<uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  uintptr_t from = 0;
  uintptr_t to = 0;
  char dash = 0;
  for (std::string skip, inode, name;
       maps >> std::hex >> from >> dash >> to >> skip >> skip >> skip >> inode &&
       std::getline(maps, name);) {
    if (at >= from && at < to && absl::StrContains(name, "memfd:dquob"))
      return Cat(inode, "+", at - from);
  }
  return "";
}

Record NextRecord(Subscription& subscription) {
  const Item item = Must(subscription.Next(kPatience));
  EXPECT_NE(item.event(), nullptr) << Spell(item);
  return item.event() != nullptr ? item.event()->record : Sample(-1);
}

struct Neighbours {
  explicit Neighbours(const NodeOptions& at_source = {.listen = {FreshEndpoint("ipc")}},
                      const NodeOptions& at_sink = {})
      : source(Listening(at_source)), sink(Must(Node::Create(at_sink))) {}

  Subscription Subscribe(const std::string& sql = "SELECT * FROM s") {
    return Must(sink.Subscribe(EndpointOf(source), sql));
  }

  // Whether the events of a stream cross whole, and the nodes say that they share memory.
  bool SharesMemory(const std::string& endpoint) {
    Subscription all = Must(sink.Subscribe(endpoint, "SELECT * FROM s"));
    for (const size_t bytes : {size_t{1}, kLarge, 20 * kLarge}) {
      EXPECT_OK(publisher.Publish(Sample(1, bytes)));
      EXPECT_TRUE(std::ranges::equal(NextRecord(all).bytes(), Sample(1, bytes).bytes()));
    }
    const bool shares = Must(sink.Stats()).links.at(0).shared_memory;
    EXPECT_EQ(Must(source.Stats()).links.at(0).shared_memory, shares);
    EXPECT_THAT(Must(sink.Explain("SELECT * FROM s", {.from = {endpoint}})).ToText(),
                HasSubstr(shares ? "through shared memory" : "on the socket"));
    return shares;
  }
  bool SharesMemory() { return SharesMemory(EndpointOf(source)); }

  Node source;
  Node sink;
  Publisher publisher = Samples(source);
};

TEST(SharedMemory, IsUsedUnlessEitherEndSaysNo) {
  for (const char* scheme : {"ipc", "tcp"}) {
    EXPECT_TRUE(Neighbours({.listen = {FreshEndpoint(scheme)}}).SharesMemory());
    EXPECT_FALSE(
        Neighbours({.listen = {FreshEndpoint(scheme)}, .shared_memory = false}).SharesMemory());
    EXPECT_FALSE(
        Neighbours({.listen = {FreshEndpoint(scheme)}}, {.shared_memory = false}).SharesMemory());
  }
}

TEST(SharedMemory, NeverBypassesAProxy) {
  Neighbours nodes({.listen = {FreshEndpoint("tcp")}});
  const Cutter proxy(EndpointOf(nodes.source));
  EXPECT_FALSE(nodes.SharesMemory(proxy.endpoint()));
}

TEST(SharedMemory, TheSocketServesIfNoFileCanBeMade) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit low{4096, before.rlim_max};
  bool shares = true;
  {
    const absl::Cleanup restore = [&] { setrlimit(RLIMIT_FSIZE, &before); };
    setrlimit(RLIMIT_FSIZE, &low);
    shares = Neighbours().SharesMemory();
  }
  EXPECT_FALSE(shares);
}

TEST(SharedMemory, AReaderWithAKeyMapsNoEvents) {
  const KeyPair key = Must(KeyPair::Generate());
  Neighbours nodes({.listen = {FreshEndpoint("tcp")},
                    .security = {.key = key, .allow = {{Role::kAdmin, key.public_key()}}}},
                   {.security = {.key = key, .server_keys = {{"", key.public_key()}}}});
  EXPECT_TRUE(nodes.SharesMemory());
  Subscription all = nodes.Subscribe();
  PublishRange(nodes.publisher, 0, 1, kLarge);
  EXPECT_EQ(SharedPlaceOf(NextRecord(all).bytes().data()), "");
}

TEST(SharedMemory, StreamsGoOnPastTheirWindows) {
  Neighbours nodes;
  Subscription first = nodes.Subscribe();
  Subscription second = nodes.Subscribe();
  const Record event = Sample(1, kLarge);
  // Each stream's quiet acknowledgements lie behind the other's.
  for (int n = 0; n < 300; ++n) {
    ASSERT_OK(nodes.publisher.Publish(event));
    ASSERT_EQ(NextItem(second), "1");
    ASSERT_EQ(NextItem(first), "1");
  }
}

TEST(SharedMemory, AllReadersSeeTheOneCopy) {
  Neighbours nodes;
  Node other = Must(Node::Create());
  Subscription here = Must(nodes.source.Subscribe("SELECT * FROM s"));
  Subscription all = nodes.Subscribe();
  Subscription some =
      Must(other.Subscribe(EndpointOf(nodes.source), "SELECT * FROM s WHERE n > 0"));
  ASSERT_OK(nodes.publisher.Publish(Sample(1, kLarge).bytes()));
  const std::string place = SharedPlaceOf(NextRecord(here).bytes().data());
  EXPECT_NE(place, "");
  EXPECT_EQ(SharedPlaceOf(NextRecord(all).bytes().data()), place);
  EXPECT_EQ(SharedPlaceOf(NextRecord(some).bytes().data()), place);
}

TEST(SharedMemory, ABorrowedVectorIsNeverCopied) {
  Neighbours nodes;
  Subscription all = nodes.Subscribe();
  RecordBuilder builder = nodes.publisher.NewBuilder();
  for (uint8_t step = 0; step < 3; ++step) {
    const std::span<uint8_t> pad = builder.root()["pad"].Borrow<uint8_t>(kLarge);
    std::ranges::fill(pad, step);
    const Record built = Must(builder.Set("n", step).Finish());
    ASSERT_OK(nodes.publisher.Publish(built));
    const Record read = NextRecord(all);
    const uint8_t* const seen = read.bytes().data() + (pad.data() - built.bytes().data());
    ASSERT_NE(SharedPlaceOf(pad.data()), "");
    ASSERT_EQ(SharedPlaceOf(seen), SharedPlaceOf(pad.data()));
    EXPECT_EQ(std::count(seen, seen + kLarge, step), kLarge);
  }
  EXPECT_TRUE(builder.root()["pad"].Borrow<float>(3).empty());
  EXPECT_THAT(std::string(builder.Finish().status().message()), HasSubstr("borrowed"));
}

TEST(SharedMemory, GeneratedCodeBuildsInPlaceOnEitherTransport) {
  for (const bool shares : {true, false}) {
    Neighbours nodes({.listen = {FreshEndpoint("ipc")}, .shared_memory = shares});
    Subscription all = nodes.Subscribe();
    BorrowingAllocator allocator(nodes.publisher);
    flatbuffers::FlatBufferBuilder builder(1024, &allocator);
    for (int64_t n = 1; n < 4; ++n) {
      const auto pad = builder.CreateVector(std::vector<uint8_t>(kLarge, 9));
      const auto table = builder.StartTable();
      builder.AddElement<int64_t>(4, n, 0);
      builder.AddOffset(8, pad);
      builder.Finish(flatbuffers::Offset<void>(builder.EndTable(table)));
      const Buffer event = allocator.Take(builder);
      ASSERT_OK(nodes.publisher.Publish(event));
      const Record read = NextRecord(all);
      EXPECT_TRUE(std::ranges::equal(read.bytes(), event.bytes()));
      EXPECT_EQ(SharedPlaceOf(read.bytes().data()), SharedPlaceOf(event.bytes().data()));
      EXPECT_EQ(SharedPlaceOf(event.bytes().data()).empty(), !shares);
    }
  }
}

TEST(SharedMemory, CarriesEventsThroughAHubARelayAndARule) {
  Node hub = Listening({.listen = {FreshEndpoint("ipc")}, .accept_channels = true});
  Node relay = Listening({.listen = {FreshEndpoint("ipc")}, .upstreams = {EndpointOf(hub)}});
  Node source = Must(Node::Create());
  Node sink = Must(Node::Create());
  Publisher publisher =
      Must(source.Advertise("s", SampleSchema(), {.allow_blocking = true, .to = EndpointOf(hub)}));
  Subscription all = Must(sink.Subscribe(EndpointOf(relay), "SELECT * FROM s"));
  Subscription part =
      Must(sink.Subscribe("SELECT n, pad[:100000] AS pad FROM s",
                          {.from = {EndpointOf(relay)}, .placement = Placement::kRelay}));
  PublishRange(publisher, 0, 1, kLarge);
  EXPECT_NE(SharedPlaceOf(NextRecord(all).bytes().data()), "");
  EXPECT_NE(SharedPlaceOf(NextRecord(part).bytes().data()), "");
  EXPECT_TRUE(std::ranges::all_of(Must(hub.Stats()).links, &LinkStats::shared_memory));
}

TEST(SharedMemory, AHoardStaysValidAndHoldsNobodyUp) {
  std::vector<Record> hoard;
  {
    Neighbours nodes({.listen = {FreshEndpoint("ipc")}, .memory_bytes = 20 * kLarge});
    Node other = Must(Node::Create());
    Subscription hoarder = nodes.Subscribe();
    Subscription reader = Must(other.Subscribe(EndpointOf(nodes.source), "SELECT * FROM s"));
    for (int64_t n = 0; n < 100; ++n) {
      PublishRange(nodes.publisher, n, n + 1, kLarge);
      hoard.push_back(NextRecord(hoarder));
      ASSERT_EQ(NextItem(reader), Cat(n));
    }
  }
  for (int64_t n = 0; n < 100; ++n)
    ASSERT_TRUE(std::ranges::equal(hoard[n].bytes(), Sample(n, kLarge).bytes()));
}

TEST(SharedMemory, AnEventThatOutlivesItsLinkKeepsNoSegment) {
  Record kept;
  {
    Neighbours nodes;
    Subscription all = nodes.Subscribe();
    PublishRange(nodes.publisher, 7, 8, kLarge);
    kept = NextRecord(all);
    ASSERT_NE(SharedPlaceOf(kept.bytes().data()), "");
  }
  EXPECT_EQ(SharedPlaceOf(kept.bytes().data()), "");
  EXPECT_TRUE(std::ranges::equal(kept.bytes(), Sample(7, kLarge).bytes()));
}

TEST(OneSocket, AnEventCrossesOnceForAllOfAPeersSubscriptions) {
  for (const size_t bytes : {kLarge, 20 * kLarge}) {
    Neighbours nodes({.listen = {FreshEndpoint("tcp")}, .shared_memory = false});
    std::vector<Subscription> readers;
    for (int i = 1; i < 9; ++i)
      readers.push_back(nodes.Subscribe(Cat("SELECT * FROM s WHERE n < ", i)));
    PublishRange(nodes.publisher, 0, 1, bytes);
    for (Subscription& reader : readers)
      EXPECT_TRUE(std::ranges::equal(NextRecord(reader).bytes(), Sample(0, bytes).bytes()));
    // A ping between two streams' frames makes the event cross again.
    EXPECT_LT(Must(nodes.sink.Stats()).links.at(0).bytes_in, 4 * bytes);
  }
}

}  // namespace
}  // namespace dquob
