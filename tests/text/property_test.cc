#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "dquob/record.h"
#include "schemas/formats/csv/csv_cells.h"
#include "schemas/formats/json/json_document.h"
#include "schemas/formats/text/encoding.h"
#include "schemas/formats/text/escape.h"
#include "schemas/formats/text/format.h"
#include "schemas/formats/text/gzip.h"
#include "schemas/formats/text/writer.h"
#include "schemas/number_text.h"
#include "schemas/timestamp.h"
#include "tests/support/status_matchers.h"
#include "tests/text/support.h"

namespace dquob::text_test {
namespace {

using namespace reading;  // NOLINT(google-build-using-namespace)

constexpr const char* kFlatFields = R"(
    id: int; b: bool; i8: byte = 3; u16: ushort = null; i64: long; u64: ulong; f: float = 1.5;
    d: double = null; at: long (timestamp); mode: Mode = Off; flags: Flags; s: string;)";
constexpr const char* kNestedFields = R"(
    cell: Cell; cells: [Cell]; leaf: Leaf; leaves: [Leaf]; words: [string]; reals: [float];
    one: Choice; many: [Choice];)";

ReadOptions Everything(bool nested) {
  return WithSchema(Cat(R"(
      attribute "timestamp";
      enum Mode: short { Off = -1, NA = 4 }
      enum Flags: ulong (bit_flags) { Low, Next, High = 40 }
      struct Cell { tag: ubyte; v: [double:2]; }
      table Leaf { n: int = null; s: string; }
      union Choice { Leaf, Cell, Word: string }
      table T {)",
                        kFlatFields, nested ? kNestedFields : "", "}"));
}

// Makes records as the JSON that we write for them.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  size_t Below(size_t limit) { return random_() % limit; }

  std::string Text() {
    constexpr std::array<const char*, 18> kPieces = {"a",  "NA", " ",    ",",  ";",  "\t",
                                                     "\"", "\n", "\r\n", "é",  "𡇙", "#",
                                                     "=",  "-1", "{",    "\\", "0",  "|"};
    std::string text;
    for (size_t n = Below(5); n > 0; --n) text += kPieces[Below(kPieces.size())];
    return text;
  }

  std::string Row(bool nested) {
    std::string row = Cat(R"({"id":)", Below(1000));
    const auto add = [&](const char* name, const std::string& value) {
      row += Cat(",\"", name, "\":", value);
    };
    add("b", Pick({"true", "false"}));
    add("i8", Cat(static_cast<int>(Below(256)) - 128));
    add("u16", OrNull(Cat(Below(65536))));
    add("i64", Cat(static_cast<int64_t>(random_()) >> Below(64)));
    add("u64", Cat(Bits()));
    add("f", Float());
    add("d", OrNull(Double()));
    add("at", Cat("\"", FormatTimestamp(static_cast<int64_t>(random_())), "\""));
    add("mode", Pick({R"("Off")", R"("NA")", "7"}));
    add("flags", Pick({R"("Low")", R"("Next High")", "0", "1024"}));
    add("s", OrNull(String()));
    if (!nested) return row + "}";

    add("cell", OrNull(CellValue()));
    add("cells", OrNull(List(&Generator::CellValue)));
    add("leaf", OrNull(Leaf()));
    add("leaves", OrNull(List(&Generator::Leaf)));
    add("words", OrNull(List(&Generator::String)));
    add("reals", OrNull(List(&Generator::Float)));
    const auto [tag, value] = Choice();
    add("one_type", tag);
    add("one", value);
    const auto first = Choice();
    const auto second = Choice();
    add("many_type", Cat("[", first.first, ",", second.first, "]"));
    add("many", Cat("[", first.second, ",", second.second, "]"));
    return row + "}";
  }

  std::string Rows(bool nested, int count) {
    std::string rows;
    while (count-- > 0) rows += Row(nested) + "\n";
    return rows;
  }

  std::string Mutated(std::string text) {
    constexpr std::string_view kBytes("{}[]\",;:\\\n\r\t #'/-.0e\0\xC3\xFF", 23);
    for (size_t n = 1 + Below(3); n > 0 && !text.empty(); --n) {
      const size_t at = Below(text.size());
      const size_t way = Below(8);
      if (way < 3) text[at] = kBytes[Below(kBytes.size())];
      if (way == 3) text[at] = static_cast<char>(random_());
      if (way == 4) text.insert(at, 1, kBytes[Below(kBytes.size())]);
      if (way == 5) text.erase(at, Below(12));
      if (way == 6) text.insert(at, text.substr(Below(text.size()), Below(40)));
      if (way == 7) text.resize(at);
    }
    return text;
  }

 private:
  uint64_t Bits() {
    const uint64_t bits = random_();
    return bits >> Below(64);
  }
  std::string Pick(std::initializer_list<const char*> words) {
    return words.begin()[Below(words.size())];
  }
  std::string OrNull(const std::string& value) { return Below(4) == 0 ? "null" : value; }

  static std::string Real(double value, const std::string& text) {
    return std::isfinite(value) ? text : Cat("\"", text, "\"");
  }
  std::string Float() {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(random_()));
    return Real(value, FormatFloat(value));
  }
  std::string Double() {
    if (Below(4) == 0) return Pick({"-0.0", "1.234", "5e-324", R"("-Infinity")"});
    const auto value = std::bit_cast<double>(random_());
    return Real(value, FormatDouble(value));
  }
  std::string String() {
    std::string json;
    AppendJsonString(Text(), json);
    return json;
  }
  std::string CellValue() {
    const std::string first = Double();
    return Cat(R"({"tag":7,"v":[)", first, ",", Double(), "]}");
  }
  std::string Leaf() {
    const std::string n = OrNull(Cat(Below(9)));
    return Cat(R"({"n":)", n, R"(,"s":)", OrNull(String()), "}");
  }
  std::string List(std::string (Generator::*element)()) {
    std::string list;
    for (size_t n = Below(4); n > 0; --n) list += (list.empty() ? "" : ",") + (this->*element)();
    return "[" + list + "]";
  }
  std::pair<std::string, std::string> Choice() {
    const size_t kind = Below(4);
    if (kind == 0) return {R"("Leaf")", Leaf()};
    if (kind == 1) return {R"("Cell")", CellValue()};
    if (kind == 2) return {R"("Word")", String()};
    return {R"("NONE")", "null"};
  }

  std::mt19937_64 random_;
};

