// Readers behind a relay that has not heard from all of its upstreams, in simulated time.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "dquob/node.h"
#include "quoblet/api/create_node.h"
#include "tests/simulator/env/simulated_env.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

class SilentUpstream : public testing::TestWithParam<const char*> {
 protected:
  ~SilentUpstream() override {
    publishers_.clear();
    nodes_.clear();
  }

  Node& Boot(const std::string& name, const std::vector<std::string>& upstreams = {},
             std::vector<std::string> upcoming = {}) {
    NodeOptions options{.name = name,
                        .listen = {sim::EndpointOf(name)},
                        .upcoming = std::move(upcoming),
                        .workers = 0};
    for (const std::string& upstream : upstreams)
      options.upstreams.push_back(sim::EndpointOf(upstream));
    const auto env = std::make_shared<sim::SimulatedEnv>(world_, sim::SimulatedEnv::Options{name});
    return nodes_.emplace_back(Must(CreateNode(options, {}, env)));
  }

  // Two relays in a row, of which the first has the rule `v`.
  void BootRelays() {
    Must(Boot("near", {"p", "q"})
             .Deploy("CREATE VIEW v AS SELECT * FROM s",
                     {.target = {.timeout = absl::ZeroDuration()}, .independent = true}));
    Boot("far", {"near"});
  }

  void PublishOnceRead(Node& node, int64_t n) {
    world_.processes.Spawn(Cat("producer", n), [this, &node, n] {
      Publisher& publisher = publishers_.emplace_back(Samples(node));
      if (!publisher.WaitForSubscribers(1, absl::Seconds(50)).ok()) return;
      PublishRange(publisher, n, n + 1);
      EXPECT_OK(publisher.Close());
    });
  }

  void Read(const std::string& name, const std::string& channel, std::vector<std::string>& items,
            SubscribeOptions options = {}) {
    if (options.from.empty()) options.from = {sim::EndpointOf("far")};
    options.timeout = absl::Seconds(20);
    world_.processes.Spawn(name, [this, &node = Boot(name), channel, options, &items] {
      absl::StatusOr<Subscription> subscription =
          node.Subscribe("SELECT n FROM " + channel, options);
      if (!subscription.ok()) items.emplace_back("refused");
      while (subscription.ok() && world_.now() < seconds(50)) {
        const absl::StatusOr<Item> item = subscription->Next(absl::ZeroDuration());
        if (item.ok()) items.push_back(Spell(*item));
        if (item.ok() && item->end() != nullptr) return;
        if (!item.ok()) world_.processes.Sleep(milliseconds(100));
      }
    });
  }

  void Finish() {
    ASSERT_TRUE(world_.timeline.RunUntil([this] { return world_.processes.AllHaveFinished(); },
                                         seconds(200)));
  }

  sim::World world_{1};
  std::list<Node> nodes_;
  std::list<Publisher> publishers_;
  std::vector<std::string> items_;
};

TEST_P(SilentUpstream, OneThatIsSlowToAnswerIsWaitedFor) {
  world_.network.Between("near", "q").delay = milliseconds(700);
  PublishOnceRead(Boot("p"), 1);
  PublishOnceRead(Boot("q"), 2);
  BootRelays();
  Read("reader", GetParam(), items_);
  Finish();
  EXPECT_THAT(items_, UnorderedElementsAre("1", "2", "end"));
}

TEST_P(SilentUpstream, SoIsOneWhoseChannelIsUpcoming) {
  PublishOnceRead(Boot("p"), 1);
  Node& late = Boot("q", {}, {"s"});
  BootRelays();
  Read("reader", GetParam(), items_);
  world_.timeline.RunFor(seconds(3));
  PublishOnceRead(late, 2);
  Finish();
  EXPECT_THAT(items_, UnorderedElementsAre("1", "2", "end"));
}

TEST_P(SilentUpstream, OneThatNeverAnswersIsAGap) {
  world_.network.Freeze("near", "q", seconds(100));
  PublishOnceRead(Boot("p"), 1);
  Boot("q");
  BootRelays();
  Read("reader", GetParam(), items_);
  Finish();
  // A rule and its reader may each tell of it.
  items_.erase(std::unique(items_.begin(), items_.end(),
                           [](const auto& a, const auto& b) { return a == "gap" && b == a; }),
               items_.end());
  EXPECT_THAT(items_, ElementsAre("gap", "1", "end"));
}

TEST_P(SilentUpstream, OneThatIsNotThereHasNothingToMiss) {
  PublishOnceRead(Boot("p"), 1);
  BootRelays();
  Read("reader", GetParam(), items_);
  Finish();
  EXPECT_THAT(items_, ElementsAre("1", "end"));
  EXPECT_LT(world_.now(), seconds(2));
}

