// What nodes ask one another for, and that no reader can tell.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "dquob/node.h"
#include "query/push/tally.h"
#include "quoblet/api/create_node.h"
#include "tests/faults/support.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// source -> far -> near -> sink
class PushBack : public testing::Test {
 protected:
  SubscribeOptions AtRelay(Parameters parameters = {}) const {
    return {.from = near_.endpoints(), .parameters = std::move(parameters), .timeout = kPatience};
  }

  Subscription Subscribe(std::string_view sql, Parameters parameters = {}) {
    return Must(sink_.Subscribe(sql, AtRelay(std::move(parameters))));
  }

  // Waits until the source serves just one stream, whose query is `expected`.
  testing::AssertionResult SourceServes(std::string_view expected) {
    const absl::Time deadline = absl::Now() + kPatience / 4;
    while (true) {
      std::string texts;
      for (const SubscriberStats& each : Must(source_.Stats()).subscribers) texts += each.text;
      if (texts == expected) return testing::AssertionSuccess();
      if (absl::Now() > deadline) return testing::AssertionFailure() << texts;
      std::this_thread::yield();
    }
  }

  Node source_ = Listening({.name = "origin", .listen = {FreshEndpoint("ipc")}});
  Publisher publisher_ = Samples(source_);
  Node far_ = RelayOf(source_, "far");
  Node near_ = RelayOf(far_, "near");
  // It measures nothing, so its `auto` queries run at the relay.
  Node sink_ = Must(CreateNode({.name = "viewer"}, {.introspect = false}));
};

TEST_F(PushBack, ARelayAsksForTheRowsAndColumnsThatItsReadersNeed) {
  Subscription low = Subscribe("SELECT n FROM s WHERE n < 3");
  ASSERT_OK(near_.Deploy("CREATE RULE r IF SELECT sum(n) AS n FROM s WHERE n < 5 AND key = 1"));
  Subscription total = Subscribe("SELECT * FROM r");
  PublishRange(publisher_, 0, 100, 1000);
  ASSERT_OK(publisher_.Close());
  EXPECT_EQ(ReadToEnd(low), NumbersThenEnd(0, 3));
  EXPECT_THAT(ReadToEnd(total), ElementsAre("5", "end"));
  EXPECT_EQ(ChannelCounters(source_, "s").events_out, 4);
  EXPECT_LT(ChannelCounters(near_, "s").bytes_in, 200);
}

TEST_F(PushBack, TheRequestFollowsTheReadersAndCountsAsOneSubscriber) {
  const Subscription first = Subscribe("SELECT * FROM s WHERE n < 3");
  std::optional<Subscription> second = Subscribe("SELECT * FROM s WHERE n > $n", {{"n", "7"}});
  EXPECT_FALSE(source_.WaitForSubscribers(2, absl::ZeroDuration()).ok());
  EXPECT_TRUE(SourceServes("SELECT * FROM s WHERE n < 3 OR n > $n"));
  second.reset();
  EXPECT_TRUE(SourceServes("SELECT * FROM s WHERE n < 3"));

  Rule rule = std::move(Must(near_.Deploy("CREATE RULE r IF SELECT * FROM s"))[0]);
  EXPECT_TRUE(SourceServes("SELECT * FROM s"));
  ASSERT_OK(rule.Replace("SELECT * FROM s WHERE n = 9"));
  EXPECT_TRUE(SourceServes("SELECT * FROM s WHERE n < 3 OR n = 9"));
  ASSERT_OK(rule.Disable());
  EXPECT_TRUE(SourceServes("SELECT * FROM s WHERE n < 3"));
}

