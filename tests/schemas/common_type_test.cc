#include "schemas/common_type.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/status.h"
#include "dquob/record.h"
#include "dquob/value_view.h"
#include "schemas/builder.h"
#include "schemas/model.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"
#include "tests/text/support.h"

namespace dquob {
namespace {

constexpr auto kRefused = absl::StatusCode::kFailedPrecondition;

Schema OverTheWire(const Schema& schema) { return Must(Schema::FromBinary(schema.binary())); }

Schema Declared(const std::string& text) {
  return Must(Schema::FromText(text, {.root_type = "Row"}));
}

// The inferred type of a file, and the file's first record.
struct Sample {
  Schema type;
  std::vector<uint8_t> record;

  std::string ReadAs(const Schema& reader) const {
    return Must(Record::Copy(reader, record)).ToJson();
  }
};

Sample Inferred(std::string_view content, std::string_view name = "in.jsonl") {
  const text_test::TempFile file(name, content);
  const auto reader = Must(RecordReader::Open(file.path(), {}));
  const Bytes record = Must(reader->Next());
  return {OverTheWire(reader->schema()), {record.begin(), record.end()}};
}

// The common type, which both must feed.
Schema Common(const Schema& a, const Schema& b) {
  const Schema common = OverTheWire(Must(CommonType(a, b)));
  EXPECT_OK(CheckFeeds(a, common));
  EXPECT_OK(CheckFeeds(b, common));
  return common;
}

bool Same(const Schema& a, const Schema& b) { return &ModelOf(a) == &ModelOf(b); }

TEST(CommonType, AnInferredTypeHasTheFingerprintOfTheSameTypeDeclared) {
  const Schema inferred = Inferred(R"({"x": 1})").type;
  const Schema declared = Declared("table Row { x: long; }");
  EXPECT_TRUE(ModelOf(inferred).root_table().fields[0].no_default);
  EXPECT_FALSE(ModelOf(declared).root_table().fields[0].no_default);
  EXPECT_EQ(inferred.fingerprint(), declared.fingerprint());
  EXPECT_EQ(inferred.ToText(), declared.ToText());
}

TEST(CommonType, AnAddedColumnIsNullForTheOlderProducerAndKeepsItsZeros) {
  const Sample older = Inferred(R"({"n": 0})");
  for (const Sample& newer : {
           Inferred(R"({"n": 0, "i": 0, "r": 0.0, "b": false, "t": "1970-01-01T00:00:00Z"})"),
           Inferred("n,i,r,b,t\n0,0,0.0,false,1970-01-01T00:00:00Z\n", "in.csv"),
       }) {
    for (const Schema& common : {Common(older.type, newer.type), Common(newer.type, older.type)}) {
      EXPECT_EQ(older.ReadAs(common), R"({"n":0,"i":null,"r":null,"b":null,"t":null})");
      EXPECT_EQ(newer.ReadAs(common), newer.ReadAs(newer.type));
    }
    EXPECT_OK(CheckFeeds(newer.type, older.type));
    EXPECT_TRUE(FailsWith(CheckFeeds(older.type, newer.type), kRefused, "field 'i'"));
  }
}

TEST(CommonType, AColumnThatIsNullableForOneIsNullableForAll) {
  const Sample full = Inferred(R"({"x": 0})");
  const Sample holed = Inferred("{\"x\": null}\n{\"x\": 1}");
  EXPECT_TRUE(Same(Common(full.type, holed.type), holed.type));
  EXPECT_TRUE(Same(Common(holed.type, full.type), holed.type));
  EXPECT_EQ(full.ReadAs(holed.type), R"({"x":0})");
  EXPECT_TRUE(FailsWith(CheckFeeds(holed.type, full.type), kRefused, "field 'x'"));
}

TEST(CommonType, NestedTablesAreWidenedToo) {
  const Sample a = Inferred(R"({"at": {"x": 0, "y": 0}, "v": [{"k": 0}]})");
  const Sample b = Inferred(R"({"at": {"x": 0}, "v": [{"k": 0, "w": 0}], "more": {"z": 0}})");
  const Schema common = Common(a.type, b.type);
  EXPECT_EQ(a.ReadAs(common), R"({"at":{"x":0,"y":0},"v":[{"k":0,"w":null}],"more":null})");
  EXPECT_EQ(b.ReadAs(common), R"({"at":{"x":0,"y":null},"v":[{"k":0,"w":0}],"more":{"z":0}})");
  EXPECT_TRUE(FailsWith(CheckFeeds(b.type, a.type), kRefused, "field 'y'"));
}

TEST(CommonType, StringsAndVectorsNeedNoWidening) {
  const Sample few = Inferred(R"({"n": 1})");
  const Sample many = Inferred(R"({"n": 1, "unit": "K", "v": [0]})");
  EXPECT_TRUE(Same(Common(few.type, many.type), many.type));
  EXPECT_EQ(few.ReadAs(many.type), R"({"n":1,"unit":null,"v":null})");
}

TEST(CommonType, ADeclaredSchemaEvolvesAsInFlatBuffers) {
  const Schema older = Declared("table Row { a: int; }");
  const Schema newer = Declared("table Row { a: int; x: int; y: int = 7; }");
  EXPECT_TRUE(Same(Common(older, newer), newer));
  EXPECT_TRUE(Same(Common(newer, older), newer));
  EXPECT_TRUE(Same(Common(ZooSchema(), ZooSchema()), ZooSchema()));
  EXPECT_OK(CheckFeeds(Declared("table Row { a: int (deprecated); }"), older));
}

TEST(CommonType, AZeroThatADeclaredSchemaLeavesOutIsNeverReadAsNull) {
  const Schema inferred = Inferred(R"({"x": 0})").type;
  const Schema declared = Declared("table Row { x: long; }");
  const Schema optional = Declared("table Row { x: long = null; }");
  EXPECT_OK(CheckFeeds(declared, inferred));
  EXPECT_TRUE(Same(Common(inferred, optional), optional));
  for (const Schema& omits : {declared, Common(inferred, declared), Common(declared, inferred)}) {
    EXPECT_TRUE(FailsWith(CheckFeeds(omits, optional), kRefused, "field 'x'"));
    EXPECT_TRUE(FailsWith(CommonType(omits, optional), kRefused, "field 'x'"));
    EXPECT_TRUE(FailsWith(CommonType(optional, omits), kRefused, "field 'x'"));
  }
}

TEST(CommonType, HasTheFieldsAndValuesOfBoth) {
  struct Case {
    std::string a, b, common;
  };
  for (
      const Case& each : {
          Case{"table Row {}", "table Row { s: string (key); }", "table Row { s: string; }"},
          Case{"table Row { a: int (deprecated); b: int; }", "table Row { a: int; }",
               "table Row { a: int; b: int; }"},
          Case{"enum E: byte { A, C = 2 } table Row { e: E; }",
               "enum E: byte { A, B } table Row { e: E; }",
               "enum E: byte { A, B, C } table Row { e: E; }"},
          Case{"enum E: byte { A, B } struct S { e: E; } table Row { s: S; }",
               "enum E: byte { A } struct S { e: E; } table Row { s: S; n: int; }",
               "enum E: byte { A, B } struct S { e: E; } table Row { s: S; n: int; }"},
          Case{"table A { x: int; } union U { A } table Row { u: U; }",
               "table A {} table B {} union U { A, B } table Row { u: U; }",
               "table A { x: int; } table B {} union U { A, B } table Row { u: U; }"},
          Case{
              R"(table N { x: int; } table Row { n: [ubyte] (nested_flatbuffer: "N"); })",
              R"(table N {} table Row { n: [ubyte] (nested_flatbuffer: "N"); next: Row; })",
              R"(table N { x: int; } table Row_2 { n: [ubyte] (nested_flatbuffer: "N_2"); next: Row_2; }
                   table N_2 {} table Row { n: [ubyte] (nested_flatbuffer: "N"); next: Row_2; })"},
          Case{R"(table Row { a: int; } root_type Row; file_identifier "ABCD";)", "table Row {}",
               "table Row { a: int; }"},
      }) {
    const Schema a = Declared(each.a);
    const Schema b = Declared(each.b);
    EXPECT_EQ(Common(a, b).ToText(), Declared(each.common).ToText());
    EXPECT_EQ(Common(b, a).ToText(), Declared(each.common).ToText());
  }
}

TEST(CommonType, NamesTheFieldThatTheTwoDisagreeOn) {
  const Schema first = Inferred(R"({"site": "Oslo", "temp": 10})").type;
  for (const char* other :
       {R"({"temp": 10})", R"({"site": "Rome", "temp": 0.5})", R"({"site": "Rome", "wind": 3})"}) {
    EXPECT_TRUE(FailsWith(CommonType(first, Inferred(other).type), kRefused, "'temp'")) << other;
  }
  EXPECT_TRUE(FailsWith(
      CommonType(Declared("table Row { x: int (deprecated); y: int (deprecated); z: int; }"),
                 Declared("table Row { y: int (deprecated); x: int; }")),
      kRefused, "'x'"));
}

// Makes related types and their records, and remembers what it wrote.
class RandomProducer {
 public:
  explicit RandomProducer(std::mt19937& random) : random_(random), inferred_(Chance(70)) {
    model_.root = AddTable(0);
    type_ = OverTheWire(Must(MakeSchema(model_)));
  }

