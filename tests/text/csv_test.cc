#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "tests/text/support.h"

namespace dquob::text_test {
namespace {

using testing::HasSubstr;

TEST(CsvLayout, EveryWayOfSavingATableReadsTheSame) {
  for (const char* text : {
           "site,ppb\nRome,1.5\nOslo,20.25\n",
           "site,ppb\r\nRome,1.5\r\n\r\nOslo,20.25\r\n,\r\n\x1a",
           "site,ppb\rRome,1.5\rOslo,20.25",
           "site;ppb\nRome;1,5\nOslo;20,25\n",
           "site\tppb\nRome\t1,5\nOslo\t2,025e1\n",
           "site|ppb\nRome|1.5\nOslo|20.25\n",
           "  site   ppb\n  Rome   1.5\n  Oslo\t20.25 \n",
           " site , ppb \n Rome , 1.5\n \"Oslo\" ,\u00A020.25\n   \n",
           "\"site\",\"ppb\"\n\"Rome\",\"1.5\"\n\"\",\"\"\n\"Oslo\",\"20.25\"\n",
           "site,ppb,\nRome,1.5,\nOslo,20.25\n",
           "site,ppb\nRome,1.5,\nOslo,20.25,\n",
           "sep=;\nsite;ppb\nRome;1.5\nOslo;20.25\n",
           "Readings,\nExported 2024-05-01,\n\nsite,ppb\nRome,1.5\nOslo,20.25\n",
           "Report, 2024\nBy me, today\nsite;ppb\nRome;1,5\nOslo;20,25\n",
           "Station,42\n\nsite,ppb\nRome,1.5\nOslo,20.25\n",
           "# a note, with a comma\nsite,ppb\nRome,1.5\n# another\nOslo,20.25\n",
           "# readings\n# site ppb\nRome 1.5\nOslo 20.25\n",
           "#site,ppb\nRome,1.5\nOslo,20.25\n",
           "site,ppb\n,(ppb)\nRome,1.5\nOslo,20.25\n",
           "site,ppb\nRome,1.5\n\xEF\xBB\xBFsite,ppb\nOslo,20.25\n",
           "site,ppb\nRome,1.5\nsite,ppb\nOslo,20.25\nsite,ppb\n",
           "```csv\nsite,ppb\nRome,1.5\nOslo,20.25\n```\n",
       }) {
    EXPECT_EQ(Read("in", text).text, "{'site':'Rome','ppb':1.5}\n{'site':'Oslo','ppb':20.25}")
        << text;
  }
}

TEST(CsvLayout, OneColumnIsNotSplit) {
  EXPECT_EQ(Csv("full name\nAda King\n"), "{'full name':'Ada King'}");
  EXPECT_EQ(Csv("ppb\n1,5\n2,25\n"), "{'ppb':1.5}\n{'ppb':2.25}");
  EXPECT_EQ(Read("in", "event time\n2024-05-01 13:00\n").text,
            "{'event time':'2024-05-01T13:00:00Z'}");
  EXPECT_EQ(Csv("a || b\nx\ny\n"), "{'a || b':'x'}\n{'a || b':'y'}");
}

TEST(CsvLayout, CellsThatLookLikeSyntaxAreData) {
  EXPECT_EQ(Csv("id,tags\n1,a;b\n"), "{'id':1,'tags':'a;b'}");
  EXPECT_EQ(Csv("colour,n\n#f00,1\n"), "{'colour':'#f00','n':1}");
  EXPECT_EQ(Csv("#,n\n1,2\n"), "{'#':1,'n':2}");
  EXPECT_EQ(Csv("a,b\n5\" pipe,\"Heroes\" (live)\n"),
            R"({'a':'5\' pipe','b':'\'Heroes\' (live)'})");
  EXPECT_EQ(Csv("a,b\na,b\n"), "{'a':'a','b':'b'}");
}

TEST(CsvLayout, DataOnTheFirstLineIsKept) {
  const Reading reading = Read("in.csv", "x,1.5\ny,2.5\n");
  EXPECT_EQ(reading.text, "{'column1':'x','column2':1.5}\n{'column1':'y','column2':2.5}");
  EXPECT_THAT(reading.warnings, HasSubstr("--header 1"));
  EXPECT_EQ(Csv("land,2019,2020\nNO,5,6\n"), "{'land':'NO','2019':5,'2020':6}");
}

TEST(CsvLayout, FlagsOverrideDetection) {
  EXPECT_EQ(Csv("x,1\ny,2\n", WithFlag("header", "1")), "{'x':'y','1':2}");
  EXPECT_EQ(Csv("a,b\nc,d\ne,f\n", WithFlag("header", "2")), "{'c':'e','d':'f'}");
  EXPECT_EQ(Csv("a,b\n", WithFlag("header", "none")), "{'column1':'a','column2':'b'}");
  EXPECT_THAT(Csv("a,b\n", WithFlag("header", "7")), HasSubstr("no header on the line"));
  EXPECT_EQ(Csv("a:b\n1:x,y\n", WithFlag("delimiter", ":")), "{'a':1,'b':'x,y'}");
}

TEST(CsvLayout, EveryColumnGetsItsOwnName) {
  EXPECT_EQ(Csv(",a,a,a_2\n0,1,2,3\n"), "{'column1':0,'a':1,'a_3':2,'a_2':3}");
}

TEST(CsvLayout, FaultsGiveTheirLine) {
  EXPECT_THAT(Csv("a,b\n1,2\n\"x\r\ny\",3\n4,5,6\n7,8\n"),
              HasSubstr("in.csv:5: this row has 3 cells"));
  EXPECT_THAT(Csv("a,b\r1,2\r3\r"), HasSubstr("in.csv:3: this row has 1 cell"));
  EXPECT_THAT(Csv("a,b\n1,2,3\n4,5,6\n"), HasSubstr("in.csv:2"));
  EXPECT_THAT(Csv("a,b,c\nx,y\nz,w\n"), HasSubstr("in.csv:2"));
  EXPECT_THAT(Csv("a,b\n1,2\n3,\"x\n4,5\n"), HasSubstr("in.csv:3: a quote is opened"));
  EXPECT_THAT(Csv("a,b\n1,2\n3,\"x\n4,\"y\"\n"), HasSubstr("in.csv:3: a quote is opened"));
}

TEST(CsvLayout, ATotalIsPointedOut) {
  EXPECT_THAT(Read("in.csv", "k,v\na,1\nb,2\nTotal,3\n").warnings,
              HasSubstr("in.csv:4: the last row"));
}

// The column holding `cells`, one a line, beside another that keeps empty rows from being skipped.
Reading Column(std::initializer_list<const char*> cells, const ReadOptions& options = {},
               const char* delimiter = ",") {
  std::string text = Cat("v", delimiter, "k\n");
  for (const char* cell : cells) text += Cat("\"", cell, "\"", delimiter, "k\n");
  Reading reading = Read("in.csv", text, options);
  const std::string types = Types(reading.schema);
  reading.text =
      Cat(types.substr(2, types.find(' ') - 2), " ",
          absl::StrReplaceAll(reading.text, {{"{'v':", ""}, {",'k':'k'}", ""}, {"\n", " "}}));
  return reading;
}

TEST(CsvInference, TheNarrowestTypeThatLosesNothing) {
  EXPECT_EQ(Column({"1", "-2", "+3"}).text, "long 1 -2 3");
  EXPECT_EQ(Column({"1", "2.5", "1e3", ".5", "-inf"}).text,
            "double 1.0 2.5 1000.0 0.5 '-Infinity'");
  EXPECT_EQ(Column({"1", "18446744073709551615"}).text, "ulong 1 18446744073709551615");
  EXPECT_EQ(Column({"0.5", "100000000000000000000000"}).text, "double 0.5 1e+23");
  EXPECT_EQ(Column({"TRUE", "false"}).text, "bool true false");
  EXPECT_EQ(Column({"0.5", "9007199254740993"}).text, "string '0.5' '9007199254740993'");
  EXPECT_EQ(Column({"-1", "18446744073709551615"}).text, "string '-1' '18446744073709551615'");
}

TEST(CsvInference, TheLastRowOfALongFileCounts) {
  std::string text = "a,b,c\n";
  for (int i = 0; i < 60'000; ++i) text += "1,2,3\n";
  const TempFile file("in.csv", text + "1.5,,x\n");
  EXPECT_EQ(Types((*RecordReader::Open(file.path(), {}))->schema()), "a:double b:long? c:string");
}

TEST(CsvInference, CodesStayText) {
  EXPECT_EQ(Column({"10001", "00501"}).text, "string '10001' '00501'");
  EXPECT_EQ(Column({"+4712345678"}).text, "string '+4712345678'");
  EXPECT_EQ(Column({"192.168.100.200"}).text, "string '192.168.100.200'");
  EXPECT_EQ(Column({"1.2.10", "0x1F"}).text, "string '1.2.10' '0x1F'");
}

TEST(CsvInference, MarkersAreNullOnlyOutsideText) {
  EXPECT_EQ(Column({"1", "NA", "N/A", "null", ""}).text, "long? 1 null null null null");
  EXPECT_EQ(Column({"NA", "NO"}).text, "string 'NA' 'NO'");
  EXPECT_EQ(Column({"NA", "NO"}, {.nulls = {"NA"}}).text, "string null 'NO'");
  EXPECT_EQ(Csv("v,w\n1,2\n-999,3\n", {.nulls = {"-999"}}), "{'v':1,'w':2}\n{'v':null,'w':3}");
  EXPECT_EQ(Csv("s,t\n\"\",\nx,y\n"), "{'s':'','t':null}\n{'s':'x','t':'y'}");
}

TEST(CsvInference, AStrayValueIsNamed) {
  const Reading reading = Column({"1", "2", "about 3"});
  ASSERT_EQ(reading.text_columns.size(), 1);
  EXPECT_EQ(reading.text_columns[0].name, "v");
  EXPECT_THAT(reading.text_columns[0].reason,
              AllOf(HasSubstr(":4:"), HasSubstr("'about 3'"), HasSubstr("--null")));
  EXPECT_THAT(Column({"$5.20"}).warnings, HasSubstr("has a unit"));
}

TEST(CsvInference, AWholeNumberInBracketsNeedsASchema) {
  EXPECT_THAT(Column({"1", "2", "(3)"}).warnings, AllOf(HasSubstr("'(3)'"), HasSubstr("--schema")));
  const ReadOptions numbers = WithSchema("table T { n: int; x: double; }");
  EXPECT_EQ(Csv("n;x\n(3);(1.234,5)\n4-;5-\n", numbers), "{'n':-3,'x':-1234.5}\n{'n':-4,'x':-5.0}");
  EXPECT_THAT(Csv("n,x\n1,1\n(1a1),1\n", numbers), HasSubstr("'(1a1)' is not an integer"));
}

TEST(CsvInference, LocalNumbers) {
  EXPECT_EQ(Column({"1,234.5", "1,000", "−2", "(3.5)", "4.5-", "１２"}).text,
            "double 1234.5 1000.0 -2.0 -3.5 -4.5 12.0");
  EXPECT_EQ(Column({"1.234,5", "1.000", "2\u00A0000,5"}, {}, ";").text,
            "double 1234.5 1000.0 2000.5");
  EXPECT_EQ(Column({"1,234"}, {}, ";").text, "double 1.234");
  EXPECT_EQ(Csv("a;b\n1.234;2,5\n"), "{'a':1234,'b':2.5}");
  EXPECT_THAT(Column({"1.5", "2,5"}, {}, ";").warnings, HasSubstr("mixes decimal marks"));
}

TEST(CsvInference, AnAmbiguousMarkNamesItsFlag) {
  EXPECT_EQ(Column({"1,234"}, {}, "\t").text, "string '1,234'");
  EXPECT_THAT(Column({"1,234"}, {}, "\t").warnings, HasSubstr("--decimal"));
  EXPECT_THAT(Column({"1.234"}, {}, ";").warnings, HasSubstr("--decimal"));
  EXPECT_EQ(Column({"1,234"}, WithFlag("decimal", "point"), "\t").text, "long 1234");
  EXPECT_EQ(Column({"1,234"}, WithFlag("decimal", "comma"), "\t").text, "double 1.234");
}

TEST(CsvInference, DateSpellings) {
  for (const char* date :
       {"2024-01-31 13:05", "2024-01-31T18:35:00+05:30", "2024/01/31 13:05:00", "2024.01.31 13:05",
        "31.01.2024 13:05", "1/31/24 1:05 PM", "31-Jan-24 13:05", "January 31, 2024, 1:05pm",
        "Wed, 31 Jan 2024 13:05:00 GMT"}) {
    EXPECT_EQ(Column({date}).text, "time '2024-01-31T13:05:00Z'") << date;
  }
  EXPECT_EQ(Column({"1/31/2024 12:00 AM"}).text, "time '2024-01-31T00:00:00Z'");
  EXPECT_EQ(Column({"2024-02-30"}).text, "string '2024-02-30'");
}

TEST(CsvInference, DayAndMonthAreNeverGuessed) {
  const Reading unclear = Column({"01/02/2024", "03/04/2024"});
  EXPECT_EQ(unclear.text, "string '01/02/2024' '03/04/2024'");
  ASSERT_EQ(unclear.text_columns.size(), 1);
  EXPECT_THAT(unclear.text_columns[0].reason,
              AllOf(HasSubstr("ambiguous"), HasSubstr("--date-order")));
  EXPECT_THAT(Column({"13/01/2024", "01/13/2024"}).warnings, HasSubstr("ambiguous"));

  EXPECT_EQ(Column({"01/02/2024"}, WithFlag("date-order", "mdy")).text,
            "time '2024-01-02T00:00:00Z'");
  EXPECT_EQ(Column({"01/02/2024", "13/02/2024"}).text,
            "time '2024-02-01T00:00:00Z' '2024-02-13T00:00:00Z'");
  EXPECT_THAT(Csv("t,u\n01/02/2024,01/31/2024\n"), HasSubstr("'t':'2024-01-02T"));
}

constexpr const char* kFlight = R"(
    attribute "timestamp";
    enum Region: byte { EU, NA }
    struct Point { x: float; y: float; }
    table T { dep_delay: byte; seats: int = null; region: Region; at: long = null (timestamp);
              code: string; pos: Point; legs: [int]; })";

TEST(CsvWithSchema, NamesAreMatchedLoosely) {
  EXPECT_EQ(
      Csv("Report\n\nCODE; Dep Delay ;Region;at\n007;-1,0;NA;31.01.2024\n", WithSchema(kFlight)),
      "{'dep_delay':-1,'seats':null,'region':'NA','at':'2024-01-31T00:00:00Z','code':'007',"
      "'pos':null,'legs':null}");
}

TEST(CsvWithSchema, NestedFieldsComeFromDotsOrJson) {
  EXPECT_THAT(Csv("pos.x;legs;pos.y\n1,5;[1,2];2\n;[];\n", WithSchema(kFlight)),
              AllOf(HasSubstr("'pos':{'x':1.5,'y':2.0},'legs':[1,2]}"),
                    HasSubstr("'pos':null,'legs':[]}")));
}

TEST(CsvWithSchema, RowsWithNoHeaderFillTheFieldsInOrder) {
  EXPECT_EQ(Csv("1,x\n", WithSchema("table T { a: int; b: string; }")), "{'a':1,'b':'x'}");
  EXPECT_THAT(Csv("1,2,3\n", WithSchema("table T { a: int; }")), HasSubstr("there is no header"));
}

TEST(CsvWithSchema, NothingIsSilentlyMisread) {
  const ReadOptions flight = WithSchema(kFlight);
  EXPECT_THAT(Csv("dep_delay,seats\n,1\n", flight),
              HasSubstr("in.csv:2: column 'dep_delay': the field cannot be NULL"));
  EXPECT_THAT(Csv("dep_delay\n128\n", flight), HasSubstr("'128' is out of range for byte"));
  EXPECT_THAT(Csv("seats\n1.5\n", flight), HasSubstr("'1.5' is not an integer"));
  EXPECT_THAT(Csv("region\nEV\n", flight), HasSubstr("no value 'EV'"));
  EXPECT_THAT(Csv("at\n01/02/2024\n", flight), HasSubstr("ambiguous"));
  EXPECT_THAT(Csv("seats,Seats\n1,2\n", flight), HasSubstr("two columns"));
  EXPECT_THAT(Csv("code,seatz\nx,1\n", flight),
              HasSubstr("no field 'seatz'; did you mean 'seats'?"));
  EXPECT_THAT(Csv("code,seatz\nx,1\n", WithFlag("extra-fields", "ignore", flight)),
              HasSubstr("'code':'x'"));
  EXPECT_THAT(Read("in.csv", "code\nx\n", flight).warnings,
              HasSubstr("no column gives 'dep_delay', 'region'"));
  EXPECT_THAT(Csv("a\n1\n", WithSchema("table T { a: int; s: string (required); }")),
              HasSubstr("required field 's'"));
}

}  // namespace
}  // namespace dquob::text_test
