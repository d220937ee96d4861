// Slices, masks and reductions between real nodes: the same results, and few bytes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <string>
#include <vector>

#include "base/status.h"
#include "channels/channel.h"
#include "dquob/extension.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "query/expr/annex.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/handles.h"
#include "tests/support/nodes.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr size_t kLength = 10'000;
constexpr size_t kVectorBytes = kLength * sizeof(int32_t);

const Schema& Trace() {
  static const Schema* const schema =
      new Schema(Must(Schema::FromText("table Trace { n: int; v: [int]; }")));
  return *schema;
}

// Each event's `v` counts up from its `n`.
void PublishTraces(Publisher& publisher, int from, int to) {
  for (int n = from; n < to; ++n) {
    std::vector<int32_t> v(kLength);
    std::iota(v.begin(), v.end(), n);
    ASSERT_OK(publisher.Publish(Must(RecordBuilder(Trace()).Set("n", n).Set("v", v).Finish())));
  }
}

// The column `p` of an event, or "gap".
std::string Spelt(const Item& item) {
  return item.gap() != nullptr ? "gap" : item.event()->record["p"].ToJson();
}

std::vector<std::string> AllOfP(Subscription& subscription) {
  std::vector<std::string> values;
  while (true) {
    const Item item = Must(subscription.Next(kPatience));
    if (item.end() == nullptr) {
      values.push_back(Spelt(item));
      continue;
    }
    EXPECT_OK(item.end()->status);
    return values;
  }
}

// a -> relay -> joiner <- b, and relay -> sink
class Cutting : public testing::Test {
 protected:
  static Publisher Traces(Node& node, std::string_view name) {
    return Must(node.Advertise(name, Trace(), {.allow_blocking = true}));
  }

  SubscribeOptions FromBoth(Placement placement = Placement::kAuto) const {
    return {.from = {EndpointOf(relay_), EndpointOf(second_)},
            .placement = placement,
            .timeout = kPatience};
  }

  Subscription AtRelay(std::string_view sql) {
    return Must(sink_.Subscribe(sql, {.from = relay_.endpoints(), .timeout = kPatience}));
  }

  void Close() {
    ASSERT_OK(a_.Close());
    ASSERT_OK(b_.Close());
  }

  Node first_ = Listening({.name = "first"});
  Node second_ = Listening({.name = "second"});
  Publisher a_ = Traces(first_, "a");
  Publisher b_ = Traces(second_, "b");
  Node relay_ = RelayOf(first_);
  // Its links outlast its subscriptions, and so do their statistics.
  Node joiner_ = Must(Node::Create({.upstreams = {EndpointOf(relay_), EndpointOf(second_)}}));
  // It measures nothing, so an `auto` query on one channel runs at the relay.
  Node sink_ = Must(CreateNode({.name = "viewer"}, {.introspect = false}));
};

uint64_t BytesReceived(Node& node) {
  uint64_t bytes = 0;
  for (const LinkStats& link : Must(node.Stats()).links) bytes += link.bytes_in;
  EXPECT_GT(bytes, 0);
  return bytes;
}

struct Shape {
  const char* sql;
  std::vector<std::string> results;
};

void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.sql; }

class CuttingShapes : public Cutting, public testing::WithParamInterface<Shape> {};

TEST_P(CuttingShapes, SendLessThanOneVector) {
  Subscription cut = Must(joiner_.Subscribe(GetParam().sql, FromBoth()));
  PublishTraces(a_, 0, 2);
  PublishTraces(b_, 10, 12);
  Close();
  EXPECT_THAT(AllOfP(cut), testing::UnorderedElementsAreArray(GetParam().results));
  EXPECT_LT(BytesReceived(joiner_), kVectorBytes);
  EXPECT_LT(BytesReceived(relay_), kVectorBytes);
}

TEST_P(CuttingShapes, GiveTheSameFromWholeEventsAtTheSink) {
  Subscription whole = Must(joiner_.Subscribe(GetParam().sql, FromBoth(Placement::kSink)));
  PublishTraces(a_, 0, 2);
  PublishTraces(b_, 10, 12);
  Close();
  EXPECT_THAT(AllOfP(whole), testing::UnorderedElementsAreArray(GetParam().results));
  EXPECT_GT(BytesReceived(joiner_), 4 * kVectorBytes);
  EXPECT_GT(BytesReceived(relay_), 2 * kVectorBytes);
}

