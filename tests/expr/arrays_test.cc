#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dquob/extension.h"
#include "dquob/record_builder.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "query/expr/array/arena.h"
#include "query/expr/array/array.h"
#include "query/expr/compiled.h"
#include "query/expr/kernel.h"
#include "schemas/model.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

using testing::HasSubstr;

constexpr char kSchema[] = R"(
  attribute "timestamp";
  enum Color : byte { Red, Green, Blue }
  struct Point { x: short; y: double; }
  struct Box { size: [int:2]; cells: [float:4]; }
  table Tag { name: string; }
  table Floats { value: [float]; }
  table Shorts { value: [short]; }
  union Payload { Floats, Shorts }
  table T {
    v: [int]; f: [float]; d: [double]; big: [long]; huge: [ulong]; flags: [bool]; raw: [ubyte];
    dims: [int]; none: [float]; absent: [int]; n: int; scale: double; fill: double = null;
    names: [string]; points: [Point]; tags: [Tag]; colors: [Color]; times: [long] (timestamp);
    box: Box; value: Payload; many: [Payload];
  }
  root_type T;)";

constexpr char kEvent[] = R"({
  "v": [0, 1, 2, 3, 4, 5], "f": [0.1, 1e20, -2.5, 4], "d": [0.1, 2, 3, 4],
  "big": [9223372036854775807, 1, -2], "huge": [18446744073709551615, 1, 0],
  "flags": [true, false, true], "raw": [9, 1, 0, 2, 0, 3, 0, 0, 1], "dims": [2, 3], "none": [],
  "n": 2, "scale": 0.1, "names": ["a", "bb", "c", "d"],
  "points": [{"x": 1, "y": 0.5}, {"x": 2, "y": 1.5}, {"x": 3, "y": 2.5}],
  "tags": [{"name": "p"}, {"name": "q"}, {"name": "r"}], "colors": ["Red", "Blue", "Green"],
  "times": [1000000000, 2000000000, 6000000000], "box": {"size": [2, 2], "cells": [1, 2, 3, 4]},
  "value_type": "Shorts", "value": {"value": [7, 9]}})";

class Arrays : public testing::Test, public Rig {
 protected:
  Arrays() : Rig(kSchema, kEvent) {}

  BaseType ElementOf(const std::string& expression) const {
    return Bind(expression).value()->type.stored.element;
  }
  bool InlineSafe(const std::string& expression) const {
    return Bind(expression).value()->facts.inline_safe;
  }
};

TEST_F(Arrays, SlicesAreHalfOpenAndClipped) {
  parameters = {{"from", int64_t{1}}, {"step", std::string("-2")}};
  Check({{"v[1:3]", "[1,2]"},
         {"v[-2:]", "[4,5]"},
         {"v[4:100]", "[4,5]"},
         {"v[3:1]", "[]"},
         {"v[::-1]", "[5,4,3,2,1,0]"},
         {"v[100:-100:-4]", "[5,1]"},
         {"v[$from:n + 1]", "[1,2]"},
         {"v[::$step]", "[5,3,1]"},
         {"v[1:][::2][-1]", "5"},
         {"none[::-1]", "[]"},
         {"v[big[0]:-big[0] - 1:-big[0] - 1]", "[5]"},
         {"v[::big[0]]", "[0]"}});
}

TEST_F(Arrays, WhatCannotBeTakenIsNull) {
  Check({{"v[::0]", "null"},
         {"absent[1:]", "null"},
         {"v[NULL:]", "null"},
         {"v[1:][5]", "null"},
         {"reshape(v, 2, 3)[2, :]", "null"},
         {"v[flags]", "null"},
         {"v + d", "null"},
         {"reshape(v, n, 3) + reshape(v, 3, n)", "null"},
         {"v + NULL", "null"}});
}

TEST_F(Arrays, ReshapeIsRowMajorAndSentFlat) {
  Check({{"reshape(v, 2, 3)[:, 1]", "[1,4]"},
         {"reshape(v, n, -1)[1]", "[3,4,5]"},
         {"reshape(v, 2, 3)[1, -1]", "5"},
         {"reshape(v, 2, 3)[1][0]", "3"},
         {"reshape(v, [3, 2])[2]", "[4,5]"},
         {"shape(reshape(v, -1, 1, 2))", "[3,1,2]"},
         {"reshape(reshape(v, 2, 3)[:, ::-1], 3, 2)[1]", "[0,5]"},
         {"reshape(box.cells, box.size)[:, 0]", "[1.0,3.0]"},
         {"len(reshape(v, 3, 2))", "3"},
         {"len(v[v > 1] * 2)", "4"},
         {"shape(names)", "[4]"}});
}

