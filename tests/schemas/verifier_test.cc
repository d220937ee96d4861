#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "base/limits.h"
#include "base/status.h"
#include "dquob/record_builder.h"
#include "schemas/builder.h"
#include "schemas/lookup.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using ::testing::AnyOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

uint16_t Slot(const char* name) {
  const Object& animal = ModelOf(ZooSchema()).root_table();
  return animal.fields[Must(LookUpField(animal, name))].offset;
}

// The deliberate differences from generated code:
// - it does not check that the elements of a vector are aligned, which typed spans need;
// - it takes an offset of zero in a vector, which reads the vector's own bytes as a string or
//   table;
// - it takes a field that overlaps the offset of its table's vtable;
// - it refuses a union whose tag names a struct and which has no value, yet takes that of a table
//   or string. We read all three as NULL.
TEST(Verifier, AgreesWithGeneratedCodeOnDamagedRecordsAndWhatPassesIsSafeToUse) {
  const Schema& schema = ZooSchema();
  const std::vector<Record> seeds = {
      EncodeWithFlatBuffers(schema, FullAnimalJson()),
      DeepCopy(EncodeWithFlatBuffers(schema, FullAnimalJson())),
      EncodeWithFlatBuffers(schema, R"({home_type: "Spot", home: {x: 1, y: 2}, crate: {}})"),
      EncodeWithFlatBuffers(schema, R"({homes_type: ["Cage"], homes: [{}], meals: [1]})")};
  std::mt19937 random(1);
  int accepted = 0;
  constexpr int kTrials = 60'000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::vector<uint8_t> bytes = Mutated(seeds[trial % seeds.size()].bytes(), random);
    const absl::StatusOr<Record> record = Record::Copy(schema, bytes);
    const bool theirs = GeneratedVerifierAccepts(bytes);
    if (!record.ok()) {
      if (!theirs) continue;
      ASSERT_THAT(
          std::string(record.status().message()),
          AnyOf(ContainsRegex("(meals|wides), a value is misaligned"),
                HasSubstr("], an offset is zero"), HasSubstr("overlaps the start of its table")))
          << "trial " << trial;
      continue;
    }
    ++accepted;
    const std::string json = record->ToJson();
    ASSERT_TRUE(theirs || absl::StrContains(json, R"("home_type":"Spot","home":null)"))
        << "trial " << trial << ": " << json;
    const Record copy = DeepCopy(*record);
    ASSERT_OK(schema.Verify(copy.bytes())) << "trial " << trial;
    ASSERT_EQ(copy.ToJson(), json) << "trial " << trial;
  }
  EXPECT_GT(accepted, kTrials / 10);
  EXPECT_LT(accepted, kTrials * 9 / 10);
}

// A table field makes the second schema take the general walk. It lies too far into the vtable for
// any of these records to have it.
TEST(Verifier, JudgesAFlatRecordAsItDoesANestedOne) {
  const std::string start = R"(struct P { x: double; } table Leaf {}
      table T { b: byte; name: string (required); p: P; v: [double]; n: long; note: string;
                ps: [P];)";
  std::string fillers;
  for (int i = 0; i < 200; ++i) fillers += Cat("f", i, ": int (deprecated);");
  const Schema flat = Must(Schema::FromText(Cat(start, "} root_type T;")));
  const Schema nested = Must(Schema::FromText(Cat(start, fillers, "leaf: Leaf; } root_type T;")));
  const std::vector<Record> seeds = {
      EncodeWithFlatBuffers(flat, R"({b: 1, name: "ab", p: {x: 1}, v: [1, 2], n: 5, ps: []})"),
      EncodeWithFlatBuffers(flat, R"({name: "", note: "text", ps: [{x: 2}]})")};
  std::mt19937 random(2);
  int accepted = 0;
  constexpr int kTrials = 60'000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::vector<uint8_t> bytes = Mutated(seeds[trial % seeds.size()].bytes(), random);
    const absl::Status verdict = flat.Verify(bytes);
    ASSERT_EQ(verdict, nested.Verify(bytes)) << "trial " << trial;
    accepted += verdict.ok() ? 1 : 0;
  }
  EXPECT_GT(accepted, kTrials / 10);
  EXPECT_LT(accepted, kTrials * 9 / 10);
}

TEST(Verifier, RefusesEveryTruncation) {
  const Record record = EncodeWithFlatBuffers(ZooSchema(), "{mother: {u64: 1}}");
  for (size_t size = 0; size < record.bytes().size(); ++size) {
    const Bytes start = record.bytes().first(size);
    EXPECT_FALSE(ZooSchema().Verify(std::vector(start.begin(), start.end())).ok()) << size;
  }
}

TEST(Verifier, RefusesAFieldThatOverlapsTheStartOfItsTable) {
  const Schema schema = Must(Schema::FromText("table T { a: ubyte; }"));
  // With room after it, a vtable is checked a block at a time.
  for (const size_t size : {18, 64}) {
    for (uint8_t offset = 1; offset <= 4; ++offset) {
      // The table is at 4, and its vtable at 12.
      std::vector<uint8_t> bytes = {4, 0, 0, 0, 0xF8, 0xFF, 0xFF, 0xFF, 7, 0, 0, 0, 6, 0, 8, 0};
      bytes.resize(size);
      bytes[16] = offset;
      EXPECT_EQ(schema.Verify(bytes).ok(), offset == 4) << size << " " << int{offset};
    }
  }
}