INSTANTIATE_TEST_SUITE_P(
    Nodes, CuttingShapes,
    testing::Values(
        Shape{"SELECT v[:2] AS p FROM a UNION ALL SELECT v[v < 12] FROM b UNION ALL "
              "SELECT v[-1:] FROM a",
              {"[0,1]", "[1,2]", "[10,11]", "[11]", "[9999]", "[10000]"}},
        Shape{"SELECT a.v[:1] AS p FROM a JOIN b ON array_max(a.v) + 9 = array_max(b.v)", {"[1]"}},
        Shape{"SELECT sum(array_min(a.v) + b.v[1]) AS p FROM a JOIN b ON a._step = b._step",
              {"24"}},
        Shape{"SELECT lag(array_min(a.v)) OVER (ORDER BY a._step) AS p FROM a JOIN b USING (_step)",
              {"null", "0"}},
        Shape{"CREATE VIEW ab AS SELECT * FROM a UNION ALL SELECT * FROM b;"
              "SELECT reshape(v, 100, 100)[:2, 1] AS p FROM ab WHERE n % 2 = 1",
              {"[2,102]", "[12,112]"}},
        Shape{"SELECT x[0] + array_min(y) AS p FROM "
              "(SELECT a.v AS x, b.v AS y FROM a JOIN b ON a._step = b._step)",
              {"10", "12"}}));

TEST_F(Cutting, NewValuesOfAParameterCutFromTheNextEventOn) {
  SubscribeOptions options = FromBoth();
  options.parameters = {{"n", int64_t{1}}};
  Subscription cut =
      Must(joiner_.Subscribe("SELECT v[:$n] AS p FROM a UNION ALL SELECT v[:$n] FROM b", options));
  PublishTraces(a_, 0, 1);
  EXPECT_EQ(Spelt(Must(cut.Next(kPatience))), "[0]");
  PublishTraces(b_, 10, 11);
  ASSERT_OK(cut.SetParameters({{"n", int64_t{2}}}));
  PublishTraces(a_, 1, 2);
  PublishTraces(b_, 11, 12);
  Close();
  EXPECT_THAT(AllOfP(cut), UnorderedElementsAre("[10]", "[1,2]", "[11,12]"));
  EXPECT_LT(BytesReceived(joiner_), kVectorBytes);
}

TEST_F(Cutting, ARowThatAJoinHoldsIsCutByTheNewValue) {
  SubscribeOptions options = FromBoth();
  options.parameters = {{"n", int64_t{1}}};
  Subscription cut = Must(joiner_.Subscribe("SELECT b.v[:$n] AS p FROM a, b", options));
  PublishTraces(b_, 10, 11);
  PublishTraces(a_, 0, 1);
  EXPECT_EQ(Spelt(Must(cut.Next(kPatience))), "[10]");
  ASSERT_OK(cut.SetParameters({{"n", int64_t{2}}}));
  PublishTraces(a_, 1, 2);
  Close();
  EXPECT_THAT(AllOfP(cut), ElementsAre("[10,11]"));
}

TEST_F(Cutting, ARelayAsksForItsReadersCutsUntilOneNeedsTheColumn) {
  Subscription head = AtRelay("SELECT v[:2] AS p FROM a");
  ASSERT_OK(relay_.Deploy("CREATE RULE top IF SELECT array_max(v) AS p FROM a"));
  Subscription top = AtRelay("SELECT * FROM top");
  PublishTraces(a_, 0, 1);
  EXPECT_EQ(Spelt(Must(head.Next(kPatience))), "[0,1]");
  EXPECT_LT(ChannelCounters(relay_, "a").bytes_in, 1000);
  Subscription whole = AtRelay("SELECT v AS p FROM a");
  PublishTraces(a_, 1, 2);
  Close();
  EXPECT_THAT(AllOfP(head), ElementsAre("[1,2]"));
  EXPECT_THAT(AllOfP(top), ElementsAre("9999", "10000"));
  EXPECT_THAT(AllOfP(whole), ElementsAre(testing::EndsWith(",9999,10000]")));
}

TEST_F(Cutting, ARetainedEventIsFetchedAgainForAnotherCut) {
  Publisher state = Must(first_.Advertise("state", Trace(), {.retain = true}));
  PublishTraces(state, 5, 6);
  Subscription head = AtRelay("SELECT v[:1] AS p FROM state");
  EXPECT_EQ(Spelt(Must(head.Next(kPatience))), "[5]");
  for (const int position : {1, 2, 1}) {
    Subscription other = AtRelay(Cat("SELECT v[", position, "] AS p FROM state"));
    EXPECT_EQ(Spelt(Must(other.Next(kPatience))), Cat(5 + position));
  }
  EXPECT_LT(BytesReceived(relay_), kVectorBytes);
}