// What Read gives for JSON Lines that it leaves unchanged.
std::string AsRead(std::string lines) {
  std::ranges::replace(lines, '"', '\'');
  lines.pop_back();
  return lines;
}

std::string ToCsv(const std::string& lines, const ReadOptions& options) {
  const TempFile file("in.json", lines);
  const auto reader = Must(RecordReader::Open(file.path(), options));
  const auto writer = RecordWriter::Create(options.schema, {.format = OutputFormat::kCsv});
  std::string csv;
  for (Bytes record; !(record = Must(reader->Next())).empty();) writer->Write(record, csv);
  writer->Finish(csv);
  return csv;
}

TEST(TextProperty, OurOwnOutputReadsBackTheSame) {
  for (const bool nested : {false, true}) {
    const ReadOptions options = Everything(nested);
    for (uint64_t seed = 0; seed < 50; ++seed) {
      const std::string lines = Generator(seed).Rows(nested, 1 + static_cast<int>(seed % 8));
      ASSERT_EQ(Json(lines, options), AsRead(lines)) << "seed " << seed;
      ASSERT_EQ(Csv(ToCsv(lines, options), options), AsRead(lines)) << "seed " << seed;
    }
  }
}

TEST(TextProperty, AnyTableIsFoundWhateverItsDialect) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Generator random(seed);
    const std::string delimiter(1, ",;\t|"[random.Below(4)]);
    const std::string end = std::array{"\n", "\r\n", "\r"}[random.Below(3)];
    std::string csv = random.Below(3) == 0 ? Cat("A title", end, end) : "";
    csv += Cat("s", delimiter, "n", delimiter, "r", end);
    std::string lines;
    for (size_t rows = 1 + random.Below(20); rows > 0; --rows) {
      const std::string text = "x" + random.Text();
      const size_t n = random.Below(100'000);
      csv += Cat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"", delimiter, n, delimiter,
                 n, delimiter == ";" ? ",5" : ".5", end, random.Below(9) == 0 ? end : "");
      lines += R"({"s":)";
      AppendJsonString(text, lines);
      lines += Cat(R"(,"n":)", n, R"(,"r":)", n, ".5}\n");
    }
    ASSERT_EQ(Read("in", csv).text, AsRead(lines)) << "seed " << seed;
  }
}

// Delivers a few bytes at a time, with a pause after each.
class Trickle final : public ByteSource {
 public:
  Trickle(std::string bytes, uint64_t seed) : bytes_(std::move(bytes)), random_(seed) {}
  absl::StatusOr<size_t> Read(std::span<char> into) override {
    const size_t count = bytes_.copy(into.data(), 1 + random_.Below(4), at_);
    at_ += count;
    return count;
  }
  bool Ready(std::chrono::milliseconds /*patience*/) override { return false; }

