#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "query/expr/call_names.h"
#include "query/expr/columns.h"
#include "query/stamp.h"
#include "query/syntax/parser.h"
#include "schemas/common_type.h"
#include "schemas/trusted_record.h"
#include "tests/expr/rig.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

std::unique_ptr<Projection> Compiled(const std::vector<Column>& columns) {
  return Projection::Compile(Must(Projection::SchemaOf(columns)), columns);
}

using testing::ElementsAre;
using testing::HasSubstr;

Record FullAnimal() { return EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson()); }

std::vector<std::string> Names(const Rig& rig, const std::string& list) {
  const Record record = Must(rig.Select(list));
  std::vector<std::string> names;
  for (const Field& field : ModelOf(record.schema()).root_table().fields)
    names.push_back(field.name);
  return names;
}

std::vector<ast::Column> List(const Source& source) {
  return Must(ParseStatements(source))[0].query.selects[0].columns;
}

TEST(Projection, EveryKindOfFieldIsCopiedWhole) {
  for (const Record& record : {FullAnimal(), EncodeWithFlatBuffers(ZooSchema(), "{}")}) {
    Rig rig(record);
    EXPECT_EQ(rig.Json("*"), record.ToJson());
    EXPECT_EQ(rig.Json("t AS whole"), Cat(R"({"whole":)", record.ToJson(), "}"));
  }
}

TEST(Projection, APlainFieldKeepsItsTypeAndAComputedOneIsOptional) {
  const Record record =
      Must(Rig(FullAnimal())
               .Select("i8, speed, age, born, mother.u16, track.counts, i8 + 1 AS n, "
                       "CAST(id AS SMALLINT) AS narrow, 1 AS one"));
  const std::vector<Field>& fields = ModelOf(record.schema()).root_table().fields;
  std::vector<BaseType> types;
  std::vector<bool> optional;
  for (const Field& field : fields) {
    types.push_back(field.type.base);
    optional.push_back(field.optional);
  }
  using enum BaseType;
  EXPECT_THAT(types,
              ElementsAre(kInt8, kFloat, kInt16, kInt64, kUint16, kVector, kInt64, kInt16, kInt64));
  EXPECT_THAT(optional, ElementsAre(false, false, true, false, true, false, true, true, true));
  EXPECT_TRUE(fields[3].type.timestamp);
}

TEST(Projection, PartsOfUnionsAndArraysCanBeColumns) {
  EXPECT_EQ(Rig(FullAnimal()).Json("homes[0] AS h, home_type, homes_type, track.points, wides[0]"),
            R"({"h_type":"Spot","h":{"x":8.0,"y":9.0},"home_type":"Cage",)"
            R"("homes_type":["Spot","Note","Cage"],"points":[{"x":1.0,"y":2.0},{"x":3.0,"y":4.0}],)"
            R"("wides":{"tag":2,"weight":3.0}})");
}

TEST(Projection, ItsSchemaCanBeGivenToFlatc) {
  const Record record =
      Must(Rig(FullAnimal()).Select("*, home_type AS a, mother.home_type AS b, track.diet AS c"));
  EXPECT_OK(Schema::FromText(record.schema().ToText()));
}

TEST(Projection, EveryColumnGetsANameOfItsOwn) {
  const Rig rig(FullAnimal());
  EXPECT_THAT(Names(rig, "ID, wide.Tag, meals[0], CAST(i8 AS TEXT), LOWER(name), 1 + 1, id AS x"),
              ElementsAre("id", "tag", "meals", "i8", "lower", "column6", "x"));
  EXPECT_THAT(Names(rig, "id, mother.id, young[0].id"), ElementsAre("id", "mother_id", "young_id"));
  EXPECT_THAT(Names(rig, "meals[0], meals[1], i8, 1 AS i8"),
              ElementsAre("meals", "meals_1", "i8_1", "i8"));
  EXPECT_THAT(Names(rig, "home_type, home"), ElementsAre("home_type_1", "home_type", "home"));
  EXPECT_THAT(Names(rig, "id, wide.*"), ElementsAre("id", "tag", "weight"));
  EXPECT_TRUE(FailsWith(rig.Select("1 AS a, 2 AS a"), absl::StatusCode::kInvalidArgument,
                        "two columns are named 'a'"));
}

TEST(Projection, SeveralInputsGiveSubTablesOrPrefixes) {
  Rig rig;
  rig.Add("a", MakeRecord("table T { t: int; x: int; }", "{t: 1, x: 2}"));
  rig.Add("b", MakeRecord("table T { t: float; }", "{t: 3}"));
  EXPECT_EQ(rig.Json("*"), R"({"a":{"t":1,"x":2},"b":{"t":3.0}})");
  EXPECT_EQ(rig.Json("a.*, b.t"), R"({"a_t":1,"x":2,"b_t":3.0})");
}

