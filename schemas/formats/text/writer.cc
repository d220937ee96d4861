#include "schemas/formats/text/writer.h"

#include <utility>

#include "schemas/formats/csv/csv_writer.h"
#include "schemas/formats/json/json_writer.h"
#include "schemas/formats/table/table_writer.h"
#include "schemas/model.h"

namespace dquob {
namespace {

class JsonLinesWriter final : public RecordWriter {
 public:
  explicit JsonLinesWriter(Schema schema) : schema_(std::move(schema)) {}

  void Write(Bytes record, std::string& out) override {
    AppendJson(ModelOf(schema_), record, out);
    out += '\n';
  }

 private:
  const Schema schema_;
};

}  // namespace

std::unique_ptr<RecordWriter> RecordWriter::Create(const Schema& schema,
                                                   const WriteOptions& options) {
  if (options.format == OutputFormat::kCsv) return std::make_unique<CsvWriter>(schema, options);
  if (options.format == OutputFormat::kTable) return std::make_unique<TableWriter>(schema);
  return std::make_unique<JsonLinesWriter>(schema);
}

}  // namespace dquob