TEST_F(PushBack, ListsOfOneNameAreKeptApartAndCanChange) {
  constexpr std::string_view kSql = "SELECT n FROM s WHERE n IN $ids";
  Subscription first = Subscribe(kSql, {{"ids", std::vector{1, 3}}});
  Subscription second = Subscribe(kSql, {{"ids", ParameterList{"2", 4.0, {}, uint64_t{5}, "17"}}});
  Subscription third = Subscribe(kSql, {{"ids", ParameterList()}});
  EXPECT_TRUE(FailsWith(sink_.Subscribe(kSql, AtRelay({{"ids", 1}})),
                        absl::StatusCode::kInvalidArgument,
                        "1:28: $ids is one value, and IN needs a list"));
  PublishRange(publisher_, 0, 10);
  // The relays have passed these on before the values change.
  EXPECT_EQ(NextItem(first), "1");
  EXPECT_EQ(NextItem(first), "3");
  ASSERT_OK(first.SetParameters({{"ids", std::vector{11}}}));
  ASSERT_OK(third.SetParameters({{"ids", std::vector{12}}}));
  PublishRange(publisher_, 10, 20);
  ASSERT_OK(publisher_.Close());
  EXPECT_THAT(ReadToEnd(first), ElementsAre("11", "end"));
  EXPECT_THAT(ReadToEnd(second), ElementsAre("2", "4", "5", "17", "end"));
  EXPECT_THAT(ReadToEnd(third), ElementsAre("12", "end"));
  EXPECT_EQ(ChannelCounters(source_, "s").events_out, 8);
}

TEST_F(PushBack, TheLongestListsPassThroughRelays) {
  std::vector<Subscription> readers;
  for (const int64_t step : {7, 9}) {
    std::vector<int64_t> ids(kMaxListValues);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = step * static_cast<int64_t>(i + 1);
    readers.push_back(Subscribe("SELECT n FROM s WHERE n IN $ids", {{"ids", ids}}));
  }
  EXPECT_TRUE(FailsWith(readers[0].SetParameters({{"ids", ParameterList(kMaxListValues + 1)}}),
                        absl::StatusCode::kResourceExhausted, "a list may have 100000"));
  PublishRange(publisher_, 0, 20);
  ASSERT_OK(publisher_.Close());
  EXPECT_THAT(ReadToEnd(readers[0]), ElementsAre("7", "14", "end"));
  EXPECT_THAT(ReadToEnd(readers[1]), ElementsAre("9", "18", "end"));
}

TEST_F(PushBack, ReadersComeAndGoWhileEventsFlowAndNoneIsLostOrRepeated) {
  Subscription steady = Subscribe("SELECT n FROM s WHERE key = 0");
  // So that every visitor joins a run that is under way, and is not owed its start.
  PublishRange(publisher_, 0, 1, 8);
  std::atomic<int64_t> begun = 1;
  std::atomic<int64_t> allowed = 0;
  std::jthread producer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (begun >= allowed) {
        std::this_thread::yield();
        continue;
      }
      const int64_t n = begun++;
      PublishRange(publisher_, n, n + 1, 8);
    }
  });
  for (int round = 0; round < 20; ++round) {
    const int key = 1 + round % 2;
    allowed = begun + 150;
    Subscription visitor = Subscribe(Cat("SELECT n + len(pad) - 8 AS n FROM s WHERE key = ", key));
    const int64_t unpublished = begun;
    allowed = unpublished + 150;
    const int64_t first = std::stoll(NextItem(visitor));
    ASSERT_LT(first, unpublished + 3);
    for (int64_t n = first + 3; n < unpublished + 30; n += 3) ASSERT_EQ(NextItem(visitor), Cat(n));
  }
  producer.request_stop();
  producer.join();
  ASSERT_OK(publisher_.Close());
  for (int64_t n = 0; n < begun; n += 3) ASSERT_EQ(NextItem(steady), Cat(n));
  EXPECT_EQ(NextItem(steady), "end");
}

TEST_F(PushBack, ChangesAreAcknowledgedWhileTheRelayIsHeldUpAndApplyAtTheirPlace) {
  SubscribeOptions tight = AtRelay({{"key", int64_t{0}}});
  tight.queue_bytes = 1;
  Subscription slow = Must(sink_.Subscribe("SELECT n FROM s WHERE key = $key", tight));
  std::vector<std::string> expected;
  std::vector<Subscription> joiners;
  for (int64_t round = 0; round < 6; ++round) {
    ASSERT_OK(slow.SetParameters({{"key", round % 3}}));
    joiners.push_back(Subscribe(Cat("SELECT n FROM s WHERE n % 100 = ", round)));
    PublishRange(publisher_, 100 * round, 100 * round + 30);
    for (int64_t n = 100 * round; n < 100 * round + 30; ++n) {
      if (n % 3 == round % 3) expected.push_back(Cat(n));
    }
  }
  joiners.erase(joiners.begin() + 2);
  ASSERT_OK(publisher_.Close());
  expected.emplace_back("end");
  EXPECT_EQ(ReadToEnd(slow), expected);
  EXPECT_THAT(ReadToEnd(joiners[3]), ElementsAre("404", "504", "end"));
}