TEST(Verifier, ChecksTheFieldsOfAVeryLargeTable) {
  const Schema schema =
      Must(Schema::FromText("struct S { a: [long:5000]; } table T { s: S; b: short; }"));
  RecordBuilder builder(schema);
  builder.Set("b", 1)["s"].Set("a", std::vector<int64_t>(5000));
  const Record record = Must(builder.Finish());
  const Bytes bytes = record.bytes();
  EXPECT_TRUE(FailsWith(schema.Verify(bytes.first(bytes.size() - 8)), kInvalid, "at b, an offset"));
  EXPECT_TRUE(FailsWith(schema.Verify(bytes.first(36'000)), kInvalid, "at s, an offset"));
}

TEST(Verifier, JudgesAlignmentFromTheStartAndShareCopiesOnlyWhatIsMisaligned) {
  const Record record = EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson());
  std::vector<uint8_t> shifted(1);
  shifted.insert(shifted.end(), record.bytes().begin(), record.bytes().end());
  const Record moved = Must(Record::Share(ZooSchema(), {nullptr, Bytes(shifted).subspan(1)}));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(moved.bytes().data()) % 16, 0);
  EXPECT_EQ(moved.ToJson(), record.ToJson());
  EXPECT_EQ(Must(Record::Share(ZooSchema(), {nullptr, record.bytes()})).bytes().data(),
            record.bytes().data());
}

TEST(Verifier, NamesThePathToAMissingRequiredField) {
  RecordBuilder builder(ZooSchema());
  builder["mother"]["keepers"].Append().Set("name", "a");
  builder["mother"]["keepers"].Append().Set("badge", 1);
  EXPECT_TRUE(FailsWith(builder.Finish(), kInvalid,
                        "at mother.keepers[1].name, a required field is missing"));
}

TEST(Verifier, RefusesAnotherIdentifierOrNone) {
  for (const char* identifier : {"", "ZOO2"}) {
    Builder builder;
    const Bytes bytes = Must(builder.Finish(builder.EndTable(builder.StartTable()), identifier));
    EXPECT_TRUE(FailsWith(ZooSchema().Verify(bytes), kInvalid, "file identifier \"ZOO1\""));
  }
}

TEST(Verifier, ReadsAUnionMemberFromANewerSchemaAsNull) {
  const Schema newer = Must(Schema::FromText(
      "table A {} table B { s: string; } union U { A, B } table T { u: U (required); v: [U]; }"
      "root_type T;"));
  const Schema older = Must(Schema::FromText(
      "table A {} union U { A } table T { u: U (required); v: [U]; } root_type T;"));
  const Record written =
      EncodeWithFlatBuffers(newer, R"({u_type: B, u: {s: "x"}, v_type: [B, A], v: [{}, {}]})");
  const Record read = Must(Record::Copy(older, written.bytes()));
  EXPECT_EQ(read.ToJson(), R"({"u_type":2,"u":null,"v_type":[2,"A"],"v":[null,{}]})");
  EXPECT_OK(older.Verify(DeepCopy(read).bytes()));
}

TEST(Verifier, RefusesUnionsWithoutTheirTagsAndTagsWithoutTheirUnions) {
  for (const char* only : {"homes", "homes_type"}) {
    Builder builder;
    const Builder::Table table = builder.StartTable();
    builder.AddRef(Slot(only), builder.RefVector({}));
    const Bytes bytes = Must(builder.Finish(builder.EndTable(table), "ZOO1"));
    EXPECT_TRUE(FailsWith(ZooSchema().Verify(bytes), kInvalid, "must come together")) << only;
  }
}

// Each of `generations` animals has the one before it as all of its `young`.
absl::Status VerifyFamily(int generations, size_t young) {
  Builder builder;
  Ref animal = builder.EndTable(builder.StartTable());
  for (int i = 1; i < generations; ++i) {
    const Builder::Table table = builder.StartTable();
    builder.AddRef(Slot("young"), builder.RefVector(std::vector(young, animal)));
    animal = builder.EndTable(table);
  }
  return ZooSchema().Verify(Must(builder.Finish(animal, "ZOO1")));
}

TEST(Verifier, LimitsDepth) {
  EXPECT_OK(VerifyFamily(kMaxTableDepth, 1));
  EXPECT_TRUE(FailsWith(VerifyFamily(kMaxTableDepth + 1, 1), kInvalid, "limit of 128"));
}

TEST(Verifier, AllowsSharingButNotAnExplosion) {
  EXPECT_OK(VerifyFamily(2, 10'000));
  EXPECT_TRUE(FailsWith(VerifyFamily(60, 2), kInvalid, "shared parts expand"));

  const auto verify_shared_word = [](size_t length) {
    Builder builder;
    const Builder::Table table = builder.StartTable();
    const Ref word = builder.String(std::string(length, 'x'));
    builder.AddRef(Slot("words"), builder.RefVector(std::vector(10'000, word)));
    return ZooSchema().Verify(Must(builder.Finish(builder.EndTable(table), "ZOO1")));
  };
  EXPECT_OK(verify_shared_word(400));
  EXPECT_TRUE(FailsWith(verify_shared_word(40'000), kInvalid, "shared parts expand"));
}

}  // namespace
}  // namespace dquob
