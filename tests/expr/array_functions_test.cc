#include <cstdint>
#include <string>
#include <vector>

#include "dquob/extension.h"
#include "dquob/shape.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "query/expr/array/cells.h"
#include "query/expr/event_budget.h"
#include "query/expr/warnings.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kGridSchema[] = R"(
  attribute "timestamp";
  enum Element : byte { int8, uint16, c_string }
  struct Spot { x: short; y: double; }
  table Part { name: string; size: int = 7; gain: float = null; n: int = null; at: Spot; more: [int]; }
  table Floats { value: [float]; value_shape: [int]; }
  table Shorts { value: [short]; value_shape: [int]; }
  union Data { Floats, Shorts }
  table T {
    t: [int]; t_shape: [long]; bare: [int]; bare_shape: [long]; torn: [int]; torn_shape: [long];
    lon: [float]; row: [int]; f: [float]; absent: [float]; fill: double = null; n: int;
    raw: [ubyte]; element: Element; other: Element; times: [long] (timestamp); names: [string];
    spots: [Spot]; parts: [Part]; data: Data;
  }
  root_type T;)";

constexpr char kGridEvent[] = R"({
  "t": [1, 2, 3, 4, 5, 6], "t_shape": [2, 3], "bare": [1, 2], "torn": [1, 2, 3], "torn_shape": [2, 2],
  "lon": [0.1, 120, 240, 350.1], "row": [10, 20, 30], "f": [1, -1, 3, -1], "n": 2,
  "raw": [1, 0, 0, 1], "element": "uint16", "other": "c_string",
  "times": [-9223372036854775808, 2000000000, -9223372036854775808, -9223372036854775808],
  "names": ["a", "b"], "spots": [{"x": 1, "y": 0.5}, {"x": 2, "y": 1.5}],
  "parts": [{"name": "p", "gain": 2, "at": {"x": 3, "y": 4}}, {"size": 1, "n": 1, "at": {"x": 5, "y": 6}}],
  "data_type": "Shorts", "data": {"value": [1, 2, 3, 4], "value_shape": [2, 2]}})";

class ArrayFunctions : public testing::Test, public Rig {
 protected:
  ArrayFunctions() : Rig(kGridSchema, kGridEvent) {}

  std::vector<std::string> WarningsOf(const std::string& expression) {
    Warnings warnings;
    const Warnings::Listener listener(&warnings);
    EXPECT_EQ(Value(expression), "null") << expression;
    return warnings.TakeNews();
  }
};

TEST_F(ArrayFunctions, AShapeFieldServesSeveralSubscriptsOrAnAxis) {
  Check({{"t[1, 0]", "4"},
         {"t[:, 1]", "[2,5]"},
         {"(t * 2 + 1)[1, :]", "[9,11,13]"},
         {"array_sum(t, axis => 0)", "[5,7,9]"},
         {"array_max(coalesce(nullif(t, 6), 0), axis => -1)", "[3.0,5.0]"},
         {"t - array_min(t, axis => 0)", "[0,0,0,3,3,3]"},
         {"transpose(t)", "[1,4,2,5,3,6]"},
         {"coarsen(t, [2, 2], 'sum')", "[12,9]"},
         {"data.value[:, 1]", "[2.0,4.0]"},
         {"array_sum(data.value, axis => 1)", "[3.0,7.0]"},
         {"array_sum(bare, axis => 0)", "[3]"},
         {"torn[0, 0]", "null"}});
}

TEST_F(ArrayFunctions, OneSubscriptAndLenSeeAShapedFieldFlat) {
  Check({{"t[4]", "5"},
         {"t[1:3]", "[2,3]"},
         {"(t + 1)[4]", "6"},
         {"t[t > 4]", "[5,6]"},
         {"len(t)", "6"},
         {"array_concat(t, row)", "[1,2,3,4,5,6,10,20,30]"},
         {"torn[2]", "3"}});
}

