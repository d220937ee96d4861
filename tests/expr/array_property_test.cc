// clang-format off
#include "query/expr/array/simd_targets.h"
// clang-format on

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/expr/array_model.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

using array_model::Formula;
using array_model::Number;
using array_model::Sort;

Number Read(const ValueView& value, Sort sort) {
  if (sort == Sort::kBool) return value.Get<bool>().value() ? 1 : 0;
  if (sort == Sort::kUnsigned) return value.Get<uint64_t>().value();
  if (sort >= Sort::kFloat) return value.Get<double>().value();
  return value.Get<int64_t>().value();
}

bool Identical(Number a, Number b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

void Check(const Rig& rig, const Formula& formula) {
  SCOPED_TRACE(formula.sql);
  const bool is_array = !formula.shape.empty();
  const absl::StatusOr<Record> record = rig.Select(absl::StrCat(
      formula.sql, " AS x", is_array ? absl::StrCat(", shape(", formula.sql, ") AS dims") : ""));
  ASSERT_OK(record);
  ASSERT_OK(record->schema().Verify(record->bytes()));
  const ValueView x = (*record)["x"];
  ASSERT_EQ(x.is_null(), formula.null);
  if (formula.null) return;
  if (is_array) {
    const auto dims = (*record)["dims"].Get<std::span<const int64_t>>().value();
    ASSERT_EQ(array_model::Shape(dims.begin(), dims.end()), formula.shape);
    ASSERT_EQ(x.size(), formula.values.size());
  }
  for (size_t i = 0; i < formula.values.size(); ++i) {
    const Number got = Read(is_array ? x[i] : x, formula.sort);
    if (!Identical(got, formula.values[i])) {
      FAIL() << "element " << i << " is " << got << ", not " << formula.values[i];
    }
  }
}

class ArrayProperty : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(ArrayProperty, RandomExpressionsAgreeWithPlainLoops) {
  constexpr uint32_t kRecords = 6;
  constexpr int kFormulas = 150;
  uint32_t with_elements = 0;
  for (uint32_t seed = 1; seed <= kRecords; ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    array_model::Generator generator(seed);
    Rig rig(generator.record());
    rig.optimise = seed % 2 == 0;
    for (int i = 0; i < kFormulas; ++i) {
      const Formula formula = generator.Any();
      ASSERT_NO_FATAL_FAILURE(Check(rig, formula));
      with_elements += !formula.null && !formula.values.empty() ? 1 : 0;
    }
  }
  EXPECT_GT(with_elements, kRecords * kFormulas / 2);
}

INSTANTIATE_TEST_SUITE_P(EachTarget, ArrayProperty,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace dquob::expr
