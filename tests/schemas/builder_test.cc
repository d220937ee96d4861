#include "schemas/builder.h"

#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <vector>

#include "schemas/access.h"
#include "schemas/copy.h"
#include "schemas/field_key.h"
#include "schemas/type_importer.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

TEST(Builder, LeavesOutOnlyWhatAbsenceWouldMean) {
  const Schema schema =
      Must(Schema::FromText("table T { a: int = 7; b: int = null; c: double; d: float = 0.1; }"));
  const std::vector<Field>& fields = ModelOf(schema).root_table().fields;
  Builder builder;
  const Builder::Table table = builder.StartTable();
  builder.AddReal(fields[3], 0.1F);
  builder.AddReal(fields[2], -0.0);
  builder.AddInteger(fields[1], 0);
  builder.AddInteger(fields[0], 7);
  const Record record = Must(builder.FinishRecord(builder.EndTable(table), schema));
  EXPECT_EQ(record.ToJson(), R"({"a":7,"b":0,"c":-0.0,"d":0.1})");
  EXPECT_EQ(FieldAt(Follow(record.bytes().data()), fields[0].offset), nullptr);
  EXPECT_EQ(FieldAt(Follow(record.bytes().data()), fields[3].offset), nullptr);
}

TEST(Builder, PutsASmallFieldWherePaddingWouldBe) {
  const Schema schema = Must(Schema::FromText("table T { a: long; b: int; }"));
  Builder builder;
  const Builder::Table table = builder.StartTable();
  builder.Add<int64_t>(4, 1);
  builder.Add<int32_t>(6, 2);
  const Ref root = builder.EndTable(table);
  EXPECT_EQ(builder.size(), 8 + 4 + 4 + 8);  // The vtable, the offset to it, and the fields.
  const Record record = Must(builder.FinishRecord(root, schema));
  EXPECT_OK(schema.Verify(record.bytes()));
  EXPECT_EQ(record.ToJson(), R"({"a":1,"b":2})");
}

TEST(Builder, GivesTheSameBytesWhateverItsMemoryHeldBefore) {
  const Record animal = EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson());
  const SchemaModel& model = ModelOf(ZooSchema());
  const auto copy_over = [&](char litter) {
    Builder builder;
    builder.String(std::string(10'000, litter));
    builder.Clear();
    const Ref root =
        Copier(builder).Table(model, model.root_table(), Follow(animal.bytes().data()));
    const Bytes bytes = Must(builder.Finish(root, model.file_identifier));
    return std::vector(bytes.begin(), bytes.end());
  };
  EXPECT_EQ(copy_over('a'), copy_over('b'));
  EXPECT_TRUE(GeneratedVerifierAccepts(copy_over('a')));
}

TEST(Builder, HandsALargeRecordOverWithoutACopyAndCarriesOn) {
  const Schema schema = Must(Schema::FromText("table T { v: [double]; }"));
  Builder builder;
  std::vector<Record> records;
  for (const int fill : {0, 0x40}) {
    const Builder::Table table = builder.StartTable();
    const Builder::Space space = builder.UninitializedVector(100'000, 8, 8);
    std::memset(space.data, fill, 800'000);
    builder.AddRef(4, space.ref);
    records.push_back(Must(builder.FinishRecord(builder.EndTable(table), schema)));
    EXPECT_EQ(
        static_cast<const void*>(Must(records.back()["v"].Get<std::span<const double>>()).data()),
        space.data);
  }
  EXPECT_EQ(Must(records[0]["v"][99'999].Get<double>()), 0);
}

TEST(Builder, RefusesATableThatItsVtableCannotDescribe) {
  Builder builder;
  const Builder::Table table = builder.StartTable();
  for (uint16_t id = 0; id < 8200; ++id) builder.Add(4 + 2 * id, 1.0);
  EXPECT_TRUE(FailsWith(builder.Finish(builder.EndTable(table)),
                        absl::StatusCode::kResourceExhausted, "64 KiB"));
}

TEST(TypeImporter, JoinsTypesThatShareAName) {
  const std::vector<Record> inputs = {
      EncodeWithFlatBuffers(Must(Schema::FromText("table Row { a: int; }")), "{a: 1}"),
      EncodeWithFlatBuffers(Must(Schema::FromText("table Row { b: bool; }")), "{b: true}"),
      EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson()),
      EncodeWithFlatBuffers(ZooSchema(), "{}")};
  SchemaModel joined;
  TypeImporter importer(joined);
  Object root{.name = "Row"};
  Builder builder;
  const Builder::Table table = builder.StartTable();
  for (const Record& input : inputs) {
    const SchemaModel& model = ModelOf(input.schema());
    const Type type{.base = BaseType::kObject, .index = model.root};
    AppendField(root, {.name = Cat(root.fields.size()), .type = importer.Import(model, type)});
    builder.AddRef(root.fields.back().offset,
                   Copier(builder).Value(model, type, Follow(input.bytes().data())));
  }
  joined.root = static_cast<int32_t>(joined.objects.size());
  joined.objects.push_back(root);

  const Schema schema = Must(MakeSchema(joined));
  const Record record = Must(Record::Copy(schema, Must(builder.Finish(builder.EndTable(table)))));
  EXPECT_EQ(schema.name(), "Row");
  EXPECT_EQ(ModelOf(schema).objects.size(), 3 + ModelOf(ZooSchema()).objects.size());
  for (size_t i = 0; i < inputs.size(); ++i) EXPECT_EQ(record[Cat(i)].ToJson(), inputs[i].ToJson());
  EXPECT_EQ(Must(Schema::FromText(schema.ToText())).name(), "Row");
}

TEST(FieldKey, IsEqualExactlyWhenTheFieldIs) {
  const auto same = [](const char* path, const char* a, const char* b) {
    const FieldKey key = Must(FieldKey::Resolve(ZooSchema(), path));
    return key.Of(EncodeWithFlatBuffers(ZooSchema(), a).bytes()) ==
           key.Of(EncodeWithFlatBuffers(ZooSchema(), b).bytes());
  };
  EXPECT_TRUE(same("id", "{id: 1, i8: 1}", "{id: 1}"));
  EXPECT_FALSE(same("id", "{id: 1}", "{id: 2}"));
  EXPECT_FALSE(same("age", "{age: 0}", "{}"));
  EXPECT_FALSE(same("name", R"({name: ""})", "{}"));
  EXPECT_FALSE(same("mother.id", "{mother: {}}", "{}"));
  EXPECT_TRUE(same("mother.name", R"({mother: {name: "a"}})", R"({id: 3, mother: {name: "a"}})"));
  EXPECT_TRUE(same("wide.weight", "{wide: {tag: 1, weight: 0}}", "{wide: {tag: 2, weight: -0.0}}"));
}

TEST(FieldKey, RefusesWhatIsNotAScalarOrString) {
  for (const char* path : {"meals", "mother", "home.width", "id.x", "old", "idd", ""}) {
    EXPECT_TRUE(FailsWith(FieldKey::Resolve(ZooSchema(), path), absl::StatusCode::kInvalidArgument))
        << path;
  }
}

}  // namespace
}  // namespace dquob
