// Tables as instruments, loggers and solvers write them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "tests/support/status_matchers.h"
#include "tests/text/support.h"

namespace dquob::text_test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kTwoRows = "{'n':1,'flow':2.5}\n{'n':2,'flow':30.0}";

TEST(RealTables, WhatSurroundsTheRowsIsLeftOut) {
  for (const char* text : {
           "% pump 4\n%\n% n flow\n1 2.5\n% paused\n2 30\n",
           "% n  flow\n1 2.5\n2 30\n",
           "%% run\n%n,flow\n1,2.5\n2,30\n",
           "#n flow\n#- l/s\n1 2.5\n2 30\n",
           "n,flow\ncount,litres\n,Mean\n1,2.5\n2,30\n",
           "LOG,pump,v2,88\nn,flow\nRN,litres\n1,2.5\n2,30\n",
           "n    flow\n---  ----\n1    2.5\n2    30\n",
           "n,flow\n1,2.5\n2,30\n\nflow: at the outlet\n\nChecked, signed, filed\n",
           "n,flow\n1,2.5\n2,30\n,\nSource: the pump,\nBy hand,\nNot checked,\n",
           "n flow\n1 2.5\n2 30\n\nend of the run\n",
           "n flow\n1 0.25D+01\n2 3.0d1\n",
           "n;flow\n1;0,25D+01\n2;3D+1\n",
       }) {
    EXPECT_EQ(Read("in", text).text, kTwoRows) << text;
  }
}

TEST(RealTables, EachLineThatIsSkippedByAGuessIsNamed) {
  EXPECT_THAT(
      Read("in", "n,flow\ncount,litres\n,Mean\n1,2.5\n2,30\n\nThe end\n").warnings,
      AllOf(HasSubstr("in:2: this line is skipped"), HasSubstr("in:3: this line is skipped"),
            HasSubstr("in:7: this line and those below it")));
}

TEST(RealTables, RowsThatMerelyLookOddAreKept) {
  EXPECT_EQ(Csv("n,v\nERR,ERR\n1,2\n3,4\n"),
            "{'n':'ERR','v':'ERR'}\n{'n':'1','v':'2'}\n{'n':'3','v':'4'}");
  EXPECT_THAT(Csv("k,a,b\nx,low,high\ny,1,2\nz,3,4\n"), HasSubstr("{'k':'x','a':'low'"));
  EXPECT_THAT(Csv("n,a,b\n,low,high\n1,1,2\n2,3,4\n"), HasSubstr("'a':'low'"));
  EXPECT_EQ(Csv("%CPU,%MEM\n1,2\n"), "{'%CPU':1,'%MEM':2}");
  EXPECT_EQ(Csv("% done,n\n1,2\n"), "{'% done':1,'n':2}");
  EXPECT_EQ(Csv("code\n1D2\n3d4\n"), "{'code':'1D2'}\n{'code':'3d4'}");

  const Reading lone = Read("in.csv", "k,v\na,1\nb,2\n,\nc,\n");
  EXPECT_THAT(lone.text, HasSubstr("{'k':'c','v':null}"));
  EXPECT_THAT(lone.warnings, HasSubstr("in.csv:5: this line may be a note"));
}

TEST(RealTables, ARowWithADashIsNoLineOfUnits) {
  EXPECT_THAT(Csv("size,price\nL,-\nS,3\nM,4\n"), HasSubstr("{'size':'L'"));
}

TEST(RealTables, ADoubtBetweenTwoCommentsIsTold) {
  EXPECT_THAT(Read("in", "# t x y\n# solver version two\n1 2 3\n4 5 6\n").warnings,
              HasSubstr("give --header 1"));
}

TEST(RealTables, FortranMayLeaveOutTheZero) { EXPECT_EQ(Csv("x\n.5D0\n"), "{'x':0.5}"); }

// What a pipe gives for `first`, and then for `later`, which comes when the reader has to wait.
std::string AfterAPause(std::string_view first, std::string_view later) {
  Pipe pipe;
  pipe.Write(first);
  bool is_open = true;
  const auto go_on = [&] {
    if (std::exchange(is_open, false)) {
      pipe.Write(later);
      pipe.Close();
    }
    return true;
  };
  const std::unique_ptr<RecordReader> reader = Must(pipe.Open({}, go_on));
  const std::string one = NextText(*reader);
  return Cat(one, " ", NextText(*reader));
}

