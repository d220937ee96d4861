#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <random>
#include <string>

#include "absl/time/time.h"
#include "schemas/number_text.h"
#include "schemas/timestamp.h"

namespace dquob {
namespace {

TEST(TimestampText, AgreesWithAbseilOverTheWholeRange) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 5000; ++trial) {
    auto nanos = static_cast<int64_t>(trial < 2 ? uint64_t{INT64_MAX} + trial : random());
    if (trial % 3 == 2) nanos -= nanos % (trial % 2 == 0 ? 1'000'000 : 1'000'000'000);
    const absl::Time time = absl::FromUnixNanos(nanos);
    ASSERT_EQ(FormatTimestamp(nanos),
              absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone()));
    const absl::TimeZone zone = absl::FixedTimeZone((trial % 97 - 48) * 15 * 60);
    ASSERT_EQ(ParseTimestamp(absl::FormatTime(absl::RFC3339_full, time, zone)), nanos);
  }
}

TEST(TimestampText, ReadsTheUsualSpellings) {
  for (const char* text :
       {"2013-01-02", "2013/01/02", "2013/1/2 0:00", "2013-01-02 00:00:00", "2013-01-01T24:00:00Z",
        "2013-01-01T19:00-05", "2013-01-02T05:30:00+0530", "2013-01-02 01:00:00 +01:00",
        "2013-01-02 00:00:00 UTC", "2013-01-02t00:00:00,000000000000z", "2013-01-01T23:59:60Z"}) {
    EXPECT_EQ(ParseTimestamp(text), 1'357'084'800'000'000'000) << text;
  }
}

TEST(TimestampText, RefusesWhatIsNoTimeOrCannotBeHeldExactly) {
  for (const char* text : {"",
                           "2013",
                           "2013-01",
                           "20130102",
                           "13-01-02",
                           "2013-01/02",
                           "2013-02-29",
                           "2013-13-01",
                           "2013-01-00",
                           "2013-01-02T",
                           "2013-01-02T10",
                           "2013-01-02T24:01",
                           "2013-01-02T10:60",
                           "2013-01-02T10:00:60",
                           "2013-01-02T10:00:00.",
                           "2013-01-02T10:00:00.0000000001",
                           "2013-01-02T10:00Zx",
                           "2013-01-02T10:00+1",
                           "2013-01-02T10:00+24:00",
                           "2013-01-02 10:00 PM",
                           "2262-04-11T23:47:16.854775808Z",
                           "1677-09-21T00:12:43.145224191Z",
                           "9999-12-31"}) {
    EXPECT_EQ(ParseTimestamp(text), std::nullopt) << text;
  }
}

TEST(NumberText, IsShortAndNeverLooksLikeAnInteger) {
  EXPECT_EQ(FormatFloat(0.1F), "0.1");
  EXPECT_EQ(FormatFloat(3e-8F), "3e-08");
  EXPECT_EQ(FormatFloat(3.4e15F), "3400000000000000.0");
  EXPECT_EQ(FormatDouble(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(FormatDouble(-0.0), "-0.0");
  EXPECT_EQ(FormatDouble(0.00012), "0.00012");
  EXPECT_EQ(FormatDouble(-1234.5), "-1234.5");
  EXPECT_EQ(FormatDouble(1e16), "1e+16");
  EXPECT_EQ(FormatDouble(-std::nan("")), "NaN");
}

TEST(NumberText, ReadsBackExactly) {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double wide = trial % 2 == 0 ? std::bit_cast<double>(random())
                                       : std::ldexp(static_cast<double>(random()), trial % 90 - 90);
    if (std::isnan(wide)) continue;
    const auto narrow = static_cast<float>(wide);
    ASSERT_EQ(std::strtod(FormatDouble(wide).c_str(), nullptr), wide);
    ASSERT_EQ(std::strtof(FormatFloat(narrow).c_str(), nullptr), narrow);
  }
}

}  // namespace
}  // namespace dquob
