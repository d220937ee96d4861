// Writes a stream of records as text.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_WRITER_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_WRITER_H_

#include <memory>
#include <string>

#include "dquob/buffer.h"
#include "dquob/schema.h"

namespace dquob {

enum class OutputFormat { kJsonLines, kCsv, kTable };

struct WriteOptions {
  OutputFormat format = OutputFormat::kJsonLines;
  // CSV: puts a ' before text that a spreadsheet would run as a formula.
  bool guard_formulas = true;
  // CSV: escapes control characters, which a file keeps. The other formats always do.
  bool to_terminal = false;
};

// Does no I/O: each call appends whole lines to `out`. One thread uses it at a time.
class RecordWriter {
 public:
  static std::unique_ptr<RecordWriter> Create(const Schema& schema, const WriteOptions& options);
  virtual ~RecordWriter() = default;

  // `record` must be valid for the schema. A table holds some rows back, to size its columns.
  virtual void Write(Bytes record, std::string& out) = 0;

  // Gives up the rows held back. Call it before waiting for more records.
  virtual void Flush(std::string& /*out*/) {}

  // Flushes, and writes the header if no record came. Call it once, last.
  virtual void Finish(std::string& /*out*/) {}
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_WRITER_H_
