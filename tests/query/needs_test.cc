#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "dquob/record_builder.h"
#include "query/compiler.h"
#include "query/push/tally.h"
#include "query/push/trim.h"
#include "schemas/formats/json/json_writer.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;

const Schema& Wide() {
  static const Schema* const schema = new Schema(Must(Schema::FromText(R"(
    table Inner { v: int; }
    union Choice { Inner }
    table Wide { k: int; x: long; f: double; name: string (required); data: [double] (required);
                 inner: Inner; choice: Choice; }
    root_type Wide;)")));
  return *schema;
}

CompiledRule CompileOverWide(const Script& script, Parameters parameters = {}) {
  const auto find = [](std::string_view name) { return ChannelType{std::string(name), Wide()}; };
  return std::move(
      Must(Compile(script, {.find_channel = find, .parameters = std::move(parameters)}))[0]);
}

// For each input: "CONDITION / COLUMNS".
std::vector<std::string> NeedsOf(std::string_view sql, Parameters parameters = {}) {
  std::vector<std::string> needs;
  const CompiledRule rule = CompileOverWide(Must(Script::Parse(sql, "q")), std::move(parameters));
  for (const CompiledInput& input : rule.inputs) {
    const Need& need = input.need;
    needs.push_back(
        Cat(need.condition, " / ", need.whole ? "*" : absl::StrJoin(need.columns, " ")));
  }
  return needs;
}

TEST(Needs, AreTheColumnsThatAreNamed) {
  EXPECT_THAT(NeedsOf("SELECT inner.v + X FROM a WHERE k > 1"), ElementsAre("k > 1 / inner k x"));
  EXPECT_THAT(NeedsOf("SELECT count(*) FROM a GROUP BY k HAVING max(f) > 1"),
              ElementsAre(" / f k"));
  EXPECT_THAT(NeedsOf("SELECT a FROM a, b WHERE a MEETS b"), ElementsAre(" / *", " / "));
  EXPECT_THAT(NeedsOf("SELECT * FROM a, b"), ElementsAre(" / *", " / *"));
  EXPECT_THAT(NeedsOf("SELECT b.*, a.x FROM a, b"), ElementsAre(" / x", " / *"));
  EXPECT_THAT(NeedsOf("SELECT a.x FROM a, b [LATEST BY k]"), ElementsAre(" / k x", " / k"));
  EXPECT_THAT(NeedsOf("SELECT k FROM a UNION ALL SELECT x FROM b"), ElementsAre(" / k", " / x"));
}

TEST(Needs, KeepAColumnThatOnlyOtherValuesOfAParameterWouldRead) {
  EXPECT_THAT(NeedsOf("SELECT a.k FROM a, b WHERE $any OR a.x = b.x", {{"any", true}}),
              ElementsAre(" / k x", " / x"));
}

TEST(Needs, ATermCrossesAnEquality) {
  EXPECT_THAT(NeedsOf("SELECT 1 FROM a, b, c WHERE a.k = b.k AND c.k = b.k AND a.k % 2 = 0"),
              testing::Each("k % 2 = 0 / k"));
  EXPECT_THAT(NeedsOf("SELECT 1 FROM a JOIN b ON a._step = b.x WHERE b.x < 5"),
              ElementsAre("_step < 5 / ", "x < 5 / x"));
  EXPECT_THAT(NeedsOf("SELECT 1 FROM a LEFT JOIN b ON a.k = b.k WHERE a.k < 5"),
              testing::Each("k < 5 / k"));
}

TEST(Needs, NoTermMovesWhereItWouldChangeTheAnswer) {
  const auto condition = [](std::string_view from, size_t input) {
    const std::string need = NeedsOf(Cat("SELECT 1 FROM ", from), {{"p", int64_t{5}}})[input];
    return need.substr(0, need.find(" / "));
  };
  EXPECT_EQ(condition("a LEFT JOIN b ON a.k = b.k AND b.k < 5", 0), "");
  EXPECT_EQ(condition("a LEFT JOIN b ON a.k = b.k AND a.k < 5", 0), "");
  EXPECT_EQ(condition("a LEFT JOIN b ON a.k = b.k WHERE b.x IS NULL", 1), "");
  EXPECT_EQ(condition("a JOIN b [ROWS 3] ON a.k = b.k WHERE a.k < 5 AND b.x > 1", 1), "");
  EXPECT_EQ(condition("a JOIN b [LATEST] ON a.k = b.k WHERE a.k < 5 AND b.x > 1", 1), "");
  EXPECT_EQ(condition("a ASOF JOIN b ON a._time >= b._time WHERE b.k < 5", 1), "");
  EXPECT_EQ(condition("a ASOF JOIN b ON a._time >= b._time WHERE a.k = b.k AND a.k < 5", 1), "");
  EXPECT_EQ(condition("a ASOF JOIN b ON a._time >= b._time JOIN c ON c.k = b.k AND c.k < 5", 1),
            "");
  EXPECT_EQ(condition("a JOIN b ON a.k = b.k WHERE a.k < $p", 1), "");
  EXPECT_EQ(condition("a JOIN b ON a.k = b.k WHERE a.k < a.x", 1), "");
  EXPECT_EQ(condition("a JOIN b ON a.f = b.f WHERE CAST(a.f AS TEXT) = '0.0'", 1), "");
}

Portion Rows(std::string condition, Parameters parameters = {}) {
  return Portion::Of({.condition = std::move(condition), .parameters = std::move(parameters)});
}

TEST(PortionTally, TellsApartTheValuesOfOneParameter) {
  PortionTally tally;
  for (const int64_t value : {1, 2, 1}) tally.Add(Rows("k = $k", {{"K", value}}));
  const Need need = tally.Union().ToNeed();
  EXPECT_EQ(need.condition, "k = $k OR k = $k_2");
  EXPECT_EQ(need.parameters, (Parameters{{"k", int64_t{1}}, {"k_2", int64_t{2}}}));
  EXPECT_TRUE(tally.Union().Covers(Rows("x > 0 AND k = $k", {{"k", int64_t{2}}})));
  EXPECT_FALSE(tally.Union().Covers(Rows("k = $k", {{"k", int64_t{3}}})));
}

TEST(PortionTally, StaysShortAndGrowsExactAgain) {
  const auto reader = [](int n) { return Rows(Cat("x > 0 AND k = ", n)); };
  PortionTally tally;
  tally.Add(Portion::Of(Need::Nothing()));
  EXPECT_EQ(tally.Union().ToNeed().condition, "FALSE");
  for (int n = 0; n < 2000; ++n) tally.Add(reader(n));
  EXPECT_EQ(tally.Union().ToNeed().condition, "x > 0");
  for (int n = 1; n < 2000; ++n) tally.Remove(reader(n));
  EXPECT_EQ(tally.Union().ToNeed().condition, "k = 0 AND x > 0");

  const std::string large(PortionTally::kMaxBytes, 'a');
  tally.Add(Rows("name = $name", {{"name", large}}));
  EXPECT_TRUE(tally.Union().all_rows());
}

class LastItem final : public Emitter {
 public:
  void Emit(Item given) override { item = std::move(given); }
  void Switch(std::string_view /*rule*/, bool /*enabled*/) override {}

  Item item;
};

TEST(Trim, TakesATagWithNoUnionForAPlainField) {
  SchemaModel model{.objects = {{.name = "T"}}, .enums = {{.name = "U", .is_union = true}}};
  const Type tag{.base = BaseType::kUnionTag, .index = 0};
  AppendField(model.objects[0], {.name = "a", .type = tag});
  AppendField(model.objects[0], {.name = "b", .type = tag});
  const Schema schema = Must(MakeSchema(model));
  EXPECT_TRUE(TrimsAnything(schema, {"a"}));
  EXPECT_TRUE(TrimsAnything(schema, {"b"}));
  EXPECT_FALSE(TrimsAnything(schema, {"a", "b"}));
}

TEST(Trim, LeavesAValidRecordOfTheSameType) {
  RecordBuilder builder(Wide());
  builder.Set("k", 1).Set("x", 2).Set("name", "long enough").Set("data", std::vector<double>(99));
  builder["inner"].Set("v", 3);
  builder["choice"]["Inner"].Set("v", 4);
  const Script script = Must(Script::Parse("SELECT * FROM a", "q"));
  CompiledRule rule = CompileOverWide(script);
  ASSERT_OK(TrimResults(script, {"x", "choice"}, {}, rule));
  LastItem out;
  rule.filter->Consume(0, Event{.record = Must(builder.Finish())}, out);

  const Bytes trimmed = out.item.event()->record.bytes();
  ASSERT_OK(Wide().Verify(trimmed));
  std::string json;
  AppendJson(ModelOf(Wide()), trimmed, json);
  EXPECT_EQ(json, R"({"k":0,"x":2,"f":0.0,"name":"","data":[],"inner":null,)"
                  R"("choice_type":"Inner","choice":{"v":4}})");

  const Script other = Must(Script::Parse("SELECT k FROM a", "q"));
  rule = CompileOverWide(other);
  EXPECT_FALSE(TrimResults(other, {"k"}, {}, rule).ok());
}

}  // namespace
}  // namespace dquob
