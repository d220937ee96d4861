// What real nodes measure, publish and choose.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <thread>

#include "absl/time/clock.h"
#include "dquob/extension.h"
#include "dquob/node.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/node_root.h"
#include "tests/introspect/rig.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kComputes[] = "SELECT same(n) AS n FROM s WHERE key = 0";

Function Same(const std::string& name, bool pure, absl::Duration cost = absl::ZeroDuration()) {
  return {.name = name,
          .arguments = {Function::Type::kInteger},
          .result = Function::Type::kInteger,
          .pure = pure,
          .call = [cost](std::span<const Function::Argument> given) {
            absl::SleepFor(cost);
            return Function::Result(std::get<int64_t>(given[0]));
          }};
}

// A source that never stops publishing, and whose one worker never has a moment free.
class SwampedSource {
 public:
  SwampedSource() {
    EXPECT_OK(node.Register(Same("same", /*pure=*/true)));
    EXPECT_OK(node.Register(Same("toil", /*pure=*/false, absl::Milliseconds(5))));
    EXPECT_OK(node.Deploy("CREATE RULE toiling IF SELECT toil(n) FROM s"));
    publishing_ = std::jthread([this](const std::stop_token& stop) {
      for (int64_t n = 0; !stop.stop_requested();) {
        n += s_.Publish(Sample(n), {.timeout = absl::Milliseconds(10)}).ok() ? 1 : 0;
      }
    });
  }

  Node node = Listening({.name = "source", .workers = 1, .queue_bytes = 2000});

 private:
  Publisher s_ = Samples(node);
  std::jthread publishing_;
};

// A starved machine can leave a trial without events, so this goes on until the reason is the one.
Subscription SubscribeUntil(Node& sink, const Node& from, const std::string& sql,
                            std::string_view reason) {
  for (const absl::Time deadline = absl::Now() + kPatience; true;) {
    Subscription subscription = Must(sink.Subscribe(EndpointOf(from), sql));
    const std::string& given = subscription.placement().reason;
    if (given.find(reason) != std::string::npos) return subscription;
    if (absl::Now() < deadline) continue;
    ADD_FAILURE() << given;
    return subscription;
  }
}

Record NextRow(Subscription& subscription) {
  const Item item = Must(subscription.Next(kPatience));
  return item.event() != nullptr ? item.event()->record : Record();
}

TEST(Auto, WithNothingToMeasureItTakesTheNearestNodeAndSaysSo) {
  Node source = Listening();
  const Publisher s = Samples(source);
  const Node relay = RelayOf(source);
  Node sink = Must(Node::Create());
  const auto placed = [&](const Node& from, const char* sql, Placement at = Placement::kAuto) {
    const PlacementChoice choice =
        Must(sink.Subscribe(sql, {.from = from.endpoints(), .placement = at})).placement();
    return std::pair(choice.placement, choice.reason);
  };
  using testing::Pair;
  EXPECT_THAT(placed(source, "SELECT n FROM s"), Pair(Placement::kSource, HasSubstr("only picks")));
  EXPECT_THAT(placed(relay, "SELECT abs(n) FROM s"),
              Pair(Placement::kRelay, HasSubstr("no recent events")));
  EXPECT_THAT(placed(relay, "SELECT n FROM s", Placement::kSink),
              Pair(Placement::kSink, "that was asked for"));

  ASSERT_OK(source.Register(Same("far", /*pure=*/false)));
  ASSERT_OK(sink.Register(Same("near", /*pure=*/true)));
  EXPECT_THAT(placed(relay, "SELECT far(n) FROM s"),
              Pair(Placement::kSource, HasSubstr("far is not pure")));
  EXPECT_THAT(placed(relay, "SELECT near(n) FROM s"),
              Pair(Placement::kSink, "no other node can run all of it"));
  EXPECT_EQ(Must(source.Subscribe("SELECT * FROM s")).placement().placement, Placement::kSource);
}

TEST(Auto, LeavesASwampedSourceItsCheapTermsAndGivesTheSameAnswer) {
  SwampedSource source;
  Node sink = Must(Node::Create({.name = "sink"}));
  ASSERT_OK(sink.Register(Same("same", /*pure=*/true)));
  Subscription results = SubscribeUntil(sink, source.node, kComputes, "at the source, where");
  EXPECT_EQ(results.placement().placement, Placement::kSink);
  const int64_t first = std::stoll(NextItem(results));
  EXPECT_EQ(first % 3, 0);
  for (int i = 1; i < 10; ++i) EXPECT_EQ(NextItem(results), Cat(first + 3 * i));
  const std::string sent = Must(source.node.Stats()).subscribers.back().text;
  EXPECT_THAT(sent, HasSubstr("key = 0"));
  EXPECT_THAT(sent, testing::Not(HasSubstr("same")));

  const Plan plan = Must(sink.Explain(kComputes, {.from = source.node.endpoints()}));
  EXPECT_THAT(plan.notes, Contains(StartsWith("placement: at the ")));
}

TEST(Auto, SparesASwampedSourcesWorkersTheCostlyTermsToo) {
  SwampedSource source;
  Node sink = Must(Node::Create());
  const char* const sql = "SELECT n FROM s WHERE key = 0 AND coalesce(array_max(pad), 0) < 300";
  Subscription results = SubscribeUntil(sink, source.node, sql, "at the source, where");
  EXPECT_EQ(std::stoll(NextItem(results)) % 3, 0);
  EXPECT_EQ(Must(source.node.Stats()).subscribers.back().text, "SELECT * FROM s WHERE key = 0");
}