TEST(RealTables, APauseInAPipeChangesNoValue) {
  EXPECT_EQ(AfterAPause("t,u\ns,V\n", "1,9.5\n2,10.5\n"), "{'t':1,'u':9.5} {'t':2,'u':10.5}");
  EXPECT_THAT(AfterAPause("a;b\n1;950\n", "2;1.000\n"), HasSubstr("'1.000' is ambiguous"));
  EXPECT_THAT(AfterAPause("a\n2024-01-02\n", "2024-01-03 10:00\n"), HasSubstr("has a time of day"));
}

TEST(RealTables, DataIsNeverTakenForNotes) {
  EXPECT_THAT(Csv("n,v\n1,2\n3,4\n\nSecond run\n5,6\n"),
              AllOf(HasSubstr("in.csv:6: this line looks like data"), HasSubstr("--lines")));
  EXPECT_THAT(Csv("n,v,w\n1,2,3\n4,5,6\n\n7,8\n"), HasSubstr("in.csv:5: this row has 2 cells"));
  EXPECT_THAT(Csv("k,v\na,1\nb,2\nc\n"), HasSubstr("in.csv:4: this row has 1 cell"));
}

TEST(RealTables, AFirstRowWithGapsIsNoHeader) {
  EXPECT_EQ(Csv("ash,NA\nelm,4\n"),
            "{'column1':'ash','column2':null}\n{'column1':'elm','column2':4}");
  for (const char* text : {"ash,,\nelm,4,5\n", "ash,1,late\nelm,4,5\n"}) {
    EXPECT_THAT(Read("in.csv", text).warnings, HasSubstr("--header none")) << text;
  }
  EXPECT_THAT(Read("in.csv", ",a\n0,1\n").warnings, IsEmpty());
}

TEST(RealTables, NamesAboveBlankColumnsMayHoldSpaces) {
  EXPECT_EQ(Csv("Load (kN)  Peak strain\n1 2\n3 4\n"),
            "{'Load (kN)':1,'Peak strain':2}\n{'Load (kN)':3,'Peak strain':4}");
  EXPECT_THAT(Csv("t [s] x [m]\n1 2\n3 4\n"), HasSubstr("{'t [s]':1,'x [m]':2}"));
  EXPECT_THAT(Read("in", "# t (s)  x (m)\n1 2\n").text, HasSubstr("{'t (s)':1,'x (m)':2}"));
  EXPECT_THAT(Read("in.csv", "the load the strain\n1 2\n3 4\n").warnings,
              HasSubstr("--delimiter space"));
}

TEST(RealTables, APreambleMayStandOverATableWithNoNames) {
  const Reading reading =
      Read("in.csv", "SITE,Quay\nNOTE,a,b,c,d\n1,2,3\n4,5,6\n", WithFlag("header", "none"));
  EXPECT_EQ(reading.text,
            "{'column1':1,'column2':2,'column3':3}\n{'column1':4,'column2':5,'column3':6}");
  EXPECT_THAT(reading.warnings, HasSubstr("in.csv:3: the lines above"));
  EXPECT_THAT(Csv("0,1\n1,2,3\n4,5,6\n", WithFlag("header", "none")),
              HasSubstr("in.csv:1: this row"));
}

