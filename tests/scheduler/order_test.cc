// The parts of the scheduler that settle an order, with no threads.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <vector>

#include "scheduler/ready_queue.h"
#include "scheduler/switch_log.h"

namespace dquob {
namespace {

using std::chrono::milliseconds;
using Ticket = ReadyQueue::Ticket;

Instant At(int ms) { return Instant(milliseconds(ms)); }

TEST(ReadyQueue, GoesByTimestampOrByArrival) {
  for (const bool earliest : {true, false}) {
    ReadyQueue queue({.earliest_job_first = earliest});
    std::array<Ticket, 3> jobs;
    queue.Offer(jobs[0], {30, At(1)}, At(1));
    queue.Offer(jobs[1], {20, At(2)}, At(2));
    queue.Offer(jobs[2], {40, At(3)}, At(3));
    queue.Offer(jobs[2], {10, At(4)}, At(4));
    std::vector<ptrdiff_t> order;
    while (const Ticket* job = queue.Take(At(5))) order.push_back(job - jobs.data());
    EXPECT_EQ(order,
              (earliest ? std::vector<ptrdiff_t>{2, 1, 0} : std::vector<ptrdiff_t>{0, 1, 2}));
  }
}

TEST(ReadyQueue, AReplayCannotStarveALiveStream) {
  ReadyQueue queue({.age_limit = milliseconds(100)});
  Ticket live;
  Ticket replay;
  queue.Offer(live, {1'000'000, At(0)}, At(0));
  int now = 0;
  do {
    now += 10;
    queue.Offer(replay, {now, At(now)}, At(now));
  } while (queue.Take(At(now)) == &replay);
  EXPECT_EQ(now, 100);
}

TEST(ReadyQueue, AgreesWithAScanOfEveryJob) {
  struct Waiting {
    int64_t time = 0;
    int since = 0;
  };
  constexpr int kAgeLimit = 60;
  std::mt19937 random(7);
  ReadyQueue queue({.age_limit = milliseconds(kAgeLimit)});
  std::array<Ticket, 40> jobs;
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i].id = i;
  std::map<size_t, Waiting> model;
  for (int now = 0; now < 5000; ++now) {
    if (model.empty() || random() % 3 != 0) {
      const size_t job = random() % jobs.size();
      const auto time = static_cast<int64_t>(random() % 20);
      queue.Offer(jobs[job], {time, At(0)}, At(now));
      Waiting& waiting = model.try_emplace(job, Waiting{time, now}).first->second;
      waiting.time = std::min(waiting.time, time);
      continue;
    }
    auto due = std::ranges::min_element(model, {}, [](auto& job) { return job.second.since; });
    if (now - due->second.since < kAgeLimit) {
      due = std::ranges::min_element(model, {}, [](auto& job) { return job.second.time; });
    }
    ASSERT_EQ(queue.Take(At(now)), &jobs[due->first]) << "at " << now;
    model.erase(due);
  }
}

TEST(SwitchLog, ASwitchByHandOutlastsThoseOfEventsThatWereStillQueued) {
  SwitchLog log(true);
  log.Record(At(50), true);
  log.Record(At(10), false);
  EXPECT_TRUE(log.enabled());
  EXPECT_TRUE(log.EnabledAt(At(10)));
  EXPECT_FALSE(log.EnabledAt(At(11)));
  EXPECT_TRUE(log.EnabledAt(At(51)));
  log.Record(At(40), false);
  EXPECT_TRUE(log.EnabledAt(At(52)));
}

TEST(SwitchLog, TheLastSwitchOfOneEventWins) {
  SwitchLog log(false);
  log.Record(At(10), false);
  log.Record(At(10), true);
  EXPECT_TRUE(log.EnabledAt(At(11)));
}

}  // namespace
}  // namespace dquob