  const Schema& type() const { return type_; }

  // Writes a record, and checks each field that `reader` has.
  void ExpectReadsBack(const Schema& reader) {
    written_.clear();
    Builder builder;
    const Ref root = WriteTable(builder, ModelOf(type_).root_table(), "");
    const Record record = Must(Record::Copy(reader, Must(builder.Finish(root))));
    for (const Field& field : ModelOf(reader).root_table().fields) {
      ExpectField(ModelOf(reader), field, record[field.name], field.name);
    }
  }

 private:
  bool Chance(unsigned percent) { return random_() % 100 < percent; }

  // A field's name and type mostly follow from its id, so that most pairs of types agree.
  int32_t AddTable(int depth) {
    using enum BaseType;
    constexpr BaseType kTypes[] = {kInt64, kObject, kDouble, kString, kBool};
    Object table{.name = Cat("T", depth)};
    for (size_t id = 0, count = random_() % 6; id < count; ++id) {
      Field field{.name = Cat(Chance(1) ? "g" : "f", id),
                  .type = {Chance(1) ? kInt32 : kTypes[id]}};
      if (field.type.base == kObject) {
        field.type = depth < 2 ? Type{.base = kObject, .index = AddTable(depth + 1)} : Type{kInt8};
      }
      field.optional = Chance(inferred_ ? 25 : 10);
      field.no_default = inferred_;
      field.deprecated = !inferred_ && Chance(10);
      field.required = !inferred_ && Chance(10);
      field.default_integer = !inferred_ && Chance(5) ? 1 : 0;
      AppendField(table, field);
    }
    model_.objects.push_back(table);
    return static_cast<int32_t>(model_.objects.size()) - 1;
  }

