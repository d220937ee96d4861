// A task takes items in runs. Nothing but its speed may show where one run ends and the next
// begins.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/expr/event_budget.h"
#include "scheduler/strand.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using Log = std::vector<std::string>;

constexpr uint64_t kWorkLimit = 100;
constexpr size_t kAmple = size_t{1} << 30;

// Each reading is a nanosecond after the last, so arrivals owe nothing to how long tasks take.
class Counter final : public TimeSource {
 public:
  Instant Now() const override { return Instant(Nanos(++readings_)); }

 private:
  mutable int64_t readings_ = 0;
};

int64_t NumberOf(const Event& event) { return event.envelope.step; }

// Does everything that a filter can, as each event's number dictates, and logs what it is given.
class Busybody final : public Filter {
 public:
  Busybody(std::string name, Log& log, std::function<void(int64_t)> on_event)
      : name_(std::move(name)), log_(log), on_event_(std::move(on_event)) {}

  void Consume(size_t input, Item item, Emitter& out) override {
    log_.push_back(Cat(name_, " takes ", Spell(item), " from ", input));
    if (item.event() == nullptr) return out.Emit(std::move(item));
    event_ = *item.event();
    const int64_t n = NumberOf(event_);
    on_event_(n);
    results_left_ = n % 101 == 0 ? 150 : n % 4;
    if (n % 23 == 0) out.Emit(Gap{.reason = Gap::Reason::kActionFailed, .count = 1});
    if (n % 29 == 0) {
      out.BeginAction();
      out.EndAction();
    }
    if (n % 37 == 0) out.Switch("any", n % 5 != 0);
    Resume(out);
  }

  void Resume(Emitter& out) override {
    EXPECT_TRUE(expr::EventBudget::Current()->Spend(kWorkLimit)) << "the budget is not fresh";
    while (results_left_ > 0) {
      --results_left_;
      out.Emit(event_);
      if (results_left_ > 0 && NumberOf(event_) % 7 == 0 && out.Pause()) return;
    }
  }

 private:
  const std::string name_;
  Log& log_;
  const std::function<void(int64_t)> on_event_;
  Event event_;
  int64_t results_left_ = 0;
};

class Odd final : public Predicate {
 public:
  bool Accepts(const uint8_t* /*record*/, const Envelope& envelope) override {
    return envelope.step % 2 == 1;
  }
  bool ReadsTime() const override { return false; }
};

// Tasks on one strand, with a clock that moves only when it is told to.
class Bench {
 public:
  struct Rule {
    std::shared_ptr<Task> task;
    std::vector<std::shared_ptr<Queue>> inputs;
    std::vector<std::shared_ptr<Channel>> outputs;
  };

  explicit Bench(Policy policy) : scheduler(WithLimits(policy), [this] { return now; }) {}

  size_t AddRule(size_t inputs, size_t outputs) {
    Rule& rule = rules.emplace_back(Rule{.task = std::make_shared<Task>(scheduler, true)});
    rule.inputs.resize(inputs);
    while (rule.outputs.size() < outputs) rule.outputs.push_back(std::make_shared<Channel>());
    Replace(rules.size() - 1);
    strand_->Adopt(rule.task);
    return rules.size() - 1;
  }

  void Replace(size_t index) {
    Rule& rule = rules[index];
    for (std::shared_ptr<Queue>& input : rule.inputs) {
      if (input != nullptr) input->Seal();
      input = rule.task->NewInput({.bytes = kAmple}, arrivals_);
    }
    const auto on_switch = [this, index](std::string_view /*rule*/, bool enabled, Instant cause) {
      log.push_back(Cat("switch ", enabled, " at ", cause.time_since_epoch().count()));
      rules[(index + 1) % rules.size()].task->switches().Record(cause, enabled);
    };
    rule.task->Append({.inputs = rule.inputs,
                       .filter = std::make_unique<Busybody>(Cat("filter ", ++filters_), log,
                                                            [this](int64_t n) { on_event(n); }),
                       .outputs = rule.outputs,
                       .on_switch = on_switch});
  }

  void AddReader(Channel& output, size_t bytes, std::unique_ptr<Predicate> predicate = nullptr) {
    readers.push_back(std::make_shared<Queue>(QueueLimits{.bytes = bytes}, nullptr, marks_));
    taps.push_back(std::make_shared<Tap>(std::move(predicate), readers.back(),
                                         TapMode{.wants_progress = true}));
    output.Attach(taps.back());
  }

  void Put(size_t rule, size_t input, int64_t n, int64_t time, size_t pad_bytes = 0) {
    Offer event(Sample(n, pad_bytes));
    event.envelope = {.time_ns = time, .step = n};
    rules[rule].inputs[input]->PutEvent(event);
  }
  void Enable(size_t rule) { rules[rule].task->switches().Record(arrivals_.Now(), true); }