TEST_F(Arrays, WrongDimensionsGiveNull) {
  Check({{"reshape(v, 4, 2)", "null"},
         {"reshape(v, -1, 4)", "null"},
         {"reshape(v, -1, -1)", "null"},
         {"reshape(v, -2, -3)", "null"},
         {"reshape(none, 0, -1)", "null"},
         {"reshape(v, huge)", "null"},
         {"reshape(v, raw)", "null"},
         {"reshape(none, 65536, 65536, 65536, 65536)", "null"}});
}

TEST_F(Arrays, AnEmptyArrayOfHugeDimensionsTakesNoTime) {
  Check(
      {{"array_count(reshape(none, 2000000000, 2000000000, 2000000000, 0)[:, :, :, none > 0] + 1)",
        "0"}});
}

TEST_F(Arrays, AVectorOfDimensionsSettlesTheRankAtRunTime) {
  Check({{"shape(reshape(v, dims))", "[2,3]"},
         {"reshape(v, dims)[:, 1]", "[1,4]"},
         {"reshape(v, dims)[1]", "[3,4,5]"},
         {"reshape(v, dims)[1, 2]", "5"},
         {"reshape(v, dims)[1][2]", "5"},
         {"reshape(v, dims)[:, :, :]", "null"},
         {"reshape(v, [1, 2, 3][0:])[0][1][2]", "5"},
         {"array_sum(reshape(v, [1, 2, 3][0:])[0, 1])", "12"}});
}

TEST_F(Arrays, BytesAreViewedAtAnyAlignment) {
  Check({{"view(raw[1:], 'uint16')", "[1,2,3,256]"},
         {"array_sum(view(raw[1:], 'ushort'))", "262"},
         {"view(raw, 'uint16')", "null"},
         {"view(raw[1::2], 'int16')", "[513,3]"},
         {"view(reshape(raw[1:], 2, 4), 'uint16')[:, 1]", "[2,256]"},
         {"array_sum(view(raw, 'bool') AND view(raw, 'bool'))", "5"}});
}

TEST_F(Arrays, ResultTypesFollowScalarsButAFloatArrayStaysFloat) {
  for (const char* floats : {"f * 1000", "f * scale", "f / v[:4]", "sqrt(f)", "pow(f, 2)", "-f"}) {
    EXPECT_EQ(ElementOf(floats), BaseType::kFloat) << floats;
  }
  for (const char* doubles : {"f + d", "v / 2", "v * 0.5", "sqrt(v)", "nullif(v, 3)"}) {
    EXPECT_EQ(ElementOf(doubles), BaseType::kDouble) << doubles;
  }
  EXPECT_EQ(ElementOf("raw + raw"), BaseType::kInt64);
  EXPECT_EQ(ElementOf("huge + 1"), BaseType::kUint64);
  EXPECT_EQ(ElementOf("raw[raw > 1]"), BaseType::kUint8);
  EXPECT_EQ(ElementOf("CAST(d AS SMALLINT)"), BaseType::kInt16);
}

TEST_F(Arrays, OneFailedIntegerMakesTheWholeArrayNull) {
  Check({{"big + 1", "null"},
         {"big * 2", "null"},
         {"6 // v", "null"},
         {"6 / v", "null"},
         {"v % 0", "null"},
         {"huge - 1", "null"},
         {"huge[1:] - 1", "null"},
         {"v << 61", "null"},
         {"CAST(v * 100 AS UTINYINT)", "null"},
         {"CAST(f AS BIGINT)", "null"},
         {"huge - huge", "[0,0,0]"},
         {"6 // v[1:]", "[6,3,2,1,1]"},
         {"big - 1", "[9223372036854775806,0,-3]"}});
}

TEST_F(Arrays, BitsAndConditionsCombineByElement) {
  Check({{"v & 1", "[0,1,0,1,0,1]"},
         {"v >> 1 | 8", "[8,8,9,9,10,10]"},
         {"v[:3] << 2", "[0,4,8]"},
         {"~v[:2]", "[-1,-2]"},
         {"v[(v > 1) & ~(v = 3)]", "[2,4,5]"},
         {"v * (v > 3)", "[0,0,0,0,4,5]"},
         {"v[v BETWEEN 2 AND 3]", "[2,3]"},
         {"v[v * 2 NOT IN (0, 4, 10)]", "[1,3,4]"},
         {"flags AND n = 2", "[true,false,true]"}});
}

TEST_F(Arrays, FloatsFollowIeee) {
  Check({{"isinf(d / 0)", "[true,true,true,true]"},
         {"isnan(sqrt(f))", "[false,false,true,false]"},
         {"isinf(ln(v[:2]))", "[true,false]"},
         {"isfinite(f * 1e20)", "[true,false,true,true]"},
         {"sqrt(f) <> 2", "[true,true,true,false]"},
         {"sqrt(f) >= 0", "[true,true,false,true]"},
         {"isnan(least(sqrt(f), 1))", "[false,false,true,false]"}});
}

