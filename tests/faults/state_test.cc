// Rules that are kept in a state folder.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <string>
#include <vector>

#include "dquob/extension.h"
#include "dquob/node.h"
#include "quoblet/rules/kept_rules.h"
#include "tests/faults/support.h"
#include "tests/support/samples.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

// Written by version 1 of the format. Every later version must read it, so it never changes.
constexpr const char* kFirstVersion = "tests/faults/data/rules-version-1";

std::string Contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

class StateFolderTest : public testing::Test {
 protected:
  ~StateFolderTest() override { std::filesystem::remove_all(root_); }

  static std::filesystem::path NewFolder() {
    std::string path = testing::TempDir() + "dquob-XXXXXX";
    return mkdtemp(path.data());
  }
  absl::StatusOr<Node> Start() const { return Node::Create({.state_dir = folder_}); }
  void PutFile(const std::string& contents) const {
    std::filesystem::create_directories(folder_);
    std::ofstream(file_, std::ios::binary) << contents;
  }
  // What the rule gives for the events from 0 to 4.
  static std::vector<std::string> ResultsOf(Node& node, std::string_view rule) {
    Publisher publisher = Samples(node);
    Subscription results = Must(node.Subscribe(Cat("SELECT * FROM ", rule)));
    PublishRange(publisher, 0, 5);
    EXPECT_OK(publisher.Close());
    return ReadToEnd(results);
  }

  const std::filesystem::path root_ = NewFolder();
  const std::filesystem::path folder_ = root_ / "a" / "state";
  const std::filesystem::path file_ = folder_ / "rules";
};

TEST_F(StateFolderTest, AChangeIsOnTheDiskWhenItsCallReturns) {
  Node node = Must(Start());
  const Publisher publisher = Samples(node);
  Rule rule = std::move(Must(node.Deploy("CREATE VIEW v AS SELECT n FROM s"))[0]);
  EXPECT_EQ(Must(DecodeKeptRules(Contents(file_))).at(0).state, KeptRule::State::kEnabled);
  ASSERT_OK(rule.Disable());
  EXPECT_EQ(Must(DecodeKeptRules(Contents(file_))).at(0).state, KeptRule::State::kDisabled);
  ASSERT_OK(rule.Remove());
  EXPECT_THAT(Must(DecodeKeptRules(Contents(file_))), testing::IsEmpty());

  std::filesystem::create_directory(folder_ / "rules.new");
  EXPECT_TRUE(FailsWith(node.Deploy("CREATE VIEW w AS SELECT n FROM s"), StatusCode::kUnavailable,
                        "may not survive"));
  EXPECT_THAT(Must(DecodeKeptRules(Contents(file_))), testing::IsEmpty());
}

TEST_F(StateFolderTest, TheFirstVersionsRulesWaitForTheirChannelAndThenRun) {
  PutFile(Contents(kFirstVersion));
  for (int start = 0; start < 2; ++start) {
    Node node = Must(Start());
    EXPECT_EQ(RuleNamed(node, "large").waiting, "there is no channel 's'");
    EXPECT_FALSE(RuleNamed(node, "off").enabled);
    if (start == 0) continue;
    EXPECT_EQ(Contents(file_), Contents(kFirstVersion)) << "a new format needs a new version";
    EXPECT_THAT(ResultsOf(node, "doubled"), ElementsAre("6", "8", "end"));
    EXPECT_FALSE(RuleNamed(node, "off").enabled);
  }
}

TEST_F(StateFolderTest, AProgramMayDeployTheSameTextAtEveryStart) {
  for (const bool was_enabled : {true, false}) {
    Node node = Must(Start());
    const Publisher publisher = Samples(node);
    Rule rule = std::move(Must(node.Deploy("CREATE VIEW v AS SELECT n FROM s"))[0]);
    EXPECT_EQ(RuleNamed(node, "v").enabled, was_enabled);
    EXPECT_TRUE(
        FailsWith(node.Deploy("CREATE VIEW v AS SELECT n FROM s"), StatusCode::kAlreadyExists));
    ASSERT_OK(rule.Disable());
  }
}

TEST_F(StateFolderTest, ARestoredRuleWaitsForItsFunction) {
  PutFile(EncodeKeptRules({{.name = "v", .text = "CREATE VIEW v AS SELECT one() AS n FROM s"}}));
  Node node = Must(Start());
  const Publisher publisher = Samples(node);
  EXPECT_THAT(RuleNamed(node, "v").waiting, testing::HasSubstr("one"));
  ASSERT_OK(node.Register(Function{.name = "one",
                                   .result = Function::Type::kInteger,
                                   .call = [](auto) { return Function::Result(int64_t{1}); }}));
  EXPECT_OK(node.Subscribe("SELECT * FROM v", {.timeout = kPatience}));
}

