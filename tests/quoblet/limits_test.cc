// What a node does at each of its limits, and just within it.
#include "dquob/limits.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "dquob/extension.h"
#include "dquob/node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename Result>
testing::AssertionResult Passes(std::string_view limit, const Result& result) {
  return FailsWith(result, absl::StatusCode::kResourceExhausted, Cat("Limits::", limit));
}

Node Hub(const Limits& limits) {
  return Listening({.accept_rules = true, .accept_channels = true, .limits = limits, .workers = 1});
}

struct Outcome {
  std::vector<std::string> events;
  std::vector<std::string> gaps;
};

Outcome ReadOutcome(Subscription& subscription) {
  Outcome outcome;
  for (Item item = Must(subscription.Next(kPatience)); item.end() == nullptr;
       item = Must(subscription.Next(kPatience))) {
    if (item.event() != nullptr) outcome.events.push_back(Spell(item));
    if (item.gap() != nullptr) outcome.gaps.push_back(item.gap()->detail);
  }
  return outcome;
}

// Publishes the samples 0 to `count` - 1 on `s`, and then one with `pad_bytes` on `t`.
Outcome RunWithin(const Limits& limits, std::string_view sql, int count, size_t pad_bytes = 0) {
  Node node = Must(Node::Create({.limits = limits, .workers = 0}));
  Publisher s = Samples(node);
  Publisher t = Samples(node, "t");
  Subscription results = Must(node.Subscribe(sql));
  PublishRange(s, 0, count);
  PublishRange(t, 0, 1, pad_bytes);
  EXPECT_OK(s.Close());
  EXPECT_OK(t.Close());
  return ReadOutcome(results);
}

TEST(Limit, OutOfItsRangeIsRefused) {
  EXPECT_TRUE(FailsWith(Node::Create({.limits = {.query_depth = 1001}}),
                        absl::StatusCode::kInvalidArgument, "at most 1000"));
  EXPECT_TRUE(FailsWith(Node::Create({.limits = {.work_memory = uint64_t{1} << 32}}),
                        absl::StatusCode::kInvalidArgument, "work_memory"));
  EXPECT_TRUE(
      FailsWith(Node::Create({.limits = {.peers = 0}}), absl::StatusCode::kInvalidArgument));
}