TEST_F(Cutting, EachProducerOfANameCutsItsOwnEvents) {
  Publisher also_a = Traces(second_, "a");
  Subscription cut = Must(joiner_.Subscribe("SELECT v[:2] AS p FROM a", FromBoth()));
  PublishTraces(a_, 0, 1);
  PublishTraces(also_a, 10, 11);
  ASSERT_OK(also_a.Close());
  Close();
  EXPECT_THAT(AllOfP(cut), UnorderedElementsAre("[0,1]", "[10,11]"));
  EXPECT_LT(BytesReceived(joiner_), kVectorBytes);
}

TEST_F(Cutting, ALimitCostsOnlyTheRowsThatReachTheCut) {
  const Limits tight{.work = kLength / 2};
  for (const bool source_is_tight : {false, true}) {
    Node source = Listening({.limits = source_is_tight ? tight : Limits()});
    Publisher c = Traces(source, "c");
    Publisher d = Traces(second_, Cat("d", source_is_tight));
    Node reader = Must(Node::Create({.limits = tight}));
    Subscription rows = Must(reader.Subscribe(
        Cat("SELECT CASE WHEN n = 1 THEN array_sum(v) ELSE n END AS p FROM c UNION ALL "
            "SELECT n FROM d",
            source_is_tight),
        {.from = {EndpointOf(source), EndpointOf(second_)}, .timeout = kPatience}));
    PublishTraces(c, 0, 3);
    ASSERT_OK(c.Close());
    ASSERT_OK(d.Close());
    EXPECT_THAT(AllOfP(rows), ElementsAre("0", "gap", "2"));
  }
}

TEST_F(Cutting, ExplainSaysWhatEachSourceComputes) {
  const std::string sql = "SELECT a.v[:4], array_max(b.v) FROM a JOIN b USING (n)";
  EXPECT_THAT(Must(joiner_.Explain(sql, FromBoth())).ToText(),
              AllOf(HasSubstr("compute v[:4]\n"), HasSubstr("compute array_max(v)\n"),
                    HasSubstr("receive from second every event, with only n, array_max(v)")));
  EXPECT_THAT(Must(joiner_.Explain(sql, FromBoth(Placement::kSink))).ToText(),
              Not(HasSubstr("compute")));
}

TEST_F(Cutting, AUsersFunctionIsNeverTakenForTheBuiltInOfItsName) {
  ASSERT_OK(sink_.Register(Function{.name = "hash",
                                    .arguments = {Function::Type::kInteger},
                                    .result = Function::Type::kInteger,
                                    .pure = true,
                                    .call = [](std::span<const Function::Argument> arguments) {
                                      return Function::Result(-std::get<int64_t>(arguments[0]));
                                    }}));
  std::vector<Subscription> readers;
  for (const Placement place : {Placement::kAuto, Placement::kSource, Placement::kRelay}) {
    readers.push_back(Must(
        sink_.Subscribe("SELECT HASH(v[1]) AS p FROM a",
                        {.from = relay_.endpoints(), .placement = place, .timeout = kPatience})));
  }
  PublishTraces(a_, 6, 7);
  Close();
  for (Subscription& reader : readers) EXPECT_THAT(AllOfP(reader), ElementsAre("-7"));
}

TEST(Annex, NoProducerMayBringOne) {
  expr::AnnexBuilder forger;
  forger.Add("form", "", 0);
  const Record forged = forger.Attach(Must(RecordBuilder(Trace()).Set("n", 1).Finish()));
  Node hub = Listening({.accept_channels = true});
  Node node = Must(Node::Create());
  Publisher publisher =
      Must(node.Advertise("a", Trace(), {.to = EndpointOf(hub), .timeout = kPatience}));
  EXPECT_TRUE(FailsWith(publisher.Publish(forged), absl::StatusCode::kInvalidArgument, "annex"));

  Subscription at_hub = Must(hub.Subscribe("SELECT * FROM a"));
  Offer unchecked(forged);
  PartsOf(publisher).channel.Forward(unchecked);
  const Item item = Must(at_hub.Next(kPatience));
  ASSERT_NE(item.gap(), nullptr);
  EXPECT_THAT(item.gap()->detail, HasSubstr("annex"));
}

}  // namespace
}  // namespace dquob
