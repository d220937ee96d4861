#include <gtest/gtest.h>

#include <string>

#include "tests/expr/rig.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

Rig Animal() { return Rig(EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson())); }

Rig Reading(const std::string& member, const std::string& value) {
  return Rig(
      R"(table Whole { value: long; unit: string; } table Real { value: float; unit: string; }
                table Word { value: string; } table Many { value: [short]; }
                union Value { Whole = 3, Real, Word, Many }
                table T { value: Value; } root_type T;)",
      Cat("{value_type: \"", member, "\", value: {value: ", value, "}}"));
}

TEST(Paths, ReachIntoTablesStructsVectorsAndArrays) {
  Animal().Check({{"mother.id", "6"},
                  {"mother.speed", "0.1"},
                  {"mother.mother.id", "null"},
                  {"mother.wide.tag", "null"},
                  {"wide.weight", "2.5"},
                  {"track.points[1].y", "4.0"},
                  {"track.counts[-1]", "7"},
                  {"wides[1].tag", "4"},
                  {"words[1]", R"("ab")"},
                  {"checks[0]", "true"},
                  {"keepers[id - 7].badge", "1"},
                  {"t.young[-2].id", "8"},
                  {"len(track.counts) + len(meals) + len(homes)", "8"},
                  {"len(young[0].meals)", "null"},
                  {"len(young[1].meals)", "0"},
                  {"young[0].meals IS NULL AND mother IS NOT NULL", "true"}});
}

TEST(Paths, AnIndexOutOfRangeIsNull) {
  Animal().Check({{"meals[2]", "null"},
                  {"meals[-3]", "null"},
                  {"meals[u64]", "null"},
                  {"meals[NULL]", "null"},
                  {"meals[-9223372036854775808]", "null"},
                  {"track.counts[3]", "null"}});
}

TEST(Paths, AUnionMemberIsNullUnlessItIsTheOneHeld) {
  Animal().Check({{"home.Cage.keeper.name", R"("c")"},
                  {"home.Spot.x", "null"},
                  {"home.Note", "null"},
                  {"mother.home.Note", R"("wild")"},
                  {"young[0].home IS NULL", "true"},
                  {"home_type = 'Cage'", "true"},
                  {"homes[0].Spot.y", "9.0"},
                  {"homes[1].note", R"("tree")"},
                  {"homes[2].width", "1.0"},
                  {"homes[0].width", "null"},
                  {"homes_type[1]", R"("Note")"}});
}

TEST(Paths, ASharedFieldIsReadFromWhicheverMemberIsHeld) {
  Reading("Whole", "9007199254740993")
      .Check({{"value.value > 9007199254740992", "true"},
              {"value.value IN (9007199254740992, 1)", "false"},
              {"value.value = '9'", "null"},
              {"CAST(value.value AS BIGINT)", "9007199254740993"},
              {"value.unit", "null"}});
  Reading("Real", "0.1")
      .Check({{"0.1 = value.value", "true"},
              {"value.value BETWEEN 0 AND 0.1", "true"},
              {"round(value.value * 2, 3)", "0.2"}});
  Reading("Many", "[4, 5]")
      .Check({{"value.value[1]", "5"}, {"len(value.value)", "2"}, {"value.value > 1", "null"}});
  Rig word = Reading("Word", "\"99\"");
  word.parameters = {{"limit", std::string("25")}};
  word.Check({{"value.value > 25", "null"},
              {"value.value > $limit", "null"},
              {"value.value + 1", "null"},
              {"value.value = '99'", "true"},
              {"value.value LIKE '9%'", "true"},
              {"value.value || '!'", R"("99!")"},
              {"value.value IS NULL", "false"}});
}

TEST(Paths, AnEnumGoesByItsNameOrItsNumber) {
  Rig rig = Animal();
  rig.parameters = {{"name", std::string("Grass")}, {"number", std::string("5")}};
  rig.Check({{"diet = 'Grass' AND diet = 0 AND diet = $name", "true"},
             {"mother.diet = $number", "true"},
             {"diet IN ('meat', 'Unknown')", "false"},
             {"diet < 'Meat'", "true"},
             {"diet LIKE 'Gr%'", "true"},
             {"diet = 'Gra' || 'ss'", "true"},
             {"diet + 1", "1"},
             {"if(id = 7, diet, 'none')", R"("Grass")"},
             {"habits = 'Flies Swims'", "true"},
             {"habits & 'Climbs' = 0 AND habits & 'Flies'", "true"},
             {"CAST(habits AS VARCHAR)", R"("Swims Flies")"}});
  rig.CheckErrors({{"diet = 'Gras'", "did you mean 'Grass'?"},
                   {"diet IN ('Plankton')", "it has Unknown, Grass, Meat"}});
}

