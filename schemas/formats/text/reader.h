// Reads files of records: CSV, JSON or binary FlatBuffers, gzipped or not.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_READER_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_READER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"
#include "schemas/model.h"

namespace dquob {

enum class InputFormat : uint8_t { kDetect, kCsv, kJson, kBinary };
// Of dates such as 01/02/24.
enum class DateOrder : uint8_t { kDetect, kDayFirst, kMonthFirst, kYearFirst };

struct ColumnType {
  std::string column;  // With dots, if it is nested.
  Type type;           // A scalar or a string, or a vector of those.
};

// Counted from 1, and with both ends.
struct LineRange {
  uint64_t first = 1;
  uint64_t last = UINT64_MAX;
};

// Messages name the command-line flag that sets a member, given here beside it.
struct ReadOptions {
  Schema schema;                   // --schema. If not given, it is inferred.
  std::string type_name = "Row";   // Of an inferred root table.
  std::vector<std::string> nulls;  // --null. More spellings of NULL, for every CSV column.

  // These settle what is otherwise detected. SetReadOption parses them.
  InputFormat format = InputFormat::kDetect;  // --input-format csv|json|binary
  std::string encoding;                       // --encoding. A name that iconv knows.
  DateOrder date_order = DateOrder::kDetect;  // --date-order dmy|mdy|ymd
  std::optional<char> delimiter;        // --delimiter CHAR|tab|space. ' ' is any run of blanks.
  std::optional<char> decimal_mark;     // --decimal point|comma
  std::optional<uint64_t> header_line;  // --header LINE|none. From 1; 0 if there is no header.
  std::optional<LineRange> data_lines;  // --lines FIRST[-LAST]
  std::optional<std::string> comment;   // --comment TEXT|none. Empty if no line is a comment.
  std::optional<char> escape;           // --escape CHAR|backslash
  std::vector<ColumnType> types;        // --type COLUMN:TYPE. Not with a schema.
  // --extra-fields error|ignore. Whether to skip the columns and keys that the schema lacks.
  bool ignore_extra_fields = false;

  // How long a pipe's first records are held while some column has yet to show its type.
  std::chrono::milliseconds type_patience{5000};
  // The most text or bytes that one record may take.
  uint64_t max_record_bytes = uint64_t{1} << 30;
  // Told of what was read in a way that the user may not expect, such as title lines skipped.
  std::function<void(const std::string& message)> on_warning;
  // Told of each block read, on every pass: the bytes of the file done, and its size if known.
  // Also called every 100 ms while input is awaited. If it returns false, reading is Cancelled.
  std::function<bool(uint64_t done, std::optional<uint64_t> total)> on_read;
};

// A flag that takes `NAME=VALUE` and settles how the input NAME is read.
struct ReadFlag {
  std::string_view name;    // Without its dashes.
  std::string_view values;  // Such as "dmy|mdy".
  std::string_view help;
  bool repeats = false;  // It may be given several times for one input.
};

std::span<const ReadFlag> ReadFlags();

// Applies one of ReadFlags to `options`.
absl::Status SetReadOption(std::string_view flag, std::string_view value, ReadOptions& options);

// An inferred column that looks like times or numbers, but stayed text.
struct TextColumn {
  std::string name;    // With dots, if it is nested.
  std::string reason;  // A whole message, with the place, the cause and the fix.
};

// One thread uses it at a time.
class RecordReader {
 public:
  // `path` may be "-" for standard input. To infer a schema it reads a regular file through, and
  // waits for the first records of anything else.
  static absl::StatusOr<std::unique_ptr<RecordReader>> Open(const std::string& path,
                                                            const ReadOptions& options);
  virtual ~RecordReader() = default;

  virtual const Schema& schema() const = 0;

  // The next record, valid for the schema and borrowed until the next call; empty at the end. It
  // returns as soon as a whole record has arrived. A fault is InvalidArgument, with `file:line`.
  virtual absl::StatusOr<Bytes> Next() = 0;

  // `file:line` of the record that Next last gave.
  virtual std::string Position() const = 0;

  // Whether the input is a regular file, which can be opened and read again.
  virtual bool repeatable() const = 0;

  // When such a column is used as a time or a number, its `reason` is the error to give. That of
  // dates whose day and month cannot be told apart calls them ambiguous.
  virtual std::span<const TextColumn> text_columns() const = 0;

  // Goes back to the first record of a repeatable input, without inferring its schema again.
  virtual absl::Status Rewind() = 0;
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_READER_H_
