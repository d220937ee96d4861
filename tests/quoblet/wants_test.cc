// Asking whether an event is wanted, before its vectors are computed.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "dquob/node.h"
#include "tests/faults/support.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

// What a reader gets of twelve events, and how many of them were computed.
std::pair<std::vector<std::string>, int> Results(const std::string& sql, bool asks) {
  Node node = Must(Node::Create());
  Publisher publisher = Samples(node);
  Subscription reader = Must(node.Subscribe(sql));
  RecordBuilder builder = publisher.NewBuilder();
  int computed = 0;
  for (int n = 0; n < 12; ++n) {
    builder.Set("n", n).Set("key", n % 3);
    if (asks && !Must(publisher.Wants(builder))) continue;
    ++computed;
    EXPECT_OK(publisher.Publish(Must(builder.Set("pad", std::vector<uint8_t>(n % 4, n)).Finish())));
  }
  EXPECT_OK(publisher.Close());
  std::vector<std::string> results;
  for (Item item; (item = Must(reader.Next(kPatience))).end() == nullptr;) {
    const Event* event = item.event();
    results.push_back(event != nullptr ? Cat(event->envelope.step, event->record.ToJson())
                                       : Spell(item));
  }
  return {results, computed};
}

TEST(Wants, NeverChangesAnAnswer) {
  for (const auto& [sql, most] : std::vector<std::pair<std::string, int>>{
           {"SELECT * FROM s", 12},
           {"SELECT * FROM s WHERE key = 1", 4},
           {"SELECT n, _seq AS q FROM s WHERE _step % 4 = 3", 3},
           {"SELECT * FROM s WHERE key = 1 AND pad[0] > 2", 4},
           {"SELECT * FROM s WHERE key = 1 OR pad[0] > 2", 12},
           {"SELECT * FROM s WHERE length(pad) = 2", 12},
           {"SELECT * FROM s WHERE pad IS NOT NULL AND n > 8", 3},
           {"SELECT * FROM s WHERE NOT (pad[1] IS NULL)", 12},
           {"SELECT count(*) AS c FROM s WHERE key = 2 GROUP BY TUMBLE(4 STEPS)", 4}}) {
    const auto [results, computed] = Results(sql, /*asks=*/true);
    EXPECT_FALSE(results.empty()) << sql;
    EXPECT_EQ(results, Results(sql, /*asks=*/false).first) << sql;
    EXPECT_EQ(computed, most) << sql;
  }
}

TEST(Wants, KnowsTheFiltersOfOtherNodes) {
  Node source = Listening();
  Node sink = Must(Node::Create());
  Publisher publisher = Samples(source);
  const Subscription reader =
      Must(sink.Subscribe(EndpointOf(source), "SELECT * FROM s WHERE n = 1"));
  // Every event is kept until the source has heard that nobody else is on the way.
  Await([&] { return !Must(publisher.Wants(Sample(0).bytes())); });
  EXPECT_TRUE(Must(publisher.Wants(Sample(1).bytes())));
}

TEST(Wants, AnUnwantedEventCountsAsPublished) {
  Node node = Must(Node::Create());
  Publisher publisher = Samples(node);
  EXPECT_FALSE(Must(publisher.Wants(Sample(0).bytes())));
  EXPECT_EQ(ChannelCounters(node, "s").events_in, 1);
  EXPECT_FALSE(publisher.Wants(Bytes()).ok());
  ASSERT_OK(publisher.Close());
  EXPECT_FALSE(publisher.Wants(Sample(0).bytes()).ok());
}

TEST(Wants, SaysYesIfTheEventIsRetainedOrItsStepIsInAVector) {
  Node node = Must(Node::Create());
  EXPECT_TRUE(
      Must(Must(node.Advertise("a", SampleSchema(), {.retain = true})).Wants(Sample(0).bytes())));
  EXPECT_TRUE(
      Must(Must(node.Advertise("b", SampleSchema(), {.step = "pad[0]"})).Wants(Sample(0).bytes())));
}

TEST(Wants, ARequiredNestedBufferNeedNotBeSet) {
  Node node = Must(Node::Create());
  Publisher publisher = Must(node.Advertise(
      "r", Must(Schema::FromText("table I { n: int; } table R { i: [ubyte] (required, "
                                 "nested_flatbuffer: \"I\"); } root_type R;"))));
  RecordBuilder builder = publisher.NewBuilder();
  EXPECT_FALSE(Must(publisher.Wants(builder)));
}

TEST(Wants, ARequiredVectorNeedNotBeSet) {
  Node node = Must(Node::Create());
  Publisher publisher = Must(node.Advertise(
      "r", Must(Schema::FromText("table R { name: string; v: [float] (required); }"))));
  Subscription reader = Must(node.Subscribe("SELECT * FROM r WHERE name = 'b'"));
  RecordBuilder builder = publisher.NewBuilder();
  EXPECT_FALSE(Must(publisher.Wants(builder.Set("name", "a"))));
  ASSERT_TRUE(Must(publisher.Wants(builder.Set("name", "b"))));
  ASSERT_OK(publisher.Publish(Must(builder.Set("v", std::vector<float>{2}).Finish())));
  EXPECT_THAT(Must(reader.Next(kPatience)).event()->record.ToJson(),
              testing::HasSubstr(R"("name":"b","v":[2)"));
}

}  // namespace
}  // namespace dquob
