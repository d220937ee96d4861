#include "dquob/schema.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>

#include "base/limits.h"
#include "dquob/record_builder.h"
#include "flatbuffers/idl.h"
#include "flatbuffers/reflection_generated.h"
#include "schemas/model.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using ::testing::HasSubstr;

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

std::string EmptyRecordJson(const Schema& schema) {
  return Must(RecordBuilder(schema).Finish()).ToJson();
}

void ExpectRoundTrips(const Schema& schema) {
  EXPECT_EQ(Must(Schema::FromBinary(schema.binary())).fingerprint(), schema.fingerprint());
  EXPECT_EQ(Must(Schema::FromText(schema.ToText())).fingerprint(), schema.fingerprint())
      << schema.ToText();
}

TEST(Schema, SuggestsABinarySchemaForTextThatALaterFlatcMayAccept) {
  const auto message = [](const char* text) {
    return std::string(Schema::FromText(text).status().message());
  };
  EXPECT_THAT(message("table T { a: [int] (from_the_future); }"), testing::HasSubstr(".bfbs"));
  EXPECT_THAT(message("table T { a: Misspelt; }"), testing::Not(testing::HasSubstr(".bfbs")));
}

TEST(Schema, IsTheSameFromTextFromFlatcsBinaryAndFromItsOwnForms) {
  EXPECT_EQ(ZooSchema().name(), "zoo.Animal");
  EXPECT_EQ(Must(Schema::FromBinary(ZooBinaryFromFlatc())).ToText(), ZooSchema().ToText());
  ExpectRoundTrips(ZooSchema());
}

TEST(Schema, TextTellsApartTablesOfOneNameInTwoNamespaces) {
  ExpectRoundTrips(Must(Schema::FromText(
      "namespace b; table T {} namespace a; union U { T, b.T } table T { u: U; } root_type T;")));
}

TEST(Schema, WritesABinaryThatFlatBuffersCanReadAndSearch) {
  const Bytes binary = ZooSchema().binary();
  flatbuffers::Verifier verifier(binary.data(), binary.size());
  ASSERT_TRUE(reflection::VerifySchemaBuffer(verifier));
  EXPECT_TRUE(flatbuffers::Parser().Deserialize(binary.data(), binary.size()));
  const reflection::Schema* schema = reflection::GetSchema(binary.data());
  const reflection::Field* diet = schema->root_table()->fields()->LookupByKey("diet");
  ASSERT_NE(diet, nullptr);
  EXPECT_EQ(diet->default_integer(), 5);
  EXPECT_EQ(schema->enums()->Get(diet->type()->index())->name()->str(), "zoo.parts.Diet");
  EXPECT_EQ(schema->objects()->LookupByKey("zoo.parts.Wide")->minalign(), 16);
}

TEST(Schema, FingerprintFollowsTheReachedTypesAndNothingElse) {
  const auto print = [](const char* text) { return Must(Schema::FromText(text)).fingerprint(); };
  const uint64_t plain = print("table T { a: int; b: string; }");
  EXPECT_EQ(plain, print("/// Doc.\ntable Z {} table T { b: string (id: 1); a: int32 (id: 0); }"
                         "root_type T;"));
  for (const char* other :
       {"table T { a: uint; b: string; }", "table T { a: int = 1; b: string; }",
        "table T { a: int = null; b: string; }", "table U { a: int; b: string; }",
        "table T { a: int; b: string (required); }"}) {
    EXPECT_NE(plain, print(other)) << other;
  }
  // Peers of other versions compare this value.
  EXPECT_EQ(plain, 9842367582615983403U);
}

TEST(Schema, KeepsDefaultsThatFlatBuffersLoses) {
  const Schema schema = Must(Schema::FromText(
      "table T { u: ulong = 18446744073709551615; h: ulong = 0x8000000000000000; z: double = -0.0;"
      "f: float = 0.1; n: float = nan; i: double = -inf; t: long = 1000000000 (timestamp); }"));
  EXPECT_EQ(EmptyRecordJson(schema),
            R"({"u":18446744073709551615,"h":9223372036854775808,"z":-0.0,"f":0.1,"n":"NaN",)"
            R"("i":"-Infinity","t":"1970-01-01T00:00:01Z"})");
  EXPECT_EQ(ModelOf(schema).root_table().fields[3].default_real, double{0.1F});
  ExpectRoundTrips(schema);
}

