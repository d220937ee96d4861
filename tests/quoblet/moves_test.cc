// Moving a running subscription: in simulated time, and then under real threads.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "base/status.h"
#include "dquob/extension.h"
#include "dquob/node.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/handles.h"
#include "tests/simulator/env/simulated_env.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr char kComputes[] = "SELECT abs(n) AS n FROM s";

Function Identity(const std::string& name, bool pure) {
  return {.name = name,
          .arguments = {Function::Type::kInteger},
          .result = Function::Type::kInteger,
          .pure = pure,
          .call = [](std::span<const Function::Argument> given) {
            return Function::Result(std::get<int64_t>(given[0]));
          }};
}

// A source, a relay and a sink, 5 ms apart.
class Moves : public testing::Test {
 protected:
  struct Machine {
    std::shared_ptr<sim::SimulatedEnv> env;
    Node node;
  };
  struct Viewer {
    // Takes what is there, unless it is paused.
    void Take() {
      while (!is_paused && !has_ended) {
        const PlacementChoice* const before = &results.placement();
        const absl::StatusOr<Item> item = results.Next(absl::ZeroDuration());
        if (&results.placement() != before) moves.push_back(results.placement().placement);
        if (!item.ok()) return;
        has_ended = item->end() != nullptr;
        if (const Progress* progress = item->progress()) {
          steps.push_back(progress->step);
        } else {
          items.push_back(Spell(*item));
        }
      }
    }

    Subscription results;
    std::vector<std::string> items;
    std::vector<int64_t> steps;  // Of its Progress items.
    std::vector<Placement> moves;
    bool is_paused = false;
    bool has_ended = false;
  };

  Moves() {
    for (const auto& [one, other] :
         {std::pair("source", "relay"), {"relay", "sink"}, {"source", "sink"}})
      world_.network.Between(one, other).delay = 5ms;
    sink_.env->loop().Observe([this] { std::ranges::for_each(viewers_, &Viewer::Take); });
  }
  ~Moves() override { sink_.env->loop().Observe(nullptr); }

  Machine Boot(const std::string& name, std::vector<std::string> upstreams = {}) {
    auto env = std::make_shared<sim::SimulatedEnv>(world_, sim::SimulatedEnv::Options{name});
    const NodeOptions options{.name = name,
                              .listen = {Cat("inproc://", name)},
                              .upstreams = std::move(upstreams),
                              .accept_channels = true,
                              .workers = 0};
    return {env, Must(CreateNode(options, {.reoptimise = false}, env))};
  }

  Viewer& View(const Machine& from, const std::string& sql = kComputes,
               SubscribeOptions options = {}) {
    // A reader that comes just after the first event is told of what it has missed.
    if (published_ == 1) Run(1s);
    options.from = from.node.endpoints();
    Subscription results = Must(sink_.node.Subscribe(sql, options));
    return viewers_.emplace_back(Viewer{std::move(results)});
  }

  // Publishes from now on, until the channel is closed.
  void PublishEvery(Nanos period, size_t pad_bytes = 0) {
    if (is_closed_) return;
    if (s_.Publish(Sample(published_, pad_bytes), {.timeout = absl::ZeroDuration()}).ok())
      ++published_;
    world_.timeline.After(period, [=, this] { PublishEvery(period, pad_bytes); });
  }
  void Run(Nanos duration) { world_.timeline.RunFor(duration); }
  void Finish() {
    is_closed_ = true;
    EXPECT_OK(s_.Close());
    Run(5s);
  }
  void ExpectAllSinceItsFirst(const Viewer& viewer) const {
    ASSERT_GT(viewer.items.size(), 1);
    EXPECT_THAT(viewer.items,
                ElementsAreArray(NumbersThenEnd(std::stoll(viewer.items[0]), published_)));
  }
  static std::vector<SubscriberStats> Served(Machine& machine) {
    return Must(machine.node.Stats()).subscribers;
  }

  sim::World world_{1};
  Machine source_ = Boot("source");
  Machine relay_ = Boot("relay", {"inproc://source"});
  Machine sink_ = Boot("sink");
  Publisher s_ = Samples(source_.node);
  std::deque<Viewer> viewers_;
  int64_t published_ = 0;
  bool is_closed_ = false;
};

