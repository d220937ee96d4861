#include "introspect/trial.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/status.h"
#include "query/registry.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

// Its clock moves only in `slow`, by a millisecond, and in `linger`, by five.
class Trial : public testing::Test {
 protected:
  Trial() {
    for (const bool pure : {true, false}) {
      EXPECT_OK(registry_.Add(Function{.name = pure ? "slow" : "fickle",
                                       .arguments = {Function::Type::kInteger},
                                       .result = Function::Type::kInteger,
                                       .pure = pure,
                                       .call = [this](std::span<const Function::Argument> given) {
                                         now_ += 1e-3;
                                         return Function::Result(std::get<int64_t>(given[0]));
                                       }}));
      Action::Bound linger{.run = [this](const Event& event, std::vector<Record>& out) {
        now_ += 5e-3;
        out.push_back(event.record);
        return absl::OkStatus();
      }};
      EXPECT_OK(registry_.Add(Action{
          .name = pure ? "linger" : "record", .pure = pure, .bind = [linger](const Schema&, auto) {
            return Action::Bound(linger);
          }}));
    }
  }

  static Script Parsed(const std::string& sql) { return Must(Script::Parse(sql, "q")); }

  Workload Try(const std::string& sql, double budget = 100) {
    const auto find = [](std::string_view name) {
      return ChannelType{std::string(name), SampleSchema()};
    };
    std::vector<CompiledRule> rules =
        Must(Compile(Parsed(sql), {.find_channel = find, .registry = &registry_}));
    std::vector<ChannelSample> samples;
    for (const std::string& channel : Parsed(sql).Sources()) {
      samples.push_back({.channel = channel, .rate = 50});
      for (int n = 0; n < 60; ++n) {
        samples.back().events.push_back({{.time_ns = n, .step = n}, Sample(n, 1000)});
      }
    }
    return TryQuery(rules, samples, budget, [this] { return now_; });
  }

  Registry registry_;
  double now_ = 0;
};

TEST_F(Trial, FindsEachOfThePapersTerms) {
  const Workload load =
      Try("CREATE RULE r IF SELECT n FROM s WHERE key = 0 AND slow(n) % 2 = 0 THEN FUNC linger");
  EXPECT_EQ(load.events, 60);
  EXPECT_EQ(load.rate, 50);
  EXPECT_DOUBLE_EQ(load.admitted, 1.0 / 3);
  EXPECT_DOUBLE_EQ(load.pass_probability, 1.0 / 6);
  EXPECT_NEAR(load.query_time, 1e-3 / 3, 1e-9);
  EXPECT_NEAR(load.action_time, 5e-3, 1e-9);
  EXPECT_NEAR(load.admitted_bytes, 1030, 30);
  EXPECT_NEAR(load.result_bytes, 30, 20);
}

TEST_F(Trial, StopsAtItsBudget) {
  const Workload load = Try("SELECT slow(n) FROM s", 0.0045);
  EXPECT_EQ(load.events, 5);
  EXPECT_NEAR(load.query_time, 1e-3, 1e-9);
}

TEST_F(Trial, FollowsViewsJoinsAndAggregates) {
  EXPECT_DOUBLE_EQ(
      Try("CREATE VIEW v AS SELECT n FROM s WHERE n < 30; SELECT n FROM v WHERE n < 15")
          .pass_probability,
      0.25);
  const Workload join = Try("SELECT a.n FROM a, b WHERE a._step = b._step");
  EXPECT_EQ(join.rate, 100);
  EXPECT_DOUBLE_EQ(join.pass_probability, 0.5);
  EXPECT_DOUBLE_EQ(Try("SELECT count(*) FROM s GROUP BY TUMBLE(1h), key").pass_probability, 0.05);
}

TEST_F(Trial, AnImpureCallIsFoundWhereverItIs) {
  for (const char* sql : {"SELECT 1 + FICKLE(n) FROM s", "SELECT n FROM s WHERE fickle(n) > 0",
                          "SELECT a.n FROM a JOIN b ON fickle(a.n) = b.n",
                          "SELECT n FROM s UNION ALL SELECT fickle(n) FROM s",
                          "SELECT count(*) FROM s GROUP BY TUMBLE(1s), fickle(n)",
                          "SELECT key FROM s GROUP BY TUMBLE(1s), key HAVING fickle(key) > 0"}) {
    EXPECT_EQ(FirstImpureCall(Parsed(sql), registry_), "fickle") << sql;
  }
  const std::string rule = "CREATE RULE r IF SELECT slow(abs(n)) FROM s THEN FUNC linger";
  EXPECT_EQ(FirstImpureCall(Parsed(rule), registry_), "");
  EXPECT_EQ(FirstImpureCall(Parsed(Cat(rule, ", FUNC record")), registry_), "record");
}

TEST_F(Trial, OnlyAQueryThatPicksNeedsNone) {
  EXPECT_TRUE(Parsed("SELECT * FROM s WHERE n % 2 = 0 AND key < $k").OnlyPicks());
  EXPECT_TRUE(Parsed("SELECT s.n, key AS k FROM s").OnlyPicks());
  for (const char* sql : {"SELECT n FROM s WHERE array_max(pad) > 3", "SELECT pad * 2.0 FROM s",
                          "SELECT a.n FROM a, b", "SELECT key FROM s GROUP BY TUMBLE(1s), key",
                          "CREATE RULE r IF SELECT * FROM s THEN FUNC linger"}) {
    EXPECT_FALSE(Parsed(sql).OnlyPicks()) << sql;
  }
}

}  // namespace
}  // namespace dquob