 private:
  std::string bytes_;
  size_t at_ = 0;
  Generator random_;
};

// The records of gzipped `text`, then the position of the last.
std::string Trickled(const std::string& text, bool csv, const ReadOptions& options, uint64_t seed) {
  constexpr uint64_t kLimit = 1 << 20;
  const InputContext context = {.name = "in", .options = options};
  InputBuffer packed(std::make_unique<Trickle>(Gzip(text), seed), kLimit);
  InputBuffer input(DecodeText({Gunzip(std::move(packed)), kLimit}, ""), kLimit);
  const std::unique_ptr<Format> format = csv ? CsvFormat(context) : JsonFormat(context);
  EXPECT_OK(format->Start(input, options.schema));
  std::string lines;
  std::string position;
  for (Bytes record; !(record = Must(format->Next())).empty(); position = format->Position()) {
    lines += Must(Record::Copy(options.schema, record)).ToJson() + "\n";
  }
  return lines + position;
}

TEST(TextProperty, HowTheBytesArriveMakesNoDifference) {
  const ReadOptions options = Everything(true);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const std::string lines = Generator(seed).Rows(true, 3);
    const std::string array = Cat(
        "/* a */[", absl::StrReplaceAll(lines, {{"\n", ", // b\r\n"}, {",\"b\"", "/**/,b"}}), "]");
    EXPECT_EQ(Trickled(array, false, options, seed), lines + "in:3") << "seed " << seed;

    const std::string csv = ToCsv(lines, options);
    const size_t before_last = ToCsv(Generator(seed).Rows(true, 2), options).size();
    EXPECT_EQ(Trickled(csv, true, options, seed),
              Cat(lines, "in:", 1 + CountLineEnds(csv.substr(0, before_last))))
        << "seed " << seed;
  }
}

TEST(TextProperty, DamagedInputGivesValidRecordsOrAPlacedFault) {
  const ReadOptions options = Everything(true);
  const std::string json = Generator(1).Rows(true, 2);
  const std::array<std::string, 3> samples = {json, ToCsv(json, options),
                                              "Title\n\na;b;t\n1,5;x;01/02/2024\n\"2\";\"y\";NA\n"};
  int faults = 0;
  constexpr int kTrials = 900;
  for (int seed = 0; seed < kTrials; ++seed) {
    SCOPED_TRACE(seed);
    const std::string damaged = Generator(seed).Mutated(samples[seed % 3]);
    const Reading reading = Read("in", damaged, seed % 2 == 0 ? options : ReadOptions());
    const size_t last = reading.text.rfind('\n') + 1;
    if (!reading.text.substr(last).starts_with("fault")) continue;
    ++faults;
    EXPECT_THAT(reading.text.substr(last), testing::StartsWith("fault: in:"));
    // Whatever inference accepts must also convert.
    if (seed % 2 != 0 && reading.schema) {
      EXPECT_THAT(reading.text, testing::HasSubstr("is given twice"));
    }
  }
  EXPECT_GT(faults, kTrials / 4);
  EXPECT_LT(faults, kTrials);
}

TEST(TextProperty, WhateverTheStrictParserTakesTheRelaxedOneReadsAlike) {
  StrictJsonParser strict;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Generator random(seed);
    const bool intact = seed % 10 == 0;
    const std::string row = random.Row(true);
    const std::string text = intact ? row : random.Mutated(row);
    const std::string padded = text + std::string(InputBuffer::kPadding, '\n');
    JsonTree fast;
    if (!strict.Parse({padded.data(), text.size()}, fast)) {
      ASSERT_FALSE(intact) << text;
      continue;
    }
    JsonTree simple;
    ASSERT_OK(ParseRelaxedJson(text, simple)) << text;
    ASSERT_TRUE(std::ranges::equal(fast.values, simple.values, [](const auto& a, const auto& b) {
      return a.kind == b.kind && a.size == b.size && a.extent == b.extent && a.offset == b.offset &&
             (a.is_container() || a.text() == b.text());
    })) << text;
  }
}

TEST(TextProperty, TheWordWideIntegerParserAgreesWithTheSimpleOne) {
  Generator random(7);
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string bytes;
    for (int i = 0; i < 20; ++i)
      bytes += "0123456789012345678901234567890123456789-/:,\xFF"[random.Below(45)];
    const std::string_view text(bytes.data(), random.Below(9));
    int64_t fast = 0;
    int64_t simple = 0;
    ASSERT_EQ(ParseSmallInteger({text}, fast), ParseShortInteger(text, simple)) << text;
    ASSERT_EQ(fast, simple) << text;
  }
}

}  // namespace
}  // namespace dquob::text_test
