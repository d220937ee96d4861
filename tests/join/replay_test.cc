// What the JetStream analysis makes of each kind of join.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "query/partitioning.h"
#include "query/script.h"
#include "tests/join/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

// Both channels are partitioned by `k`.
absl::StatusOr<Traits> TraitsOf(const std::string& sql) {
  const CompileOptions options{.find_channel = [](std::string_view name) {
    return ChannelType{std::string(name), EventOf({}).record.schema(), "t", "s"};
  }};
  DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(sql, "query"));
  DQUOB_ASSIGN_OR_RETURN(const std::vector<CompiledRule> rules, Compile(script, options));
  return Analyse(script, options, rules, {{"A", "k"}, {"B", "k"}},
                 {.splits_keys = true, .resumes = true});
}

TEST(JoinReplay, StartsWithinABoundOnlyIfThePlanHasOne) {
  const auto reach = [](const char* kind, const char* rest) {
    const absl::StatusOr<Traits> traits =
        TraitsOf(Cat("SELECT a.id FROM A a ", kind, " JOIN B b ON a.k = b.k ", rest));
    EXPECT_OK(traits);
    return traits.ok() ? traits->reach.time_ns : 0;
  };
  for (const char* kind : {"SEMI", "ANTI", "RIGHT", "FULL"}) {
    EXPECT_EQ(reach(kind, "AND abs(a.t - b.t) <= 5"), 11) << kind;
    EXPECT_EQ(reach(kind, "AND b.t BETWEEN a.t AND a.v"), std::nullopt) << kind;
  }
  EXPECT_EQ(reach("NEAREST", "WITHIN 5ns"), 11);
  EXPECT_EQ(reach("NEAREST", "WITHIN 5ns ONE TO ONE"), std::nullopt);
}

TEST(JoinReplay, AGroupNeedsTheKeyOfAnInputThatIsAlwaysThere) {
  const auto splits = [](const char* kind, const char* key) {
    return TraitsOf(Cat("SELECT count(*) FROM A a ", kind, " JOIN B b USING (k) GROUP BY ", key))
        .ok();
  };
  EXPECT_TRUE(splits("ANTI", "k"));
  EXPECT_TRUE(splits("RIGHT", "k"));
  EXPECT_FALSE(splits("RIGHT", "a.k"));
  EXPECT_FALSE(splits("LEFT", "b.k"));
  EXPECT_FALSE(splits("FULL", "a.k"));
  EXPECT_FALSE(splits("FULL", "b.k"));
}

}  // namespace
}  // namespace dquob
