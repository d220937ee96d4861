// The six state machines, alone: the usual path of each, and what no order of inputs may do.
#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "channels/session/connection_lifecycle.h"
#include "quoblet/client/segment_lifecycle.h"
#include "quoblet/placement/move_lifecycle.h"
#include "quoblet/rules/rule_lifecycle.h"
#include "quoblet/server/producer_lifecycle.h"
#include "quoblet/subscriptions/part_lifecycle.h"

namespace dquob {
namespace {

// Calls `check` with the effects of every sequence of six inputs, of those up to `last`.
template <typename Machine, typename Check>
void ForEveryHistory(typename Machine::Input last, const Check& check) {
  constexpr int kLength = 6;
  const int inputs = static_cast<int>(last) + 1;
  int histories = 1;
  for (int i = 0; i < kLength; ++i) histories *= inputs;
  std::vector<typename Machine::Effects> effects;
  for (int history = 0; history < histories; ++history) {
    Machine machine;
    effects.clear();
    for (int i = 0, rest = history; i < kLength; ++i, rest /= inputs) {
      effects.push_back(machine.On(static_cast<typename Machine::Input>(rest % inputs)));
    }
    ASSERT_TRUE(check(effects)) << "history " << history;
  }
}

template <typename Effects>
int TimesDone(const std::vector<Effects>& history, bool Effects::*effect) {
  int times = 0;
  for (const Effects& effects : history) times += effects.*effect ? 1 : 0;
  return times;
}

TEST(Lifecycle, AConnectionSaysHelloAgainAfterACutAndDialsAgainAfterALoss) {
  using M = ConnectionLifecycle;
  M machine;
  EXPECT_EQ(machine.On(M::Input::kWelcome), (M::Effects{.say_hello = true, .start_pings = true}));
  machine.On(M::Input::kCatalog);
  EXPECT_EQ(machine.On(M::Input::kWelcome), M::Effects{.say_hello = true});
  EXPECT_EQ(machine.state(), M::State::kReady);
  EXPECT_EQ(machine.On(M::Input::kSessionLost), (M::Effects{.end_session = true, .dial = true}));
  EXPECT_TRUE(machine.On(M::Input::kRefusal).retry_later);
  EXPECT_EQ(machine.On(M::Input::kWelcome), M::Effects{});
  EXPECT_EQ(machine.On(M::Input::kRetryDue), M::Effects{.dial = true});
}

TEST(Lifecycle, AConnectionThatHasSaidGoodbyeNeverDials) {
  using M = ConnectionLifecycle;
  ForEveryHistory<M>(M::Input::kClose, [](const std::vector<M::Effects>& history) {
    bool is_going = false;
    for (const M::Effects& effects : history) {
      is_going = is_going || effects.say_goodbye || effects.has_left;
      if (is_going && (effects.dial || effects.retry_later)) return false;
    }
    return true;
  });
}

TEST(Lifecycle, ARuleKeepsItsChannelForAnAwaitedReaderAndThenWaitsForTheNextRun) {
  using M = RuleLifecycle;
  M machine;
  EXPECT_EQ(machine.On(M::Input::kInputsOver), M::Effects{});
  machine.On(M::Input::kInstalled);
  EXPECT_EQ(machine.On(M::Input::kInputsOverWhileAwaited), M::Effects{});
  EXPECT_TRUE(machine.has_channel());
  EXPECT_EQ(machine.On(M::Input::kInputsOver), (M::Effects{.withdraw = true, .wind_up = true}));
  EXPECT_EQ(machine.state(), M::State::kWaiting);
  machine.On(M::Input::kInstalled);
  EXPECT_EQ(machine.On(M::Input::kDrop), (M::Effects{.withdraw = true, .retire = true}));
  machine.On(M::Input::kInstalled);
  EXPECT_EQ(machine.state(), M::State::kDropped);
}

TEST(Lifecycle, ARulesChannelIsWithdrawnWithOneWayOfEnding) {
  using M = RuleLifecycle;
  ForEveryHistory<M>(M::Input::kDrop, [](const std::vector<M::Effects>& history) {
    const int retired = TimesDone(history, &M::Effects::retire);
    return retired <= 1 && TimesDone(history, &M::Effects::withdraw) ==
                               retired + TimesDone(history, &M::Effects::wind_up);
  });
}

TEST(Lifecycle, ASegmentFlowsOnlyOnceItIsAcceptedAndHasItsTurn) {
  using M = SegmentLifecycle;
  M machine;
  machine.On(M::Input::kAsk);
  EXPECT_EQ(machine.On(M::Input::kTakeTurn), M::Effects{});
  EXPECT_EQ(machine.On(M::Input::kAskAgain), M::Effects{.review = true});
  machine.On(M::Input::kAsk);
  EXPECT_TRUE(machine.On(M::Input::kAccept).answer_readers);
  EXPECT_EQ(machine.On(M::Input::kTakeTurn), M::Effects{.start_pump = true});
  machine.On(M::Input::kEnd);
  EXPECT_EQ(machine.state(), M::State::kEnded);
}

TEST(Lifecycle, ASegmentAnswersItsReadersAtMostOnceAndBeforeItFlows) {
  using M = SegmentLifecycle;
  ForEveryHistory<M>(M::Input::kEnd, [](const std::vector<M::Effects>& history) {
    const int answered = TimesDone(history, &M::Effects::answer_readers);
    return answered <= 1 && TimesDone(history, &M::Effects::start_pump) <= answered;
  });
}

TEST(Lifecycle, AProducerThatIsAdmittedIsNotHeldAgain) {
  using M = ProducerLifecycle;
  M machine;
  EXPECT_EQ(machine.On(M::Input::kMustWait), M::Effects{});
  EXPECT_EQ(machine.On(M::Input::kMayGo), M::Effects{.release = true});
  machine.On(M::Input::kMustWait);
  EXPECT_EQ(machine.state(), M::State::kAdmitted);
  EXPECT_EQ(machine.On(M::Input::kFail), (M::Effects{.tell_of_loss = true, .leave = true}));
}

TEST(Lifecycle, AProducerIsReleasedAndLeavesAtMostOnce) {
  using M = ProducerLifecycle;
  ForEveryHistory<M>(M::Input::kFail, [](const std::vector<M::Effects>& history) {
    return TimesDone(history, &M::Effects::release) <= 1 &&
           TimesDone(history, &M::Effects::leave) <= 1;
  });
}

TEST(Lifecycle, APartThatCannotBeShippedRunsHere) {
  using M = PartLifecycle;
  M machine;
  machine.On(M::Input::kShip);
  EXPECT_EQ(machine.On(M::Input::kCannotShip), M::Effects{.drop_shipped = true});
  machine.On(M::Input::kRunHere);
  EXPECT_FALSE(machine.is_in_place());
  EXPECT_EQ(machine.On(M::Input::kAccepted), M::Effects{.announce = true});
  EXPECT_EQ(machine.On(M::Input::kSucceeded), M::Effects{.hand_over = true});
  EXPECT_TRUE(machine.is_in_place());
}

TEST(Lifecycle, APartsResultsAreHandedOverOrEndedButNotBoth) {
  using M = PartLifecycle;
  ForEveryHistory<M>(M::Input::kBreakOff, [](const std::vector<M::Effects>& history) {
    return TimesDone(history, &M::Effects::hand_over) +
               TimesDone(history, &M::Effects::end_results) <=
           1;
  });
}

TEST(MoveLifecycle, AMoveIsOpenedSoughtOfferedAndConcluded) {
  using Input = MoveLifecycle::Input;
  using Effects = MoveLifecycle::Effects;
  MoveLifecycle machine;
  EXPECT_EQ(machine.On(Input::kDue), Effects{.review = true});
  EXPECT_EQ(machine.On(Input::kMove), Effects{.open = true});
  const uint64_t turn = machine.turn();
  EXPECT_EQ(machine.On(Input::kOpened), Effects{.seek = true});
  EXPECT_EQ(machine.On(Input::kSeamFound), Effects{.offer = true});
  EXPECT_EQ(machine.turn(), turn);
  EXPECT_EQ(machine.On(Input::kOver), (Effects{.conclude = true, .rest = true}));
  EXPECT_NE(machine.turn(), turn);
}

TEST(MoveLifecycle, NothingMovesUntilEveryChangeOfParametersIsOver) {
  using Input = MoveLifecycle::Input;
  MoveLifecycle machine;
  machine.On(Input::kMove);
  EXPECT_TRUE(machine.On(Input::kHold).conclude);
  EXPECT_FALSE(machine.On(Input::kHold).conclude);
  EXPECT_FALSE(machine.On(Input::kRelease).rest);
  EXPECT_FALSE(machine.On(Input::kMove).open);
  EXPECT_TRUE(machine.On(Input::kRelease).rest);
  EXPECT_TRUE(machine.On(Input::kMove).open);
}

TEST(MoveLifecycle, EachMoveIsConcludedOnceBeforeAnythingElseBegins) {
  ForEveryHistory<MoveLifecycle>(MoveLifecycle::Input::kStop, [](const auto& history) {
    int steps = 0;  // Of the move that is under way.
    for (const MoveLifecycle::Effects& effects : history) {
      if (effects.conclude && std::exchange(steps, 0) == 0) return false;
      if ((effects.rest || effects.review || effects.open) && steps != 0) return false;
      if ((effects.seek && steps != 1) || (effects.offer && steps != 2)) return false;
      if (effects.open || effects.seek || effects.offer) ++steps;
    }
    return true;
  });
}

}  // namespace
}  // namespace dquob
