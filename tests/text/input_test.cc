#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/support/status_matchers.h"
#include "tests/text/support.h"

namespace dquob::text_test {
namespace {

using testing::HasSubstr;

TEST(Input, ContentDecidesTheFormat) {
  for (const char* name : {"in", "in.txt", "in.csv"}) {
    EXPECT_EQ(Read(name, "a\n1\n").text, "{'a':1}");
    EXPECT_EQ(Read(name, " \n{\"a\":1}").text, "{'a':1}");
    EXPECT_EQ(Read(name, "[ {\"a\":1} ]").text, "{'a':1}");
    EXPECT_EQ(Read(name, "[ms]\n1\n").text, "{'[ms]':1}");
  }
  EXPECT_EQ(Read("in", "{a}\n1\n", WithFlag("input-format", "csv")).text, "{'{a}':1}");
}

TEST(Input, OtherFormatsAreNamed) {
  EXPECT_THAT(Csv("PK\x03\x04rest"), HasSubstr("in.csv: this is a zip archive or a workbook"));
  EXPECT_THAT(Csv("\x28\xB5\x2F\xFD...."), HasSubstr("zstd"));
}

TEST(Input, MissingFilesAndFoldersAreRefused) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_TRUE(
      FailsWith(RecordReader::Open("no/such.csv", {}), kInvalid, "no/such.csv: cannot open"));
  EXPECT_TRUE(FailsWith(RecordReader::Open(".", {}), kInvalid, "folder"));
}

TEST(Input, AnEmptyFileNeedsASchema) {
  EXPECT_THAT(Csv(""), HasSubstr("empty"));
  EXPECT_EQ(Csv("", WithSchema("table T { a: int; }")), "");
}

TEST(Input, GzipMembersAreJoined) {
  EXPECT_EQ(Csv(Gzip("a\n1") + Gzip("") + Gzip("2\n3\n") + std::string(9, '\0')),
            "{'a':12}\n{'a':3}");
}

TEST(Input, GzipThatIsCutOrDamagedIsAFault) {
  std::string whole = Gzip("a\n1\n2\n");
  for (size_t size = 3; size < whole.size(); ++size) {
    EXPECT_THAT(Csv(whole.substr(0, size)), HasSubstr("truncated")) << size;
  }
  EXPECT_THAT(Csv(whole + "junk"), HasSubstr("damaged"));
  whole[whole.size() - 6] ^= 1;
  EXPECT_THAT(Csv(whole), HasSubstr("damaged"));
}

TEST(Input, EveryEncodingGivesTheSameText) {
  const std::string expected = "{'site':'Zürich €'}";
  EXPECT_EQ(Csv("\xEF\xBB\xBFsite\nZürich €\n"), expected);
  EXPECT_EQ(Csv("site\nZ\xFCrich \x80\n"), expected);
  for (const bool big : {false, true}) {
    EXPECT_EQ(Csv(Utf16(u"\uFEFFsite\r\nZürich €\r\n", big)), expected);
    EXPECT_EQ(Csv(Gzip(Utf16(u"site\nZürich €", big))), expected);
    EXPECT_EQ(Json(Utf16(u"{\"s\":\"𡇙\"}", big)), "{'s':'𡇙'}");
  }
}

TEST(Input, AnyEncodingOfIconvCanBeNamed) {
  EXPECT_EQ(Csv("s\n\xEF\xF0\xE8\xE2\xE5\xF2\n", WithFlag("encoding", "CP1251")), "{'s':'привет'}");
  EXPECT_EQ(Csv("s\n\x93\x8C\x8B\x9E\n", WithFlag("encoding", "shift_jis")), "{'s':'東京'}");
  // This one holds back each letter until it has seen the next.
  EXPECT_EQ(Csv("s\nHanoi", WithFlag("encoding", "cp1258")), "{'s':'Hanoi'}");
  EXPECT_THAT(Csv("s\nx\n\xFF\n", WithFlag("encoding", "shift_jis")),
              HasSubstr("in.csv:3: the text is not valid shift_jis"));
  EXPECT_EQ(Csv({"\xFF\xFE\0\0s\0\0\0\n\0\0\0\xFC\0\0\0", 16}), "{'s':'ü'}");
  ReadOptions options;
  EXPECT_FALSE(SetReadOption("encoding", "utf-16//ignore", options).ok());
}

TEST(Input, CharactersMayStraddleBlocks) {
  std::string text;
  std::u16string wide;
  for (int i = 0; i < 30'000; ++i) {
    text += "é€𡇙";
    wide += u"é€𡇙";
  }
  for (const std::string& start : {std::string("s\n"), std::string("s\r\n")}) {
    EXPECT_TRUE(Csv(start + text) == "{'s':'" + text + "'}");
  }
  EXPECT_TRUE(Csv(Utf16(u"\uFEFFs\n" + wide, true)) == "{'s':'" + text + "'}");
}

TEST(Input, DoubtfulEncodingsNameTheLineAndTheFlag) {
  for (const char* text : {"s\nü\n\xFC\n", "s\n\xFC\nü\n", "s\nx\n\xEF\xF0\xE8\xE2\xE5\xF2\n"}) {
    EXPECT_THAT(Csv(text), AllOf(HasSubstr("in.csv:3"), HasSubstr("--encoding")));
  }
  EXPECT_EQ(Csv("s\nü\n", WithFlag("encoding", "windows-1252")), "{'s':'Ã¼'}");
  EXPECT_THAT(Csv(Utf16(u"\uFEFFs\nx\n", false) + "y"), HasSubstr("middle of a character"));
}

TEST(Input, ARecordPastTheLimitNamesIt) {
  const std::string filler(600'000, 'x');
  const ReadOptions small = {.max_record_bytes = 100'000};
  EXPECT_THAT(Csv("a\n1\n\"" + filler, small), HasSubstr("limit of 100000 bytes"));
  EXPECT_THAT(Json("{\"a\":\"" + filler + "\"}", small), HasSubstr("limit of 100000 bytes"));
  EXPECT_EQ(Json("{\"a\":\"" + filler + "\"}"), "{'a':'" + filler + "'}");
}

TEST(Input, FilesFarLargerThanTheLimitAreStreamed) {
  std::string array = "[{\"a\":0}";
  for (int i = 0; i < 40'000; ++i) array += ",{\"a\":1}";
  const TempFile file("in.json", array + "]");
  const auto reader = Must(RecordReader::Open(file.path(), {.max_record_bytes = 100}));
  int count = 0;
  while (!Must(reader->Next()).empty()) ++count;
  EXPECT_EQ(count, 40'001);
}

TEST(Input, RewindStartsAgainAndWarnsOnce) {
  const TempFile file("in.csv.gz", Gzip("Title\n\na,b\n1,2\n\n3,4\n"));
  int warnings = 0;
  const auto reader = Must(
      RecordReader::Open(file.path(), {.on_warning = [&](const std::string&) { ++warnings; }}));
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(NextText(*reader), "{'a':1,'b':2}");
    EXPECT_EQ(NextText(*reader), "{'a':3,'b':4}");
    EXPECT_EQ(reader->Position(), file.path() + ":6");
    EXPECT_EQ(NextText(*reader), "end");
    ASSERT_OK(reader->Rewind());
  }
  EXPECT_EQ(warnings, 1);
}

TEST(Input, ProgressGivesTheSizeAndCanCancel) {
  const TempFile file("in.csv", "a\n1\n");
  const ReadOptions options = {.on_read = [](uint64_t done, std::optional<uint64_t> total) {
    EXPECT_EQ(done, 4);
    EXPECT_EQ(total, 4);
    return false;
  }};
  EXPECT_TRUE(FailsWith(RecordReader::Open(file.path(), options), absl::StatusCode::kCancelled));
}

TEST(Input, BadFlagValuesListTheGoodOnes) {
  ReadOptions options;
  for (const ReadFlag& flag : ReadFlags()) {
    EXPECT_TRUE(FailsWith(SetReadOption(flag.name, "no such", options),
                          absl::StatusCode::kInvalidArgument, flag.values));
  }
}

TEST(Pipe, WithASchemaOpenDoesNotWait) {
  Pipe pipe;
  const auto reader = Must(pipe.Open(WithSchema("table T { n: long; }")));
  EXPECT_FALSE(reader->repeatable());
  pipe.Write("{\"n\":1}");
  EXPECT_EQ(NextText(*reader), "{'n':1}");
  EXPECT_TRUE(FailsWith(reader->Next(), absl::StatusCode::kCancelled));
}

TEST(Pipe, EachRowIsDeliveredAsItArrives) {
  Pipe pipe;
  const auto reader = Must(pipe.Open(WithSchema("table T { n: long; }")));
  pipe.Write("n\r\n1\r");
  EXPECT_EQ(NextText(*reader), "{'n':1}");
  pipe.Write("\n2\r\nx\n");
  EXPECT_EQ(NextText(*reader), "{'n':2}");
  EXPECT_THAT(NextText(*reader), HasSubstr(":4: column 'n': 'x' is not an integer"));
}

TEST(Pipe, ElementsOfAnArrayAreDeliveredAsTheyArrive) {
  Pipe pipe;
  pipe.Write("[{\"n\":1},{\"n\"");
  const auto reader = Must(pipe.Open());
  EXPECT_EQ(NextText(*reader), "{'n':1}");
  pipe.Write(":null}");
  EXPECT_EQ(NextText(*reader), "{'n':null}");
  pipe.Write("]");
  pipe.Close();
  EXPECT_EQ(NextText(*reader), "end");
}

TEST(Pipe, GzipMembersAreDeliveredAsTheyArrive) {
  Pipe pipe;
  pipe.Write(Gzip("a,b\n1,x\n"));
  const auto reader = Must(pipe.Open());
  EXPECT_EQ(Types(reader->schema()), "a:long? b:string");
  EXPECT_EQ(NextText(*reader), "{'a':1,'b':'x'}");
  pipe.Write(Gzip("NA,y\n"));
  EXPECT_EQ(NextText(*reader), "{'a':null,'b':'y'}");
}

TEST(Pipe, LaterValuesThatDoNotFitAreFaults) {
  for (const auto& [first, later] : {std::pair{"v\n1\n", "2.5\n"},
                                     {"v\n1\n", "007\n"},
                                     {"v\n1.5\n", "9007199254740993\n"},
                                     {"{\"v\":1}\n", "{\"v\":2.5}\n"},
                                     {"{\"v\":1}\n", "{\"v\":2,\"w\":3}\n"}}) {
    Pipe pipe;
    pipe.Write(first);
    const auto reader = Must(pipe.Open());
    EXPECT_THAT(NextText(*reader), HasSubstr("{'v':1"));
    pipe.Write(later);
    EXPECT_THAT(NextText(*reader),
                AllOf(HasSubstr("fault"), testing::ContainsRegex("--type NAME=[vw]:TYPE")))
        << later;
  }
}

TEST(Pipe, RecordsBeforeABrokenLineAreDeliveredAndItDoesNotStall) {
  Pipe pipe;
  pipe.Write("{\"n\":1}\n{\"n\":2\n{\"n\":3}\n");
  const auto reader = Must(pipe.Open());
  EXPECT_EQ(NextText(*reader), "{'n':1}");
  EXPECT_THAT(NextText(*reader), HasSubstr(":2: the JSON that starts here is cut short"));
}

}  // namespace
}  // namespace dquob::text_test