  // Logs up to that many of a reader's items, and says how many there were.
  size_t Read(size_t reader, size_t most) {
    size_t count = 0;
    for (; count < most && readers[reader]->Front() != nullptr; ++count) {
      const Instant arrival = readers[reader]->Front()->arrival;
      const Item item = readers[reader]->Pop();
      log.push_back(Cat("reader ", reader, " gets ", Spell(item)));
      if (const Event* event = item.event()) {
        log.back() += Cat(" of ", arrival.time_since_epoch().count(),
                          event->envelope.late_time ? ", late" : "");
      }
    }
    return count;
  }

  Instant now;
  Log log;
  std::function<void(int64_t)> on_event = [](int64_t /*n*/) {};
  Scheduler scheduler;
  std::vector<Rule> rules;
  std::vector<std::shared_ptr<Queue>> readers;
  std::vector<std::shared_ptr<Tap>> taps;

 private:
  static Policy WithLimits(Policy policy) {
    policy.age_limit = Nanos::max();
    policy.limits.work = kWorkLimit;
    return policy;
  }

  Counter arrivals_;
  Counter marks_;
  std::shared_ptr<Strand> strand_ = std::make_shared<Strand>(scheduler);
  int filters_ = 0;
};

// All that can be seen of the scenario that `seed` chooses. `timing` chooses what each event takes.
// `in_runs` counts the events that were taken while earlier results were being held.
Log Play(unsigned seed, Policy policy, unsigned timing, int& in_runs) {
  std::mt19937 random(seed);
  const auto below = [&](size_t bound) -> size_t { return random() % bound; };
  policy.earliest_job_first = below(2) == 0;
  Bench bench(policy);
  std::mt19937 costs(timing);
  bench.on_event = [&](int64_t n) {
    bench.now += Nanos(costs() % 200 == 0 ? 80'000 : costs() % 500);
    const Bench::Rule& first = bench.rules[0];
    in_runs += first.task->totals().out.events > first.outputs[0]->events_in() ? 1 : 0;
    if (n % 53 == 0) bench.rules[0].task->Interject([&] { bench.log.push_back("interjected"); });
  };
  for (size_t rules = below(4) == 0 ? 2 : 1; rules > 0; --rules) {
    const size_t inputs = below(8) == 0 ? 70 : 1 + below(3);
    for (const auto& output : bench.rules[bench.AddRule(inputs, 1 + below(2))].outputs) {
      bench.AddReader(*output, below(2) == 0 ? kAmple : size_t{1} << below(17));
      if (below(3) == 0) bench.AddReader(*output, kAmple, std::make_unique<Odd>());
    }
  }

  int64_t n = 0;
  for (int round = 0; round < 12; ++round) {
    for (size_t puts = below(150); puts > 0; --puts) {
      const size_t rule = below(bench.rules.size());
      const size_t input = below(bench.rules[rule].inputs.size());
      const size_t kind = below(200);
      if (kind == 0) bench.Replace(rule);
      if (kind < 8) bench.Enable(rule);
      if (kind > 194) bench.rules[rule].inputs[input]->PutMark(Progress{n - 10, n - 10});
      if (kind == 194) bench.rules[rule].inputs[input]->PutMark(Gap{.count = 2});
      ++n;
      const int64_t time = n - static_cast<int64_t>(below(20));
      bench.Put(rule, input, n, time, kind == 100 ? 20'000 : below(100));
    }
    bench.scheduler.RunUntilIdle();
    for (size_t reader = 0; reader < bench.readers.size(); ++reader) {
      bench.log.push_back(Cat("queued ", bench.readers[reader]->level().bytes));
      bench.Read(reader, below(400));
    }
  }
  for (size_t read = 1; read > 0;) {
    for (const auto& reader : bench.readers) reader->Front();
    bench.scheduler.RunUntilIdle();
    read = 0;
    for (size_t i = 0; i < bench.readers.size(); ++i) read += bench.Read(i, SIZE_MAX);
  }

  for (const Bench::Rule& rule : bench.rules) {
    for (const auto& input : rule.inputs) EXPECT_EQ(input->Front(), nullptr);
    const TaskTotals task = rule.task->totals();
    bench.log.push_back(Cat("task ", task.served, " ", task.skipped.events, " ", task.skipped.bytes,
                            " ", task.out.events, " ", task.out.bytes, " ", task.failures));
    for (const auto& output : rule.outputs) {
      const ChannelTotals channel = output->totals();
      EXPECT_EQ(channel.in.events, task.out.events);
      bench.log.push_back(Cat("channel ", channel.in.bytes, " ", channel.out.events, " ",
                              channel.out.bytes, " ", channel.wanted));
    }
  }
  return bench.log;
}

TEST(Runs, AnySplitGivesTheItemsCountsAndSwitchesOfSingleEvents) {
  int in_runs_of_one = 0;
  int in_runs = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Log single = Play(seed, {.run = 1}, 0, in_runs_of_one);
    const Policy policy{.turn = microseconds(seed % 4 == 0 ? 0 : seed * 3), .run = 2 + seed * 2};
    const Log split = Play(seed, policy, seed, in_runs);
    const auto [left, right] = std::ranges::mismatch(single, split);
    ASSERT_TRUE(left == single.end() && right == split.end())
        << "seed " << seed << ", line " << left - single.begin() << ": "
        << (left != single.end() ? *left : "nothing") << ", but in runs "
        << (right != split.end() ? *right : "nothing");
  }
  EXPECT_EQ(in_runs_of_one, 0);
  EXPECT_GT(in_runs, 3000) << "the splits were hardly runs";
}

// One rule, which has learnt that its events are quick. Each has one result.
class QuickRule : public testing::Test {
 protected:
  QuickRule() {
    bench_.AddReader(*bench_.rules[bench_.AddRule(1, 1)].outputs[0], kAmple);
    bench_.on_event = [this](int64_t /*n*/) {
      most_held_ = std::max(most_held_, taken_++ - handed_over());
      bench_.now += cost_;
    };
    Serve(200);
    most_held_ = 0;
  }

  void Put(int events, size_t pad_bytes = 0) {
    for (int i = 0; i < events; ++i) bench_.Put(0, 0, /*n=*/1, /*time=*/0, pad_bytes);
  }
  void Serve(int events, size_t pad_bytes = 0) {
    Put(events, pad_bytes);
    bench_.scheduler.RunUntilIdle();
  }
  uint64_t handed_over() const { return bench_.readers[0]->level().events; }
  TaskTotals totals() const { return bench_.rules[0].task->totals(); }

  Bench bench_{{}};
  Nanos cost_{10};
  uint64_t taken_ = 0;
  uint64_t most_held_ = 0;  // Results that were waiting when an event was taken.
};

TEST_F(QuickRule, HandsOverAWholeRunAtOnceAndCountsEachEvent) {
  const TaskTotals before = totals();
  const Instant began = bench_.now;
  Serve(64);
  EXPECT_EQ(most_held_, 63);
  EXPECT_EQ(handed_over(), 264);
  EXPECT_EQ(totals().served - before.served, 64);
  EXPECT_EQ(totals().busy_ns - before.busy_ns, 640);
  // They arrived at 201 ns to 264 ns, and all were done with when the run ended.
  const int64_t ended = (began + 64 * cost_).time_since_epoch().count();
  EXPECT_DOUBLE_EQ(totals().service_ns - before.service_ns, 64 * (ended - 232.5));
}

TEST_F(QuickRule, ASlowEventEndsItsRunAndItsTurn) {
  cost_ = milliseconds(1);
  Put(10);
  for (uint64_t turn = 1; turn <= 10; ++turn) {
    ASSERT_TRUE(bench_.scheduler.RunOneTurn());
    EXPECT_EQ(handed_over(), 200 + turn);
  }
}

TEST_F(QuickRule, HoldsBackFewBytes) {
  Serve(64, /*pad_bytes=*/4000);
  EXPECT_THAT(most_held_, testing::AllOf(testing::Gt(0), testing::Le(4)));
  most_held_ = 0;
  Put(5);
  Serve(5, /*pad_bytes=*/20'000);
  EXPECT_EQ(most_held_, 4) << "a small result waited for a large event";
}

TEST_F(QuickRule, ItsInputIsNotDrainedWhileItHoldsResults) {
  const Queue& input = *bench_.rules[0].inputs[0];
  bool was_drained = true;
  bench_.rules[0].outputs[0]->Witness([&](Offer& /*event*/) {
    was_drained = input.drained();
    return true;
  });
  Serve(5);
  EXPECT_FALSE(was_drained);
  EXPECT_TRUE(input.drained());
}

TEST_F(QuickRule, AHoldTakesEffectAtTheNextEvent) {
  Task& task = *bench_.rules[0].task;
  bench_.on_event = [&](int64_t /*n*/) {
    if (++taken_ == 203) task.Hold();
  };
  Serve(10);
  EXPECT_EQ(handed_over(), 203);
  task.Release();
  bench_.scheduler.RunUntilIdle();
  EXPECT_EQ(handed_over(), 210);
}

TEST(Runs, AChannelMarksAndCountsEachEventOfARun) {
  const auto channel = std::make_shared<Channel>();
  const auto reader = std::make_shared<Queue>(QueueLimits{.bytes = kAmple});
  const auto tap = std::make_shared<Tap>(nullptr, reader);
  channel->Attach(tap);
  channel->Forward(Progress{.time_ns = 1000});
  std::vector<RunEvent> run;
  for (int64_t n = 0; n < 2000; ++n) {
    const Producer producer("p", n / 700);
    run.emplace_back(Event{{.time_ns = n, .producer = producer}, Sample(n)}, Now());
  }
  EXPECT_FALSE(channel->Forward(EventRun(run)).is_full);
  for (int64_t n = 0; n < 2000; ++n) {
    ASSERT_NE(reader->Front(), nullptr);
    const Item item = reader->Pop();
    ASSERT_EQ(Spell(item), Cat(n));
    ASSERT_EQ(item.event()->envelope.late_time, n < 1000);
  }
  EXPECT_EQ(channel->StatsOf(*tap).offered.events, 2000);
  EXPECT_EQ(channel->StatsOf(*tap).passed.events, 2000);
  EXPECT_EQ(channel->totals().wanted, 2000);
  EXPECT_EQ(channel->events_in(), 2000);
}

}  // namespace
}  // namespace dquob
