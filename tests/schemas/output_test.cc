#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "dquob/record_builder.h"
#include "schemas/formats/text/escape.h"
#include "schemas/formats/text/writer.h"
#include "simdjson.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string Written(const char* fbs, const std::vector<std::string>& rows,
                    const WriteOptions& options) {
  const Schema schema = Must(Schema::FromText(fbs));
  const auto writer = RecordWriter::Create(schema, options);
  std::string out;
  for (const std::string& row : rows)
    writer->Write(EncodeWithFlatBuffers(schema, row).bytes(), out);
  writer->Finish(out);
  return out;
}

TEST(JsonOutput, HasEveryFieldButTheDeprecatedOnes) {
  EXPECT_EQ(EncodeWithFlatBuffers(ZooSchema(), "{}").ToJson(),
            R"({"id":0,"tame":true,"i8":0,"u16":0,"u64":0,"speed":0.1,"age":null,)"
            R"("born":"1970-01-01T00:00:00Z","name":null,"diet":"Meat","habits":0,"wide":null,)"
            R"("track":null,"meals":null,"checks":null,"wides":null,"words":null,"keepers":null,)"
            R"("mother":null,"young":null,"home_type":"NONE","home":null,"homes_type":null,)"
            R"("homes":null,"crate":null})");
}

TEST(JsonOutput, WritesUnionsEnumsAndNestedBuffersAsFlatcDoes) {
  const std::string json = EncodeWithFlatBuffers(ZooSchema(), FullAnimalJson()).ToJson();
  EXPECT_THAT(json, HasSubstr(R"("habits":"Swims Flies")"));
  EXPECT_THAT(json, HasSubstr(R"("homes_type":["Spot","Note","Cage"],)"
                              R"("homes":[{"x":8.0,"y":9.0},"tree",{"width":1.0,"keeper":null}],)"
                              R"("crate":{"width":4.0,"keeper":null}})"));
  EXPECT_THAT(EncodeWithFlatBuffers(ZooSchema(), "{diet: 9, habits: 5}").ToJson(),
              HasSubstr(R"("diet":9,"habits":5)"));
}

TEST(JsonOutput, QuotesWhatIsNotFinite) {
  EXPECT_EQ(Written("table T { v: [float]; }", {"{v: [nan, inf, -inf, 1.2e-7]}", "{v: []}"}, {}),
            "{\"v\":[\"NaN\",\"Infinity\",\"-Infinity\",1.2e-07]}\n{\"v\":[]}\n");
}

TEST(JsonOutput, IsValidWhateverBytesAStringHoldsAndExactForUtf8) {
  const std::vector<std::string> pieces = {
      "a",    "\"",   "\\",   "\n",   {'\0'}, "\x1b", "\x7f", "\xc2\x9b", "é",    "€",   "𝌆",
      "\xff", "\xc0", "\x80", "\xed", "\xa0", "\xf4", "\x90", "\xe2",     "\xe0", "\xf0"};
  simdjson::dom::parser parser;
  std::mt19937 random(3);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (size_t n = random() % 6; n > 0; --n) text += pieces[random() % pieces.size()];
    std::string json;
    AppendJsonString(text, json);
    std::string_view parsed;
    ASSERT_EQ(parser.parse(json).get(parsed), simdjson::SUCCESS) << json;
    ASSERT_EQ(parsed == text, simdjson::validate_utf8(text)) << json;
    ASSERT_EQ(json.find_first_of("\x1b\x7f\n"), std::string::npos);
  }
}

TEST(CsvOutput, QuotesWhatNeedsItAndTellsNullFromEmpty) {
  EXPECT_EQ(Written("table T { s: string; x: int (deprecated); n: int = null; v: [string]; }",
                    {R"({s: "a,\"b\"\nc", n: -1, v: ["x"]})", R"({s: ""})", "{}"},
                    {.format = OutputFormat::kCsv}),
            "s,n,v\n\"a,\"\"b\"\"\nc\",-1,\"[\"\"x\"\"]\"\n\"\",,\n,,\n");
  EXPECT_EQ(Written("table T { a: int; }", {}, {.format = OutputFormat::kCsv}), "a\n");
}

TEST(CsvOutput, GuardsFormulasButNotNumbersUnlessToldNotTo) {
  const char* fbs = "table T { s: string; d: double; }";
  const std::vector<std::string> rows = {R"({s: "=1+1", d: -1})", R"({s: " @x", d: -inf})"};
  EXPECT_EQ(Written(fbs, rows, {.format = OutputFormat::kCsv}),
            "s,d\n'=1+1,-1.0\n' @x,-Infinity\n");
  EXPECT_THAT(Written(fbs, rows, {.format = OutputFormat::kCsv, .guard_formulas = false}),
              StartsWith("s,d\n=1+1,"));
}

TEST(TextOutput, SendsNoControlCharacterToATerminal) {
  for (const OutputFormat format :
       {OutputFormat::kJsonLines, OutputFormat::kCsv, OutputFormat::kTable}) {
    EXPECT_THAT(Written("table T { s: string; }", {R"({s: "\u001b[2J\u009b\u202e\r"})"},
                        {.format = format, .to_terminal = true}),
                HasSubstr(R"(\u001b[2J\u009b\u202e\r)"));
  }
}

TEST(TableOutput, AlignsColumnsAndAbbreviatesVectors) {
  EXPECT_EQ(
      Written("table T { s: string; n: int; v: [int]; }",
              {R"({s: "日本語", n: 1000, v: [1, 2, 3, 4, 5, 6, 7, 8, 9]})", R"({s: "é", n: 2})"},
              {.format = OutputFormat::kTable}),
      "s          n  v\n"
      "------  ----  ----------------------\n"
      "日本語  1000  [1,2,3,4,... 9 in all]\n"
      "é          2  null\n");
}

TEST(TableOutput, StreamsAndRepeatsTheHeaderOnlyWhenAColumnGrows) {
  const Schema schema = Must(Schema::FromText("table T { s: string; }"));
  const auto writer = RecordWriter::Create(schema, {.format = OutputFormat::kTable});
  const auto next = [&](const std::string& text) {
    std::string out;
    writer->Write(Must(RecordBuilder(schema).Set("s", text).Finish()).bytes(), out);
    writer->Flush(out);
    return out;
  };
  EXPECT_EQ(next("ab"), "s\n--\nab\n");
  EXPECT_EQ(next("c"), "c\n");
  EXPECT_EQ(next(std::string(1000, 'x')),
            Cat("\ns\n", std::string(120, '-'), "\n", std::string(117, 'x'), "...\n"));
}

}  // namespace
}  // namespace dquob
