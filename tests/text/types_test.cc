// Columns whose type is given with --type, or is never seen.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <utility>

#include "schemas/common_type.h"
#include "schemas/compatible.h"
#include "tests/support/status_matchers.h"
#include "tests/text/support.h"

namespace dquob::text_test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::chrono::hours kForever{1};

TEST(GivenType, SettlesOneCsvColumn) {
  ReadOptions options;
  for (const char* type : {"Deg:short", "id:string", "a:b:float", "t:timestamp", "gap:bool"}) {
    options = WithFlag("type", type, options);
  }
  const Reading reading = Read("in.csv", "deg,id,a:b,t,gap,n\n045,12,0.1,1970-01-05,,1\n", options);
  EXPECT_EQ(Types(reading.schema), "deg:short id:string a:b:float t:time gap:bool? n:long");
  EXPECT_EQ(reading.text,
            "{'deg':45,'id':'12','a:b':0.1,'t':'1970-01-05T00:00:00Z','gap':null,'n':1}");
  EXPECT_THAT(Csv("v\n1\n2.5\n", WithFlag("type", "v:long")),
              HasSubstr("in.csv:3: column 'v': '2.5' is not an integer"));
}

TEST(GivenType, SettlesOneJsonFieldAtAnyDepth) {
  ReadOptions options;
  for (const char* type : {"p.x:double", "l.k:ubyte", "a.b:long", "v:[float]", "o:string"}) {
    options = WithFlag("type", type, options);
  }
  EXPECT_EQ(Json(R"({"p":{"x":1},"l":[[{"k":"07"}]],"a.b":"007","v":[1],"o":{"z":1}})", options),
            R"({'p':{'x':1.0},'l':[{'value':[{'k':7}]}],'a.b':7,'v':[1.0],'o':'{\'z\':1}'})");
}

TEST(GivenType, MistakesAreNamed) {
  EXPECT_THAT(Csv("volts\n1\n", WithFlag("type", "volt:long")), HasSubstr("did you mean 'volts'"));
  EXPECT_THAT(Json(R"({"volts":1})", WithFlag("type", "volt:long")),
              HasSubstr("did you mean 'volts'"));
  EXPECT_THAT(Json(R"({"v":1})", WithFlag("type", "v.x:long")),
              HasSubstr("'v' is not read as an object"));
  EXPECT_THAT(Csv("v\n1\n", WithFlag("type", "v:long", WithSchema("table T { v: int; }"))),
              HasSubstr("not both"));
  ReadOptions options = WithFlag("type", "v:long");
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_TRUE(FailsWith(SetReadOption("type", "v:int", options), kInvalid, "twice"));
  EXPECT_TRUE(FailsWith(SetReadOption("type", "w:real", options), kInvalid, "double, string"));
}

TEST(GivenType, APipeNeedNotWaitForItsColumn) {
  for (const auto& [first, later] : {std::pair{"n,v\n1,\n", "2,x\n3,\n"},
                                     {"{\"n\":1,\"v\":null}", "{\"n\":2,\"v\":\"x\"}"},
                                     {"{\"n\":1}", "{\"n\":2,\"v\":\"x\"}"}}) {
    Pipe pipe;
    pipe.Write(first);
    const auto reader = Must(pipe.Open(WithFlag("type", "v:string", {.type_patience = kForever})));
    EXPECT_EQ(NextText(*reader), "{'n':1,'v':null}");
    pipe.Write(later);
    EXPECT_EQ(NextText(*reader), "{'n':2,'v':'x'}");
  }
}

TEST(GivenType, IsNotOfferedForAColumnThatHasIt) {
  for (const char* text : {"v\n1\nx\n", "{\"v\":1}{\"v\":\"x\"}"}) {
    Pipe pipe;
    pipe.Write(text);
    const auto reader = Must(pipe.Open(WithFlag("type", "v:long")));
    EXPECT_EQ(NextText(*reader), "{'v':1}");
    EXPECT_THAT(NextText(*reader), AllOf(HasSubstr("not an integer"), Not(HasSubstr("--type"))));
  }
}

