#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dquob/record_builder.h"
#include "dquob/value_view.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using ::testing::ElementsAre;
using enum absl::StatusCode;

Record FullAnimal() { return EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson()); }

TEST(ValueView, ReadsEveryKindOfValue) {
  const Record animal = FullAnimal();
  EXPECT_EQ(Must(animal["u64"].Get<uint64_t>()), UINT64_MAX);
  EXPECT_EQ(Must(animal["id"].Get<double>()), 7);
  EXPECT_EQ(Must(animal["mother"]["speed"].Get<float>()), 0.1F);
  EXPECT_EQ(Must(animal["name"].Get<std::string_view>()), "Zoë");
  EXPECT_EQ(Must(animal["diet"].Get<std::string_view>()), "Grass");
  EXPECT_EQ(Must(animal["track"]["diet"].Get<int>()), -1);
  EXPECT_EQ(Must(animal["habits"].Get<std::string>()), "Swims Flies");
  EXPECT_EQ(Must(animal["born"].Get<absl::Time>()), absl::FromUnixMillis(1357034400250));
  EXPECT_EQ(Must(animal["track"]["points"][1]["x"].Get<int>()), 3);
  EXPECT_EQ(Must(animal["crate"]["width"].Get<int>()), 4);
  EXPECT_EQ(animal["young"].size(), 2);
  EXPECT_EQ(animal["born"].kind(), ValueView::Kind::kTimestamp);
  EXPECT_THAT(animal["wide"].field_names(), ElementsAre("tag", "weight"));
}

TEST(ValueView, GivesVectorsAsSpansOfTheRecordsOwnBytes) {
  const Record animal = FullAnimal();
  const auto meals = Must(animal["meals"].Get<std::span<const double>>());
  EXPECT_EQ(std::vector(meals.begin(), meals.end()), (std::vector{0.5, 1e100}));
  EXPECT_LT(reinterpret_cast<uintptr_t>(meals.data()) -
                reinterpret_cast<uintptr_t>(animal.bytes().data()),
            animal.bytes().size());
  EXPECT_EQ(Must(animal["track"]["counts"].Get<std::span<const int16_t>>())[2], 7);
  EXPECT_TRUE(FailsWith(animal["meals"].Get<std::span<const int64_t>>(), kInvalidArgument,
                        "'meals' has type [double], not [long]"));
}

TEST(ValueView, ReadsAUnionByMemberOrByField) {
  const Record animal = FullAnimal();
  EXPECT_EQ(animal["home"].member_name(), "Cage");
  EXPECT_EQ(Must(animal["home"]["Cage"]["width"].Get<double>()), 2.5);
  EXPECT_EQ(Must(animal["home"]["width"].Get<double>()), 2.5);
  EXPECT_TRUE(animal["home"]["Spot"]["x"].is_null());
  EXPECT_EQ(animal["homes"][0].member_name(), "Spot");
  EXPECT_EQ(Must(animal["homes"][1].Get<std::string>()), "tree");
  EXPECT_TRUE(animal["young"][0]["home"]["width"].is_null());
}

TEST(ValueView, CarriesNullAndErrorsToTheEndOfAChain) {
  const Record animal = FullAnimal();
  const ValueView nobody = animal["mother"]["mother"];
  EXPECT_TRUE(nobody["young"][3]["crate"]["width"].is_null());
  EXPECT_EQ(Must(nobody["id"].Get<std::optional<int>>()), std::nullopt);
  EXPECT_EQ(Must(animal["age"].Get<std::optional<int>>()), 0);
  EXPECT_TRUE(FailsWith(nobody["id"].Get<int>(), kFailedPrecondition, "'id' is NULL"));
  EXPECT_TRUE(FailsWith(nobody["naem"][0]["x"].Get<int>(), kInvalidArgument, "mean 'name'?"));
  EXPECT_FALSE(animal["naem"].is_null());
  EXPECT_TRUE(FailsWith(animal["old"].status(), kInvalidArgument, "deprecated"));
  EXPECT_TRUE(FailsWith(animal["words"][2].status(), kOutOfRange, "has 2 elements"));
  EXPECT_TRUE(FailsWith(animal["id"]["x"].status(), kInvalidArgument, "has type int"));
  EXPECT_TRUE(FailsWith(animal["name"].Get<int>(), kInvalidArgument, "not a number"));
  EXPECT_TRUE(FailsWith(animal["u64"].Get<int64_t>(), kOutOfRange));
  EXPECT_TRUE(FailsWith(animal["i8"].Get<uint64_t>(), kOutOfRange));
  EXPECT_TRUE(FailsWith(animal["speed"].Get<int>(), kOutOfRange, "1.5 does not fit"));
}

