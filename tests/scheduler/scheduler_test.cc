#include "scheduler/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <latch>
#include <memory>
#include <thread>
#include <vector>

#include "scheduler/strand.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;

class Calls final : public Filter {
 public:
  explicit Calls(std::function<void(const Event&)> call) : call_(std::move(call)) {}
  void Consume(size_t /*input*/, Item item, Emitter& out) override {
    if (item.event() != nullptr) call_(*item.event());
    out.Emit(std::move(item));
  }

 private:
  std::function<void(const Event&)> call_;
};

// A task on a strand of its own.
class Rig {
 public:
  Rig(Scheduler& scheduler, size_t inputs, std::function<void(const Event&)> call)
      : task(std::make_shared<Task>(scheduler, true)),
        strand_(std::make_shared<Strand>(scheduler)) {
    for (size_t i = 0; i < inputs; ++i) inputs_.push_back(task->NewInput({.bytes = 1 << 20}));
    task->Append({.inputs = inputs_,
                  .filter = std::make_unique<Calls>(std::move(call)),
                  .outputs = {output}});
    strand_->Adopt(task);
  }

  void Put(size_t input, int64_t time) {
    Offer event(record_);
    event.envelope.time_ns = time;
    inputs_[input]->PutEvent(event);
  }

  std::shared_ptr<Task> task;
  std::shared_ptr<Channel> output = std::make_shared<Channel>();

 private:
  Record record_ = Sample(0);
  std::shared_ptr<Strand> strand_;
  std::vector<std::shared_ptr<Queue>> inputs_;
};

TEST(Shortcut, AnIdleRuleThatOnlyForwardsNeedsNoWorkerAndKeepsItsOrder) {
  Scheduler scheduler(Policy{});
  ASSERT_OK(scheduler.StartWorkers(1));
  const auto task = std::make_shared<Task>(scheduler, true);
  const std::shared_ptr<Queue> input = task->NewInput({.bytes = 1 << 30});
  const auto output = std::make_shared<Channel>();
  std::atomic<std::thread::id> forwarder;
  std::atomic<int64_t> next = 0;
  output->Witness([&](Offer& event) {
    forwarder = std::this_thread::get_id();
    EXPECT_EQ(event.envelope.step, next++);
    return true;
  });
  task->Append({.inputs = {input}, .outputs = {output}});
  std::make_shared<Strand>(scheduler)->Adopt(task);

  int64_t step = 0;
  const auto put = [&] {
    Offer event(Sample(0));
    event.envelope.step = step++;
    input->PutEvent(event);
  };
  for (int round = 0; round < 20; ++round) {
    // This gives the task back to its worker, while events go on coming.
    task->Interject([] {});
    for (int n = 0; n < 50; ++n) put();
    do {
      put();
      while (next < step) std::this_thread::yield();
    } while (forwarder != std::this_thread::get_id());
  }
  scheduler.Stop();
  EXPECT_EQ(task->totals().served, step);
}

std::vector<int64_t> OrderOfService(bool earliest_job_first) {
  Scheduler scheduler(Policy::Deterministic(earliest_job_first));
  std::vector<int64_t> order;
  const auto note = [&](const Event& event) { order.push_back(event.envelope.time_ns); };
  Rig ab(scheduler, 2, note);
  Rig cd(scheduler, 2, note);
  scheduler.RunUntilIdle();
  ab.Put(0, 30);
  cd.Put(0, 40);
  ab.Put(0, 50);
  ab.Put(1, 20);
  cd.Put(1, 10);
  scheduler.RunUntilIdle();
  return order;
}

TEST(Scheduler, ADelayedEventIsServedFirstAcrossRulesAndInputs) {
  EXPECT_THAT(OrderOfService(true), ElementsAre(10, 20, 30, 40, 50));
}

TEST(Scheduler, FirstComeIsFirstServedOnRequest) {
  EXPECT_THAT(OrderOfService(false), ElementsAre(30, 40, 50, 20, 10));
}

TEST(Scheduler, ARuleWithAFullOutputIsNotRunnable) {
  Scheduler scheduler(Policy::Deterministic(true));
  int served = 0;
  Rig rig(scheduler, 1, [&](const Event& /*event*/) { ++served; });
  const auto reader = std::make_shared<Queue>(QueueLimits{Overflow::kBlock, 1});
  rig.output->Attach(std::make_shared<Tap>(nullptr, reader));
  for (int n = 0; n < 3; ++n) rig.Put(0, n);
  for (int expected = 1; expected <= 3; ++expected) {
    scheduler.RunUntilIdle();
    EXPECT_EQ(served, expected);
    ASSERT_NE(reader->Front(), nullptr);
    reader->Pop();
  }
  EXPECT_EQ(rig.task->totals().served, 3);
}

TEST(Scheduler, RulesRunInParallel) {
  Scheduler scheduler({});
  ASSERT_OK(scheduler.StartWorkers(2));
  std::latch both_inside(2);
  const auto meet = [&](const Event& /*event*/) { both_inside.arrive_and_wait(); };
  Rig first(scheduler, 1, meet);
  Rig second(scheduler, 1, meet);
  first.Put(0, 0);
  second.Put(0, 0);
  both_inside.wait();
  scheduler.Stop();
  EXPECT_EQ(first.task->totals().served + second.task->totals().served, 2);
}

TEST(Scheduler, ARuleHasOneThreadAtATimeAndCommandsFallBetweenEvents) {
  constexpr int kEvents = 2000;
  Scheduler scheduler({});
  ASSERT_OK(scheduler.StartWorkers(4));
  std::latch all_done(kEvents + kEvents / 10);
  std::atomic<int> inside = 0;
  std::atomic<int> overlaps = 0;
  const auto enter = [&] {
    overlaps += inside++;
    std::this_thread::yield();
    --inside;
    all_done.count_down();
  };
  Rig rig(scheduler, 2, [&](const Event& /*event*/) { enter(); });
  for (int n = 0; n < kEvents; ++n) {
    rig.Put(n % 2, n);
    if (n % 10 == 0) rig.task->Interject(enter);
  }
  all_done.wait();
  scheduler.Stop();
  EXPECT_EQ(overlaps, 0);
}

}  // namespace
}  // namespace dquob