TEST(UnseenType, APipeWaitsForTheFirstValue) {
  struct Case {
    const char* first;
    const char* later;
    const char* types;
  };
  for (const Case& test : {Case{"n,v\n1,\n", "2,9\n", "n:long? v:long?"},
                           {"n,v\n1,\n", "2,x\n", "n:long? v:string"},
                           {"n,v\n1,\n", "2,2024-05-01 10:00\n", "n:long? v:time?"},
                           {"{\"n\":1,\"v\":null}", "{\"v\":true}", "n:long? v:bool?"},
                           {"{\"n\":1,\"v\":[]}", "{\"v\":[9]}", "n:long? v:[long]"}}) {
    Pipe pipe;
    pipe.Write(test.first);
    std::string later = test.later;
    const auto reader = Must(pipe.Open({.type_patience = kForever}, [&] {
      pipe.Write(std::exchange(later, ""));
      return true;
    }));
    EXPECT_EQ(Types(reader->schema()), test.types);
    EXPECT_THAT(NextText(*reader), HasSubstr("{'n':1,"));
  }
}

TEST(UnseenType, TheWaitCanBeCancelled) {
  Pipe pipe;
  pipe.Write("n,v\n1,\n");
  EXPECT_TRUE(FailsWith(pipe.Open({.type_patience = kForever}), absl::StatusCode::kCancelled));
}

TEST(UnseenType, AfterTheWaitNumbersFitAndTextIsAFault) {
  for (const auto& [first, later] :
       {std::pair{"n,v\n1,\n", "2,9\n3,x\n"},
        {"{\"n\":1,\"v\":null}", "{\"n\":2,\"v\":9}{\"n\":3,\"v\":\"x\"}"}}) {
    Pipe pipe;
    pipe.Write(first);
    std::string warnings;
    const auto reader = Must(pipe.Open(
        {.type_patience = {}, .on_warning = [&](const std::string& text) { warnings += text; }}));
    EXPECT_THAT(warnings, HasSubstr("--type NAME=v:TYPE"));
    EXPECT_EQ(NextText(*reader), "{'n':1,'v':null}");
    pipe.Write(later);
    EXPECT_EQ(NextText(*reader), "{'n':2,'v':9.0}");
    EXPECT_THAT(NextText(*reader), AllOf(HasSubstr("fault"), HasSubstr("--type NAME=v:TYPE")));
  }
}

TEST(UnseenType, ANestedFieldIsNamedAsTheFlagSpellsIt) {
  Pipe pipe;
  pipe.Write(R"({"a":[[{"b":1}]]})");
  const auto reader = Must(pipe.Open());
  EXPECT_THAT(NextText(*reader), HasSubstr("'b':1"));
  pipe.Write(R"({"a":[[{"b":1.5}]]})");
  EXPECT_THAT(NextText(*reader), HasSubstr("--type NAME=a.b:TYPE"));
}

TEST(UnseenType, AColumnThatEndsWithNoValueHasNone) {
  const Reading reading = Read("in.csv", "n,v\n1,\n2,\" \"\n");
  EXPECT_EQ(Types(reading.schema), "n:long v:dquob.Untyped");
  EXPECT_EQ(reading.text, "{'n':1,'v':null}\n{'n':2,'v':null}");

  Pipe pipe;
  pipe.Write("n,v\n");
  pipe.Close();
  const auto reader = Must(pipe.Open({.type_patience = kForever}));
  EXPECT_EQ(Types(reader->schema()), "n:dquob.Untyped v:dquob.Untyped");
  EXPECT_EQ(NextText(*reader), "end");
}

TEST(UnseenType, ItsProducerCountsAsLackingTheColumn) {
  const Schema empty = Read("in.csv", "n,v\n1,\n").schema;
  const Schema numbers = Read("in.csv", "n,v\n1,2\n").schema;
  const Schema text = Read("in.csv", "n,v\n1,x\n").schema;
  EXPECT_EQ(Types(Must(CommonType(empty, numbers))), "n:long v:long?");
  EXPECT_EQ(Types(Must(CommonType(numbers, empty))), "n:long v:long?");
  EXPECT_EQ(Types(Must(CommonType(empty, text))), "n:long v:string");
  EXPECT_OK(CheckFeeds(empty, text));
  // The one would read a NULL as 0, and the other a value as NULL.
  EXPECT_FALSE(CheckFeeds(empty, numbers).ok());
  EXPECT_FALSE(CheckFeeds(text, empty).ok());
  EXPECT_FALSE(CheckExtends(empty, text).ok());
}

}  // namespace
}  // namespace dquob::text_test
