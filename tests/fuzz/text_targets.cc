// The targets `csv` and `json`. An input's first line may hold flags, each after "--": those of
// ReadFlags as NAME=VALUE; `pipe`; `detect`, for the format; and `zoo` or `flat`, for a schema.
#include <zlib.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "dquob/record.h"
#include "schemas/formats/text/reader.h"
#include "tests/fuzz/read.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

const Schema& FlatSchema() {
  static const Schema schema = Required(Schema::FromText(R"(
      enum Color : ubyte { Red, Green }
      struct At { x: float; y: short; }
      table Row {
        id: int; n: ulong = null; x: double; on: bool; name: string; t: long (timestamp);
        color: Color; at: At; v: [float];
      })"));
  return schema;
}

// Takes the line of flags off `input`.
MemoryFile::Kind ApplyFlags(std::string_view& input, ReadOptions& options) {
  auto kind = MemoryFile::Kind::kRegular;
  if (!input.starts_with("--")) return kind;
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  for (const absl::string_view flag : absl::StrSplit(ToAbsl(line), "--")) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(flag, absl::MaxSplits('=', 1));
    if (flag == "pipe") kind = MemoryFile::Kind::kPipe;
    if (flag == "detect") options.format = InputFormat::kDetect;
    if (flag == "zoo") options.schema = Zoo();
    if (flag == "flat") options.schema = FlatSchema();
    if (parts.first == "null") options.nulls.push_back(parts.second);
    SetReadOption(parts.first, parts.second, options).IgnoreError();
  }
  return kind;
}

// The records as JSON, and then any fault. Each must be valid.
std::string ReadThrough(RecordReader& reader) {
  // A little gzip can hold a great many.
  constexpr int kMaxRecords = 2000;
  std::string text;
  for (int count = 0; count < kMaxRecords; ++count) {
    const absl::StatusOr<Bytes> bytes = reader.Next();
    if (!bytes.ok()) return text + bytes.status().ToString();
    if (bytes->empty()) break;
    text += Required(Record::Copy(reader.schema(), *bytes)).ToJson() + reader.Position();
  }
  return text;
}

template <InputFormat kFormat>
void RunText(std::string_view input) {
  ReadOptions options{.format = kFormat, .max_record_bytes = 1 << 20};
  const MemoryFile::Kind kind = ApplyFlags(input, options);
  const MemoryFile file(input, kind);
  const auto opened = RecordReader::Open(file.path(), options);
  if (!opened.ok()) return;
  RecordReader& reader = **opened;
  const std::string first = ReadThrough(reader);
  if (!reader.repeatable()) return;
  RequireOk(reader.Rewind());
  RequireSame(first, ReadThrough(reader), "a file reads the same each time");
}

std::string Gzipped(std::string text) {
  z_stream stream = {};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()) + 32, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  Require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "a seed can be packed");
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

// Adds the first seed as other programs would save it, and each seed through a pipe.
std::vector<std::string> WithVariants(std::vector<std::string> seeds) {
  const std::string plain = seeds.front();
  std::string little = "\xFF\xFE";
  std::string big;
  std::string classic;
  for (const char c : plain) {
    little += {c, '\0'};
    big += {'\0', c};
    classic += c == '\n' ? '\r' : c;
  }
  seeds.insert(seeds.end(), {little, big, classic, "\xEF\xBB\xBF" + plain, Gzipped(plain)});
  for (const std::string& seed : std::vector(seeds)) {
    seeds.push_back(Cat(seed.starts_with("--") ? "--pipe" : "--pipe--detect\n", seed));
  }
  return seeds;
}

std::vector<std::string> CsvSeeds() {
  std::vector<std::string> seeds = TextSeeds("csv");
  seeds.emplace_back("name;price\r\nZo\xEB;\x80 5\r\n");
  return WithVariants(std::move(seeds));
}

std::vector<std::string> JsonSeeds() {
  std::vector<std::string> seeds = TextSeeds("json");
  const std::string animals = FileContent("tests/fuzz/seeds/animals.json");
  seeds.insert(seeds.end(), {animals, "--zoo\n" + animals, Animals().front().ToJson(),
                             "--zoo--detect\n" + StringOf(Animals().front().bytes())});
  return WithVariants(std::move(seeds));
}

const Registration kCsv("csv", {RunText<InputFormat::kCsv>, CsvSeeds});
const Registration kJson("json", {RunText<InputFormat::kJson>, JsonSeeds});

}  // namespace
}  // namespace dquob::fuzz
