// Inputs for the readers' tests, and what they read as.
#ifndef DQUOB_TESTS_TEXT_SUPPORT_H_
#define DQUOB_TESTS_TEXT_SUPPORT_H_

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/formats/text/reader.h"

namespace dquob::text_test {

// A file that is removed with this object.
class TempFile {
 public:
  TempFile(std::string_view name, std::string_view content);
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// A pipe that holds what is written to it, up to 64 KiB.
class Pipe {
 public:
  Pipe();
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  void Write(std::string_view text);
  void Close();
  // Whenever the reader would wait for input, `on_wait` says whether to go on. With none, it is
  // Cancelled.
  absl::StatusOr<std::unique_ptr<RecordReader>> Open(ReadOptions options = {},
                                                     std::function<bool()> on_wait = {}) const;

 private:
  std::array<int, 2> ends_ = {-1, -1};
};

struct Reading {
  Schema schema;
  // A line of JSON for each record, then any fault. Quotes are written ' for the tests' sake.
  std::string text;
  std::string warnings;
  std::vector<TextColumn> text_columns;
};

// The next record as JSON with ' for quotes, "end", or the fault.
std::string NextText(RecordReader& reader);

// Reads `content` from a file called `name`, and verifies every record.
Reading Read(std::string_view name, std::string_view content, ReadOptions options = {});
std::string Csv(std::string_view content, ReadOptions options = {});
std::string Json(std::string_view content, ReadOptions options = {});

// The declarations must have a table T.
ReadOptions WithSchema(std::string_view declarations);
ReadOptions WithFlag(std::string_view flag, std::string_view value, ReadOptions options = {});

// The root's fields, as "a:long? b:string".
std::string Types(const Schema& schema);

std::string Gzip(std::string_view content);
std::string Utf16(std::u16string_view text, bool big_endian);

}  // namespace dquob::text_test

#endif  // DQUOB_TESTS_TEXT_SUPPORT_H_