TEST_F(Arrays, ComparisonsAreExactButALiteralIsRoundedBesideFloats) {
  Check({{"f[:1] = 0.1", "[true]"},
         {"f[:1] = scale", "[false]"},
         {"big < 9223372036854775808.0", "[true,true,true]"},
         {"huge > big", "[true,false,true]"},
         {"colors[colors <> 'Blue']", R"(["Red","Green"])"},
         {"times > '1970-01-01T00:00:01.5Z'", "[false,true,true]"}});
}

TEST_F(Arrays, FunctionsOfScalarsApplyToEachElement) {
  Check({{"abs(2 - v)", "[2,1,0,1,2,3]"},
         {"greatest(v, 2, n + 1)", "[3,3,3,3,4,5]"},
         {"greatest(1, 3, d)", "[3.0,3.0,3.0,4.0]"},
         {"round(d / 3, 1)", "[0.0,0.7,1.0,1.3]"},
         {"pow(2, v[:3])", "[1.0,2.0,4.0]"},
         {"mod(v, 4)", "[0,1,2,3,0,1]"},
         {"CAST(v / 2 AS INTEGER)", "[0,0,1,2,2,2]"},
         {"CAST(v[:2] AS BOOLEAN)", "[false,true]"},
         {"times + 1s - times[0]", "[1000000000,2000000000,6000000000]"}});
}

TEST_F(Arrays, MasksCutAnyAxesAndParallelVectors) {
  Check({{"d[f < 1]", "[0.1,3.0]"},
         {"reshape(v, 3, 2)[flags]", "[0,1,4,5]"},
         {"reshape(v, 2, 3)[:, flags]", "[0,2,3,5]"},
         {"reshape(v, 2, 3)[1, flags]", "[3,5]"},
         {"reshape(v, dims)[reshape(v, dims) > 3]", "[4,5]"},
         {"v[v > 9]", "[]"},
         {"reshape(v, 1, 2, 3)[0, :, flags]", "[0,3,2,5]"}});
}

TEST_F(Arrays, AListOfPositionsChoosesElements) {
  Check({{"v[[5, 0, -1]]", "[5,0,5]"},
         {"v[dims]", "[2,3]"},
         {"v[[6]]", "null"},
         {"reshape(v, 2, 3)[:, [2, 0]]", "[2,0,5,3]"}});
}

TEST_F(Arrays, StringsStructsAndTablesAreSlicedAndMasked) {
  Check({{"names[::-2]", R"(["d","bb"])"},
         {"names[names > 'a'][1:]", R"(["c","d"])"},
         {"names[f < 1][-1]", R"("c")"},
         {"points[flags]", R"([{"x":1,"y":0.5},{"x":3,"y":2.5}])"},
         {"points[::-1][0].x", "3"},
         {"tags[NOT flags]", R"([{"name":"q"}])"},
         {"tags[flags][1].name", R"("r")"},
         {"reshape(reshape(names, 2, 2)[:, ::-1], -1)", R"(["bb","a","d","c"])"}});
}

TEST_F(Arrays, ReductionsSkipNan) {
  Check({{"array_max(nullif(f, 1e20))", "4.0"},
         {"array_count(nullif(f, 1e20))", "3"},
         {"array_count(nullif(f, fill))", "4"},
         {"array_mean(nullif(v, 0))", "3.0"},
         {"array_min(box.cells)", "1.0"},
         {"array_max(colors)", R"("Blue")"},
         {"array_mean(times) = times[0] + 2s", "true"},

         {"array_sum(v > 2)", "3"},
         {"array_any(v > 4)", "true"},
         {"array_all(v > 0)", "false"}});
}

TEST_F(Arrays, ReductionsOfNothing) {
  Check({{"array_min(none)", "null"},
         {"array_max(sqrt(-d))", "null"},
         {"array_mean(v[:0])", "null"},
         {"array_sum(none)", "0.0"},
         {"array_count(none)", "0"},
         {"array_all(none > 0)", "true"},
         {"array_sum(absent)", "null"},
         {"isinf(array_max(-d / 0))", "true"}});
}

TEST_F(Arrays, IntegerSumsAreExactOrNull) {
  Check({{"array_sum(big)", "9223372036854775806"},
         {"array_sum(big[:2])", "null"},
         {"array_sum(huge[::2])", "18446744073709551615"},
         {"array_sum(huge)", "null"},
         {"array_mean(huge[:2]) = 9223372036854775808", "true"}});
}

