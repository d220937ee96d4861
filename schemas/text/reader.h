// Reads files of records: CSV, JSON or binary FlatBuffers, gzipped or not.
#ifndef DQUOB_SCHEMAS_TEXT_READER_H_
#define DQUOB_SCHEMAS_TEXT_READER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"

namespace dquob {

struct ReadOptions {
  Schema schema;                   // If not given, it is inferred.
  std::string type_name = "Row";   // Of an inferred root table.
  std::vector<std::string> nulls;  // More spellings of NULL, for every CSV column.
  // Told of each block read, on every pass: the bytes of the file done, and its size if known.
  // Also called every 100 ms while input is awaited. If it returns false, reading is Cancelled.
  std::function<bool(uint64_t done, std::optional<uint64_t> total)> on_progress;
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
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_TEXT_READER_H_