TEST(Auto, LeavesRulesThatSteerByALinkAtTheEndThatSends) {
  SwampedSource source;
  Node sink = Must(Node::Create());
  const Subscription results =
      Must(sink.Subscribe(EndpointOf(source.node),
                          "CREATE RULE weak IF SELECT * FROM s;"
                          "CREATE RULE tighten IF SELECT id FROM sys.links WHERE latency > 1"
                          "  THEN DISABLE RULE weak;"
                          "SELECT * FROM weak"));
  EXPECT_EQ(results.placement().placement, Placement::kSource);
  EXPECT_THAT(results.placement().reason, HasSubstr("own statistics"));
}

TEST(Auto, KeepsToNodesThatWouldGiveTheSameAnswer) {
  SwampedSource source;
  Node lacking = Must(Node::Create());
  Node impure = Must(Node::Create());
  ASSERT_OK(impure.Register(Same("same", /*pure=*/false)));
  Node impatient = Must(Node::Create({.window_horizon = absl::Seconds(1)}));
  const char* const join = "SELECT a.n FROM s a, s b WHERE a._step = b._step";
  for (const auto& [sink, sql] : {std::pair<Node*, const char*>(&lacking, kComputes),
                                  {&impure, kComputes},
                                  {&impatient, join}}) {
    const Subscription results = SubscribeUntil(*sink, source.node, sql, "the same answer");
    EXPECT_EQ(results.placement().placement, Placement::kSource);
  }
}

TEST(Costs, ErtIsMeasuredThroughARelayWhateverTheNodesClocksSay) {
  SwampedSource source;
  Node relay = RelayOf(source.node);
  Node sink = Must(Node::Create({.name = "sink"}));
  ASSERT_OK(RootOf(sink).caller.Ask([&](const Done<>& done) {
    RootOf(sink).network.clock_origin -= std::chrono::hours(1000);
    done(absl::OkStatus());
  }));
  Subscription results = Must(sink.Subscribe(
      "SELECT n + 1 AS m FROM s", {.from = relay.endpoints(), .placement = Placement::kRelay}));
  const std::jthread reading([&] {
    while (results.Next().ok()) {
    }
  });
  Subscription costs = Must(relay.Subscribe(
      "SELECT * FROM sys.subscribers WHERE peer = 'sink' AND measured_ert > 0 AND t_source > 0"));
  const Record row = NextRow(costs);
  Subscription links = Must(relay.Subscribe(
      "SELECT peer, streams, endpoint FROM sys.links WHERE bytes_out > 0 AND peer = 'sink'"
      " AND latency < 60 AND abs(clock_offset) < 60"));
  EXPECT_EQ(NextRow(links).ToJson(), R"({"peer":"sink","streams":1,"endpoint":null})");
  results.Close();

  for (const char* column :
       {"t_source", "t_query", "t_overhead", "t_sink", "predicted_ert", "measured_ert"}) {
    const double seconds = Must(row[column].Get<double>());
    EXPECT_TRUE(seconds > 0 && seconds < 60) << row.ToJson();
  }
  const NodeStats stats = Must(sink.Stats({EndpointOf(relay)}));
  ASSERT_EQ(stats.links.size(), 2);
  EXPECT_EQ(stats.links[0].endpoint, EndpointOf(source.node));
  EXPECT_GT(stats.links[0].bytes_in, 0);
}

TEST(Costs, TheStatisticsChannelsGiveCountsAndRates) {
  HousekeepingRig rig;
  ASSERT_OK(rig.Deploy("CREATE RULE early IF SELECT t FROM a WHERE t < 250000000"));
  const Subscription reader =
      Must(rig.Subscribe("SELECT * FROM early", {.on_slow = OnSlow::kLatest}));
  const std::string counts = "SELECT events_in AS n, event_rate_in AS rate, pass_probability AS p";
  Subscription channels = Must(rig.Subscribe(Cat(counts, " FROM sys.channels WHERE name = 'a'")));
  Subscription rules = Must(rig.Subscribe(
      Cat(counts, ", measured_ert > 0 AS timed FROM sys.rules WHERE name = 'early'")));
  Subscription subscribers = Must(
      rig.Subscribe("SELECT queued_events, lost FROM sys.subscribers WHERE on_slow = 'latest'"));
  Subscription node = Must(rig.Subscribe("SELECT workers, malformed_frames FROM sys.node"));
  rig.Pass(absl::Hours(1));
  rig.Publish("a", 20, 0, 1);
  rig.Pass(absl::Seconds(2));
  EXPECT_THAT(TakeEvents(channels),
              ElementsAre(R"({"n":0,"rate":null,"p":0.0})", R"({"n":20,"rate":10.0,"p":0.25})"));
  EXPECT_THAT(TakeEvents(rules), ElementsAre(R"({"n":0,"rate":null,"p":0.0,"timed":null})",
                                             R"({"n":20,"rate":10.0,"p":0.25,"timed":true})"));
  EXPECT_EQ(TakeEvents(subscribers).back(), R"({"queued_events":1,"lost":4})");
  EXPECT_EQ(TakeEvents(node).back(), R"({"workers":0,"malformed_frames":0})");
  EXPECT_THAT(Must(rig.Find("early").Explain()), HasSubstr("P(query) 0.25"));
}

}  // namespace
}  // namespace dquob