TEST_F(Moves, GoBetweenEveryTwoPlacesWithNothingLostOrRepeated) {
  using enum Placement;
  Viewer& viewer = View(relay_, kComputes, {.progress = true});
  const Viewer& bystander = View(relay_, "SELECT n FROM s");
  PublishEvery(1ms);
  const std::vector<Placement> tour = {kSource, kSink, kRelay, kSink, kSource, kRelay};
  for (const Placement place : tour) {
    ASSERT_OK(BeginMove(viewer.results, place));
    Run(120ms);
    EXPECT_EQ(Served(relay_).size(), 2);
    EXPECT_EQ(Served(source_).size(), place == kSource ? 2 : 1);
  }
  Finish();
  EXPECT_EQ(viewer.moves, tour);
  EXPECT_THAT(viewer.items, ElementsAreArray(NumbersThenEnd(0, published_)));
  EXPECT_EQ(bystander.items, viewer.items);
  EXPECT_TRUE(std::ranges::is_sorted(viewer.steps));
  EXPECT_EQ(viewer.steps.back(), published_);
}

TEST_F(Moves, SurviveACutOrTheEndAtAnyMoment) {
  std::vector<Viewer*> all;
  for (int i = 0; i < 40; ++i) all.push_back(&View(relay_));
  PublishEvery(3ms);
  // Each viewer's move has come a little further than the next one's.
  const auto begin_in_turn = [&](Placement place) {
    for (const Viewer* viewer : all) {
      EXPECT_OK(BeginMove(viewer->results, place));
      Run(1500us);
    }
  };
  begin_in_turn(Placement::kSource);
  world_.network.Cut("source", "relay", 200ms);
  Run(3s);
  begin_in_turn(Placement::kSink);
  world_.network.Cut("relay", "sink", 200ms);
  Run(3s);
  for (const Viewer* viewer : all)
    EXPECT_THAT(viewer->moves, ElementsAre(Placement::kSource, Placement::kSink));
  begin_in_turn(Placement::kSource);
  Finish();
  EXPECT_EQ(all.front()->moves.size(), 3);
  EXPECT_EQ(all.back()->moves.size(), 2);
  for (const Viewer* viewer : all) EXPECT_EQ(viewer->items, NumbersThenEnd(0, published_));
  EXPECT_THAT(Served(source_), IsEmpty());
}

TEST_F(Moves, AreCalledOffByNewParametersAndThenCarryThem) {
  Viewer& viewer = View(source_, "SELECT n + $k AS n FROM s", {.parameters = {{"k", int64_t{0}}}});
  PublishRange(s_, 0, 1);
  Run(50ms);
  viewer.is_paused = true;
  ASSERT_OK(BeginMove(viewer.results, Placement::kSink));
  Run(50ms);
  ASSERT_OK(viewer.results.SetParameters({{"k", int64_t{10}}}));
  PublishRange(s_, 1, 2);
  viewer.is_paused = false;
  Run(1s);
  EXPECT_THAT(viewer.moves, IsEmpty());

  ASSERT_OK(BeginMove(viewer.results, Placement::kSink));
  Run(50ms);
  PublishRange(s_, 2, 3);
  Run(50ms);
  ASSERT_OK(viewer.results.SetParameters({{"k", int64_t{20}}}));
  PublishRange(s_, 3, 4);
  Finish();
  EXPECT_THAT(viewer.moves, ElementsAre(Placement::kSink));
  EXPECT_THAT(viewer.items, ElementsAre("0", "11", "12", "23", "end"));
}

TEST_F(Moves, WaitForAReaderThatIsBehindAndCountItsLossesExactly) {
  for (const OnSlow on_slow : {OnSlow::kDrop, OnSlow::kLatest})
    View(source_, kComputes, {.on_slow = on_slow, .queue_bytes = 8000}).is_paused = true;
  PublishEvery(1ms);
  Run(300ms);
  for (Viewer& viewer : viewers_) ASSERT_OK(BeginMove(viewer.results, Placement::kSink));
  Run(300ms);
  for (Viewer& viewer : viewers_) viewer.is_paused = false;
  Run(1s);
  Finish();
  for (const Viewer& viewer : viewers_) {
    EXPECT_THAT(viewer.moves, ElementsAre(Placement::kSink));
    EXPECT_THAT(viewer.items, Contains(StartsWith("gap ")));
    int64_t next = 0;
    for (const std::string& item : viewer.items) {
      if (item.starts_with("gap ")) {
        next += std::stoll(item.substr(4));
      } else if (item != "end") {
        ASSERT_EQ(item, Cat(next++));
      }
    }
    EXPECT_EQ(next, published_);
  }
}