TEST_F(Arrays, AChoiceMayMixVectorsAndArrays) {
  Check({{"CASE WHEN n = 2 THEN v[::3] ELSE v END", "[0,3]"},
         {"coalesce(absent, v[:1])", "[0]"},
         {"if(n = 2, dims, d * 2)", "[2.0,3.0]"},
         {"shape(if(n = 2, reshape(v, 3, 2), v))", "[3,2]"}});
}

TEST_F(Arrays, AVectorIsReadFromWhicheverMemberOfAUnionIsPresent) {
  Check({{"array_max(value.value)", "9.0"},
         {"value.value[:] * 2", "[14.0,18.0]"},
         {"value.Shorts.value[::-1]", "[9,7]"},
         {"value.Floats.value[:]", "null"}});
}

TEST_F(Arrays, UserFunctionsGetFlatArraysOfTheTypeTheyAskFor) {
  ASSERT_OK(registry->Add(
      Function{.name = "echo",
               .arguments = {Function::Type::kDoubleArray},
               .result = Function::Type::kDoubleArray,
               .call = [](std::span<const Function::Argument> arguments) -> Function::Result {
                 const auto given = std::get<std::span<const double>>(arguments[0]);
                 return std::vector<double>(given.begin(), given.end());
               }}));
  Check({{"echo(reshape(v, 2, 3)[:, 1])", "[1.0,4.0]"}, {"echo(d[::-2])[:1] * 2", "[8.0]"}});
}

TEST_F(Arrays, OnlyWorkThatIgnoresThePayloadIsInlineSafe) {
  for (const char* cheap :
       {"len(v[1::2])", "reshape(v, dims)[1, n]", "view(raw[1:], 'int16')[0]"}) {
    EXPECT_TRUE(InlineSafe(cheap)) << cheap;
  }
  for (const char* scan :
       {"array_max(v)", "(v + 1)[0]", "len(v[flags])", "view(raw[::2], 'int16')[0]",
        "reshape(reshape(v, 2, 3)[:, 1:], 4)[0]"}) {
    EXPECT_FALSE(InlineSafe(scan)) << scan;
  }
}

TEST_F(Arrays, AViewPointsIntoTheRecord) {
  const Nodes view = {Bind("reshape(v[::-1], 2, 3)[1:, ::2]").value()};
  Values values(view);
  const auto v = records[0]["v"].Get<std::span<const int32_t>>().value();
  EXPECT_EQ(ArrayOf(values.Evaluate(row())[0]).data, reinterpret_cast<const uint8_t*>(&v[2]));
}

TEST_F(Arrays, MistakesAreRefusedWithTheirFix) {
  CheckErrors({{"v[1, 2]", "the array has 1 dimension; use reshape()"},
               {"v[0.5:]", "a slice needs an integer"},
               {"v[f]", "must be a mask"},
               {"reshape(v, 1, 1, 1, 1, 1, 1, 1, 1, 6)", "limit of 8 dimensions"},
               {"reshape(v)", "takes at least 2 arguments"},
               {"view(raw, 'half')", "it has bool, int8"},
               {"view(v, 'int8')", "needs a vector of ubyte"},
               {"array_max(n)", "needs a vector or an array"},
               {"array_max(names)", "each element here is text"},
               {"v = 'a'", "cannot compare"},
               {"v AND flags", "compare it"},
               {"upper(names)", "does not apply to each element"},
               {"many[1:]", "vector of unions"},
               {"names[dims]", "use a mask"}});
  EXPECT_THAT(Terms("v > 1").status().ToString(), HasSubstr("use array_any() or array_all()"));
}

TEST(ArrayLimits, AResultFarLargerThanItsInputsFailsTheRow) {
  RecordBuilder builder(Schema::FromText("table T { v: [long]; } root_type T;").value());
  const Rig rig(builder.Set("v", std::vector<int64_t>(20000)).Finish().value());
  EXPECT_THAT(rig.Select("reshape(v, 1, -1)[v] AS square").status().ToString(),
              HasSubstr("bytes of computed arrays; the limit is 1GiB"));
}

TEST(ArrayArena, ReusesItsMemoryAndGivesBackWhatOneHugeEventTook) {
  Arena arena;
  const auto evaluate = [&](size_t bytes) {
    arena.Reset();
    arena.Allocate(bytes);
    return arena.Allocate(bytes);
  };
  evaluate(size_t{4} << 20);
  const uint8_t* settled = evaluate(size_t{4} << 20);
  EXPECT_EQ(evaluate(size_t{4} << 20), settled);
  EXPECT_GE(arena.capacity(), arena.used());
  for (int i = 0; i < 100; ++i) evaluate(1000);
  EXPECT_LT(arena.capacity(), 10000U);
}

}  // namespace
}  // namespace dquob::expr