TEST(Paths, TheEnvelopeIsReadLikeFields) {
  Rig rig = Animal();
  *rig.envelopes[0] = {.time_ns = 1'000'000'001, .step = -4, .sequence = 9, .producer = {"sim", 1}};
  EXPECT_EQ(rig.Json("_time, t._STEP, _seq, _source"),
            R"({"_time":"1970-01-01T00:00:01.000000001Z","_step":-4,"_seq":9,"_source":"sim"})");
  // A file may have a column of that name.
  Rig("table T { _time: int; }", "{_time: 5}").Check({{"_time", "5"}});
}

TEST(Paths, NamesIgnoreCaseUnlessThatIsAmbiguous) {
  Rig rig("table T { speed: int; ab: int; aB: int; }", "{speed: 1, ab: 2, aB: 3}");
  rig.Check({{"T.SPEED", "1"}, {"feed.speed", "1"}, {"ab", "2"}, {"aB", "3"}});
  rig.CheckErrors({{"AB", "'AB' is ambiguous"}});
}

TEST(Paths, AWrongPathIsExplained) {
  Animal().CheckErrors({{"mother.nme", "zoo.Animal has no field 'nme'; did you mean 'name'?"},
                        {"old", "is deprecated"},
                        {"home.Cag", "did you mean 'Cage'?"},
                        {"young.young", "choose an element first"},
                        {"id.x", "an integer has no field 'x'"},
                        {"name[0]", "use substring"},
                        {"meals[0.5]", "an index needs an integer"},
                        {"mother = mother", "cannot compare the table zoo.Animal"}});
}

Rig Pair() {
  constexpr std::string_view kSchema = "table T { k: int; s: int; e: int; }";
  Rig rig;
  rig.Add("a", MakeRecord(kSchema, "{k: 1, s: 0, e: 5}"));
  rig.Add("b", MakeRecord(kSchema, "{k: 2, s: 5, e: 9}"), /*optional=*/true);
  *rig.envelopes[0] = {.time_ns = 10, .step = 3};
  *rig.envelopes[1] = {.time_ns = 20, .step = 4};
  return rig;
}

TEST(Inputs, TemporalOperatorsRelateTwoOfThem) {
  Pair().Check({{"a PRECEDES b WITHIN 10ns", "true"},
                {"a PRECEDES b WITHIN 9ns", "false"},
                {"b PRECEDES a WITHIN 1h", "false"},
                {"a MEETS b", "true"},
                {"b MEETS a", "false"},
                {"PERIOD(a.s, a.e) MEETS PERIOD(b.s, b.e)", "true"},
                {"PERIOD(a.s, a.e) PRECEDES PERIOD(b.s, b.e)", "true"},
                {"PERIOD(a.s, a.e) OVERLAPS PERIOD(b.s, b.e)", "false"},
                {"PERIOD(a.s, 6) OVERLAPS PERIOD(b.s, b.e)", "true"},
                {"PERIOD(a.s, b.e) CONTAINS PERIOD(b.s, b.e)", "true"}});
  Pair().CheckErrors({{"k", "'k' is ambiguous; write a.k or b.k"},
                      {"_time", "ambiguous"},
                      {"a MEETS c", "no input is called 'c'"}});
}

TEST(Inputs, EverythingOfAnAbsentOneIsNull) {
  Rig rig = Pair();
  rig.row_inputs[1] = {};
  EXPECT_EQ(rig.Json("a.k, b.k, b._time, b"), R"({"a_k":1,"b_k":null,"_time":null,"b":null})");
  rig.Check({{"b.k IS NULL", "true"},
             {"b.k + 1", "null"},
             {"if(b.k = 0 OR b.k <> 0 OR b.k % 2 = 0, 1, 0)", "0"}});
}

TEST(SharedVectors, AreTheVectorThatIsPresent) {
  constexpr std::string_view kSchema = R"(
      table Counts { bins: [ushort]; notes: [int]; } table Levels { bins: [float]; notes: [string]; }
      union Payload { Counts, Levels } table T { p: Payload; } root_type T;)";
  Rig counts(kSchema, R"({"p_type": "Counts", "p": {"bins": [3, 4]}})");
  counts.Check({{"p.bins", "[3.0,4.0]"}, {"p.bins * 2", "[6.0,8.0]"}, {"len(p.bins)", "2"}});
  Rig levels(kSchema, R"({"p_type": "Levels", "p": {"bins": [0.25, 9]}})");
  levels.Check({{"p.bins", "[0.25,9.0]"},
                {"sqrt(p.bins)", "[0.5,3.0]"},
                {"array_any(p.bins > 8)", "true"},
                {"coalesce(p.bins, [1])", "[0.25,9.0]"},
                {"p.notes IS NULL", "true"}});
  levels.CheckErrors({{"p.notes", "name the member"}});
}

}  // namespace
}  // namespace dquob::expr