TEST_F(Moves, AreGivenUpIfTheReaderNeverComesToTheSeam) {
  Viewer& viewer = View(source_);
  viewer.is_paused = true;
  PublishEvery(100ms);
  ASSERT_OK(BeginMove(viewer.results, Placement::kSink));
  Run(1s);
  EXPECT_EQ(Served(source_).size(), 2);
  EXPECT_FALSE(s_.WaitForSubscribers(2, absl::Seconds(1)).ok());
  Run(1min);
  EXPECT_EQ(Served(source_).size(), 1);
  viewer.is_paused = false;
  Finish();
  EXPECT_THAT(viewer.moves, IsEmpty());
  EXPECT_EQ(viewer.items, NumbersThenEnd(0, published_));
}

TEST_F(Moves, DoNotRepeatRetainedEvents) {
  Publisher kept = Must(source_.node.Advertise("kept", SampleSchema(), {.retain_key = "key"}));
  PublishRange(kept, 0, 3);
  Run(1s);
  const Viewer& viewer = View(relay_, "SELECT abs(n) AS n FROM kept");
  for (const Placement place : {Placement::kSource, Placement::kSink}) {
    ASSERT_OK(BeginMove(viewer.results, place));
    Run(200ms);
  }
  PublishRange(kept, 3, 4);
  Run(200ms);
  EXPECT_EQ(viewer.moves.size(), 2);
  EXPECT_THAT(viewer.items, ElementsAre("0", "1", "2", "3"));
}

TEST_F(Moves, DoNotHideAProducerThatTheQueryCannotRead) {
  Viewer& moved = View(relay_);
  const Viewer& unmoved = View(relay_);
  moved.is_paused = true;
  ASSERT_OK(BeginMove(moved.results, Placement::kSink));
  Run(200ms);
  Machine pusher = Boot("pusher");
  Publisher second =
      Must(pusher.node.Advertise("s", SampleSchema(), {.to = EndpointOf(relay_.node)}));
  PublishRange(second, 0, 1);
  Run(1s);
  moved.is_paused = false;
  Finish();
  EXPECT_THAT(unmoved.items, ElementsAre(StartsWith("failed: ")));
  EXPECT_THAT(moved.items, ElementsAre(StartsWith("failed: ")));
}

TEST_F(Moves, AreRefusedToAQueryThatCouldTell) {
  const Publisher other = Samples(source_.node, "other");
  for (Machine* machine : {&source_, &sink_}) {
    ASSERT_OK(machine->node.Register(Identity("noisy", /*pure=*/false)));
    ASSERT_OK(machine->node.Register(
        Action{"loud", false, [](const Schema&, std::span<const Parameter>) {
                 return Action::Bound{
                     .run = [](const Event&, std::vector<Record>&) { return absl::OkStatus(); }};
               }}));
  }
  for (const char* sql : {"SELECT count(*) AS n FROM s", "SELECT noisy(n) AS n FROM s",
                          "CREATE RULE r IF SELECT * FROM s THEN FUNC loud",
                          "SELECT n FROM s UNION ALL SELECT n FROM other",
                          "CREATE RULE r IF SELECT * FROM s THEN DISABLE RULE r",
                          "SELECT workers AS n FROM sys.node"}) {
    const Subscription results =
        Must(sink_.node.Subscribe(sql, {.from = source_.node.endpoints()}));
    EXPECT_TRUE(absl::IsFailedPrecondition(BeginMove(results, Placement::kSink))) << sql;
  }
  const Viewer& fixed = View(source_, kComputes, {.placement = Placement::kSource});
  EXPECT_TRUE(absl::IsFailedPrecondition(BeginMove(fixed.results, Placement::kSink)));
}

TEST_F(Moves, NeverGoToAPlaceThatHasReplacedAFunction) {
  Function same = Identity("same", /*pure=*/true);
  same.replaceable = true;
  for (Machine* machine : {&source_, &sink_}) ASSERT_OK(machine->node.Register(same));
  PublishEvery(10ms);
  const Viewer& viewer = View(source_, "SELECT same(n) AS n FROM s");
  const Placement began = viewer.results.placement().placement;
  same.call = [](std::span<const Function::Argument>) { return Function::Result(int64_t{-1}); };
  for (Machine* machine : {&source_, &sink_}) ASSERT_OK(machine->node.Register(same));
  BeginMove(viewer.results, began == Placement::kSink ? Placement::kSource : Placement::kSink)
      .IgnoreError();
  Run(2s);
  Finish();
  EXPECT_THAT(viewer.moves, IsEmpty());
  ExpectAllSinceItsFirst(viewer);
}

