#include "query/expr/like_search.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace dquob::expr {
namespace {

// Where the first match ends, or npos.
size_t EndOfMatch(const std::u32string& part, const std::string& text) {
  for (size_t at = 0; at + part.size() <= text.size(); ++at) {
    size_t i = 0;
    while (i < part.size() && (part[i] == kAnyCharacter || part[i] == (text[at + i] | 0x20U))) ++i;
    if (i == part.size()) return at + i;
  }
  return std::string::npos;
}

TEST(LikeSearch, FindsWhatTryingEachPlaceFinds) {
  std::mt19937 random(7);
  int matches = 0;
  for (int round = 0; round < 1000; ++round) {
    std::u32string part(1 + random() % 140, 'a');
    std::string text(random() % 300, 'A');
    for (size_t n = random() % 3; n > 0; --n) part[random() % part.size()] = 'b';
    for (size_t n = random() % 3; n > 0; --n) part[random() % part.size()] = kAnyCharacter;
    for (size_t n = random() % 6; n > 0 && !text.empty(); --n) text[random() % text.size()] = 'b';
    Frame frame;
    std::string_view rest = text;
    const bool found = SkipPastMatch(part, /*ignore_case=*/true, rest, frame);
    ASSERT_EQ(found ? text.size() - rest.size() : std::string::npos, EndOfMatch(part, text))
        << round;
    matches += found ? 1 : 0;
  }
  EXPECT_GT(matches, 200);
}

TEST(LikeSearch, ALongLiteralTakesAStepForEachCharacter) {
  const std::string text = std::string(20'000, 'A') + "B";
  const Limits limits{.work = text.size()};
  Frame frame(limits);
  std::string_view rest = text;
  EXPECT_TRUE(SkipPastMatch(std::u32string(5000, 'a') + U"b", /*ignore_case=*/true, rest, frame));
}

}  // namespace
}  // namespace dquob::expr
