#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "query/expr/compiled.h"
#include "tests/expr/reference.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

using reference::Datum;
using reference::Formula;
using reference::Generator;
using reference::Sample;

Datum ToDatum(Kind kind, const Value& value) {
  if (value.null()) return {};
  if (kind == Kind::kBool) return value.boolean();
  if (kind == Kind::kText) return std::string(value.text());
  if (IsFloating(kind)) return value.real();
  return kind == Kind::kUint ? reference::Integer{value.bits()} : value.integer();
}

class Agreement : public testing::Test {
 protected:
  Agreement() {
    for (int i = 0; i < 40; ++i) samples_.push_back(generator_.MakeSample());
    rig_.Add("t", samples_[0].record);
  }

  // Compares every compiled form of `formula` with its reference, on every sample.
  void Check(const Formula& formula) {
    std::vector<Datum> expected;
    expected.reserve(samples_.size());
    for (const Sample& sample : samples_) {
      expected.push_back(formula.compute(sample.values));
      ++(expected.back() == Datum() ? nulls_ : others_);
      trues_ += expected.back() == Datum(true) ? 1 : 0;
    }
    for (const bool optimise : {false, true}) {
      SCOPED_TRACE(Cat(formula.sql, optimise ? ", optimised" : ""));
      rig_.optimise = optimise;
      CheckValue(formula, expected);
      if (formula.sort == reference::Sort::kBool) CheckCondition(formula, expected);
    }
  }

  void CheckValue(const Formula& formula, const std::vector<Datum>& expected) {
    const absl::StatusOr<NodePtr> node = rig_.Bind(formula.sql);
    ASSERT_OK(node);
    Values compiled(std::span(&*node, 1));
    for (size_t i = 0; i < samples_.size(); ++i) {
      const RowInput input{samples_[i].record.bytes().data(), &envelope_};
      const Datum got = ToDatum((*node)->kind(), compiled.Evaluate({{&input, 1}})[0]);
      if (got == expected[i]) continue;
      // NaN is not equal to itself, but is shown alike.
      ASSERT_EQ(reference::Show(got), reference::Show(expected[i])) << samples_[i].record.ToJson();
    }
  }

  void CheckCondition(const Formula& formula, const std::vector<Datum>& expected) {
    absl::StatusOr<std::vector<Term>> terms = rig_.Terms(formula.sql);
    ASSERT_OK(terms);
    Condition whole(AllOf(*terms));
    const auto predicate = MakePredicate(AllOf(TakeInlineTerms(*terms, 0)));
    Condition rest(AllOf(*terms));
    for (size_t i = 0; i < samples_.size(); ++i) {
      const RowInput input{samples_[i].record.bytes().data(), &envelope_};
      const Row row{{&input, 1}};
      const bool wanted = expected[i] == Datum(true);
      ASSERT_EQ(whole.Test(row), wanted) << samples_[i].record.ToJson();
      ASSERT_EQ(predicate->Accepts(input.record, envelope_) && rest.Test(row), wanted)
          << samples_[i].record.ToJson();
    }
  }

  // Another seed is tried with --gtest_random_seed=N.
  Generator generator_{static_cast<uint32_t>(1 + GTEST_FLAG_GET(random_seed))};
  std::vector<Sample> samples_;
  Rig rig_;
  Envelope envelope_;
  size_t nulls_ = 0;
  size_t trues_ = 0;
  size_t others_ = 0;
};

TEST_F(Agreement, TestsOfFieldsAgainstConstantsMatchTheReference) {
  for (int i = 0; i < 1000 && !HasFailure(); ++i) Check(generator_.FieldCondition(i % 5));
  EXPECT_GT(trues_, others_ / 4);
  EXPECT_LT(trues_, others_ * 3 / 4);
}

TEST_F(Agreement, ConditionsMatchTheReference) {
  for (int i = 0; i < 1000 && !HasFailure(); ++i) Check(generator_.Condition(1 + i % 4));
  EXPECT_GT(trues_, others_ / 4);
  EXPECT_LT(trues_, others_ * 3 / 4);
}

TEST_F(Agreement, ValuesMatchTheReference) {
  for (int i = 0; i < 1000 && !HasFailure(); ++i) {
    Check(i % 10 == 0 ? generator_.Text(3) : generator_.Number(1 + i % 3));
  }
  EXPECT_GT(others_, nulls_);
}

}  // namespace
}  // namespace dquob::expr