// A relay that a slow reader holds up, and whose producer has finished and gone.
class PushBackAfterTheProducer : public PushBack {
 protected:
  static constexpr int64_t kCount = 300;

  void Begin(Node& relay) {
    SubscribeOptions options{
        .from = relay.endpoints(), .parameters = {{"least", int64_t{0}}}, .timeout = kPatience};
    other_ = Must(sink_.Subscribe("SELECT * FROM s WHERE n < $least", options));
    options.queue_bytes = 1;
    slow_ = Must(sink_.Subscribe("SELECT n, pad FROM s WHERE n >= $least", options));
    PublishRange(publisher_, 0, kCount, 1000);
    ASSERT_OK(publisher_.Close());
    ASSERT_OK(source_.Shutdown());
    AwaitNoChannel(relay, "s");
  }

  void LetTheOtherLeave(Node& relay) {
    other_.reset();
    Await([&] { return Must(relay.Stats()).subscribers.size() == 1; });
  }

  std::optional<Subscription> slow_;
  std::optional<Subscription> other_;
};

TEST_F(PushBackAfterTheProducer, TheEndComesAlthoughAReaderLeaves) {
  Begin(far_);
  LetTheOtherLeave(far_);
  EXPECT_EQ(ReadToEnd(*slow_), NumbersThenEnd(0, kCount));
}

TEST_F(PushBackAfterTheProducer, TheEventsThatARelayFurtherUpStillHasComeToo) {
  Node cramped = Listening({.upstreams = far_.endpoints(), .queue_bytes = 2000});
  Begin(cramped);
  LetTheOtherLeave(cramped);
  EXPECT_EQ(ReadToEnd(*slow_), NumbersThenEnd(0, kCount));
}

TEST_F(PushBackAfterTheProducer, NewValuesAreRefusedAndTheOldOnesStay) {
  Begin(far_);
  EXPECT_FALSE(slow_->SetParameters({{"least", int64_t{200}}}).ok());
  EXPECT_FALSE(slow_->SetParameters({{"least", int64_t{100}}}).ok());
  EXPECT_EQ(ReadToEnd(*slow_), NumbersThenEnd(0, kCount));
}

TEST_F(PushBackAfterTheProducer, ANewReaderGetsTheNextRun) {
  Begin(near_);
  Node again = ListeningAgain({.listen = source_.endpoints()});
  Publisher next = Samples(again);
  Subscription fresh = Subscribe("SELECT n FROM s WHERE key = 1");
  PublishRange(next, 999, 1002);
  ASSERT_OK(next.Close());
  EXPECT_EQ(ReadToEnd(*slow_), NumbersThenEnd(0, kCount));
  EXPECT_THAT(ReadToEnd(fresh), ElementsAre("1000", "end"));
}

TEST_F(PushBack, ALateJoinerGetsWhatTheSourceRetainsNow) {
  Publisher state = Must(source_.Advertise(
      "state", SampleSchema(), {.allow_blocking = true, .retain = true, .retain_key = "key"}));
  PublishRange(state, 0, 3);
  Subscription first = Subscribe("SELECT n FROM state WHERE n < 5");
  // The relays hear of 3 and 4, and not that 5 and 6 have superseded 2 and 3.
  PublishRange(state, 3, 7, 2);
  for (int n = 0; n < 5; ++n) ASSERT_EQ(NextItem(first), Cat(n));
  Subscription same = Subscribe("SELECT n FROM state WHERE n < 5");
  Subscription wider = Subscribe("SELECT n FROM state WHERE len(pad) = 2");
  Subscription all = Subscribe("SELECT * FROM state");
  Subscription from_the_copy = Subscribe("SELECT n FROM state WHERE key = 0");
  ASSERT_OK(state.Close());
  EXPECT_THAT(ReadToEnd(first), ElementsAre("end"));
  EXPECT_THAT(ReadToEnd(same), ElementsAre("4", "end"));
  EXPECT_EQ(ReadToEnd(wider), NumbersThenEnd(4, 7));
  EXPECT_EQ(ReadToEnd(all), NumbersThenEnd(4, 7));
  EXPECT_THAT(ReadToEnd(from_the_copy), ElementsAre("6", "end"));
}