  Ref WriteTable(Builder& builder, const Object& table, const std::string& prefix) {
    const Builder::Table open = builder.StartTable();
    for (const Field& field : table.fields) {
      if (field.deprecated) continue;
      const std::string path = prefix + field.name;
      const BaseType base = field.type.base;
      written_[path] = std::nullopt;
      if ((IsScalar(base) ? field.optional : !field.required) && Chance(30)) continue;
      const int value = Chance(50) ? 0 : 1;
      written_[path] = value;
      if (base == BaseType::kObject) {
        const Object& inner = ModelOf(type_).objects[field.type.index];
        builder.AddRef(field.offset, WriteTable(builder, inner, path + "."));
      } else if (base == BaseType::kString) {
        builder.AddRef(field.offset, builder.String(std::string(value, 'x')));
      } else if (IsReal(base)) {
        builder.AddReal(field, value);
      } else {
        builder.AddInteger(field, value);
      }
    }
    return builder.EndTable(open);
  }

  void ExpectField(const SchemaModel& reader, const Field& field, const ValueView& value,
                   const std::string& path) {
    if (field.deprecated) return;
    const BaseType base = field.type.base;
    std::optional<int64_t> expected;
    if (const auto given = written_.find(path); given != written_.end()) {
      expected = given->second;
    } else if (IsScalar(base) && !field.optional && !field.no_default) {
      expected = field.default_integer;
    }
    ASSERT_EQ(value.ToJson() != "null", expected.has_value()) << path;
    if (!expected) return;
    if (base == BaseType::kObject) {
      for (const Field& inner : reader.objects[field.type.index].fields) {
        ExpectField(reader, inner, value[inner.name], Cat(path, ".", inner.name));
      }
    } else if (base == BaseType::kString) {
      EXPECT_EQ(Must(value.Get<std::string_view>()), std::string(*expected, 'x')) << path;
    } else if (base == BaseType::kBool) {
      EXPECT_EQ(Must(value.Get<bool>()), *expected == 1) << path;
    } else {
      EXPECT_EQ(Must(value.Get<double>()), static_cast<double>(*expected)) << path;
    }
  }