INSTANTIATE_TEST_SUITE_P(ChannelOrRule, SilentUpstream, testing::Values("s", "v"));

TEST_F(SilentUpstream, AFinishedRuleIsKeptForAReaderThatWasDiallingAndNoLaterOne) {
  Node& producer = Boot("p");
  Read("early", "v", items_, {.from = {sim::EndpointOf("near")}});
  world_.network.Freeze("early", "near", milliseconds(2800));
  world_.timeline.RunFor(seconds(2));
  Publisher publisher = Samples(producer);
  Must(Boot("near", {"p"}).Deploy("CREATE VIEW v AS SELECT * FROM s"));
  PublishRange(publisher, 0, 2);
  ASSERT_OK(publisher.Close());
  world_.timeline.RunFor(milliseconds(50));
  nodes_.pop_front();
  world_.timeline.RunFor(milliseconds(50));
  std::vector<std::string> late;
  Read("late", "v", late, {.from = {sim::EndpointOf("near")}});
  Finish();
  EXPECT_THAT(items_, ElementsAre("0", "1", "end"));
  EXPECT_THAT(late, ElementsAre("refused"));
}

TEST_F(SilentUpstream, ADisabledRuleDoesNotEndTheInputOfOneThatStartsWithIt) {
  Node& producer = Boot("p");
  Must(Boot("near", {"p"})
           .Deploy("CREATE RULE a DISABLED IF SELECT * FROM s; CREATE VIEW v AS SELECT * FROM s",
                   {.target = {.timeout = absl::ZeroDuration()}, .independent = true}));
  Read("reader", "v", items_, {.from = {sim::EndpointOf("near")}});
  world_.timeline.RunFor(seconds(2));
  // The relay first hears of the run when it has ended.
  world_.network.Freeze("near", "p", seconds(1));
  Publisher publisher = Samples(producer);
  PublishRange(publisher, 0, 2);
  ASSERT_OK(publisher.Close());
  Finish();
  EXPECT_THAT(items_, ElementsAre("0", "1", "end"));
}

TEST_F(SilentUpstream, AProducerLeavesAStalledReaderThatMayNotBlockWithAnExactGap) {
  Node& producer = Boot("p");
  Node& reader = Boot("reader");
  world_.processes.Spawn("both", [&] {
    Publisher publisher = Samples(producer);
    Subscription subscription = Must(reader.Subscribe(
        "SELECT * FROM s",
        {.from = {sim::EndpointOf("p")}, .on_slow = OnSlow::kDrop, .queue_bytes = 64 << 10}));
    PublishRange(publisher, 0, 5000);
    ASSERT_OK(publisher.Close());
    ASSERT_OK(producer.Drain(absl::Seconds(60)));
    EXPECT_GE(world_.now(), seconds(30));
    ASSERT_OK(producer.Shutdown());
    uint64_t accounted = 0;
    Item item = Must(subscription.Next());
    for (; item.end() == nullptr; item = Must(subscription.Next()))
      accounted += item.gap() != nullptr ? item.gap()->count.value_or(0) : 1;
    EXPECT_EQ(accounted, 5000);
    EXPECT_OK(item.end()->status);
  });
  Finish();
}

TEST_F(SilentUpstream, OtherChannelsThatComeAndGoCostAWaitingReaderNoGap) {
  Node& producer = Boot("p");
  Read("reader", "s", items_, {.from = {sim::EndpointOf("p")}});
  world_.timeline.RunFor(seconds(1));
  for (int run = 0; run < 1100; ++run) {
    const Publisher other = Must(producer.Advertise("other", SampleSchema()));
    world_.timeline.RunFor(milliseconds(10));
  }
  PublishOnceRead(producer, 1);
  Finish();
  EXPECT_THAT(items_, ElementsAre("1", "end"));
}

TEST_F(SilentUpstream, AFollowerWaitsForAllItsNodesBeforeEachRun) {
  Read("reader", "s", items_,
       {.from = {sim::EndpointOf("p"), sim::EndpointOf("q")},
        .placement = Placement::kSink,
        .follow = true});
  for (const int64_t round : {0, 10}) {
    PublishOnceRead(Boot("p"), round + 1);
    world_.timeline.RunFor(seconds(3));
    EXPECT_EQ(items_.size(), round / 5);
    PublishOnceRead(Boot("q"), round + 2);
    world_.timeline.RunFor(seconds(3));
    nodes_.pop_back();
    nodes_.pop_back();
  }
  Finish();
  EXPECT_THAT(items_, UnorderedElementsAre("1", "2", "11", "12"));
}

}  // namespace
}  // namespace dquob