TEST_F(PushBack, EnvelopesLatenessProgressAndGapsSurvive) {
  Node hub = Listening({.accept_channels = true});
  Node relay = RelayOf(hub);
  Publisher timed = Must(source_.Advertise(
      "t", SampleSchema(), {.allow_blocking = true, .time = "n", .to = EndpointOf(hub)}));
  Subscription rows =
      Must(sink_.Subscribe("SELECT key AS n FROM t WHERE key = 1",
                           {.from = relay.endpoints(), .progress = true, .timeout = kPatience}));
  for (const int64_t n : {30, 10, 60}) ASSERT_OK(timed.Publish(Sample(n, 100)));
  Item item;
  while (item.event() == nullptr) item = Must(rows.Next(kPatience));
  const Envelope envelope = item.event()->envelope;
  EXPECT_EQ(envelope.time_ns, 10);
  EXPECT_EQ(envelope.sequence, 1);
  EXPECT_EQ(envelope.step, 1);
  EXPECT_EQ(envelope.producer.name(), "origin");
  EXPECT_TRUE(envelope.late_time);
  for (std::string next; next != "progress 60 3"; next = NextItem(rows)) {
    ASSERT_TRUE(next.empty() || next.starts_with("progress")) << next;
  }
  ASSERT_OK(timed.Close(absl::InternalError("out of fuel")));
  EXPECT_EQ(NextItem(rows), "gap");
}

TEST_F(PushBack, AJoinOfTwoSourcesSendsEachItsOwnTermsAndFollowsParameters) {
  Node other = Listening({.name = "other"});
  Publisher right = Samples(other, "t");
  const std::string sql = "SELECT s.n FROM s JOIN t ON s.n = t.n WHERE s.n < 20 AND t.key = $key";
  const SubscribeOptions options{.from = {EndpointOf(near_), EndpointOf(other)},
                                 .parameters = {{"key", int64_t{0}}},
                                 .placement = Placement::kSource,
                                 .timeout = kPatience};
  EXPECT_THAT(Must(sink_.Explain(sql, options)).ToText(),
              AllOf(HasSubstr("at the source (origin)"), HasSubstr("keep only n\n"),
                    HasSubstr("receive from far the events where n < 20, with only n"),
                    HasSubstr("receive from other the events where key = $key AND n < 20, with "
                              "only key, n")));
  Subscription pairs = Must(sink_.Subscribe(sql, options));
  PublishRange(publisher_, 0, 100, 100);
  PublishRange(right, 0, 7);
  ASSERT_OK(pairs.SetParameters({{"key", int64_t{2}}}));
  PublishRange(right, 7, 100);
  ASSERT_OK(publisher_.Close());
  ASSERT_OK(right.Close());
  EXPECT_THAT(ReadToEnd(pairs),
              testing::UnorderedElementsAre("0", "3", "6", "8", "11", "14", "17", "end"));
  EXPECT_EQ(ChannelCounters(source_, "s").events_out, 20);
  EXPECT_EQ(ChannelCounters(other, "t").events_out, 7);
}

TEST_F(PushBack, ManyReadersGetACoarserRequest) {
  constexpr auto kCount = static_cast<int64_t>(PortionTally::kMaxAlternatives) + 20;
  std::string rules;
  for (int64_t n = 0; n < kCount; ++n) {
    rules += Cat("CREATE RULE r", n, " IF SELECT * FROM s WHERE key = 0 AND n = ", 3 * n, ";");
  }
  ASSERT_OK(near_.Deploy(rules));
  EXPECT_TRUE(SourceServes("SELECT * FROM s WHERE key = 0"));
  Subscription last = Subscribe(Cat("SELECT * FROM r", kCount - 1));
  PublishRange(publisher_, 3 * kCount - 10, 3 * kCount);
  ASSERT_OK(publisher_.Close());
  EXPECT_THAT(ReadToEnd(last), ElementsAre(Cat(3 * kCount - 3), "end"));
}

}  // namespace
}  // namespace dquob
