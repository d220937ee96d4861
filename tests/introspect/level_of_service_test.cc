// The example's rules, in a closed loop with a simulated link.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::Each;

constexpr double kTargetSeconds = 1;
constexpr double kFrameBytes = 75e3;
constexpr int kFramesPerSecond = 40;

struct Service {
  std::vector<int> frames;  // In each second.
  int strong_frames = 0;
  double worst_latency = 0;
};

// `capacities` has the link's bytes a second, for each second.
Service Serve(const std::vector<double>& capacities, const std::string& viewer = "viewer") {
  Node node = Must(Node::Create({.workers = 0}));
  const std::vector<ChannelInfo> channels = Must(node.Channels());
  const Schema link_schema = std::ranges::find(channels, "sys.links", &ChannelInfo::name)->schema;
  Publisher links = Must(node.Advertise("links", link_schema, {.own_clock = true}));
  Publisher frames = Must(node.Advertise("frames", SampleSchema(), {.own_clock = true}));
  std::ostringstream rules;
  rules << std::ifstream("examples/level_of_service/rules.sql").rdbuf();
  Subscription results =
      Must(node.Subscribe(absl::StrReplaceAll(rules.str(), {{"sys.links", "links"}}),
                          {.parameters = {{"viewer", viewer},
                                          {"target", kTargetSeconds},
                                          {"full_rate", kFrameBytes * kFramesPerSecond}}}));

  Service service{.frames = std::vector<int>(capacities.size())};
  double backlog = 0;
  Record report;
  for (int n = 0; n < std::ssize(capacities) * kFramesPerSecond; ++n) {
    const double capacity = capacities[n / kFramesPerSecond];
    const int64_t time_ns = int64_t{n} * 1'000'000'000 / kFramesPerSecond;
    backlog = std::max(0.0, backlog - capacity / kFramesPerSecond);
    // Ten times a second, and each report is a period out of date.
    if (n % 4 == 0) {
      if (report) {
        EXPECT_OK(links.Publish(report, {.time_ns = time_ns}));
      }
      report = Must(RecordBuilder(link_schema)
                        .Set("peer", "viewer")
                        .Set("backlog", std::llround(backlog))
                        .Set("capacity", capacity)
                        .Set("latency", (backlog + kFrameBytes) / capacity)
                        .Finish());
    }
    EXPECT_OK(frames.Publish(Sample(n), {.time_ns = time_ns}));
    if (!results.Next(absl::ZeroDuration()).ok()) continue;
    backlog += kFrameBytes;
    ++service.frames[n / kFramesPerSecond];
    service.strong_frames += n % 10 == 0 ? 1 : 0;
    service.worst_latency = std::max(service.worst_latency, backlog / capacity);
  }
  return service;
}

std::vector<double> DegradesAndRecovers() {
  std::vector<double> capacities(15, 12.5e6);
  std::fill_n(capacities.begin() + 4, 6, 1.25e6);
  return capacities;
}

TEST(LevelOfService, TheRulesHoldTheTargetAsALinkDegradesAndRecovers) {
  const Service service = Serve(DegradesAndRecovers());
  const std::span<const int> frames = service.frames;
  EXPECT_LT(service.worst_latency, kTargetSeconds);
  EXPECT_THAT(std::vector(frames.begin(), frames.begin() + 4), Each(40));
  // It does not try the weak filter again while the link is still poor.
  EXPECT_THAT(std::vector(frames.begin() + 5, frames.begin() + 10), Each(4));
  EXPECT_THAT(std::vector(frames.begin() + 13, frames.end()), Each(40));
  EXPECT_EQ(service.strong_frames, 15 * 4);
}

TEST(LevelOfService, RulesThatWatchAnotherLinkMissTheTarget) {
  const Service service = Serve(DegradesAndRecovers(), "somebody else");
  EXPECT_THAT(service.frames, Each(40));
  EXPECT_GT(service.worst_latency, 8 * kTargetSeconds);
}

}  // namespace
}  // namespace dquob
