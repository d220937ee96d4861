// What one careless subscriber can and cannot do to a node.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/status.h"
#include "dquob/node.h"
#include "tests/faults/support.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr size_t kOneQueue = size_t{256} << 10;

std::string WideUnion(int branches) {
  std::string text = "SELECT n FROM s WHERE n >= $least";
  for (int i = 1; i < branches; ++i)
    text += Cat(" UNION ALL SELECT n + ", 1000 * i, " FROM s WHERE n >= ", i);
  return text;
}

// Publishes until there is no room, and gives the refusal.
absl::Status Fill(Publisher& publisher, int64_t& n) {
  while (true) {
    absl::Status status = publisher.Publish(Sample(n, 1000), {.timeout = absl::ZeroDuration()});
    if (!status.ok()) return status;
    ++n;
  }
}

uint64_t QueuedFor(Node& node) {
  return Must(node.Stats()).subscribers.front().counters.queued_bytes;
}

TEST(OneQueue, AWideUnionIsOneReaderAndGivesEveryBranchsRows) {
  Node node = Must(Node::Create({.workers = 0}));
  Publisher publisher = Samples(node);
  Subscription wide = Must(
      node.Subscribe(WideUnion(20), {.parameters = {{"least", int64_t{0}}}, .queue_bytes = 1000}));
  EXPECT_EQ(Must(node.Stats()).channels.front().readers, 1);
  for (int64_t n = 0; n < 30; ++n) {
    ASSERT_OK(publisher.Publish(Sample(n)));
    if (n == 10) {
      ASSERT_OK(wide.SetParameters({{"least", int64_t{20}}}));
    }
    std::vector<std::string> expected;
    for (int64_t i = n > 10 && n < 20 ? 1 : 0; i <= std::min<int64_t>(n, 19); ++i)
      expected.push_back(Cat(n + 1000 * i));
    EXPECT_EQ(NextItems(wide, expected.size()), expected);
  }
  ASSERT_OK(publisher.Close());
  EXPECT_THAT(ReadToEnd(wide), ElementsAre("end"));
}

TEST(OneQueue, BranchesAndStatementsShareIt) {
  std::string views = "CREATE VIEW v0 AS SELECT * FROM s WHERE n >= $least;";
  for (int i = 1; i < 20; ++i) views += Cat("CREATE VIEW v", i, " AS SELECT * FROM v", i - 1, ";");
  for (const std::string& text : {WideUnion(5), WideUnion(40), views}) {
    Node node = Must(Node::Create({.name = "here", .workers = 0}));
    Publisher publisher = Samples(node);
    const Subscription stalled = Must(
        node.Subscribe(text, {.parameters = {{"least", int64_t{0}}}, .queue_bytes = kOneQueue}));
    int64_t n = 0;
    EXPECT_THAT(std::string(Fill(publisher, n).message()), HasSubstr("the subscriber 'here'"));
    EXPECT_LE(QueuedFor(node), kOneQueue);
    EXPECT_GT(QueuedFor(node), kOneQueue / 2);
  }
}

TEST(OneQueue, NewParametersBringNoNewRoom) {
  Node node = Must(Node::Create({.workers = 0}));
  Publisher publisher = Samples(node);
  Subscription stalled =
      Must(node.Subscribe("SELECT * FROM s WHERE n >= $least",
                          {.parameters = {{"least", int64_t{0}}}, .queue_bytes = kOneQueue}));
  int64_t n = 0;
  Fill(publisher, n).IgnoreError();
  const int64_t full = n;
  int64_t changes = 0;
  for (; stalled.SetParameters({{"least", -changes}}).ok(); ++changes)
    Fill(publisher, n).IgnoreError();
  EXPECT_EQ(changes, 1024);
  EXPECT_LE(n, full + changes);
  ASSERT_OK(publisher.Close());
  EXPECT_EQ(ReadToEnd(stalled), NumbersThenEnd(0, n));
}

TEST(NodeMemory, CannotBeZero) {
  EXPECT_TRUE(
      FailsWith(Node::Create({.memory_bytes = 0}), absl::StatusCode::kInvalidArgument, "memory"));
}

TEST(InlineLimit, AChannelHasOneByDefault) {
  Node node = Must(Node::Create());
  const Publisher publisher = Samples(node);
  EXPECT_EQ(Must(node.Stats()).channels.front().inline_limit_ns, 50'000);
}

TEST(InlineLimit, AWorkerGivesAFullReaderLittleMore) {
  Node node = Must(Node::Create());
  Publisher publisher = Must(node.Advertise(
      "s", SampleSchema(), {.allow_blocking = true, .inline_limit = absl::ZeroDuration()}));
  Subscription stalled = Must(node.Subscribe("SELECT * FROM s", {.queue_bytes = kOneQueue}));
  const Record record = Sample(0, 1000);
  size_t published = 0;
  Await([&] {
    while (publisher.Publish(record, {.timeout = absl::ZeroDuration()}).ok()) ++published;
    return QueuedFor(node) + 2000 > kOneQueue;
  });
  EXPECT_LE(published * record.bytes().size(), 2 * kOneQueue);
}

class JoinMemory : public testing::TestWithParam<const char*> {};

TEST_P(JoinMemory, AQueryThatHoldsLessKeepsItsRows) {
  constexpr size_t kLimit = size_t{1} << 20;
  Node node = Must(Node::Create({.workers = 0, .join_memory_bytes = kLimit}));
  Publisher prices = Samples(node, "prices");
  Publisher orders = Samples(node, "orders");
  Publisher logs = Samples(node, "logs");
  Subscription priced = Must(node.Subscribe("SELECT o.n FROM orders o JOIN prices p ON o.n = p.n"));
  Subscription greedy = Must(node.Subscribe(GetParam()));
  PublishRange(prices, 0, 100);
  PublishRange(logs, 1, 8000, 200);
  // The table grows after the memory is spent.
  PublishRange(prices, 100, 400);
  PublishRange(logs, 8000, 8010, 200);
  EXPECT_LE(Must(node.Stats()).join_memory_bytes, kLimit);
  PublishRange(orders, 0, 400);
  for (Publisher* each : {&prices, &orders, &logs}) ASSERT_OK(each->Close());
  EXPECT_EQ(ReadToEnd(priced), NumbersThenEnd(0, 400));
  EXPECT_THAT(NextItem(greedy), HasSubstr("gap"));
}

INSTANTIATE_TEST_SUITE_P(Greedy, JoinMemory,
                         testing::Values("SELECT a.n FROM logs a JOIN logs b ON a.n = -b.n",
                                         "SELECT n, count(*) AS c FROM logs GROUP BY n"));

}  // namespace
}  // namespace dquob
