#ifndef DQUOB_SCHEMAS_FORMATS_TABLE_TABLE_WRITER_H_
#define DQUOB_SCHEMAS_FORMATS_TABLE_TABLE_WRITER_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "schemas/formats/text/writer.h"
#include "schemas/model.h"

namespace dquob {

// Aligned columns, for people. Long text and long vectors are cut short, and numbers never. Columns
// only grow; when one does, the header is written again.
class TableWriter final : public RecordWriter {
 public:
  explicit TableWriter(Schema schema);

  void Write(Bytes record, std::string& out) override;
  void Flush(std::string& out) override;
  void Finish(std::string& out) override;

 private:
  struct Cell {
    std::string text;
    size_t width = 0;  // In terminal columns.
  };

  struct Column {
    const Field* field = nullptr;
    bool is_number = false;
    size_t width = 0;
  };

  static Cell MakeCell(std::string_view text);
  void WriteHeader(std::string& out);
  void WriteRow(std::span<const Cell> cells, std::string& out) const;

  const Schema schema_;
  std::vector<Column> columns_;
  std::vector<Cell> header_;
  std::vector<Cell> held_;  // Whole rows, one after another.
  bool header_is_due_ = true;
  bool has_header_ = false;
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_TABLE_TABLE_WRITER_H_