TEST(Projection, OnlyAWholeInputIsForwarded) {
  const Rig rig(FullAnimal());
  const auto forwards = [&](const std::string& list) {
    const Source source{"query", Cat("SELECT ", list, " FROM feed t")};
    return ForwardedInput(List(source), rig.MakeScope(source)).has_value();
  };
  for (const char* list : {"*", "t.*", "t", "FEED"}) EXPECT_TRUE(forwards(list)) << list;
  for (const char* list : {"*, id", "mother", "mother.*", "t AS x"}) {
    EXPECT_FALSE(forwards(list)) << list;
  }
}

TEST(Projection, AlignedListsHaveOneSchema) {
  const Rig rig(FullAnimal());
  const Source source{"query",
                      "SELECT id, speed, name FROM feed UNION ALL SELECT age, 0.5, NULL FROM feed "
                      "UNION ALL SELECT name, 1, name FROM feed"};
  const std::vector<ast::Statement> statements = Must(ParseStatements(source));
  std::vector<std::vector<Column>> lists;
  for (const ast::Select& select : statements[0].query.selects) {
    lists.push_back(Must(BindColumns(select.columns, rig.MakeScope(source))));
  }
  ASSERT_OK(AlignColumns(std::span(lists).first(2), source));
  const auto first = Compiled(lists[0]);
  const auto second = Compiled(lists[1]);
  EXPECT_EQ(first->schema().fingerprint(), second->schema().fingerprint());
  EXPECT_EQ(Must(second->Run(rig.row())).ToJson(), R"({"id":0,"speed":0.5,"name":null})");
  EXPECT_THAT(std::string(AlignColumns(lists, source).message()), HasSubstr("the column 'id'"));
}

TEST(Projection, AResultsZerosSurviveAMergeWithResultsThatLackThem) {
  const Rig rig(FullAnimal());
  // Results that are all scalars are built in another way.
  for (const std::string first : {"1 AS k", "'a' AS k"}) {
    const Record few = Must(rig.Select(first));
    const Record many = Must(rig.Select(first + ", 0 AS i, 0.0 AS r, FALSE AS b"));
    const Schema common = Must(CommonType(few.schema(), many.schema()));
    EXPECT_EQ(Must(Record::Copy(common, many.bytes())).ToJson(), many.ToJson());
    EXPECT_THAT(Must(Record::Copy(common, few.bytes())).ToJson(),
                HasSubstr(R"("i":null,"r":null,"b":null)"));
  }
}

TEST(Projection, AnOperatorCanSupplyValues) {
  Rig rig(FullAnimal());
  rig.supplied = {Value::Int(4)};
  rig.intercept = [](const ast::Expr& syntax) -> absl::StatusOr<NodePtr> {
    if (syntax.kind != ast::Kind::kCall || RoleOf(syntax, nullptr) != CallRole::kAggregate)
      return NodePtr();
    return MakeSupplied(0, ValueType::Of(Kind::kInt), syntax.span);
  };
  EXPECT_EQ(rig.Json("count(*), id / count(*) AS share"), R"({"count":4,"share":1.75})");
}

TEST(Projection, AResultKeepsFewBytesOfOthersAlive) {
  const Rig rig(FullAnimal());
  std::string list = "id";
  for (int i = 1; i < 32; ++i) list += Cat(", id + ", i, " AS c", i);
  const Source source{"query", Cat("SELECT ", list, " FROM feed")};
  const auto projection = Compiled(Must(BindColumns(List(source), rig.MakeScope(source))));
  std::shared_ptr<const void> batch;
  size_t bytes = 0;
  for (int i = 0; i < 100; ++i) {
    const Record record = Must(projection->Run(rig.row()));
    ASSERT_EQ(Must(record["c31"].Get<int64_t>()), 38);
    const std::shared_ptr<const void> owner = TrustedRecord::ToBuffer(record).owner();
    if (owner.owner_before(batch) || batch.owner_before(owner)) bytes = 0;
    batch = owner;
    bytes += record.bytes().size();
    ASSERT_LE(bytes, 2048);
  }
}

TEST(Stamp, GivesATimestampOrIntegerAndNamesAPlainField) {
  const Record record = FullAnimal();
  const auto stamp = [&](const char* text) { return Stamp::Compile(text, "--time", ZooSchema()); };
  EXPECT_EQ(Must(stamp("BORN"))->Of(record.bytes().data()), 1357034400250000000);
  EXPECT_EQ(Must(stamp("to_timestamp(speed)"))->Of(record.bytes().data()), 1'500'000'000);
  EXPECT_EQ(Must(stamp("mother.age"))->Of(record.bytes().data()), std::nullopt);
  EXPECT_EQ(Must(stamp("u64"))->Of(record.bytes().data()), std::nullopt);
  EXPECT_EQ(Must(stamp("BORN"))->field(), "born");
  EXPECT_EQ(Must(stamp("young[0].id"))->field(), "young[0].id");
  EXPECT_EQ(Must(stamp("id + 1"))->field(), "");
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_TRUE(FailsWith(stamp("speed"), kInvalid, "--time:1:1: this must be a timestamp"));
  EXPECT_TRUE(FailsWith(stamp("_seq"), kInvalid, "envelope"));
}

}  // namespace
}  // namespace dquob::expr
