#include "quoblet/monitor/system_channel.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "dquob/record_builder.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/node_root.h"
#include "quoblet/monitor/housekeeping.h"
#include "tests/introspect/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// A node with no timers, and a channel that counts its sampler's calls.
class SystemChannelTest : public testing::Test {
 protected:
  SystemChannelTest() {
    const Schema schema = Must(Schema::FromText("table Count { n: int; }"));
    const auto sample = [this, schema](Instant /*now*/, SystemRows& rows) {
      rows.push_back(RecordBuilder(schema).Set("n", ++calls_).Finish());
    };
    OnLoop([&](Housekeeping& housekeeping) {
      Must(housekeeping.AddChannel({"sys.count", schema, kPeriod, sample}));
    });
  }

  void OnLoop(const std::function<void(Housekeeping&)>& work) {
    EXPECT_OK(RootOf(node_).caller.Ask([&](const Done<>& done) {
      work(RootOf(node_).housekeeping);
      done(absl::OkStatus());
    }));
  }
  void Pass(Nanos time) {
    now_ = std::max(now_, Now()) + time;
    OnLoop([&](Housekeeping& housekeeping) { housekeeping.Sample(now_); });
  }

  static constexpr Nanos kPeriod = std::chrono::hours(1);
  Node node_ = Must(Node::Create({.workers = 0}));
  Instant now_;
  int calls_ = 0;
};

TEST_F(SystemChannelTest, IsSampledEachPeriodAndOnlyWhileItIsRead) {
  Pass(kPeriod);
  Subscription reader = Must(node_.Subscribe("SELECT n FROM sys.count"));
  for (int i = 0; i < 4; ++i) Pass(kPeriod / 2);
  EXPECT_THAT(TakeEvents(reader), ElementsAre(R"({"n":1})", R"({"n":2})"));
  reader.Close();
  Pass(kPeriod);
  EXPECT_EQ(calls_, 2);
}

TEST_F(SystemChannelTest, ADisabledRuleIsNoReader) {
  Rule rule = std::move(Must(node_.Deploy("CREATE RULE r DISABLED IF SELECT * FROM sys.count"))[0]);
  Pass(kPeriod);
  EXPECT_EQ(calls_, 0);
  ASSERT_OK(rule.Enable());
  Pass(kPeriod);
  EXPECT_EQ(calls_, 1);
}

TEST(Introspection, CanBeTurnedOff) {
  Node node = Must(CreateNode({}, {.introspect = false}));
  EXPECT_THAT(Must(node.Channels()), IsEmpty());
  EXPECT_THAT(Must(node.Stats()).rules, IsEmpty());
}

}  // namespace
}  // namespace dquob
