#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "query/expr/compiled.h"
#include "query/expr/fused_predicate.h"
#include "query/expr/program.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Terms : public testing::Test {
 protected:
  Terms() {
    using enum Function::Type;
    const auto note = [this](std::span<const Function::Argument> in) {
      calls_.push_back(std::get<int64_t>(in[0]));
      return calls_.back() < 0 ? absl::StatusOr<Function::Result>(absl::InternalError("negative"))
                               : Function::Result(calls_.back());
    };
    EXPECT_OK(rig_.registry->Add(Function{"impure", {kInteger}, kInteger, false, false, note}));
    EXPECT_OK(rig_.registry->Add(Function{"pure", {kInteger}, kInteger, true, false, note}));
  }

  std::vector<Term> Of(const std::string& condition) { return Must(rig_.Terms(condition)); }
  Facts FactsOf(const std::string& expression) { return Must(rig_.Bind(expression))->facts; }

  // The arguments of the user calls that testing `condition` makes, optimised or not.
  std::vector<int64_t> Calls(const std::string& condition) {
    std::vector<std::vector<int64_t>> runs;
    for (const bool optimise : {false, true}) {
      rig_.optimise = optimise;
      calls_.clear();
      Condition(AllOf(Of(condition))).Test(rig_.row());
      runs.push_back(calls_);
    }
    EXPECT_EQ(runs[0], runs[1]) << condition;
    return runs[0];
  }

  Rig rig_{"struct P { x: int; } table T { a: int; f: float; s: string; p: P; v: [float]; }",
           R"({a: 5, f: 1.5, s: "abc", p: {x: 1}, v: [1, 2]})"};
  std::vector<int64_t> calls_;
};

TEST_F(Terms, CheapOnesComeFirstUnlessTheOptimiserIsOff) {
  const std::string condition =
      "pure(a) > 0 AND s LIKE '%b%' AND s = 'abc' AND a % 5 = 0 AND f > 1";
  EXPECT_EQ(TextOf(Of(condition)),
            "a % 5 = 0 AND f > 1 AND s = 'abc' AND s LIKE '%b%' AND pure(a) > 0");
  rig_.optimise = false;
  EXPECT_EQ(TextOf(Of(condition)), condition);
}

TEST_F(Terms, TheOptimiserFoldsConstantsAndPushesNotDown) {
  const auto same = [&](const char* a, const char* b) {
    return Same(*Must(rig_.Bind(a)), *Must(rig_.Bind(b)));
  };
  EXPECT_TRUE(same("2 * 3 + length('ab') < a", "a > 8"));
  EXPECT_TRUE(same("NOT (a < 1 OR NOT (f > 2 AND a <> 3))", "a >= 1 AND f > 2 AND a <> 3"));
  EXPECT_TRUE(same("a > 1 AND (1 = 2 OR f < 1) AND TRUE", "a > 1 AND f < 1"));
  EXPECT_TRUE(same("CASE WHEN 1 > 2 THEN 0 ELSE a + 1 END", "a + 1"));
  EXPECT_FALSE(same("a > 8", "a > 9"));
  EXPECT_THAT(Of("1 < 2 AND a IS NOT NULL"), IsEmpty());
}

TEST_F(Terms, OnlyWorkBoundedByTheQueryIsInlineSafe) {
  for (const char* safe : {"a + p.x > v[0]", "len(v) > 1", "s = 'a' || 'b'", "s IN ('a', 'b')",
                           "s LIKE 'a_%c'", "starts_with(s, 'a')", "hour(_time) = 3"}) {
    EXPECT_TRUE(FactsOf(safe).inline_safe) << safe;
  }
  for (const char* unsafe :
       {"s LIKE '%b%'", "lower(s) = 'a'", "length(s) > 1", "s = s", "pure(a) > 0"}) {
    EXPECT_FALSE(FactsOf(unsafe).inline_safe) << unsafe;
  }
  EXPECT_TRUE(MakePredicate(AllOf(Of("a > 1 OR _time > 5")))->ReadsTime());
  EXPECT_FALSE(MakePredicate(AllOf(Of("a > 1 OR _step > 5")))->ReadsTime());
}

TEST_F(Terms, PushdownKeepsParametersAndDropsAliasesAndUserCode) {
  rig_.Add("u", MakeRecord("table U { b: int; }", "{b: 2}"));
  rig_.parameters = {{"n", int64_t{1}}};
  std::vector<Term> terms =
      Of("(t.a > $n OR t.p.x = 1) AND a = u.b AND pure(a) > 0 AND NOT (u.b < 1 OR u._seq > 9)");
  const std::vector<Term> first = TakeInlineTerms(terms, 0);
  const std::vector<Term> second = TakeInlineTerms(terms, 1);
  EXPECT_EQ(PushdownOf(first), "(a > $n OR p.x = 1)");
  EXPECT_EQ(PushdownOf(second), "NOT b < 1 AND NOT _seq > 9");
  EXPECT_EQ(TextOf(terms), "a = u.b AND pure(a) > 0");
  EXPECT_EQ(PushdownOf(terms), "");
  EXPECT_TRUE(MakePredicate(AllOf(second))->Accepts(rig_.row_inputs[1].record, {}));
}

