#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "base/status.h"
#include "dquob/record.h"
#include "flatbuffers/idl.h"
#include "tests/support/status_matchers.h"
#include "tests/text/support.h"

namespace dquob::text_test {
namespace {

using testing::HasSubstr;

// These take ' for a quote.
Reading Infer(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return Read("in.json", text);
}

std::string Typed(std::string_view declarations, std::string text) {
  std::ranges::replace(text, '\'', '"');
  return Json(text, WithSchema(declarations));
}

TEST(JsonLayout, EveryWayOfListingObjectsReadsTheSame) {
  for (const char* text : {
           "{'a':1}\n{'a':2}\n",
           "{'a':1}\r\n\r\n  \r\n{'a':2}",
           "{'a':1}{'a':2}",
           "{'a':1},\n{'a':2},\n",
           "[{'a':1},{'a':2}]",
           "[\n{\n'a':\n1\n},\n{'a':2},\n]\n",
           "[{'a':1}]\n[]\n[{'a':2}]",
           "\x1e{'a':1}\n\x1e{'a':2}\n",
           "// top }\n{a:1, /* } */}\n{ // {\n a: 2}\n// end",
           "```json\n{'a':1}\n{'a':2}\n```",
       }) {
    EXPECT_EQ(Infer(text).text, "{'a':1}\n{'a':2}") << text;
  }
}

TEST(JsonLayout, FaultsGiveTheirLine) {
  for (const char* text :
       {"{'a':1}\n\n{'a':", "{'a':1}\r\n\r\n{'a':2\n{'a':3}\n", "{\n'a':1,\n'b':?\n}",
        "{\n\n'a':'x\n}", "[{'a':1},\n{'a':2}\n{'a':3}]", "[{'a':1}\n\n", "{}\n{}\n7",
        "{\n\n'a':1 2}", "{\n\n'a':tru}", "{\n\n'a':01}", "{\n\n'a':'\\q'}", "{\n\n'a':'\\ud800'}",
        "{'a':1,\n\n'a':2}", "{\n\n'a':[1}}"}) {
    EXPECT_THAT(Infer(text).text, HasSubstr("fault: in.json:3: ")) << text;
  }
}

TEST(JsonLayout, DepthIsLimited) {
  EXPECT_THAT(Infer("{'a':" + std::string(100'000, '[')).text, HasSubstr("limit of 256 levels"));
  EXPECT_THAT(Infer("{'a':" + std::string(200, '[') + std::string(200, ']') + "}").warnings,
              HasSubstr("too many keys or levels"));
}

TEST(JsonLayout, BothParsersUnescapeAlike) {
  const std::string value = R"("\u00e9\ud844\uddd9\n\\\/}\"")";
  EXPECT_EQ(Json("{\"s\":" + value + "}"), R"({'s':'é𡇙\n\\/}\''})");
  EXPECT_EQ(Json("{s:" + value + "}"), Json("{\"s\":" + value + "}"));
}

TEST(JsonInference, FieldsKeepTheirOrderAndAreOptionalOnlyIfNeeded) {
  const Reading reading =
      Infer("{'z':1,'a':null,'r':1,'n':null}\n{'a':2,'z':2,'r':2.5,'late':true}");
  EXPECT_EQ(Types(reading.schema), "z:long a:long? r:double n:dquob.Untyped late:bool?");
  EXPECT_EQ(
      reading.text,
      "{'z':1,'a':null,'r':1.0,'n':null,'late':null}\n{'z':2,'a':2,'r':2.5,'n':null,'late':true}");
}

TEST(JsonInference, NestedValuesReadBackUnchanged) {
  for (const char* text :
       {"{'t':{'u':{'v':[1,2]}},'w':[{'x':'y'},{'x':null}]}", "{'e':[],'o':{},'':1}",
        "{'u':18446744073709551615,'n':[-9223372036854775808,1460429934940000057]}",
        "{'d':[0.1,'NaN','-Infinity'],'s':['NaN','x'],'n':'12'}"}) {
    EXPECT_EQ(Infer(text).text, text);
  }
}

TEST(JsonInference, StringsMayBeTimesOrNonFinite) {
  EXPECT_EQ(Types(Infer("{'t':'2024-05-01T15:00:00+02:00','d':'NaN','e':NaN,'s':'2024-05-01'}\n"
                        "{'t':'2024-05-02','d':1,'e':-Infinity,'s':'soon'}")
                      .schema),
            "t:time d:double e:double s:string");
  const Reading unclear = Infer("{'at':{'day':'01/02/2024'}}");
  ASSERT_EQ(unclear.text_columns.size(), 1);
  EXPECT_EQ(unclear.text_columns[0].name, "at.day");
  EXPECT_THAT(unclear.text_columns[0].reason, HasSubstr("ambiguous"));
  EXPECT_THAT(Infer("{'t':'01/02/2024'}{'t':'13/02/2024'}").text, HasSubstr("2024-02-01T"));
}

TEST(JsonInference, WhatHasNoOneTypeIsKeptAsText) {
  const Reading mixed = Infer("{'v':1.50}\n{'v':'x'}\n{'v':{'k': [true, 'y']}}");
  EXPECT_EQ(mixed.text, R"({'v':'1.50'}
{'v':'x'}
{'v':'{\'k\':[true,\'y\']}'})");
  EXPECT_THAT(mixed.warnings, HasSubstr("in.json:2: field 'v' is read as text"));
  EXPECT_EQ(Infer("{'v':[0.5,9007199254740993]}").text, "{'v':['0.5','9007199254740993']}");
}

TEST(JsonInference, ElementsThatAVectorCannotHoldAreBoxed) {
  EXPECT_EQ(Infer("{'ring':[[1,2],[3.5]]}").text, "{'ring':[{'value':[1.0,2.0]},{'value':[3.5]}]}");
  EXPECT_EQ(Infer("{'s':['x',null]}").text, "{'s':[{'value':'x'},{'value':null}]}");
  EXPECT_EQ(Infer("{'n':[1,null]}").text, "{'n':[1.0,'NaN']}");
  EXPECT_EQ(Infer("{'o':[{'k':1},null]}").text, "{'o':[{'k':1},{'k':null}]}");
}

TEST(JsonInference, ABoxedSchemaReadsBothTheFileAndOurOutput) {
  const ReadOptions given = {.schema = Infer("{'r':[[1]]}").schema};
  EXPECT_EQ(Json(R"({"r":[[7]]})", given), "{'r':[{'value':[7]}]}");
  EXPECT_EQ(Json(R"({"r":[{"value":[7]}]})", given), "{'r':[{'value':[7]}]}");
}

TEST(JsonInference, KeysThatAreDataDoNotGrowTheSchema) {
  std::string text;
  for (int i = 0; i < 2100; ++i) text += Cat("{'m':{'k", i, "':1}}\n");
  EXPECT_EQ(Types(Infer(text).schema), "m:string");
}

TEST(JsonWithSchema, NumbersAreExact) {
  // Rounding to a double first would land halfway between two floats, and then go down.
  EXPECT_EQ(Typed("table T { f: float; }", "{'f':1.00000005960464477539062500001}"),
            "{'f':1.0000001}");
  EXPECT_EQ(Typed("table T { f: [float]; }", "{'f':[-0,1e-45,1e-60,3.4028235e38]}"),
            "{'f':[-0.0,1e-45,0.0,3.4028235e+38]}");
  EXPECT_EQ(Typed("table T { n: [long]; }", "{'n':[1.0,9.007199254740993e15,'-0x10']}"),
            "{'n':[1,9007199254740993,-16]}");
}

TEST(JsonWithSchema, FaultsNameTheField) {
  constexpr const char* kTypes = R"(
      struct S { a: [ubyte:2]; } table U { s: [S]; f: float; } union V { U }
      table T { u: U; n: ulong; b: bool; name: string; v: V; })";
  for (const auto& [text, fault] : {
           std::pair{"{'u':{'s':[{'a':[1,2]},\n{'a':[1,256]}]}}",
                     ":2: field 'u.s[1].a[1]': '256' is out of range for ubyte"},
           {"{'u':{'s':[{'a':[1]}]}}", "needs 2 elements, not 1"},
           {"{'u':{'s':[{}]}}", "field 'u.s[0].a': it is missing"},
           {"{'u':{'f':1e39}}", "field 'u.f': '1e39' does not fit a float"},
           {"{'n':-1}", "field 'n': '-1' is out of range"},
           {"{'n':18446744073709551616}", "out of range"},
           {"{'n':1.5}", "'1.5' is not an integer"},
           {"{'n':null}", "field 'n': it cannot be NULL"},
           {"{'b':2}", "out of range for bool"},
           {"{'name':5}", "field 'name': expected a string, not '5'"},
           {"{'nane':'x'}", "did you mean 'name'?"},
           {"{'v':{}}", "needs 'v_type'"},
           {"{'v':{},'v_type':'NONE'}", "takes no value"},
       }) {
    EXPECT_THAT(Typed(kTypes, text), HasSubstr(fault));
  }
  EXPECT_THAT(Typed("table T { s: string (required); }", "{}"),
              HasSubstr("field 's': it is required"));
}

TEST(JsonWithSchema, NestedBuffersGivenAsBytesAreVerified) {
  EXPECT_THAT(Typed(R"(table T { inner: [ubyte] (nested_flatbuffer: "T"); })",
                    "{'inner':[200,0,0,0,0,0,0,0]}"),
              HasSubstr("fault: in.json:1"));
}

TEST(JsonWithSchema, DeclarationsInDataAreNotParsed) {
  EXPECT_THAT(Typed("table T { a: int; }", "include 'other.fbs';\n{a: 1}"),
              HasSubstr("expected a JSON object"));
}

TEST(JsonWithSchema, RelaxedJsonReadsAsFlatcReadsIt) {
  constexpr const char* kTypes = R"(
      
      enum Colour: ubyte (bit_flags) { Red, Green, Blue }
      enum Size: short { Small = -1, Large = 5 }
      struct Entry { id: int (key); weight: double; }
      table Named { name: string (key); n: int; }
      table Ranked { rank: float = 2 (key); }
      union Thing { Named, Entry, Note: string }
      table T { colour: Colour = Red; size: Size = Small; plain: int; angle: double; reals: [float];
                 h32: int (hash: "fnv1a_32"); h64: [ulong] (hash: "fnv1_64");
                entries: [Entry]; named: [Named]; ranked: [Ranked]; thing: Thing; things: [Thing];
                inner: [ubyte] (nested_flatbuffer: "Named"); text: string; flag: bool; }
      root_type T;)";
  const Schema schema = Must(Schema::FromText(kTypes));
  for (
      const char* text : {
          R"({colour: "Red Blue", size: Large, plain: "Size.Small", flag: "true",})",
          R"({colour: 6, size: "5", plain: -0x1F, angle: cos(rad(180)), reals: [+inf, -inf, nan, "2", .5, 0x1.8p1,]})",
          R"({ h32: "some text", h64: ["a", "12"], plain: 010})",
          R"({entries: [{id: 5, weight: 1}, [-1, 2], {weight: 3, id: 2}]})",
          R"({named: [{name: "b"}, {name: "é"}, {name: "a", n: 1}], ranked: [{rank: 3}, {rank: -1}]})",
          R"({thing: {name: "x"}, thing_type: Named})",
          R"({thing_type: "Entry", thing: {id: 1, weight: 2}, text: 'it\'s \x41'})",
          R"({things_type: [Note, Entry], things: ["n", {id: 1, weight: 2}]})",
          R"(/* a */ {inner: {name: "deep", n: 3}, named: null} // b)",
      }) {
    flatbuffers::Parser parser;
    parser.opts.lang_to_generate = flatbuffers::IDLOptions::kBinary;
    ASSERT_TRUE(parser.Parse(kTypes) && parser.Parse(text)) << text << parser.error_;
    const Bytes bytes(parser.builder_.GetBufferPointer(), parser.builder_.GetSize());
    std::string expected = Must(Record::Copy(schema, bytes)).ToJson();
    std::ranges::replace(expected, '"', '\'');
    EXPECT_EQ(Json(text, {.schema = schema}), expected) << text;
  }
}

}  // namespace
}  // namespace dquob::text_test