TEST_F(StateFolderTest, ARuleThatIsNowRefusedIsKeptAndTheOthersRun) {
  const KeptRule refused{
      .name = "near",
      .text = "CREATE VIEW near AS SELECT a.n FROM s AS a JOIN s AS b ON a PRECEDES b WITHIN 3"};
  const KeptRule good{.name = "top", .text = "CREATE VIEW top AS SELECT n FROM s WHERE n > 3"};
  PutFile(EncodeKeptRules({refused, good}));
  {
    Node node = Must(Start());
    const Publisher publisher = Samples(node);
    EXPECT_THAT(RuleNamed(node, "near").waiting, testing::HasSubstr("needs a unit"));
    EXPECT_EQ(RuleNamed(node, "top").waiting, "");
  }
  EXPECT_THAT(Must(DecodeKeptRules(Contents(file_))), ElementsAre(refused, good));
  Node node = Must(Start());
  EXPECT_THAT(ResultsOf(node, "top"), ElementsAre("4", "end"));
}

TEST_F(StateFolderTest, ARuleThatWasSavedWithADateAsATimestampStaysDisabled) {
  const std::string start = "CREATE VIEW top AS SELECT n FROM s WHERE _time > ";
  PutFile(EncodeKeptRules({{.name = "top",
                            .state = KeptRule::State::kDisabled,
                            .text = start + "TIMESTAMP '2013-01-31'"}}));
  Node node = Must(Start());
  const Publisher publisher = Samples(node);
  ASSERT_OK(node.Deploy(start + "DATE '2013-01-31'").status());
  EXPECT_FALSE(RuleNamed(node, "top").enabled);
}

TEST_F(StateFolderTest, OnlyChangesToHousekeepingRulesAreKept) {
  std::string name;
  {
    Node node = Must(Start());
    const std::vector<RuleStats> own = Must(node.Stats()).rules;
    name = std::ranges::find_if(own, &RuleStats::enabled)->name;
    ASSERT_OK(Must(node.FindRule(name)).Disable());
  }
  EXPECT_THAT(Must(DecodeKeptRules(Contents(file_))),
              ElementsAre(KeptRule{name, KeptRule::State::kDisabled}));
  Node node = Must(Start());
  EXPECT_FALSE(RuleNamed(node, name).enabled);
}

TEST_F(StateFolderTest, ADamagedOrNewerFileIsRefusedAndLeftAlone) {
  const std::string good = Contents(kFirstVersion);
  const std::pair<std::string, std::string_view> cases[] = {
      {"", "damaged"},
      {good.substr(0, good.size() / 2), "damaged"},
      {"dquob rules 4\nanything", "newer"}};
  for (const auto& [contents, complaint] : cases) {
    PutFile(contents);
    EXPECT_TRUE(FailsWith(Start(), StatusCode::kFailedPrecondition, complaint));
    EXPECT_EQ(Contents(file_), contents);
  }
}

TEST_F(StateFolderTest, TwoNodesCannotShareAFolder) {
  absl::StatusOr<Node> first = Start();
  EXPECT_TRUE(FailsWith(Start(), StatusCode::kUnavailable, "another node"));
  ASSERT_OK(first->Shutdown());
  EXPECT_OK(Start());
}

TEST(KeptRules, TheSecondVersionStillOpens) {
  const PublicKey author =
      Must(PublicKey::FromText("dquob-public-key rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7"));
  const KeptRule rule = {.name = "big",
                         .text = "CREATE VIEW big AS SELECT * FROM s WHERE n > $least",
                         .parameters = {{"least", "2"}},
                         .author = author};
  EXPECT_THAT(Must(DecodeKeptRules(Contents("tests/faults/data/rules-version-2"))),
              ElementsAre(rule));
}

TEST(KeptRules, TheThirdVersionStillOpens) {
  const KeptRule rule = {.name = "some",
                         .text = "CREATE VIEW some AS SELECT * FROM s WHERE n IN ($ids, $none)",
                         .parameters = {{"ids", std::vector{"1", "2"}}, {"none", ParameterList()}}};
  EXPECT_THAT(Must(DecodeKeptRules(Contents("tests/faults/data/rules-version-3"))),
              ElementsAre(rule));
}

TEST(KeptRules, EveryValueSurvivesAndEveryDamageIsNoticed) {
  const std::vector<KeptRule> rules = {
      {.name = "a\tb", .text = "line\n\"é\" \\ \xff"},
      {.name = "c",
       .state = KeptRule::State::kDropped,
       .parameters = {{"null", {}},
                      {"flag", true},
                      {"list", ParameterList{{}, false, -1, UINT64_MAX, 0.5, "a\tb", ""}},
                      {"empty", ParameterList()},
                      {"signed", INT64_MIN},
                      {"unsigned", UINT64_MAX},
                      {"real", 0.1 + 0.2},
                      {"huge", std::numeric_limits<double>::infinity()},
                      {"text", std::string("\0\r7", 3)}}}};
  const std::string file = EncodeKeptRules(rules);
  EXPECT_EQ(Must(DecodeKeptRules(file)), rules);
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 1;
    EXPECT_FALSE(DecodeKeptRules(changed).ok()) << at;
    EXPECT_FALSE(DecodeKeptRules(file.substr(0, at)).ok()) << at;
  }
}

}  // namespace
}  // namespace dquob
