// A hub's run whose producers have declared their number.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <future>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "dquob/node.h"
#include "tests/faults/support.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::StartsWith;

constexpr char kCounts[] = "SELECT count(*) AS n FROM s GROUP BY TUMBLE(1 STEPS)";

class Ranks : public testing::Test {
 protected:
  absl::StatusOr<Publisher> TryToJoin(size_t rank, uint32_t producers,
                                      absl::Duration timeout = kPatience) {
    return ranks_.at(rank).Advertise("s", SampleSchema(),
                                     {.allow_blocking = true,
                                      .step = "n",
                                      .to = EndpointOf(hub_),
                                      .timeout = timeout,
                                      .producers = producers});
  }
  Publisher Join(size_t rank, uint32_t producers) { return Must(TryToJoin(rank, producers)); }

  // Returns once the hub has it all.
  static void Finish(Publisher& publisher, int64_t steps) {
    PublishRange(publisher, 0, steps);
    ASSERT_OK(publisher.Close(absl::OkStatus(), kPatience));
  }

  Subscription Read(const std::string& sql = kCounts) {
    return Must(sink_.Subscribe(sql, {.from = {EndpointOf(hub_)}, .timeout = kPatience}));
  }

  static absl::Status EndWithoutResults(Subscription& reader) {
    while (true) {
      const Item item = Must(reader.Next(kPatience));
      EXPECT_EQ(item.event(), nullptr);
      if (const End* end = item.end()) return end->status;
    }
  }

  Node hub_ = Listening({.accept_channels = true});
  std::array<Node, 3> ranks_ = {Must(Node::Create()), Must(Node::Create()), Must(Node::Create())};
  Node sink_ = Must(Node::Create());
};

TEST_F(Ranks, NoWindowClosesBeforeTheLastHasComeAndTheRunEndsWithThem) {
  Publisher first = Join(0, 3);
  Subscription counts = Read();
  Finish(first, 2);
  for (const size_t rank : {1, 2}) {
    Publisher next = Join(rank, 3);
    Finish(next, 2);
  }
  EXPECT_THAT(NextItems(counts, 3), ElementsAre("3", "3", "end"));
}

TEST_F(Ranks, AReaderThatComesAfterARunGetsTheNext) {
  Publisher first = Join(0, 1);
  Finish(first, 1);
  AwaitNoChannel(hub_, "s");
  Publisher second = Join(1, 2);
  Subscription counts = Read();
  Publisher third = Join(2, 2);
  Finish(second, 1);
  Finish(third, 1);
  EXPECT_THAT(NextItems(counts, 2), ElementsAre("2", "end"));
}

TEST_F(Ranks, ALostOneIsAGapForPresentAndLaterReaders) {
  Publisher lost = Join(0, 2);
  Publisher other = Join(1, 2);
  Subscription early = Read();
  ASSERT_OK(lost.Close(absl::InternalError("out of fuel"), kPatience));
  EXPECT_THAT(NextItem(early), StartsWith("gap"));
  Subscription late = Read();
  Finish(other, 1);
  EXPECT_THAT(NextItems(early, 2), ElementsAre("1", "end"));
  EXPECT_THAT(NextItems(late, 3), ElementsAre(StartsWith("gap"), "1", "end"));
}

TEST_F(Ranks, AJobThatFailsBeforeAllHaveComeIsNotMixedWithTheNext) {
  Publisher failed = Join(0, 2);
  Subscription before = Read();
  PublishRange(failed, 0, 1);
  ASSERT_OK(failed.Close(absl::InternalError("out of fuel"), kPatience));
  EXPECT_TRUE(
      FailsWith(EndWithoutResults(before), StatusCode::kUnavailable, "1 came and 0 finished"));

  Publisher first = Join(1, 2);
  Subscription after = Read();
  Finish(first, 1);
  Publisher second = Join(2, 2);
  Finish(second, 1);
  EXPECT_THAT(NextItems(after, 2), ElementsAre("2", "end"));
}

TEST_F(Ranks, AJobThatLacksOneIsNotCompletedByTheNext) {
  const absl::Cleanup forget = [] { unsetenv("DQUOB_JOB"); };
  setenv("DQUOB_JOB", "monday", /*overwrite=*/1);
  Publisher stray = Join(0, 2);
  Subscription before = Read();
  Finish(stray, 1);

  setenv("DQUOB_JOB", "tuesday", /*overwrite=*/1);
  Publisher first = Join(1, 2);
  EXPECT_TRUE(
      FailsWith(EndWithoutResults(before), StatusCode::kUnavailable, "1 came and 1 finished"));
  Subscription after = Read();
  Finish(first, 1);
  Publisher second = Join(2, 2);
  Finish(second, 1);
  EXPECT_THAT(NextItems(after, 2), ElementsAre("2", "end"));
}

TEST_F(Ranks, AJobWhoseOthersNeverComeFailsAfterALease) {
  hub_ = Listening({.accept_channels = true, .lease = absl::Seconds(2)});
  Publisher stray = Join(0, 2);
  Subscription counts = Read();
  Finish(stray, 1);
  EXPECT_TRUE(FailsWith(EndWithoutResults(counts), StatusCode::kUnavailable, "1 came"));
}

TEST_F(Ranks, TheyInheritNoProgressFromAnEarlierProducer) {
  Publisher plain = Join(0, 0);
  Finish(plain, 3);
  Publisher ahead = Join(1, 2);
  Subscription counts = Read();
  PublishRange(ahead, 5, 6);
  Finish(ahead, 0);
  Publisher behind = Join(2, 2);
  PublishRange(behind, 0, 1);
  PublishRange(behind, 5, 6);
  Finish(behind, 0);
  EXPECT_THAT(NextItems(counts, 3), ElementsAre("1", "2", "end"));
}

TEST_F(Ranks, OneTooManyWaitsForTheNextRun) {
  Publisher first = Join(0, 1);
  Subscription counts = Read();
  auto next = std::async(std::launch::async, [&] { return TryToJoin(1, 1); });
  Finish(first, 1);
  EXPECT_THAT(NextItems(counts, 2), ElementsAre("1", "end"));
  EXPECT_OK(next.get());
}

TEST_F(Ranks, OneThatDisagreesOnTheirNumberIsRefusedInTheEnd) {
  const Publisher first = Join(0, 2);
  ranks_[1] = Must(Node::Create({.lease = absl::Milliseconds(500)}));
  EXPECT_TRUE(FailsWith(TryToJoin(1, 3, absl::Seconds(2)), StatusCode::kFailedPrecondition,
                        "in a run of 2 producers, and this one says 3"));
}

TEST_F(Ranks, AHubThatStopsDoesNotEndTheirRunCleanly) {
  Publisher first = Join(0, 2);
  const Publisher second = Join(1, 2);
  Subscription all = Must(hub_.Subscribe("SELECT * FROM s"));
  Finish(first, 0);
  ASSERT_OK(hub_.Shutdown());
  Item item;
  while (item.end() == nullptr) item = Must(all.Next(kPatience));
  EXPECT_FALSE(item.end()->status.ok());
}

TEST_F(Ranks, TheirNumberNeedsAHub) {
  EXPECT_TRUE(FailsWith(sink_.Advertise("s", SampleSchema(), {.producers = 2}),
                        StatusCode::kInvalidArgument, "needs a hub"));
  EXPECT_TRUE(FailsWith(TryToJoin(0, 2'000'000), StatusCode::kInvalidArgument, "at most"));
}

}  // namespace
}  // namespace dquob
