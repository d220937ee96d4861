// A program of its own, because it replaces the allocator.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "dquob/node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace {

thread_local size_t allocations = 0;
thread_local size_t bytes_allocated = 0;
thread_local size_t largest_allowed = SIZE_MAX;

}  // namespace

void* operator new(size_t size) {
  ++allocations;
  bytes_allocated += size;
  void* memory = size <= largest_allowed ? std::malloc(size == 0 ? 1 : size) : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}
// ThreadSanitizer's own delete takes memory from malloc, and lets it see when libzmq is the caller.
#ifndef __SANITIZE_THREAD__
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }
#endif

namespace dquob {
namespace {

constexpr size_t kPayloadBytes = size_t{3} << 20;

class Cost : public testing::Test {
 protected:
  // A filter, a projection and a rule here, and the same from another node.
  Cost() {
    for (const char* sql : {"SELECT * FROM s WHERE n > 100 AND key IN (1, 2)",
                            "SELECT n, pad[5] AS p FROM s WHERE n BETWEEN 100 AND 200 OR _time < 0",
                            "CREATE RULE r IF SELECT * FROM s WHERE len(pad) > 5 AND n > 100"}) {
      subscriptions_.push_back(Must(source_.Subscribe(sql)));
      subscriptions_.push_back(Must(sink_.Subscribe(EndpointOf(source_), sql)));
    }
  }

  Node source_ = Listening();
  Publisher publisher_ = Samples(source_);
  Node sink_ = Must(Node::Create());
  std::vector<Subscription> subscriptions_;
};

TEST_F(Cost, ARejectedEventIsNotAllocatedForOrCopied) {
  const Record record = Sample(1, kPayloadBytes);
  const size_t size = record.bytes().size();
  auto* const guarded = static_cast<uint8_t*>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memcpy(guarded, record.bytes().data(), size);
  // To read the middle of the payload is now a crash.
  constexpr size_t kMargin = size_t{64} << 10;
  ASSERT_EQ(mprotect(guarded + kMargin, kPayloadBytes - 2 * kMargin, PROT_NONE), 0);
  const Buffer shared(nullptr, Bytes(guarded, size));

  allocations = 0;
  int published = 0;
  for (int i = 0; i < 1000; ++i) {
    published += publisher_.Publish(Bytes(guarded, size)).ok() ? 1 : 0;
    published += publisher_.Publish(shared).ok() ? 1 : 0;
    published += publisher_.Publish(record).ok() ? 1 : 0;
  }
  EXPECT_EQ(allocations, 0);
  EXPECT_EQ(published, 3000);
  munmap(guarded, size);
}

TEST_F(Cost, NorIsOneThatIsLookedUpAmongManyFilters) {
  for (int i = 0; i < 20; ++i) {
    for (const char* start : {"key = 1 AND n = ", "n % 50 = ", "n > ", "len(pad) = "}) {
      subscriptions_.push_back(
          Must(source_.Subscribe(Cat("SELECT * FROM s WHERE ", start, i + 2))));
    }
  }
  const Record record = Sample(1);
  allocations = 0;
  int published = 0;
  for (int i = 0; i < 2000; ++i) published += publisher_.Publish(record.bytes()).ok() ? 1 : 0;
  EXPECT_EQ(allocations, 0);
  EXPECT_EQ(published, 2000);
}

TEST_F(Cost, NeitherSamplingNorANewOrderAllocatesInPublish) {
  Rule rule = std::move(Must(source_.Deploy(
      "CREATE RULE mixed IF SELECT * FROM s WHERE abs(n) > 100 AND key + 1 > 0 AND pad[0] < 9"))
                            [0]);
  Publisher seeds = Samples(source_, "seeds");
  ASSERT_OK(source_.Deploy("CREATE RULE shake IF SELECT n AS seed FROM seeds THEN FUNC reorder"));
  Subscription shaken = Must(source_.Subscribe("SELECT * FROM shake"));
  const Record record = Sample(1, 10);
  for (int seed = 0; seed < 8; ++seed) {
    PublishRange(seeds, seed, seed + 1);
    ASSERT_OK(shaken.Next(kPatience));
    allocations = 0;
    for (int i = 0; i < 1000; ++i) publisher_.Publish(record).IgnoreError();
    EXPECT_EQ(allocations, 0);
  }
  const std::string plan = Must(rule.Explain());
  EXPECT_EQ(plan.find(": 0 reorders"), std::string::npos) << plan;
  EXPECT_EQ(plan.find(", 0 samples"), std::string::npos) << plan;
}

TEST_F(Cost, BorrowedBytesAreCopiedOnceForAllReadersAndSharedOnesNever) {
  const Record record = Sample(101, kPayloadBytes);
  bytes_allocated = 0;
  ASSERT_OK(publisher_.Publish(record.bytes()));
  EXPECT_EQ(bytes_allocated / kPayloadBytes, 1);
  bytes_allocated = 0;
  ASSERT_OK(publisher_.Publish(record));
  EXPECT_EQ(bytes_allocated / kPayloadBytes, 0);
  for (Subscription& subscription : subscriptions_) EXPECT_EQ(NextItem(subscription), "101");
}

TEST(OutOfMemory, AnEventThatCannotBeCopiedIsAGapAndTheStreamGoesOn) {
  Node source = Listening();
  Node sink = Must(Node::Create());
  Publisher publisher = Must(source.Advertise("s", SampleSchema(), {.retain = true}));
  Subscription here = Must(source.Subscribe("SELECT * FROM s"));
  Subscription there = Must(sink.Subscribe(EndpointOf(source), "SELECT * FROM s"));
  const Record large = Sample(1, kPayloadBytes);
  largest_allowed = kPayloadBytes / 2;
  EXPECT_OK(publisher.Publish(large.bytes()));
  largest_allowed = SIZE_MAX;
  PublishRange(publisher, 2, 3);
  ASSERT_OK(publisher.Close());
  const std::vector<std::string> expected = {"gap 1", "2", "end"};
  EXPECT_EQ(ReadToEnd(here), expected);
  EXPECT_EQ(ReadToEnd(there), expected);
}

TEST(OutOfMemory, AQueryThatCannotMakeItsResultFailsAlone) {
  Node node = Must(Node::Create({.workers = 0}));
  Publisher publisher = Samples(node);
  Subscription copying = Must(node.Subscribe("SELECT n, pad[1:] AS rest FROM s"));
  Subscription other = Must(node.Subscribe("SELECT n FROM s"));
  const Record large = Sample(1, kPayloadBytes);
  largest_allowed = kPayloadBytes / 2;
  EXPECT_OK(publisher.Publish(large));
  largest_allowed = SIZE_MAX;
  ASSERT_OK(publisher.Close());
  EXPECT_EQ(NextItem(copying), "failed: the node ran out of memory while it ran the query");
  EXPECT_EQ(ReadToEnd(other), NumbersThenEnd(1, 2));
}

}  // namespace
}  // namespace dquob