TEST(RecordBuilder, MakesWhatFlatBuffersMakes) {
  RecordBuilder crate(Must(Schema::FromBinary(ZooSchema().binary(), {.root_type = "Cage"})));
  RecordBuilder builder(ZooSchema());
  builder.Set("name", "first").Set("id", 7).Set("tame", false).Set("i8", -128).Set("u16", 65535.0);
  builder.Set("u64", UINT64_MAX).Set("speed", 1.5).Set("age", std::optional(0));
  builder.Set("born", "2013-01-01T10:00:00.25Z").Set("name", std::string("Zoë"));
  builder.Set("diet", "Grass").Set("habits", "Flies Swims").Set("meals", {0.5, 1e100});
  builder.Set("checks", std::vector{true, false}).Set("words", {"", "ab"});
  builder.Set("crate", Must(crate.Set("width", 4).Finish()).bytes());
  builder["wide"].Set("weight", 2.5).Set("tag", 1);
  builder["track"].Set("diet", -1).Set("counts", std::array{5, 6, 7});
  for (const int i : {0, 2}) {
    builder["track"]["points"].Append().Set("x", i + 1).Set("y", i + 2);
    builder["wides"].Append().Set("tag", i + 2).Set("weight", i + 3);
  }
  builder["keepers"].Append().Set("name", "a").Set("badge", 1);
  builder["keepers"].Append().Set("name", "b");
  builder["mother"].Set("id", 6)["home"].Set("Note", "wild");
  builder["young"].Append().Set("id", 8);
  builder["young"].Append().Set("id", 9).Set("meals", std::vector<float>());
  builder["home"]["Spot"].Set("x", 1);
  builder["home"]["Cage"]["keeper"].Set("name", "c");
  builder["homes"].Append()["Spot"].Set("x", 8).Set("y", 9);
  builder["homes"].Append().Set("Note", "tree");
  builder["homes"].Append()["Cage"].Set("width", 1);

  const Record record = Must(builder.Finish());
  EXPECT_EQ(record.ToJson(), FullAnimal().ToJson());
  EXPECT_TRUE(GeneratedVerifierAccepts(record.bytes()));
  builder.Set("name", "x").Set("name", std::nullopt);
  EXPECT_EQ(Must(builder.Finish()).ToJson(), EncodeWithFlatBuffers(ZooSchema(), "{}").ToJson());
}

TEST(RecordBuilder, ReportsTheFirstMistakeWithItsPathAndThenStartsAfresh) {
  RecordBuilder b(ZooSchema());
  const auto fails = [&](absl::StatusCode code, const char* text) {
    b.Set("second mistake", 1);
    EXPECT_TRUE(FailsWith(b.Finish(), code, text));
    EXPECT_OK(b.Finish());
  };
  b["young"].Append().Set("i8", 128);
  fails(kOutOfRange, "young[0].i8: 128 does not fit in byte");
  b.Set("u64", -1);
  fails(kOutOfRange, "u64: -1");
  b.Set("id", std::nan(""));
  fails(kOutOfRange, "NaN");
  b.Set("speed", 1e39);
  fails(kOutOfRange, "float");
  b.Set("checks", {0, 2});
  fails(kOutOfRange, "checks: element 1");
  b.Set("born", absl::InfiniteFuture());
  fails(kOutOfRange, "born");
  b["mothr"]["young"].Append().Set("id", 1);
  fails(kInvalidArgument, "mean 'mother'?");
  b.Set("diet", "Gras");
  fails(kInvalidArgument, "mean 'Grass'?");
  b.Set("id", "7");
  fails(kInvalidArgument, "id: a value of type int cannot be text");
  b.Set("id", std::nullopt);
  fails(kInvalidArgument, "cannot be NULL");
  b.Set("home_type", "Cage");
  fails(kInvalidArgument, "naming a member of the union 'home'");

  b["track"].Set("counts", {1, 2});
  EXPECT_TRUE(FailsWith(b.Finish(), kInvalidArgument, "track.counts: it needs 3 elements, not 2"));
  b.Set("crate", {1, 2, 3});
  EXPECT_TRUE(FailsWith(b.Finish(), kInvalidArgument, "at crate"));
}

TEST(RecordBuilder, NoticesASlotOfAnEarlierRecord) {
  RecordBuilder builder(ZooSchema());
  const ValueSlot id = builder["id"];
  ASSERT_OK(builder.Finish());
  id.Set(1);
  EXPECT_TRUE(FailsWith(builder.Finish(), kFailedPrecondition, "after Finish"));
}

TEST(RecordBuilder, LimitsDepth) {
  RecordBuilder builder(ZooSchema());
  ValueSlot slot = builder.root();
  for (int i = 0; i < 100'000; ++i) slot = slot["mother"];
  EXPECT_TRUE(FailsWith(builder.Finish(), kResourceExhausted, "limit of 128"));
}

}  // namespace
}  // namespace dquob
