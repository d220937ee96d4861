// The stored format by itself, and what only the C++ API can do with a server.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "base/status.h"
#include "dquob/node.h"
#include "store/jetstream/format.h"
#include "store/jetstream/names.h"
#include "store/jetstream/partition_key.h"
#include "store/jetstream/stored_query.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob::jetstream {
namespace {

using testing::ElementsAre;

std::vector<std::string> Spelt(const std::vector<Item>& items) {
  std::vector<std::string> lines;
  for (const Item& item : items) {
    const Event* event = item.event();
    lines.push_back(event == nullptr
                        ? item.gap()->ToString()
                        : Cat(event->record.ToJson(), event->envelope.time_ns, " ",
                              event->envelope.step, " ", event->envelope.sequence, " ",
                              event->envelope.producer.name(), event->envelope.producer.epoch(),
                              event->envelope.late_time, event->envelope.late_step));
  }
  return lines;
}

Item RandomItem(std::mt19937_64& dice) {
  constexpr int kReasons = static_cast<int>(Gap::Reason::kMissedStart) + 1;
  if (dice() % 8 == 0) {
    return Gap{static_cast<Gap::Reason>(dice() % kReasons),
               dice() % 2 == 0 ? std::optional(dice()) : std::nullopt,
               std::string(dice() % 512, 'x')};
  }
  return Event{{static_cast<int64_t>(dice()), static_cast<int64_t>(dice()), dice(),
                Producer(std::string(dice() % 2 * Producer::kMaxNameBytes, 'p'), dice() % 2),
                dice() % 2 == 0, dice() % 2 == 0},
               Sample(static_cast<int64_t>(dice() % 1000), dice() % 50)};
}

TEST(StoredFormat, AMessageKeepsItsItemsAndFitsItsRoom) {
  std::mt19937_64 dice(8);
  for (int round = 0; round < 40; ++round) {
    const size_t room = 1000 + dice() % 30000;
    Packer packer;
    std::vector<Item> items;
    for (Item item = RandomItem(dice); packer.Admits(item, room); item = RandomItem(dice)) {
      packer.Add(items.emplace_back(item));
    }
    Head head{.lane = 3, .state = {dice() | 1, dice(), dice(), {5, -6}}};
    head.SetEnd(absl::DataLossError(std::string(2000, 'e')));
    const Encoded message = packer.Finish(head);
    constexpr size_t kForHeaders = 512;
    EXPECT_LE(message.size() + kForHeaders, room + Packer::kOverhead);
    const Batch batch = Must(DecodeBatch(message, SampleSchema(), {}, 0));
    EXPECT_EQ(Spelt(batch.items), Spelt(items));
    EXPECT_EQ(batch.head.state, head.state);
  }
}

TEST(StoredFormat, DamagedBytesAreRefusedOrGiveVerifiedEvents) {
  std::mt19937_64 dice(9);
  Packer packer;
  for (int i = 0; i < 6; ++i) packer.Add(RandomItem(dice));
  const std::vector<Encoded> originals = {
      packer.Finish({.state = {.run = 1}}),
      Encode(Place{.cursors = {{.channel = "a", .lanes = {{.run = 1}, {.run = 2}}}}}),
      Encode(Description{.type = {"s", SampleSchema()}})};
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    Encoded bytes = originals[round % originals.size()];
    bytes[dice() % bytes.size()] = dice();
    if (round % 5 == 0) bytes.resize(dice() % bytes.size());
    const absl::StatusOr<Batch> batch = DecodeBatch(bytes, SampleSchema(), {}, 0);
    for (const Item& item : batch.ok() ? batch->items : std::vector<Item>()) {
      if (const Event* event = item.event()) {
        EXPECT_OK(SampleSchema().Verify(event->record.bytes()));
      }
    }
    refused += !batch.ok() && !DecodePlace(bytes).ok() && !DecodeDescription(bytes, {}).ok();
  }
  EXPECT_GT(refused, 600);
}

TEST(StoredFormat, NamesAndHashesNeverChange) {
  const Names names = Must(Names::Of("lab.probe"));
  EXPECT_EQ(names.EventStream(), "dquob_lab=2eprobe");
  EXPECT_EQ(Names::ChannelOf(names.NoteStream()), "lab.probe");
  EXPECT_EQ(names.Lane(7, 12), "dquob.lab=2eprobe.events.1.1.3.1.7");
  EXPECT_EQ(names.Share({3, 4}, 12), "dquob.lab=2eprobe.events.*.*.3.*.*");
  EXPECT_EQ(StableHash("JFK"), 0x60c3c2b52e17cd0fU);
  const Event event{.record = Sample(7)};
  for (const char* key : {"n", "n * 1.0", "CAST(n AS FLOAT)"}) {
    EXPECT_EQ(Must(Must(PartitionKey::Compile(key, {"s", SampleSchema()})).HashOf(event, {})),
              0x12ae30237b17df14U);
  }
}

TEST(StoredFormat, ADateLiteralIsHashedAsATimestamp) {
  const StoredQuery query{
      .script = Must(
          Script::Parse("select DATE, 'DATE ''x'' ' from s where t > date '2020-01-01'", "query"))};
  EXPECT_EQ(query.Hash({0, 1}),
            StableHash("0/1\nSELECT DATE, 'DATE ''x'' ' FROM s WHERE t > TIMESTAMP '2020-01-01'"));
}