TEST(Schema, IgnoresTheTimestampAttributeOnOtherTypes) {
  EXPECT_EQ(EmptyRecordJson(Must(Schema::FromText("table T { t: double (timestamp); }"))),
            R"({"t":0.0})");
}

TEST(Schema, LoadsDefaultsForStringsAndVectorsAndReadsThemAsNull) {
  EXPECT_EQ(
      EmptyRecordJson(Must(Schema::FromText(R"(table T { s: string = "x"; v: [int] = []; })"))),
      R"({"s":null,"v":null})");
}

TEST(Schema, ChoosesTheRootOrSaysHowTo) {
  const char* text = "namespace a; table One {} table Two {} namespace b; table Two {}";
  EXPECT_TRUE(FailsWith(Schema::FromText(text), kInvalid, "no root_type; name one of these"));
  EXPECT_EQ(Must(Schema::FromText(text, {.root_type = "One"})).name(), "a.One");
  EXPECT_EQ(Must(Schema::FromText(text, {.root_type = "b.Two"})).name(), "b.Two");
  EXPECT_TRUE(FailsWith(Schema::FromText(text, {.root_type = "Two"}), kInvalid, "a.Two, b.Two"));
  EXPECT_TRUE(FailsWith(Schema::FromText(text, {.root_type = "Oen"}), kInvalid, "mean 'One'?"));
  const Schema cage = Must(Schema::FromBinary(ZooSchema().binary(), {.root_type = "Cage"}));
  EXPECT_EQ(ModelOf(cage).file_identifier, "");
}

TEST(Schema, LoadsFilesWithIncludesAndNamesThePlaceOfAFault) {
  std::string dir = testing::TempDir() + "dquob-schema-XXXXXX";
  ASSERT_NE(mkdtemp(dir.data()), nullptr);
  std::filesystem::create_directory(dir + "/far");
  std::ofstream(dir + "/near.fbs") << "struct Near { a: int; }";
  std::ofstream(dir + "/far/far.fbs") << "table Far {} root_type Far;";
  std::ofstream(dir + "/t.fbs")
      << "include \"near.fbs\";\ninclude \"far.fbs\";\ntable T { n: Near; f: Far; } root_type T;";
  std::ofstream(dir + "/bad.fbs") << "table T {\n  a int;\n}";
  const Schema schema = Must(Schema::FromFile(dir + "/t.fbs", {.include_dirs = {dir + "/far"}}));
  std::ofstream(dir + "/t.bfbs") << std::string(schema.binary().begin(), schema.binary().end());

  EXPECT_EQ(Must(Schema::FromFile(dir + "/t.bfbs")).fingerprint(), schema.fingerprint());
  EXPECT_TRUE(FailsWith(Schema::FromFile(dir + "/t.fbs"), kInvalid, "far.fbs; add its folder"));
  EXPECT_TRUE(FailsWith(Schema::FromFile(dir + "/bad.fbs"), kInvalid, "bad.fbs:2"));
  EXPECT_TRUE(FailsWith(Schema::FromFile(dir + "/none.fbs"), kInvalid, "none.fbs: cannot read"));
  EXPECT_TRUE(FailsWith(Schema::FromFile(dir), kInvalid, "cannot read"));
  std::filesystem::remove_all(dir);
}

