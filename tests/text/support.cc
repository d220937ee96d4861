#include "tests/text/support.h"

#include <gtest/gtest.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "dquob/record.h"
#include "schemas/model.h"
#include "tests/support/status_matchers.h"

namespace dquob::text_test {

TempFile::TempFile(std::string_view name, std::string_view content)
    : path_(Cat(testing::TempDir(), "dquob-XXXXXX-", name)) {
  EXPECT_EQ(close(mkstemps(path_.data(), static_cast<int>(name.size()) + 1)), 0);
  std::ofstream(path_, std::ios::binary | std::ios::app) << content;
}

TempFile::~TempFile() { std::filesystem::remove(path_); }

Pipe::Pipe() { EXPECT_EQ(pipe(ends_.data()), 0); }

Pipe::~Pipe() {
  Close();
  close(ends_[0]);
}

void Pipe::Write(std::string_view text) {
  EXPECT_EQ(write(ends_[1], text.data(), text.size()), static_cast<ssize_t>(text.size()));
}

void Pipe::Close() {
  if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
}

absl::StatusOr<std::unique_ptr<RecordReader>> Pipe::Open(ReadOptions options,
                                                         std::function<bool()> on_wait) const {
  options.on_read = [this, on_wait = std::move(on_wait), last = uint64_t{0}](
                        uint64_t done, auto /*total*/) mutable {
    return std::exchange(last, done) != done || ends_[1] < 0 || (on_wait && on_wait());
  };
  return RecordReader::Open(Cat("/dev/fd/", ends_[0]), options);
}

std::string NextText(RecordReader& reader) {
  const absl::StatusOr<Bytes> bytes = reader.Next();
  if (!bytes.ok()) return Cat("fault: ", bytes.status().message());
  if (bytes->empty()) return "end";

  const absl::StatusOr<Record> record = Record::Copy(reader.schema(), *bytes);
  EXPECT_OK(record);
  std::string json = record.ok() ? record->ToJson() : "invalid";
  std::ranges::replace(json, '"', '\'');
  return json;
}

Reading Read(std::string_view name, std::string_view content, ReadOptions options) {
  const TempFile file(name, content);
  const auto shortened = [&](std::string_view text) {
    return absl::StrReplaceAll(ToAbsl(text), {{file.path(), ToAbsl(name)}});
  };
  Reading reading;
  options.on_warning = [&](const std::string& text) { reading.warnings += shortened(text) + "\n"; };
  const auto reader = RecordReader::Open(file.path(), options);
  if (!reader.ok()) {
    reading.text = shortened(Cat("fault: ", reader.status().message()));
    return reading;
  }
  reading.schema = (*reader)->schema();
  reading.text_columns.assign((*reader)->text_columns().begin(), (*reader)->text_columns().end());
  for (std::string line; !line.starts_with("fault") && (line = NextText(**reader)) != "end";) {
    reading.text += Cat(reading.text.empty() ? "" : "\n", shortened(line));
  }
  return reading;
}

std::string Csv(std::string_view content, ReadOptions options) {
  return Read("in.csv", content, std::move(options)).text;
}

std::string Json(std::string_view content, ReadOptions options) {
  return Read("in.json", content, std::move(options)).text;
}

ReadOptions WithSchema(std::string_view declarations) {
  return {.schema = Must(Schema::FromText(declarations, {.root_type = "T"}))};
}

ReadOptions WithFlag(std::string_view flag, std::string_view value, ReadOptions options) {
  EXPECT_OK(SetReadOption(flag, value, options));
  return options;
}

std::string Types(const Schema& schema) {
  if (!schema) return "no schema";
  std::string text;
  for (const Field& field : ModelOf(schema).root_table().fields) {
    text += Cat(text.empty() ? "" : " ", field.name, ":",
                field.type.timestamp ? "time" : TypeName(ModelOf(schema), field.type),
                field.optional ? "?" : "");
  }
  return text;
}

std::string Gzip(std::string_view content) {
  z_stream stream = {};
  EXPECT_EQ(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
  std::string in(content);
  std::string out(deflateBound(&stream, in.size()) + 32, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::string Utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

}  // namespace dquob::text_test
