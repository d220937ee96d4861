#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_WRITER_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_WRITER_H_

#include <string>
#include <string_view>
#include <utility>

#include "schemas/formats/text/writer.h"
#include "schemas/view.h"

namespace dquob {

// RFC 4180 with LF line ends: a header, then a column for each field of the root. NULL is an empty
// cell, an empty string is `""`, and a table, struct or vector is JSON text.
class CsvWriter final : public RecordWriter {
 public:
  CsvWriter(Schema schema, const WriteOptions& options)
      : schema_(std::move(schema)), options_(options) {}

  void Write(Bytes record, std::string& out) override;
  void Finish(std::string& out) override { WriteHeaderOnce(out); }

 private:
  void WriteHeaderOnce(std::string& out);
  void WriteCell(const View& value, std::string& out);
  void WriteText(std::string_view text, std::string& out);

  const Schema schema_;
  const WriteOptions options_;
  bool has_header_ = false;
  std::string raw_;
  std::string clean_;
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_WRITER_H_