TEST(Limit, ALargeEventIsRefusedByItsProducerAndIsAGapToItsReader) {
  Node source = Hub({.event_bytes = 100'000});
  Publisher publisher = Samples(source);
  Node sink = Must(Node::Create({.limits = {.event_bytes = 50'000}}));
  Subscription all = Must(sink.Subscribe(EndpointOf(source), "SELECT * FROM s"));
  EXPECT_TRUE(Passes("event_bytes", publisher.Publish(Sample(0, 100'000))));
  PublishRange(publisher, 1, 2, 50'000);
  PublishRange(publisher, 2, 3, 49'000);
  ASSERT_OK(publisher.Close());
  const Outcome outcome = ReadOutcome(all);
  EXPECT_THAT(outcome.events, ElementsAre("2"));
  EXPECT_THAT(outcome.gaps, ElementsAre(HasSubstr("Limits::event_bytes")));
}

TEST(Limit, AQueryIsHeldToThoseOfTheNodeThatGetsIt) {
  Node source = Listening({.name = "source",
                           .listen = {FreshEndpoint("tcp")},
                           .limits = {.query_bytes = 200, .query_depth = 8, .schema_bytes = 8192}});
  const Publisher publisher = Samples(source);
  Node sink = Must(Node::Create());
  const auto ask = [&](const std::string& condition, const Parameters& parameters = {}) {
    return sink.Subscribe("SELECT * FROM s WHERE " + condition,
                          {.from = {EndpointOf(source)}, .parameters = parameters});
  };
  EXPECT_TRUE(Passes("query_bytes", ask(Cat("_source = '", std::string(200, 'x'), "'"))));
  EXPECT_TRUE(Passes("query_bytes", ask("_source = $p", {{"p", std::string(200, 'x')}})));
  EXPECT_TRUE(Passes("query_bytes", ask("n IN $p", {{"p", std::vector<int>(25)}})));
  // Such a request would cut the connection if it were sent.
  EXPECT_TRUE(FailsWith(ask("_source = $p", {{"p", std::string(2 << 20, 'x')}}),
                        absl::StatusCode::kResourceExhausted, "query_bytes"));
  const std::string deep = "abs(abs(abs(abs(abs(abs(abs(abs(abs(n))))))))) > 0";
  EXPECT_TRUE(Passes("query_depth", ask(deep)));
  EXPECT_THAT(std::string(ask(deep).status().message()), HasSubstr("on 'source'"));
  EXPECT_TRUE(Passes("query_depth", source.Subscribe("SELECT * FROM s WHERE " + deep)));
  Subscription within = Must(ask("_source = $p", {{"p", std::string("x")}}));
  EXPECT_TRUE(Passes("query_bytes", within.SetParameters({{"p", std::string(201, 'x')}})));
}

TEST(Limit, ASchemaIsHeldToItsSizeAndDepth) {
  const Schema three = Must(Schema::FromText(
      "struct C { x: int; } table B { c: [C]; again: A; } union U { B } table A { u: U; } "
      "root_type A;"));
  EXPECT_OK(Hub({.schema_depth = 3}).Advertise("c", three));
  EXPECT_TRUE(Passes("schema_depth", Hub({.schema_depth = 2}).Advertise("c", three)));
  const Node hub = Hub({.schema_bytes = three.binary().size() - 1});
  EXPECT_TRUE(
      Passes("schema_bytes", Must(Node::Create()).Advertise("c", three, {.to = EndpointOf(hub)})));
}

TEST(Limit, APeerBeyondTheLastIsTurnedAway) {
  Node hub = Hub({.peers = 1});
  const Publisher publisher = Samples(hub);
  Node first = Must(Node::Create());
  const Subscription kept = Must(first.Subscribe(EndpointOf(hub), "SELECT * FROM s"));
  EXPECT_TRUE(Passes("peers", Must(Node::Create()).Channels({EndpointOf(hub), kPatience})));
  EXPECT_OK(first.Channels({EndpointOf(hub), kPatience}));
}

TEST(Limit, EachPeerHasItsOwnCountOfStatements) {
  Node hub = Hub({.subscriptions = 3});
  const Publisher publisher = Samples(hub);
  Node peer = Must(Node::Create());
  const auto subscribe = [&](std::string_view sql) { return peer.Subscribe(EndpointOf(hub), sql); };
  Subscription two = Must(subscribe("CREATE VIEW v AS SELECT n FROM s; SELECT * FROM v"));
  EXPECT_FALSE(subscribe("SELECT missing FROM s").ok());
  const Subscription third = Must(subscribe("SELECT * FROM s"));
  EXPECT_TRUE(Passes("subscriptions", subscribe("SELECT * FROM s")));
  EXPECT_OK(Must(Node::Create()).Subscribe(EndpointOf(hub), "SELECT * FROM s"));
  two.Close();
  EXPECT_OK(subscribe("SELECT * FROM s"));
}

TEST(Limit, RulesAndChannelsCountAfterTheirPeerHasLeft) {
  Node hub = Hub({.rules = 2, .channels = 1});
  const Publisher publisher = Samples(hub);
  const auto deploy = [&](std::string_view name, std::string_view from = "s") {
    return Must(Node::Create())
        .Deploy(Cat("CREATE OR REPLACE VIEW ", name, " AS SELECT * FROM ", from),
                {.target = {EndpointOf(hub), kPatience}})
        .status();
  };
  EXPECT_OK(deploy("a"));
  EXPECT_FALSE(deploy("faulty", "s WHERE missing").ok());
  EXPECT_OK(deploy("b"));
  EXPECT_TRUE(Passes("rules", deploy("c")));
  EXPECT_OK(deploy("b"));
  ASSERT_OK(Must(hub.FindRule("a")).Remove());
  EXPECT_OK(deploy("c"));

  const auto push = [&](std::string_view name) {
    return Must(Node::Create()).Advertise(name, SampleSchema(), {.to = EndpointOf(hub)}).status();
  };
  EXPECT_OK(push("p"));
  EXPECT_TRUE(Passes("channels", push("q")));
  EXPECT_OK(push("p"));
}

TEST(Limit, OneQuerysMemoryIsItsOwn) {
  Node node = Must(Node::Create({.limits = {.query_memory = 20'000}, .workers = 0}));
  Publisher s = Samples(node);
  Subscription many = Must(node.Subscribe("SELECT n, count(*) FROM s GROUP BY n"));
  Subscription few = Must(node.Subscribe("SELECT count(*) AS n FROM s GROUP BY key"));
  PublishRange(s, 0, 1500);
  EXPECT_LE(Must(node.Stats()).join_memory_bytes, 22'000U);
  ASSERT_OK(s.Close());
  EXPECT_THAT(ReadOutcome(many).gaps, Contains(HasSubstr("query_memory")));
  EXPECT_THAT(ReadToEnd(few), ElementsAre("500", "500", "500", "end"));
}

TEST(Limit, AJoinStopsAtItsFanOutAndInventsNoRow) {
  constexpr std::string_view kSql = "SELECT s.n FROM s LEFT JOIN t ON s.n >= t.n";
  EXPECT_THAT(RunWithin({.fan_out = 5}, kSql, 5).gaps, testing::IsEmpty());
  const Outcome outcome = RunWithin({.fan_out = 3}, kSql, 5);
  EXPECT_THAT(outcome.events, ElementsAre("0", "1", "2"));
  EXPECT_THAT(outcome.gaps, ElementsAre(HasSubstr("Limits::fan_out")));
}

TEST(Limit, HoldsInTheTrialThatPlacesAQuery) {
  std::atomic<int> matches = 0;
  Node source = Hub({.fan_out = 3});
  ASSERT_OK(source.Register(
      Function{.name = "counted",
               .arguments = {Function::Type::kInteger},
               .result = Function::Type::kInteger,
               .pure = true,
               .call = [&](auto) { return Function::Result(int64_t{++matches}); }}));
  Publisher s = Samples(source);
  const std::jthread publishing([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) PublishRange(s, 0, 1);
  });
  Node sink = Must(Node::Create());
  int trials = 0;
  for (const absl::Time deadline = absl::Now() + kPatience; matches == 0; ++trials) {
    ASSERT_LT(absl::Now(), deadline);
    ASSERT_OK(sink.Explain("SELECT counted(a.n + b.n) AS n FROM s a, s b",
                           {.from = {EndpointOf(source)}}));
  }
  EXPECT_LE(matches, 3 * trials);
}

TEST(Limit, WorkIsCountedOverAllThePairsOfOneEvent) {
  constexpr std::string_view kSql = "SELECT s.n FROM s, t WHERE array_sum(t.pad + s.n) >= 0";
  EXPECT_THAT(RunWithin({.work = 100'000}, kSql, 2, 1000).events, ElementsAre("0", "1"));
  const Outcome outcome = RunWithin({.work = 100'000}, kSql, 200, 1000);
  EXPECT_LT(outcome.events.size(), 100U);
  EXPECT_THAT(outcome.gaps, testing::AllOf(Contains(HasSubstr("Limits::work")),
                                           testing::SizeIs(testing::Le(2U))));
}

TEST(Limit, WhatOneEventMakesIsBounded) {
  const Limits limits{.work_memory = 10'000};
  for (const char* sql : {"SELECT s.n, t.pad FROM s, t", "SELECT n, pad * 1.5 AS more FROM t",
                          "SELECT n, repeat('xyz', 4000 + n) AS text FROM t"}) {
    EXPECT_THAT(RunWithin(limits, sql, 20, 4000).gaps,
                ElementsAre(HasSubstr("Limits::work_memory")))
        << sql;
  }
}

TEST(Scale, AWideUnionGivesEveryBranchsRowsInTheirOrder) {
  std::string sql = "SELECT n FROM t";
  for (int i = 1; i < 100; ++i) sql += Cat(" UNION ALL SELECT n + ", 10 * i, " FROM s");
  const Outcome outcome = RunWithin({}, sql, 3);
  std::vector<int> next(100);
  for (const std::string& n : outcome.events)
    EXPECT_EQ(std::stoi(n) % 10, next[std::stoi(n) / 10]++);
  EXPECT_EQ(outcome.events.size(), 1U + 99 * 3);
}

TEST(Scale, ManyRulesSwitchOneAnotherBetweenTheSameEvents) {
  // Each event wakes one more rule.
  std::string sql;
  for (int i = 0; i < 80; ++i) {
    sql += Cat("CREATE RULE r", i, i > 0 ? " DISABLED" : "",
               " IF SELECT n FROM s THEN ENABLE RULE r", i + 1, ";");
  }
  sql += "CREATE RULE r80 DISABLED IF SELECT n FROM s";
  EXPECT_THAT(RunWithin({}, sql, 83).events, ElementsAre("80", "81", "82"));
}

TEST(Scale, NamesInALargeTypeAreFoundAsInASmallOne) {
  std::string fields = "n: long; Twin: int; twin: int; old: int (deprecated);";
  std::string values = "First";
  for (int i = 0; i < 100; ++i) {
    fields += Cat(" f", i, ": E;");
    values += Cat(", V", i);
  }
  Node node = Must(Node::Create({.workers = 0}));
  const Publisher wide =
      Must(node.Advertise("w", Must(Schema::FromText(Cat("enum E: int { ", values, " } table W { ",
                                                         fields, " } root_type W;")))));
  const auto problem = [&](std::string_view condition) {
    return std::string(node.Explain(Cat("SELECT * FROM w WHERE ", condition)).status().message());
  };
  EXPECT_EQ(problem("F99 = 'v99' AND f0 = 'First' AND Twin = twin"), "");
  EXPECT_THAT(problem("TWIN = 1"), HasSubstr("ambiguous"));
  EXPECT_THAT(problem("old = 1"), HasSubstr("deprecated"));
  EXPECT_THAT(problem("f100 = 1"), HasSubstr("no field"));
  EXPECT_THAT(problem("f1 = 'V100'"), HasSubstr("not a value"));
}

}  // namespace
}  // namespace dquob
