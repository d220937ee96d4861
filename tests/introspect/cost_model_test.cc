#include "introspect/cost_model.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "introspect/cost_words.h"
#include "introspect/node_load.h"

namespace dquob {
namespace {

using testing::HasSubstr;

constexpr Hop kFastHop{.capacity = 1e9, .delay = 50e-6};
constexpr Hop kSlowHop{.capacity = 12.5e6, .delay = 5e-3};

// A source, and a node after each hop.
std::vector<Site> PathOf(const std::vector<Hop>& hops) {
  std::vector<Site> path = {{.can_run = true}};
  for (const Hop& hop : hops) path.push_back({.can_run = true, .hop = hop});
  return path;
}

Workload Reducing(double event_bytes, double result_bytes, double query_time, double rate = 10) {
  return {.rate = rate,
          .event_bytes = event_bytes,
          .admitted_bytes = event_bytes,
          .result_bytes = result_bytes,
          .query_time = query_time};
}

std::string Reason(const std::vector<Site>& path, const Workload& load) {
  return ReasonFor(ChooseSite(path, load), path, load);
}

TEST(CostModel, AtRestErtIsThePapersSum) {
  const Workload load{.admitted_bytes = 250e3,
                      .pass_probability = 0.5,
                      .result_bytes = 1e6,
                      .query_time = 1e-3,
                      .action_time = 4e-3};
  const Prediction at_relay = Predict(PathOf({kSlowHop, kFastHop}), 1, load);
  EXPECT_DOUBLE_EQ(at_relay.to_site, 5e-3 + 20e-3);
  EXPECT_NEAR(at_relay.at_site, 5e-3, 50e-6);
  EXPECT_DOUBLE_EQ(at_relay.to_sink, 50e-6 + 1e-3);
  EXPECT_DOUBLE_EQ(WorkPerEvent(load), 3e-3);
}

TEST(CostModel, ARunningQueryIsNotChargedTwiceForItsOwnLoad) {
  const Workload load = Reducing(250e3, 100e3, 20e-3);
  const std::vector<Site> idle = PathOf({kSlowHop, kFastHop});
  for (size_t site = 0; site < idle.size(); ++site) {
    std::vector<Site> running = idle;
    running[site].utilisation = 0.2;
    for (size_t i = 0; i < running.size(); ++i) {
      running[i].subscribers = 1;
      running[i].hop.traffic = i == 0 ? 0 : i <= site ? 2.5e6 : 1e6;
      running[i].has_events = i == 1 && site > 0;
    }
    const std::vector<Site> rest = WithoutOwnLoad(running, site, load);
    for (size_t other = 0; other < idle.size(); ++other) {
      EXPECT_NEAR(Predict(rest, other, load).ert(), Predict(idle, other, load).ert(), 1e-9)
          << site << " " << other;
    }
  }
}

TEST(CostModel, ARelaysCopyOutlastsOneOfSeveralSubscribers) {
  std::vector<Site> path = PathOf({kSlowHop, kFastHop});
  path[1].subscribers = 2;
  path[1].has_events = true;
  path[1].hop.traffic = 2.5e6;
  const Site relay = WithoutOwnLoad(path, 1, Reducing(250e3, 100e3, 1e-3))[1];
  EXPECT_TRUE(relay.has_events);
  EXPECT_EQ(relay.hop.traffic, 2.5e6);
  EXPECT_EQ(relay.subscribers, 1);
}

TEST(CostModel, ResultsThatPassARelayByDelayEachOfItsSubscribers) {
  std::vector<Site> path = PathOf({kSlowHop, kFastHop});
  const Workload load = Reducing(250e3, 250e3, 1e-3);
  path[1].subscribers = 3;
  EXPECT_EQ(DelayToOthers(path, 0, load), 0);
  path[1].has_events = true;
  // An event takes 20 ms, and the results fill a fifth of the link.
  EXPECT_NEAR(DelayToOthers(path, 0, load), 3 * 20e-3 * 0.2 / (2 * 0.8), 1e-9);
  EXPECT_EQ(DelayToOthers(path, 1, load), 0);
}

TEST(CostModel, TransferTimeIsThatOfASimulatedQueue) {
  for (const double rate : {10.0, 50.0, 80.0}) {
    std::mt19937 random(7);
    std::exponential_distribution<double> gap(rate);
    constexpr int kEvents = 200'000;
    constexpr double kService = 0.01;
    double wait = 0;
    double total = 0;
    for (int i = 0; i < kEvents; ++i) total += wait = std::max(0.0, wait + kService - gap(random));
    const double simulated = total / kEvents + kService;
    EXPECT_NEAR(TransferTime({.capacity = 1e6}, 1e4, rate), simulated, simulated / 20) << rate;
  }
}

TEST(ChooseSite, ASlowLinkSendsAReductionPastTheRelay) {
  const Workload load = Reducing(300e3, 100, 100e-6);
  EXPECT_EQ(ChooseSite(PathOf({kSlowHop, kFastHop}), load).site, 0);
  EXPECT_THAT(Reason(PathOf({kSlowHop, kFastHop}), load),
              HasSubstr("at the relay, where 3.00 MB/s of events would cross a link of 12.5 MB/s"));
}

TEST(ChooseSite, ResultsThatOutweighTheEventsAreMadeAtTheSink) {
  const Workload load = Reducing(1e3, 300e3, 100e-6);
  EXPECT_EQ(ChooseSite(PathOf({kSlowHop}), load).site, 1);
  EXPECT_THAT(Reason(PathOf({kSlowHop}), load), HasSubstr("MB/s of results would cross"));
}

TEST(ChooseSite, ABusySourceIsRelievedOnlyIfTheLinkCanBearIt) {
  const Workload load = Reducing(300e3, 100, 5e-3);
  std::vector<Site> path = PathOf({kFastHop});
  EXPECT_EQ(ChooseSite(path, load).site, 0);
  path[0].slowdown = 4;
  EXPECT_EQ(ChooseSite(path, load).site, 1);
  EXPECT_THAT(Reason(path, load), HasSubstr("at the source, where other work has its cores"));
  path[1].hop = kSlowHop;
  EXPECT_EQ(ChooseSite(path, load).site, 0);
}

TEST(ChooseSite, ManySubscribersSpreadOverTheNodes) {
  const Workload load = Reducing(600, 100, 1e-3, /*rate=*/40);
  std::vector<Site> path = PathOf({kFastHop});
  for (int i = 0; i < 16; ++i) {
    Site& site = path[ChooseSite(path, load).site];
    ++site.subscribers;
    site.utilisation += load.rate * WorkPerEvent(load);
  }
  EXPECT_NEAR(path[0].subscribers, 8, 1);
}

TEST(ChooseSite, OnceResultsOutweighACopyTheRelayTakesEverybody) {
  const Workload load = Reducing(300e3, 110e3, 10e-6);
  std::vector<Site> path = PathOf({kSlowHop, kFastHop});
  std::vector<size_t> sites;
  for (int i = 0; i < 6; ++i) {
    sites.push_back(ChooseSite(path, load).site);
    const bool copies = sites.back() > 0;
    if (!copies || !path[1].has_events) {
      path[1].hop.traffic += load.rate * (copies ? load.event_bytes : load.result_bytes);
    }
    path[1].has_events |= copies;
    ++path[1].subscribers;
  }
  EXPECT_THAT(sites, testing::ElementsAre(0, 0, 1, 1, 1, 1));
}

TEST(ChooseSite, ASmallGainMovesNothing) {
  std::vector<Site> path = PathOf({kFastHop});
  path[0].slowdown = 4;
  EXPECT_EQ(ChooseSite(path, Reducing(600, 100, 10e-6)).site, 0);
  EXPECT_THAT(Reason(path, Reducing(600, 100, 10e-6)), HasSubstr("much the same"));
  path[0].slowdown = 1.05;
  EXPECT_EQ(ChooseSite(path, Reducing(600, 100, 10e-3)).site, 0);
}

TEST(ChooseSite, AlwaysGivesASiteThatWorksAndNeedsTheLastLinkOnlyWhenItSaysSo) {
  std::mt19937 random(11);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution<double>()(random));
  };
  std::array<int, 2> outcomes{};
  for (int round = 0; round < 5000; ++round) {
    std::vector<Site> path(2 + random() % 3);
    for (Site& site : path) {
      site = {.can_run = random() % 4 > 0,
              .digest = random() % 5 / 4,
              .workers = static_cast<uint32_t>(1 + random() % 4),
              .subscribers = static_cast<uint32_t>(random() % 50),
              .utilisation = between(0.01, 1.5),
              .slowdown = between(1, 4),
              .hop = {between(1e5, 1e9), between(1, 1e5), between(1e-5, 0.1)}};
    }
    path[0].can_run = true;
    const Workload load =
        Reducing(between(100, 1e6), between(10, 1e6), between(1e-7, 1e-2), between(1, 1000));
    const SiteChoice choice = ChooseSite(path, load);
    ASSERT_TRUE(path[choice.site].can_run);
    ASSERT_EQ(path[choice.site].digest, path[choice.usual].digest);
    ASSERT_TRUE(choice.site == 0 || choice.site == choice.usual || choice.site + 1 == path.size());
    if (choice.site != choice.usual) {
      ASSERT_LT(Predict(path, choice.site, load).ert(), Predict(path, choice.usual, load).ert());
    }
    ASSERT_NE(ReasonFor(choice, path, load), "");
    ++outcomes[choice.site == choice.usual ? 0 : 1];
    ASSERT_TRUE(LastLinkMatters(path, load) || choice.site + 1 < path.size()) << round;
  }
  EXPECT_THAT(outcomes, testing::Each(testing::Gt(500)));
}

