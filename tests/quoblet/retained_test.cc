// Which rules and subscriptions are given a channel's retained events.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string_view>

#include "base/status.h"
#include "dquob/node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;

class RetainedEvents : public testing::TestWithParam<size_t> {
 protected:
  void Deploy(std::string_view text) { Must(node_.Deploy(text)); }
  void Close() {
    EXPECT_OK(data_.Close());
    EXPECT_OK(requests_.Close());
  }

  Node node_ = Must(Node::Create({.workers = GetParam()}));
  Publisher data_ = Samples(node_);
  Publisher requests_ = Must(node_.Advertise("r", SampleSchema(), {.retain_key = "key"}));
};

TEST_P(RetainedEvents, GoToANewRuleBesideAReplacementAndNotToThat) {
  Deploy("CREATE VIEW old AS SELECT * FROM r");
  Subscription old = Must(node_.Subscribe("SELECT * FROM old"));
  PublishRange(requests_, 0, 2);
  Deploy(
      "CREATE OR REPLACE VIEW old AS SELECT * FROM r WHERE n >= 0;"
      "CREATE VIEW tally AS SELECT count(*) AS n FROM r");
  Subscription tally = Must(node_.Subscribe("SELECT * FROM tally"));
  PublishRange(requests_, 2, 3);
  Close();
  EXPECT_THAT(ReadToEnd(old), ElementsAre("0", "1", "2", "end"));
  EXPECT_THAT(ReadToEnd(tally), ElementsAre("3", "end"));
}

TEST_P(RetainedEvents, StandingRequestsOutliveAReplacement) {
  const auto text = [](int offset) {
    return Cat("CREATE OR REPLACE VIEW v AS SELECT s.n + ", offset,
               " AS n FROM s JOIN r [LATEST BY key] ON s.key = r.key");
  };
  PublishRange(requests_, 0, 2);
  Deploy(text(0));
  Subscription results = Must(node_.Subscribe("SELECT * FROM v"));
  PublishRange(data_, 0, 3);
  Deploy(text(100));
  PublishRange(data_, 3, 6);
  Close();
  EXPECT_THAT(ReadToEnd(results), ElementsAre("0", "1", "103", "104", "end"));
}

TEST_P(RetainedEvents, StandingRequestsThatAreNotRetainedAreAGapAfterAReplacement) {
  Publisher fleeting = Samples(node_, "f");
  const auto text = [](int offset) {
    return Cat("CREATE OR REPLACE VIEW v AS SELECT s.n + ", offset,
               " AS n FROM s JOIN f [LATEST BY key] ON s.key = f.key");
  };
  Deploy(text(0));
  Subscription results = Must(node_.Subscribe("SELECT * FROM v"));
  PublishRange(fleeting, 0, 2);
  Deploy(text(100));
  ASSERT_OK(fleeting.Close());
  Close();
  EXPECT_THAT(ReadToEnd(results), testing::Contains(testing::StartsWith("gap")));
}

TEST_P(RetainedEvents, StandingRequestsComeBeforeEventsWithEarlierTimestamps) {
  Publisher old =
      Must(node_.Advertise("old", SampleSchema(), {.allow_blocking = true, .time = "n"}));
  Publisher asks =
      Must(node_.Advertise("asks", SampleSchema(), {.allow_blocking = true, .retain = true}));
  const char* text = "CREATE OR REPLACE VIEW v AS SELECT old.n FROM old, asks [LATEST]";
  PublishRange(asks, 0, 1);
  Deploy(text);
  // While this is full the rule stands still, so its successor finds both inputs waiting.
  Subscription results = Must(node_.Subscribe("SELECT * FROM v", {.queue_bytes = 1}));
  PublishRange(old, 0, 3);
  Deploy(text);
  PublishRange(old, 3, 6);
  ASSERT_OK(old.Close());
  ASSERT_OK(asks.Close());
  EXPECT_EQ(ReadToEnd(results), NumbersThenEnd(0, 6));
}

TEST_P(RetainedEvents, GoToAReplacementThatDidNotReadTheChannelBefore) {
  PublishRange(requests_, 0, 2);
  Deploy("CREATE VIEW v AS SELECT * FROM s");
  Subscription results = Must(node_.Subscribe("SELECT * FROM v"));
  Deploy("CREATE OR REPLACE VIEW v AS SELECT * FROM r");
  Close();
  EXPECT_THAT(ReadToEnd(results), ElementsAre("0", "1", "end"));
}

TEST_P(RetainedEvents, AreNotGivenAgainForNewParameterValues) {
  PublishRange(requests_, 0, 2);
  Subscription results =
      Must(node_.Subscribe("SELECT * FROM r WHERE n >= $least", {.parameters = {{"least", 1}}}));
  ASSERT_OK(results.SetParameters({{"least", 0}}));
  Close();
  EXPECT_THAT(ReadToEnd(results), ElementsAre("1", "end"));
}

INSTANTIATE_TEST_SUITE_P(Workers, RetainedEvents, testing::Values(0, 2));

}  // namespace
}  // namespace dquob
