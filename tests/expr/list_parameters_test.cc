#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "base/status.h"
#include "dquob/parameter.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

class ListParameters : public testing::Test, public Rig {
 protected:
  ListParameters()
      : Rig("enum Gas: byte { O3, CH4 } table T { n: int; none: int = null; f: float; s: string; "
            "gas: Gas; day: long (timestamp, date); v: [short]; tags: [string]; }",
            R"({"n": 3, "f": 0.1, "s": "7", "gas": "CH4", "day": 1578182400000000000, "v": [1, 40, 99],
                "tags": ["x", "5"]})") {}
};

TEST_F(ListParameters, EachValueTakesItsTypeFromWhatIsTested) {
  parameters = {{"numbers", ParameterList{"3", 7, 0.1}},
                {"gases", std::vector{"CH4"}},
                {"days", std::vector{"2020-01-05"}},
                {"lengths", ParameterList{9, "4d"}},
                {"one", 3}};
  Check({{"n IN $numbers AND f IN $NUMBERS AND s IN $numbers", "true"},
         {"gas IN $gases AND day IN $days", "true"},
         {"day - DATE '2020-01-01' IN $lengths", "true"},
         {"day - DATE '2020-01-02' IN $lengths", "false"},
         {"n + 1 NOT IN $numbers", "true"},
         {"n + 1 IN ($one, $numbers, 4)", "true"},
         {"$one IN $numbers", "true"}});
  CheckErrors({{"n IN $gases", "$gases[0] is 'CH4', which is not a number"},
               {"n = $numbers", "$numbers is a list, which can only follow IN"},
               {"$numbers IN (1)", "is a list"},
               {"n IN $number", "did you mean 'numbers'"}});
}

TEST_F(ListParameters, GiveWhatTheirValuesWouldIfWrittenOut) {
  std::mt19937 random(5);
  for (int round = 0; round < 60; ++round) {
    ParameterList list;
    std::string comparisons = "FALSE";
    for (size_t count = random() % (round % 2 == 0 ? 4 : 80); count > 0; --count) {
      const bool is_null = random() % 30 == 0;
      const auto n = static_cast<int64_t>(random() % (round % 2 == 0 ? 5 : 100));
      list.push_back(is_null ? Parameter() : n);
      comparisons += Cat(" OR @ = ", is_null ? "NULL" : Cat(n));
    }
    parameters = {{"list", list}};
    for (const std::string tested : {"n", "none", "n * 1.0", "v"}) {
      if (tested == "v" && list.empty()) continue;
      std::string written;
      for (const char c : comparisons) written += c == '@' ? tested : std::string(1, c);
      EXPECT_EQ(Value(tested + " IN $list"), Value(written)) << written;
      EXPECT_EQ(Value(tested + " NOT IN $list"), Value(Cat("NOT (", written, ")"))) << written;
    }
  }
}

TEST_F(ListParameters, MakeMasksOfArrays) {
  std::vector<int> low(50);
  std::vector<int> high(50);
  for (int i = 0; i < 50; ++i) high[i] = (low[i] = i) + 50;
  parameters = {{"low", low}, {"high", high}, {"none", ParameterList()}};
  Check({{"v[v IN $low]", "[1,40]"},
         {"tags IN $low", "[false,true]"},
         {"v NOT IN $none", "[true,true,true]"}});
  EXPECT_FALSE(Same(*Must(Bind("v IN $low")), *Must(Bind("v IN $high"))));
}

TEST_F(ListParameters, TheLongestIsOneLookUpInsidePublish) {
  std::vector<int64_t> ids(kMaxListValues);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<int64_t>(3 * i);
  parameters = {{"ids", ids}};
  const std::vector<Term> terms = Must(Terms("n IN $ids"));
  ASSERT_EQ(terms.size(), 1);
  EXPECT_TRUE(terms[0].facts().inline_safe);
  EXPECT_LT(terms[0].facts().cost, 10);
  EXPECT_EQ(terms[0].pushdown, "n IN ($ids)");
  ids.push_back(1);
  parameters = {{"ids", ids}};
  CheckErrors({{"n IN $ids", "$ids has 100001 values, and a list may have 100000"}});
}

TEST(ParameterValue, ServesWhereOneValueDoes) {
  const std::map<std::string, Parameter> values = {{"a", 1}, {"b", "x"}};
  Parameters parameters = values;
  parameters["c"] = 2.5;
  EXPECT_EQ(parameters, (Parameters{{"a", 1}, {"b", "x"}, {"c", Parameter(2.5)}}));
  EXPECT_EQ(std::get<int64_t>(parameters["a"]), 1);
  static_assert(std::variant_size_v<Parameter> == 6, "an action's visitor names each alternative");
  parameters["a"] = std::vector{1};
  EXPECT_NE(parameters["a"], Parameter());
  EXPECT_NE(parameters["a"], ParameterValue(std::vector{2}));
  EXPECT_EQ(parameters["a"], ParameterValue(ParameterList{1}));
  parameters["a"] = 1;
  EXPECT_EQ(parameters["a"].list(), nullptr);
}

}  // namespace
}  // namespace dquob::expr