TEST(NodeLoad, CountsTheBusyTicksOfItsOwnCores) {
  constexpr char kStat[] =
      "cpu  900 0 0 900 0 0 0 0 0 0\n"
      "cpu0 100 1 2 5000 70 3 4 5 60 0\n"
      "cpu1 800 0 0 100 0 0 0 0 0 0\n"
      "intr 12 0\n";
  EXPECT_EQ(BusyTicks(kStat, std::array<size_t, 1>{0}), 115);
  EXPECT_EQ(BusyTicks(kStat, std::array<size_t, 3>{0, 1, 2}), 915);
  EXPECT_EQ(BusyTicks("cpu\ncpu0\ncpu0 x", std::array<size_t, 1>{0}), 0);
}

TEST(NodeLoad, TellsItsWorkersFromOtherWork) {
  const auto load = [](size_t cores, double machine, double workers) {
    const Instant later = Instant() + std::chrono::seconds(1);
    return LoadBetween({}, {.at = later, .cores = cores, .machine = machine, .workers = workers},
                       8);
  };
  EXPECT_EQ(load(2, 2, 2).utilisation, 1);
  EXPECT_EQ(load(2, 2, 2).slowdown, 1);
  EXPECT_EQ(load(2, 2, 0).utilisation, 0);
  EXPECT_EQ(load(2, 2, 0).slowdown, 4);
  EXPECT_NEAR(load(8, 4, 0).slowdown, 1, 0.01);
}

}  // namespace
}  // namespace dquob