TEST_F(ArrayFunctions, AResultCarriesItsShapeUnseen) {
  const Record record = Select(
                            "t[:, 1:] AS box, row, t[:, :] AS own, [3, 2] AS own_shape, "
                            "absent[1:] AS nothing, n")
                            .value();
  EXPECT_THAT(ShapeOf(record, "box").value(), ElementsAre(2, 2));
  EXPECT_THAT(ShapeOf(record, "row").value(), ElementsAre(3));
  EXPECT_THAT(ShapeOf(record, "own").value(), ElementsAre(3, 2));
  EXPECT_TRUE(absl::IsFailedPrecondition(ShapeOf(record, "nothing").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(ShapeOf(record, "n").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(ShapeOf(records[0], "torn").status()));
  EXPECT_THAT(record.root().field_names(),
              ElementsAre("box", "row", "own", "own_shape", "nothing", "n"));

  Rig reader(record);
  reader.Check({{"box[1, 0]", "5"}, {"box[2]", "5"}});
  EXPECT_THAT(ShapeOf(reader.Select("box AS again").value(), "again").value(), ElementsAre(2, 2));
  EXPECT_EQ(reader.Json("*"), record.ToJson());
}

TEST_F(ArrayFunctions, ShapesThatCanNeverAgreeAreRefused) {
  CheckErrors({{"reshape(t, 2, 3) + reshape(bare, 1, 2)", "shapes [2, 3] and [1, 2] never agree"},
               {"reshape(t, n, 3) * 2 > [1, 2]", "shapes [?, 3] and [2] never agree"},
               {"if([true, false], [1, 2, 3], 0)", "never agree"}});
}

TEST_F(ArrayFunctions, WhatAnEventMakesImpossibleIsNullWithAWarning) {
  EXPECT_THAT(WarningsOf("t[:, :] + bare"), ElementsAre(HasSubstr("shapes [2, 3] and [2]")));
  EXPECT_THAT(WarningsOf("array_sum(t, axis => n)"), ElementsAre(HasSubstr("[2] do not suit")));
  EXPECT_THAT(WarningsOf("array_concat(t, bare, axis => 0)"), ElementsAre(HasSubstr("differ")));
  EXPECT_THAT(WarningsOf("coarsen(t, [2])"), ElementsAre(HasSubstr("shape [2, 3]")));
  EXPECT_THAT(WarningsOf("transpose(t, [0])"), ElementsAre(HasSubstr("each axis")));
  EXPECT_THAT(WarningsOf("array_histogram(t, n, 0, 3)"), ElementsAre(HasSubstr("from 2 to 0")));
  EXPECT_THAT(WarningsOf("array_bincount(t, -n)"), ElementsAre(HasSubstr("-2 bins")));
  EXPECT_THAT(WarningsOf("array_bincount(t, 3, weights => f)"),
              ElementsAre(HasSubstr("[6] and [4]")));
  EXPECT_THAT(WarningsOf("view(raw, other)"), ElementsAre(HasSubstr("no type 'c_string'")));
}

TEST_F(ArrayFunctions, MistakesAreExplained) {
  CheckErrors({{"array_sum(row, axis => 1)", "only axis 0"},
               {"array_sum(reshape(t, 2, 3), axis => [1, -1])", "at most once"},
               {"array_sum(t, 1)", "as in axis =>"},
               {"array_sum(t, axes => 1)", "only 'axis' by name"},
               {"array_sum(axis => 1, t)", "after the other arguments"},
               {"abs(x => 1)", "no argument by name"},
               {"array_argmax(t, axis => [0, 1])", "axis needs an integer"},
               {"coarsen(row, [2, 2])", "one size for each axis"},
               {"coarsen(row, [0])", "1 or more"},
               {"coarsen(row, [2], 'median')", "'mean', 'sum', 'min' or 'max'"},
               {"array_histogram(f, 1, 0, 3)", "lower first"},
               {"array_histogram(f, 0, 1, 0)", "from 1 to"},
               {"array_bincount(f, 3)", "use array_histogram()"},
               {"array_cumsum(times)", "cannot add timestamps"},
               {"array_concat(names, row)", "cannot mix"},
               {"if(f > 0, 'a', 'b')", "numbers, booleans or timestamps"},
               {"parts.more", "choose an element first"},
               {"parts.nme", "did you mean 'name'"}});
}

TEST_F(ArrayFunctions, ChoicesGoElementByElement) {
  Check({{"if(f > 0, f, 0)", "[1.0,0.0,3.0,0.0]"},
         {"if(f > 0, 1, n)", "[1,2,1,2]"},
         {"isnan(if(row > 10, row, NULL))", "[true,false,false]"},
         {"isnan(if(f > 0, f, fill))", "[false,true,false,true]"},
         {"CASE WHEN row < 15 THEN 1 WHEN n = 3 THEN 2 WHEN row < 25 THEN 3 ELSE 4 END", "[1,3,4]"},
         {"coalesce(nullif(f, -1), fill, 9)", "[1.0,9.0,3.0,9.0]"},
         {"coalesce(nullif(f, -1), lon)", "[1.0,120.0,3.0,350.1]"},
         {"coalesce(absent, f)", "[1.0,-1.0,3.0,-1.0]"},
         {"coalesce(absent, 0)", "null"},
         {"coalesce(row, 0.5)", "[10.0,20.0,30.0]"}});
}

TEST_F(ArrayFunctions, MissingTimesAreSkipped) {
  Check({{"epoch(coalesce(times, times[1]))", "[2.0,2.0,2.0,2.0]"},
         {"array_argmin(times)", "1"},
         {"array_count(reshape(times, 2, 2), axis => 0)", "[0,1]"},
         {"isnan(array_min(reshape(times, 2, 2), axis => 1))", "[false,true]"},
         {"epoch(array_mean(reshape(times, 2, 2), axis => 0)[1])", "2.0"},
         {"epoch(coarsen(times, [4], 'min'))", "[2.0]"}});
}

TEST_F(ArrayFunctions, AFieldOfEachTableOrStruct) {
  Check({{"spots.y", "[0.5,1.5]"},
         {"spots[::-1].x", "[2,1]"},
         {"parts.name", R"(["p",""])"},
         {"parts.size", "[7,1]"},
         {"isnan(parts.gain)", "[false,true]"},
         {"parts.n", "null"},
         {"parts.at.x", "[3,5]"},
         {"parts[parts.name = 'p'][0].at.y", "4.0"},
         {"array_concat(names, parts.name)", R"(["a","b","p",""])"}});
}

TEST_F(ArrayFunctions, BytesAndTypesFromTheEvent) {
  Check({{"view(raw, element)", "[1.0,256.0]"},
         {"view(raw[1:], element)", "null"},
         {"bytes(spots.x)", "[1,0,2,0]"}});
}

TEST_F(ArrayFunctions, BoundsAreThoseOfNumPyAndTheGlobe) {
  Check({{"lon_range(lon, -9.9, 0.1)", "[3,0]"},
         {"lon_range(lon, -180, 180)", "[2,3,0,1]"},
         {"lon_range(lon, 120, 120)", "[1]"},
         {"array_histogram(t, 2, 6, 2)", "[2,3]"},
         {"array_histogram(t, 2, 2, 2)", "[0,1]"},
         {"array_cumsum(t)", "[1,3,6,10,15,21]"},
         {"array_cumsum([9223372036854775807, 1])", "null"},
         {"array_stddev(row[:2])", "5.0"},
         {"array_any(t > 5, axis => 1)", "[false,true]"}});
}

TEST_F(ArrayFunctions, AUserFunctionKeepsItsName) {
  ASSERT_OK(registry->Add(
      Function{.name = "transpose",
               .arguments = {Function::Type::kInteger},
               .result = Function::Type::kInteger,
               .call = [](std::span<const Function::Argument> arguments) -> Function::Result {
                 return -std::get<int64_t>(arguments[0]);
               }}));
  Check({{"transpose(n)", "-2"}});
}

TEST_F(ArrayFunctions, MasksAndIntermediatesAreNotKept) {
  const std::string wide = "reshape(array_bincount(t, 1000), 1000, 1)";
  const std::string grid = "(" + wide + " + transpose(" + wide + "))";
  const Limits limits{.work_memory = 1'500'000};
  const EventBudget budget(limits);
  const std::string count = "array_sum(" + grid + " * 2 - 1 > 0)";
  EXPECT_EQ(Value(count + " + " + count + " + " + count), "35892");
  EXPECT_THAT(Value(grid), HasSubstr("work_memory"));
}

TEST(Cells, SumsOutgrowTheirLanes) {
  constexpr uint16_t kMost = 65'535;
  constexpr int64_t kRows = 100'000;
  Cells cells(Fold::kSum, ValueType::Stored({}, {.base = BaseType::kUint16}));
  cells.Reset(1);
  for (int64_t row = 0; row < kRows; ++row) {
    cells.Add(Stretch{reinterpret_cast<const uint8_t*>(&kMost), 1, sizeof(kMost)});
  }
  cells.Merge(Cells(cells));
  int64_t sum = 0;
  ASSERT_TRUE(cells.Finish(1, reinterpret_cast<uint8_t*>(&sum)));
  EXPECT_EQ(sum, 2 * kRows * kMost);
}

}  // namespace
}  // namespace dquob::expr