TEST_F(Moves, AreStoppedByTheNodeThatSeesStateWhichTheSubscriberCannot) {
  for (Machine* machine : {&source_, &relay_})
    ASSERT_OK(machine->node.Register(Identity("far", /*pure=*/true)));
  const Viewer& stateless = View(relay_, "SELECT far(n) AS n FROM s");
  const Viewer& stateful = View(relay_, "SELECT sum(far(n)) AS n FROM s");
  PublishRange(s_, 0, 5);
  for (const Viewer& viewer : viewers_) ASSERT_OK(BeginMove(viewer.results, Placement::kSource));
  Run(200ms);
  PublishRange(s_, 5, 10);
  Finish();
  EXPECT_THAT(stateless.moves, ElementsAre(Placement::kSource));
  EXPECT_EQ(stateless.items, NumbersThenEnd(0, 10));
  EXPECT_THAT(stateful.moves, IsEmpty());
  EXPECT_THAT(stateful.items, ElementsAre("45", "end"));
}

TEST_F(Moves, AutoLeavesASourceThatBecomesBusyAndSaysWhy) {
  source_.env->SetThreadStep(2e-3);
  PublishEvery(50ms);
  const Viewer& viewer = View(source_);
  const PlacementChoice& first = viewer.results.placement();
  Run(1min);
  EXPECT_THAT(viewer.moves, IsEmpty());

  source_.env->SetBusy(true);
  Run(15s);
  EXPECT_THAT(viewer.moves, ElementsAre(Placement::kSink));
  EXPECT_EQ(first.placement, Placement::kSource);
  const auto says_why = HasSubstr("moved from the source, where other work has its cores");
  EXPECT_THAT(viewer.results.placement().reason, says_why);
  EXPECT_THAT(Served(sink_).at(0).moved, AllOf(StartsWith("at the sink, as "), says_why));
  const Plan plan = Must(sink_.node.Explain(kComputes, {.from = source_.node.endpoints()}));
  EXPECT_THAT(plan.notes, Contains(AllOf(StartsWith("moved: "), says_why)));

  // The two are alike again, which is no reason to go back.
  source_.env->SetBusy(false);
  Run(1min);
  Finish();
  EXPECT_EQ(viewer.moves.size(), 1);
  ExpectAllSinceItsFirst(viewer);
}

TEST_F(Moves, AutoPlacesAQueryThatBeganBeforeThereWereEvents) {
  source_.env->SetThreadStep(2e-3);
  source_.env->SetBusy(true);
  const Viewer& viewer = View(source_);
  Run(30s);
  EXPECT_EQ(viewer.results.placement().placement, Placement::kSource);
  PublishEvery(50ms);
  Run(15s);
  Finish();
  EXPECT_THAT(viewer.moves, ElementsAre(Placement::kSink));
  EXPECT_EQ(viewer.items, NumbersThenEnd(0, published_));
}