TEST(StoredFormat, ParametersAreHashedWithTheirKinds) {
  StoredQuery query{.script = Must(Script::Parse("SELECT n FROM s WHERE n IN ($a, $b)", "query"))};
  query.options.parameters = {{"a", 7}, {"b", ParameterList{1, "xy", {}}}};
  EXPECT_EQ(
      query.Hash({0, 1}),
      StableHash("0/1\nSELECT n FROM s WHERE n IN ($a, $b)\na 2 1 7\nb list 2 1 1 5 2 xy 0 0 "));
}

// api_test.py runs these, with a server.
class StoredApi : public testing::Test {
 protected:
  void SetUp() override {
    const char* endpoint = std::getenv("DQUOB_TEST_NATS");
    if (endpoint == nullptr) GTEST_SKIP() << "it needs a server";
    nats_ = endpoint;
  }

  Publisher Store(std::string_view name, ChannelOptions options = {}) {
    options.allow_blocking = true;
    options.to = nats_;
    return Must(node_.Advertise(name, SampleSchema(), options));
  }
  Subscription Read(std::string_view sql, SubscribeOptions options = {}) {
    options.from = {nats_};
    options.timeout = kPatience;
    return Must(node_.Subscribe(sql, options));
  }

  std::string nats_;
  Node node_ = Must(Node::Create());
};

TEST_F(StoredApi, ProgressAndLatenessAreStored) {
  Publisher publisher = Store("marks", {.time = "n"});
  PublishRange(publisher, 5, 6);
  EXPECT_OK(publisher.Advance({.time_ns = 100}));
  PublishRange(publisher, 6, 7);
  EXPECT_OK(publisher.Close());
  Subscription late = Read("SELECT * FROM marks", {.progress = true});
  std::vector<bool> flags;
  Progress last;
  for (Item item; (item = Must(late.Next(kPatience))).end() == nullptr;) {
    if (item.event() != nullptr) flags.push_back(item.event()->envelope.late_time);
    if (item.progress() != nullptr) last = *item.progress();
  }
  EXPECT_THAT(flags, ElementsAre(false, true));
  EXPECT_EQ(last, (Progress{100, 2}));
}

TEST_F(StoredApi, WhatAFullQueueDropsIsAStoredGap) {
  Node hasty = Must(Node::Create({.queue_bytes = 1}));
  Publisher publisher = Must(hasty.Advertise(
      "dropped", SampleSchema(), {.to = nats_, .store = {.partition_by = "n", .partitions = 3}}));
  PublishRange(publisher, 0, 5000);
  EXPECT_OK(publisher.Close());
  Subscription all = Read("SELECT * FROM dropped");
  uint64_t accounted = 0;
  for (Item item; (item = Must(all.Next(kPatience))).end() == nullptr;) {
    accounted += item.gap() != nullptr ? item.gap()->count.value_or(0) : 1;
  }
  EXPECT_EQ(accounted, 5000);
}

TEST_F(StoredApi, AnEventThatIsTooLargeLeavesTheChannelOpen) {
  Publisher publisher = Store("sizes");
  EXPECT_TRUE(absl::IsResourceExhausted(publisher.Publish(Sample(0, size_t{1} << 20))));
  PublishRange(publisher, 1, 2);
  EXPECT_OK(publisher.Close());
  Subscription all = Read("SELECT * FROM sizes");
  EXPECT_THAT(ReadToEnd(all), ElementsAre("1", "end"));
}

TEST_F(StoredApi, ParametersChangeAndCloseWakesTheReader) {
  Publisher publisher = Store("tuned");
  Subscription some = Read("SELECT * FROM tuned WHERE key = $k", {.parameters = {{"k", "2"}}});
  PublishRange(publisher, 0, 3);
  EXPECT_EQ(NextItem(some), "2");
  EXPECT_OK(some.SetParameters({{"K", "1"}}));
  PublishRange(publisher, 3, 6);
  EXPECT_EQ(NextItem(some), "4");
  std::thread closer([&] { some.Close(); });
  EXPECT_TRUE(absl::IsCancelled(some.Next().status()));
  closer.join();
}

TEST_F(StoredApi, OnlyWhatIsCommittedIsPassedOver) {
  Publisher publisher = Store("kept");
  PublishRange(publisher, 0, 4);
  EXPECT_OK(publisher.Close());
  {
    Subscription first = Read("SELECT * FROM kept", {.durable = "d"});
    EXPECT_EQ(NextItem(first), "0");
    EXPECT_OK(first.Commit());
    EXPECT_EQ(NextItem(first), "1");
  }
  Subscription second = Read("SELECT * FROM kept", {.durable = "d"});
  EXPECT_EQ(ReadToEnd(second), NumbersThenEnd(1, 4));
}

TEST_F(StoredApi, ShutdownStopsAWorkerAndStoresAnEnd) {
  Node other = Must(Node::Create());
  Publisher publisher = Must(other.Advertise("cut", SampleSchema(), {.to = nats_}));
  PublishRange(publisher, 0, 1);
  std::thread worker([&] {
    EXPECT_TRUE(
        absl::IsCancelled(other.Work("CREATE VIEW copy AS SELECT * FROM cut", {.from = {nats_}})));
  });
  Subscription copy = Read("SELECT * FROM copy");
  EXPECT_EQ(NextItem(copy), "0");
  EXPECT_OK(other.Shutdown());
  worker.join();
  Subscription cut = Read("SELECT * FROM cut");
  EXPECT_THAT(ReadToEnd(cut), ElementsAre("0", testing::HasSubstr("was shut down")));
}

}  // namespace
}  // namespace dquob::jetstream