  std::mt19937& random_;
  const bool inferred_;
  SchemaModel model_;
  Schema type_;
  std::map<std::string, std::optional<int64_t>> written_;  // By path; empty for NULL.
};

// The path of every field that can be read, and whether it has a declared default.
void ListFields(const SchemaModel& model, const Object& table, const std::string& prefix,
                std::map<std::string, bool>& fields) {
  for (const Field& field : table.fields) {
    if (field.deprecated) continue;
    fields[prefix + field.name] |= IsScalar(field.type.base) && MayOmitDefault(field);
    if (field.type.base != BaseType::kObject) continue;
    ListFields(model, model.objects[field.type.index], Cat(prefix, field.name, "."), fields);
  }
}

void ListFields(const Schema& schema, std::map<std::string, bool>& fields) {
  ListFields(ModelOf(schema), ModelOf(schema).root_table(), "", fields);
}

TEST(CommonType, WhateverIsAcceptedReadsBackAsWrittenOrAsNull) {
  int merged = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    std::mt19937 random(seed);
    std::vector<RandomProducer> producers = {RandomProducer(random)};
    std::vector<Schema> history = {producers[0].type()};
    std::map<std::string, bool> offered;
    ListFields(history[0], offered);
    for (int i = 0; i < 3; ++i) {
      RandomProducer next(random);
      for (const Schema& older : history) {
        if (CheckFeeds(next.type(), older).ok()) next.ExpectReadsBack(older);
      }
      const absl::StatusOr<Schema> common = CommonType(history.back(), next.type());
      EXPECT_EQ(CommonType(next.type(), history.back()).ok(), common.ok());
      if (!common.ok()) {
        EXPECT_TRUE(FailsWith(common, kRefused, "field"));
        ++refused;
        continue;
      }
      ++merged;
      producers.push_back(next);
      history.push_back(OverTheWire(*common));
      for (RandomProducer& producer : producers) {
        EXPECT_OK(CheckFeeds(producer.type(), history.back()));
        EXPECT_TRUE(Same(Must(CommonType(history.back(), producer.type())), history.back()));
        producer.ExpectReadsBack(history.back());
      }
      ListFields(next.type(), offered);
      std::map<std::string, bool> readable;
      ListFields(*common, readable);
      EXPECT_EQ(readable, offered);
    }
  }
  EXPECT_GT(merged, 2000);
  EXPECT_GT(refused, 200);
}

TEST(CommonType, DatesAreTimestampsToEveryReaderAndStayDatesOnlyTogether) {
  const Schema dates = OverTheWire(Declared("table Row { at: long (timestamp, date); }"));
  const Schema times = Declared("table Row { at: long (timestamp); }");
  const auto has_dates = [](const Schema& s) {
    return ModelOf(s).root_table().fields[0].type.days;
  };
  EXPECT_EQ(dates.fingerprint(), times.fingerprint());
  EXPECT_TRUE(has_dates(Must(CommonType(dates, Declared(dates.ToText())))));
  EXPECT_FALSE(has_dates(Must(CommonType(dates, times))));
  EXPECT_FALSE(has_dates(Must(CommonType(times, dates))));
}

}  // namespace
}  // namespace dquob