TEST_F(Moves, AutoLeavesALinkThatBecomesTooSlowForItsEvents) {
  source_.env->SetThreadStep(2e-3);
  source_.env->SetBusy(true);
  PublishEvery(100ms, 20'000);
  const Viewer& viewer = View(source_);
  ASSERT_EQ(viewer.results.placement().placement, Placement::kSink);
  Run(10s);
  world_.network.Between("source", "sink").bytes_per_second = 170'000;
  Run(100s);
  Finish();
  EXPECT_THAT(viewer.moves, ElementsAre(Placement::kSource));
  EXPECT_THAT(Must(sink_.node.Stats()).subscribers, IsEmpty());
  EXPECT_THAT(viewer.results.placement().reason, HasSubstr("of events would cross a link"));
  ExpectAllSinceItsFirst(viewer);
}

TEST_F(Moves, AutoBringsTheFirstSubscriberToARelayThatNowHasTheEvents) {
  world_.network.Between("source", "relay").bytes_per_second = 12'500'000;
  PublishEvery(100ms, 300'000);
  const auto half = [](int i) {
    return Cat("SELECT n, pad[", i, ":", i + 151'000, "] AS part FROM s");
  };
  const Viewer& first = View(relay_, half(0));
  Run(3s);
  ASSERT_EQ(first.results.placement().placement, Placement::kSource);
  for (int i = 1; i < 4; ++i) View(relay_, half(i));
  Run(10s);
  EXPECT_THAT(first.moves, ElementsAre(Placement::kRelay));
  EXPECT_EQ(Served(source_).size(), 1);
  const NodeStats stats = Must(sink_.node.Stats({.endpoint = EndpointOf(relay_.node)}));
  EXPECT_THAT(stats.subscribers, Contains(testing::Field(
                                     &SubscriberStats::moved,
                                     StartsWith("at the relay, as it was moved from the source"))));
  Finish();
  for (const Viewer& viewer : viewers_) {
    EXPECT_EQ(viewer.results.placement().placement, Placement::kRelay);
    ExpectAllSinceItsFirst(viewer);
  }
}

TEST_F(Moves, AutoMovesTheSubscriptionsOfOneNodeInTurn) {
  source_.env->SetThreadStep(2e-3);
  PublishEvery(100ms);
  for (int i = 0; i < 6; ++i) View(source_, Cat("SELECT abs(n) + ", i, " - ", i, " AS n FROM s"));
  Run(10s);
  source_.env->SetBusy(true);
  const auto has_moved = [](const Viewer& viewer) { return !viewer.moves.empty(); };
  int64_t moved = 0;
  for (int slice = 0; slice < 50; ++slice) {
    Run(400ms);
    const int64_t before = std::exchange(moved, std::ranges::count_if(viewers_, has_moved));
    EXPECT_LE(moved, before + 1);
  }
  Finish();
  EXPECT_GE(moved, 3);
  for (const Viewer& viewer : viewers_) ExpectAllSinceItsFirst(viewer);
}

TEST_F(Moves, AutoDoesNotFollowALoadThatSwings) {
  source_.env->SetThreadStep(2e-3);
  PublishEvery(200ms);
  const Viewer& viewer = View(source_);
  constexpr int kSwings = 40;
  for (int swing = 0; swing < kSwings; ++swing) {
    source_.env->SetBusy(swing % 2 == 0);
    sink_.env->SetBusy(swing % 2 == 1);
    Run(12s);
  }
  Finish();
  EXPECT_THAT(viewer.moves.size(), AllOf(testing::Ge(3), testing::Le(8)));
  ExpectAllSinceItsFirst(viewer);
}

class MovesUnderLoad : public testing::TestWithParam<size_t> {};

TEST_P(MovesUnderLoad, LoseAndRepeatNothingWhileParametersChange) {
  constexpr int kMoves = 30;
  Node source = Listening({.workers = 2});
  Publisher s = Must(source.Advertise(
      "s", SampleSchema(),
      {.allow_blocking = true, .inline_limit = absl::Microseconds(50 * GetParam())}));
  // A seam comes behind all that the relay has queued.
  const Node relay = Listening({.upstreams = source.endpoints(), .queue_bytes = 64 << 10});
  Node sink = Must(Node::Create({.workers = GetParam()}));
  Subscription results = Must(sink.Subscribe(
      "SELECT n, key - key + $k AS k FROM s WHERE key <> 1",
      {.from = relay.endpoints(), .parameters = {{"k", int64_t{0}}}, .queue_bytes = 64 << 10}));
  std::atomic<bool> has_had_enough = false;
  int64_t published = 0;
  std::jthread publisher([&] {
    for (; !has_had_enough; published += 3) PublishRange(s, published, published + 3);
    EXPECT_OK(s.Close());
  });

  int64_t expected = 0;
  int64_t k = 0;
  int moves = 0;
  int64_t next_change = 0;  // Just one for each move, since each may call a move off.
  std::jthread changer;
  const PlacementChoice* place = &results.placement();
  for (int64_t count = 0; true; ++count) {
    // It is refused while another move is under way.
    if (count % 100 == 0)
      BeginMove(results, static_cast<Placement>(1 + count / 100 % 3)).IgnoreError();
    if (count == next_change) {
      changer = std::jthread([&results, count] {
        results.SetParameters({{"k", count}}).IgnoreError();
      });
    }
    const absl::StatusOr<Item> item = results.Next(kPatience);
    if (!item.ok() || item->event() == nullptr) {
      EXPECT_EQ(item.ok() ? Spell(*item) : item.status().ToString(), "end");
      break;
    }
    const Record& row = item->event()->record;
    const int64_t before = std::exchange(k, Must(row["k"].Get<int64_t>()));
    if (Must(row["n"].Get<int64_t>()) != expected || k < before) {
      ADD_FAILURE() << row.ToJson() << " in place of " << expected << ", after k = " << before;
      break;
    }
    expected += expected % 3 == 0 ? 2 : 1;
    if (const PlacementChoice* now = &results.placement(); std::exchange(place, now) != now)
      next_change = count + 1 + ++moves * 397 % 2000;
    if (moves == kMoves) has_had_enough = true;
  }
  has_had_enough = true;
  results.Close();
  publisher.join();
  EXPECT_GE(moves, kMoves);
  EXPECT_EQ(expected, published);
}

INSTANTIATE_TEST_SUITE_P(Workers, MovesUnderLoad, testing::Values(0, 1));

}  // namespace
}  // namespace dquob