TEST(RealTables, LinesSayWhereTheDataIs) {
  const std::string text = "n,flow\nmin,9\n1,2.5\n2,30\nmean,16.25\n\"open\n";
  EXPECT_EQ(Csv(text, WithFlag("lines", "3-4")), kTwoRows);
  EXPECT_EQ(Csv(text, WithFlag("lines", "3-4", WithFlag("header", "1"))), kTwoRows);
  EXPECT_EQ(Csv(text, WithFlag("lines", "4-4", WithFlag("header", "none"))),
            "{'column1':2,'column2':30}");
  EXPECT_EQ(Csv("SITE,a,b\n1,2\n3,4\n", WithFlag("lines", "2")),
            "{'column1':1,'column2':2}\n{'column1':3,'column2':4}");
  EXPECT_EQ(Csv("a,b\nc,d\n", WithFlag("lines", "1-1")), "{'column1':'a','column2':'b'}");
  EXPECT_THAT(Csv("n,v\ns,m\n1,2\n3,4\n", WithFlag("lines", "2-")), HasSubstr("{'n':'s','v':'m'}"));
  EXPECT_THAT(Csv("n,v\n1,2\n", WithFlag("lines", "9")), HasSubstr("ends before line 9"));
  EXPECT_EQ(Csv("#f00,1\nblue,2\n", WithFlag("lines", "1")),
            "{'column1':'#f00','column2':1}\n{'column1':'blue','column2':2}");
  EXPECT_THAT(Csv(text, WithFlag("lines", "1", WithFlag("header", "1"))),
              HasSubstr("must be above"));
}

TEST(RealTables, LinesMayLieFarBelowTheHeader) {
  std::string text = "n,twice\n";
  for (int n = 2; n <= 50'000; ++n) text += Cat(n, ",", 2 * n, "\n");
  EXPECT_EQ(Csv(text, WithFlag("lines", "40000-40001")),
            "{'n':40000,'twice':80000}\n{'n':40001,'twice':80002}");
}

TEST(RealTables, TheCommentMarkCanBeGiven) {
  EXPECT_EQ(Csv("// a, b\nk,v\n//x,1\ny,2\n", WithFlag("comment", "//")), "{'k':'y','v':2}");
  EXPECT_EQ(Csv("REM n,flow\n1,2.5\nREM 7,7\n2,30\n", WithFlag("comment", "REM")), kTwoRows);
  EXPECT_EQ(Csv("#id,v\n# 1,2\n", WithFlag("comment", "none")), "{'#id':'# 1','v':2}");
}

TEST(RealTables, BackslashesEscapeOnlyWhenAskedTo) {
  for (const char* row : {R"(1,"a \"b\" c")", R"(1,"5\"","x")", R"(1,"5\"")"}) {
    EXPECT_THAT(Csv(Cat("n,s\n", row, "\n")), AllOf(HasSubstr("in.csv:2"), HasSubstr("--escape")));
  }
  EXPECT_EQ(Csv("n,s\n1,\"C:\\dir\\\"\n"), R"({'n':1,'s':'C:\\dir\\'})");
  const ReadOptions escape = WithFlag("escape", "backslash");
  EXPECT_EQ(Csv(R"(n,s
1,"a \"b\" ""c"" \\"
2,x\,y\
z
3,C:\dir
)",
                escape),
            R"({'n':1,'s':'a \'b\' \'c\' \\'}
{'n':2,'s':'x,y\nz'}
{'n':3,'s':'C:\\dir'})");
  EXPECT_THAT(Csv("n,s\n1,x\\\ny\n2\n", escape), HasSubstr("in.csv:4"));
}

TEST(RealTables, AnotherColumnsMarkNeverScalesANumberSilently) {
  const std::string tabs = "len\tids\n2.500\t4,7\n";
  EXPECT_THAT(Csv(tabs), AllOf(HasSubstr("fault: in.csv:2: '2.500'"), HasSubstr("--decimal")));
  EXPECT_THAT(Csv(tabs, WithSchema("table T { len: double; ids: string; }")),
              HasSubstr("--decimal"));
  EXPECT_EQ(Csv(tabs, WithFlag("decimal", "point")), "{'len':2.5,'ids':'4,7'}");
  EXPECT_EQ(Csv(tabs, WithFlag("decimal", "comma")), "{'len':2500,'ids':4.7}");
  EXPECT_EQ(Csv(tabs, WithFlag("type", "len:string")), "{'len':'2.500','ids':4.7}");
  EXPECT_EQ(Csv("a;b\n2.500E+00;4,7\n"), "{'a':2.5,'b':4.7}");
  for (const char* text : {"a;b\n2.500;4,7\n", "a\tb\n2.500\t1.004,7\n", "a\tb\n2,500\t4.7\n"}) {
    const Reading reading = Read("in.csv", text);
    EXPECT_THAT(reading.text, HasSubstr("{'a':2500,"));
    EXPECT_THAT(reading.warnings, HasSubstr("is read as thousands"));
  }
}