TEST(MakeSchema, KeepsAnyNamesInTheirOrder) {
  SchemaModel model{.objects = {{.name = "my row"}}};
  for (const char* name : {"z", "a b", "", "1st", "\x1b[0m", "a-b"}) {
    AppendField(model.objects[0], {.name = name, .type = {BaseType::kBool}});
  }
  const Schema schema = Must(Schema::FromBinary(Must(MakeSchema(model)).binary()));
  EXPECT_EQ(EmptyRecordJson(schema),
            R"({"z":false,"a b":false,"":false,"1st":false,"\u001b[0m":false,"a-b":false})");
  EXPECT_THAT(schema.ToText(), HasSubstr("a_b: bool;  // \"a b\""));
  EXPECT_EQ(schema.ToText().find('\x1b'), std::string::npos);
  EXPECT_OK(Schema::FromText(schema.ToText()));
}

TEST(MakeSchema, RefusesModelsThatWouldBeUnsafeToRead) {
  const SchemaModel good = ModelOf(Must(Schema::FromText(
      "struct S { a: int; b: int; } union U { S } table T { s: S; u: U; n: byte; } root_type T;")));
  const auto refused = [&](const char* why, const std::function<void(Object&, Object&)>& damage) {
    SchemaModel model = good;
    damage(model.objects[0], model.objects[1]);
    EXPECT_TRUE(FailsWith(MakeSchema(model), kInvalid, why));
  };
  refused("not in the schema", [](Object& t, Object&) { t.fields[0].type.index = 9; });
  refused("slot", [](Object& t, Object&) { t.fields[3].offset = 4; });
  refused("two fields named", [](Object& t, Object&) { t.fields[3].name = "s"; });
  refused("_type field", [](Object& t, Object&) { t.fields[1].type = {BaseType::kInt32}; });
  refused("default", [](Object& t, Object&) { t.fields[3].default_integer = 128; });
  refused("64-bit", [](Object& t, Object&) { t.fields[3].type.base = BaseType{18}; });
  refused("[ubyte]", [](Object& t, Object&) { t.fields[3].nested_root = 0; });
  refused("beyond", [](Object&, Object& s) { s.size = 4; });
  refused("overlaps", [](Object&, Object& s) { s.fields[1].offset = 0; });
  refused("alignment", [](Object&, Object& s) { s.alignment = 3; });
  refused("only scalars", [](Object&, Object& s) { s.fields[0].type = {BaseType::kString}; });
  refused("contains itself", [](Object& t, Object& s) { s.fields = {{.type = t.fields[0].type}}; });
}

TEST(MakeSchema, TakesAVeryLongChainOfTables) {
  SchemaModel model;
  constexpr int kTables = 30'000;
  for (int i = 0; i < kTables; ++i) {
    AppendField(model.objects.emplace_back(Object{.name = "T"}),
                {.name = "next", .type = {.base = BaseType::kObject, .index = (i + 1) % kTables}});
  }
  const Schema schema = Must(Schema::FromBinary(Must(MakeSchema(model)).binary()));
  EXPECT_EQ(ModelOf(schema).objects.back().name, "T_30000");
}

TEST(Schema, NamesTheLimitOnItsSize) {
  EXPECT_TRUE(FailsWith(Schema::FromBinary(std::vector<uint8_t>(kMaxSchemaBytes + 1)),
                        absl::StatusCode::kResourceExhausted, "64 MiB"));
}

TEST(Schema, ADamagedBinaryIsRefusedOrSafeToUse) {
  const Record animal = EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson());
  std::mt19937 random(2);
  int loaded = 0;
  int read = 0;
  for (int trial = 0; trial < 6000; ++trial) {
    const Bytes seed = trial % 2 == 0 ? ZooSchema().binary() : ZooBinaryFromFlatc();
    const absl::StatusOr<Schema> schema = Schema::FromBinary(Mutated(seed, random));
    if (!schema.ok()) continue;
    ++loaded;
    ASSERT_EQ(Must(Schema::FromBinary(schema->binary())).ToText(), schema->ToText()) << trial;
    const absl::StatusOr<Record> record = Record::Copy(*schema, animal.bytes());
    if (!record.ok()) continue;
    ++read;
    ASSERT_EQ(DeepCopy(*record).ToJson(), record->ToJson()) << trial;
  }
  EXPECT_GT(read, 300);
  EXPECT_LT(loaded, 5000);
}

}  // namespace
}  // namespace dquob