TEST_F(Terms, ComparisonsOfOneFieldBecomeOneStep) {
  const auto steps = [&](const char* condition) {
    const Program program(AllOf(Of(condition)));
    EXPECT_NE(MakeFusedPredicate(program), nullptr) << condition;
    return program.steps().size();
  };
  EXPECT_EQ(steps("a > 1 AND f < 2.5 AND a <= 9.5 AND f BETWEEN -1 AND 7"), 2);
  EXPECT_EQ(steps("a < 3 OR a > 9"), 1);
  EXPECT_EQ(steps("p.x IN (1, 2, 3)"), 1);
  EXPECT_EQ(steps("a % 12 = 0"), 1);
}

TEST_F(Terms, AnImpureFunctionIsCalledJustAsWritten) {
  EXPECT_THAT(Calls("impure(1) > 0 AND a = 0 AND impure(2) > 0"), ElementsAre(1));
  EXPECT_THAT(Calls("a > 1 AND impure(1) > 0 AND a < 2"), ElementsAre(1));
  EXPECT_THAT(Calls("s LIKE '%x%' AND impure(1) > 0"), IsEmpty());
  EXPECT_THAT(Calls("(impure(1) > 0 AND FALSE) OR impure(2) + NULL > 0"), ElementsAre(1, 2));
  EXPECT_THAT(Calls("impure(3) BETWEEN 1 AND 9 AND impure(3) IN (a, 3)"), ElementsAre(3, 3));
  EXPECT_THAT(
      Calls("CASE impure(2) WHEN 1 THEN impure(7) WHEN 2 THEN nullif(impure(8), 0) END > 0"),
      ElementsAre(2, 8));

  std::vector<Term> terms = Of("f > 0 AND impure(1) > 0 AND a > 0");
  EXPECT_EQ(PushdownOf(terms), "f > 0");
  EXPECT_EQ(TextOf(TakeInlineTerms(terms, 0)), "f > 0");
}

TEST_F(Terms, AUserErrorEndsThatRowAlone) {
  Condition condition(AllOf(Of("impure(a) IS NULL OR impure(1) = 1")));
  const Record bad = MakeRecord("table T { a: int; }", "{a: -1}");
  const RowInput input{bad.bytes().data()};
  EXPECT_FALSE(condition.Test({{&input, 1}}));
  EXPECT_TRUE(FailsWith(condition.error(), absl::StatusCode::kInternal, "negative"));
  EXPECT_THAT(calls_, ElementsAre(-1));
  EXPECT_TRUE(condition.Test(rig_.row()));
  EXPECT_OK(condition.error());
  EXPECT_TRUE(FailsWith(rig_.Select("pure(-a)"), absl::StatusCode::kInternal, "negative"));
}

TEST_F(Terms, AUserFunctionTakesAndGivesTextVectorsAndNull) {
  using enum Function::Type;
  const auto scale = [](std::span<const Function::Argument> in) {
    std::vector<double> out;
    for (const float x : std::get<std::span<const float>>(in[0])) {
      out.push_back(x * std::get<double>(in[1]));
    }
    return Function::Result(out);
  };
  const auto show = [](std::span<const Function::Argument> in) {
    const auto* text = std::get_if<std::string_view>(in.data());
    return Function::Result(text != nullptr ? Cat("<", *text, ">") : "none");
  };
  ASSERT_OK(rig_.registry->Add(
      Function{"scale", {kFloatArray, kDouble}, kDoubleArray, true, false, scale}));
  ASSERT_OK(rig_.registry->Add(Function{"show", {kString}, kString, true, true, show}));
  rig_.Check({{"scale(v, a)", "[5.0,10.0]"},
              {"SCALE(v, 2)[-1]", "4.0"},
              {"scale(v, NULL)", "null"},
              {"show(s) || show(NULL)", R"("<abc>none")"}});
  rig_.CheckErrors({{"show(a)", "show() needs text"}, {"show()", "takes 1 argument, not 0"}});
}

TEST_F(Terms, ALongListIsOneLookUp) {
  std::string list = "0";
  for (int i = 1; i < 20'000; ++i) list += Cat(",", i * 5);
  Program program(AllOf(Of(Cat("a IN (", list, ")"))));
  EXPECT_EQ(program.steps().size(), 2);
  EXPECT_TRUE(program.Run(rig_.row()));
}

TEST_F(Terms, DeepExpressionsTakeSpaceInProportion) {
  std::string chain = "a";
  for (int i = 0; i < 990; ++i) chain += " + 1";
  EXPECT_EQ(rig_.Value(chain), "995");
  // Each of these uses its operand twice.
  std::string nest = "a";
  for (int i = 0; i < 100; ++i) nest = Cat("nullif(", nest, ", 0)");
  EXPECT_EQ(rig_.Value(nest), "5");
  EXPECT_LT(FactsOf(nest).nodes, 2000);
}

TEST_F(Terms, WorkPastALimitIsRefusedByName) {
  constexpr auto kLimit = absl::StatusCode::kResourceExhausted;
  EXPECT_TRUE(FailsWith(rig_.Select("repeat(s, 1000000000)"), kLimit, "bytes of computed text"));
  EXPECT_TRUE(FailsWith(rig_.Select("lpad('', 1 << 60, 'x')"), kLimit, "bytes of computed text"));
  rig_.parameters = {{"long", std::string(1 << 20, 'x')}};
  std::string choices = "'a'";
  for (int i = 0; i < 100; ++i) choices += ", 'a'";
  EXPECT_TRUE(FailsWith(rig_.Bind(Cat("$long IN (", choices, ")")), kLimit, "in one clause"));
}

}  // namespace
}  // namespace dquob::expr
