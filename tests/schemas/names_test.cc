#include "base/names.h"

#include <gtest/gtest.h>

#include <vector>

namespace dquob {
namespace {

TEST(Names, CaseIsIgnoredUnlessAmbiguous) {
  const std::vector<std::string> known = {"Level", "ab", "AB"};
  EXPECT_EQ(FindName("LEVEL", known), 0);
  EXPECT_EQ(FindName("AB", known), 2);
  EXPECT_EQ(FindName("Ab", known), std::nullopt);
}

TEST(Names, OnlyACloseNameIsSuggested) {
  const std::vector<std::string> known = {"level_min", "level_max"};
  EXPECT_EQ(Suggestion("levl_min", known), "; did you mean 'level_min'?");
  EXPECT_EQ(Suggestion("ozone", known), "");
}

}  // namespace
}  // namespace dquob
