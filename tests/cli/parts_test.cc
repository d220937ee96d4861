// The parts of the tool that a black-box test could check only by timing it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <optional>

#include "absl/time/time.h"
#include "cli/io/format.h"
#include "cli/io/loss_report.h"
#include "cli/options/pacer.h"
#include "cli/options/values.h"
#include "dquob/item.h"

namespace dquob::cli {
namespace {

using ::absl::Milliseconds;
using ::absl::Seconds;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(OptionValues, DurationsHaveTheQueryLanguagesUnits) {
  EXPECT_EQ(*ParseDuration("0"), absl::ZeroDuration());
  EXPECT_EQ(*ParseDuration("7ns"), absl::Nanoseconds(7));
  EXPECT_EQ(*ParseDuration("1.5s"), Milliseconds(1500));
  EXPECT_EQ(*ParseDuration("90d"), absl::Hours(90 * 24));
  EXPECT_EQ(*ParseDuration("1d2h30m"), absl::Minutes(26 * 60 + 30));
  EXPECT_EQ(*ParseTimeout("inf"), absl::InfiniteDuration());
  for (const char* text : {"", "5", "d", "-1s", "-1d", "1d-1h", "1h2d", "inf", "999999d", "1 s"}) {
    EXPECT_FALSE(ParseDuration(text).ok()) << text;
  }
}

TEST(OptionValues, SizesAreBinaryOrDecimal) {
  EXPECT_EQ(*ParseSize("4096"), 4096U);
  EXPECT_EQ(*ParseSize("64MiB"), 64U << 20);
  EXPECT_EQ(*ParseSize("64m"), 64U << 20);
  EXPECT_EQ(*ParseSize("1.5 GB"), 1'500'000'000U);
  for (const char* text : {"", "0", "0.1", "-1", "MiB", "1XB", "1e3", "99999999999TiB"}) {
    EXPECT_FALSE(ParseSize(text).ok()) << text;
  }
}

TEST(Pacer, ARateMakesUpForSleepsThatOvershoot) {
  Pacer pacer({.rate = 100});
  EXPECT_EQ(pacer.Delay(0, Seconds(5)), absl::ZeroDuration());
  EXPECT_EQ(pacer.Delay(0, Seconds(5)), Milliseconds(10));
  EXPECT_EQ(pacer.Delay(0, Milliseconds(5013)), Milliseconds(7));
}

TEST(Pacer, AStallDoesNotBecomeABurst) {
  Pacer pacer({.rate = 100});
  pacer.Delay(0, Seconds(0));
  int burst = 0;
  while (pacer.Delay(0, Seconds(60)) == absl::ZeroDuration()) ++burst;
  EXPECT_EQ(burst, 11);
}

TEST(Pacer, ASpeedFollowsTheEventsOwnTimes) {
  Pacer pacer({.speed = 10});
  EXPECT_EQ(pacer.Delay(7'000'000'000, Seconds(1)), absl::ZeroDuration());
  EXPECT_EQ(pacer.Delay(27'000'000'000, Milliseconds(1500)), Milliseconds(1500));
  EXPECT_EQ(pacer.Delay(INT64_MIN, Seconds(3)), absl::ZeroDuration());
}

TEST(LossReport, GapsOfOneReasonMakeOneWarning) {
  LossReport losses;
  for (int i = 0; i < 1000; ++i) losses.Add({.count = 2});
  const Gap late = {.reason = Gap::Reason::kLate, .count = 5};
  losses.Add(late);
  const Gap all = {.count = 2000};
  EXPECT_THAT(losses.TakeWarnings(),
              ElementsAre(all.ToString() + " (in 1,000 gaps)", late.ToString()));
  EXPECT_THAT(losses.TakeWarnings(), IsEmpty());
  EXPECT_EQ(losses.lost(), 2000U);
  EXPECT_EQ(losses.late(), 5U);
}

TEST(LossReport, AnUnknownCountIsNeverReportedAsKnown) {
  LossReport losses;
  losses.Add({.count = 2});
  losses.Add({.count = std::nullopt});
  EXPECT_THAT(losses.TakeWarnings(), ElementsAre(Gap().ToString() + " (in 2 gaps)"));
}

TEST(Figures, HaveThreeDigits) {
  EXPECT_EQ(FormatBytes(999), "999 B");
  EXPECT_EQ(FormatBytes(303'140), "303 kB");
  EXPECT_EQ(FormatBytes(999'999), "1.00 MB");
  EXPECT_EQ(FormatNanoseconds(12'345'678), "12.3 ms");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
}

TEST(Figures, TablesLineUpByCharacterAndEscapeTheirCells) {
  EXPECT_EQ(FormatTable("<>", {{"Zürich", "1"}, {"a\nb", "22"}}), "Zürich   1\na\\nb    22\n");
}

}  // namespace
}  // namespace dquob::cli