TEST(RealTables, LeadingZerosMakeCodesExceptInThePartsOfADate) {
  const Reading reading = Read("in.csv", "Month,hh,zone\n01,00,07\n12,09,12\n");
  EXPECT_EQ(reading.text, "{'Month':1,'hh':0,'zone':'07'}\n{'Month':12,'hh':9,'zone':'12'}");
  EXPECT_THAT(reading.warnings, IsEmpty());
  ASSERT_EQ(reading.text_columns.size(), 1);
  EXPECT_THAT(reading.text_columns[0].reason,
              AllOf(HasSubstr("'07' has a leading zero"), HasSubstr("--type NAME=zone:long")));
  // As text, these would be out of order.
  for (const char* text : {"v\n10\n100\n07\n", "v\n-01.5\n-02.5\n"}) {
    EXPECT_THAT(Read("in.csv", text).warnings, HasSubstr("leading zero")) << text;
  }
}

TEST(RealTables, ShortYearsAreReadInTheOrderGiven) {
  for (const char* date : {"19/03/07", "19-03-07", "19.03.07", "19.03.07 00:00", "19-Mar-07"}) {
    const std::string text = Cat("t\n", date, "\n");
    EXPECT_EQ(Csv(text, WithFlag("date-order", "ymd")), "{'t':'2019-03-07T00:00:00Z'}");
    EXPECT_EQ(Csv(text, WithFlag("date-order", "dmy")), "{'t':'2007-03-19T00:00:00Z'}");
    EXPECT_EQ(Json(Cat("{\"t\":\"", date, "\"}"), WithFlag("date-order", "ymd")),
              "{'t':'2019-03-07T00:00:00Z'}");
  }
  EXPECT_EQ(Csv("t\n19/03/2007\n", WithFlag("date-order", "ymd")), "{'t':'19/03/2007'}");
}

TEST(RealTables, AShortYearThatMayComeFirstIsNotTakenForADay) {
  for (const char* dates : {"19/03/07\n19/03/08", "19/03/07 10:00\n19/03/07 11:00",
                            "19/11/01\n19/12/01\n20/01/01\n20/02/01"}) {
    EXPECT_THAT(Csv(Cat("t\n", dates, "\n")),
                AllOf(HasSubstr("fault: in.csv:2"), HasSubstr("--date-order")));
  }
  EXPECT_THAT(Json(R"({"t":"19/03/07"})"), HasSubstr("fault: in.json:1: the date '19/03/07'"));
  for (const char* dates : {"98/03/07", "01/02/03", "22.04.01\n24.04.02"}) {
    const Reading reading = Read("in.csv", Cat("t\n", dates, "\n"));
    EXPECT_EQ(Types(reading.schema), "t:string") << dates;
    EXPECT_THAT(reading.warnings, HasSubstr("--date-order")) << dates;
  }
  EXPECT_THAT(Json(R"({"t":"19/03/07"})", WithSchema(R"(attribute "timestamp";
                                                        table T { t: long (timestamp); })")),
              HasSubstr("ambiguous"));

  const Reading days = Read("in.csv", "t\n31/03/07\n01/04/07\n");
  EXPECT_EQ(days.text, "{'t':'2007-03-31T00:00:00Z'}\n{'t':'2007-04-01T00:00:00Z'}");
  for (const char* doubtful : {"21/12/31\n22/12/31\n", "24/02/01\n24/03/01\n",
                               "19/03/01\n24/07/01\n", "24/02/15\n24/03/15\n"}) {
    EXPECT_THAT(Csv(Cat("t\n", doubtful)), HasSubstr("give --date-order")) << doubtful;
  }
  EXPECT_THAT(days.warnings, HasSubstr("--date-order ymd"));
  EXPECT_THAT(Csv("t,u\n19/03/07,25/12/2006\n"), HasSubstr("'t':'2007-03-19T"));
}

}  // namespace
}  // namespace dquob::text_test
