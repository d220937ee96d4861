#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_ENCODER_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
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
#include "schemas/builder.h"
#include "schemas/formats/csv/csv_columns.h"
#include "schemas/formats/csv/csv_layout.h"
#include "schemas/formats/csv/csv_splitter.h"
#include "schemas/formats/json/json_document.h"
#include "schemas/formats/json/json_encoder.h"
#include "schemas/formats/text/input.h"
#include "schemas/model.h"

namespace dquob::reading {

// Builds records of one schema from CSV rows. A column named with dots, such as `pos.x`, fills a
// nested field, and a cell for a table, struct, union or vector holds JSON.
class CsvEncoder {
 public:
  // `layout` and `context` must outlive this. `inferred` says that `columns` gave the schema.
  static absl::StatusOr<std::unique_ptr<CsvEncoder>> Create(const Schema& schema, bool inferred,
                                                            std::span<const CsvColumn> columns,
                                                            const CsvLayout& layout,
                                                            const InputContext& context);
  CsvEncoder(Schema schema, bool inferred, const CsvLayout& layout, const InputContext& context);

  // The record, borrowed until the next call. A fault names the column but not the place.
  absl::StatusOr<Bytes> Encode(std::span<const Cell> cells);

 private:
  struct Target {
    std::string name;
    const Field* field = nullptr;  // Null if the column is skipped.
    bool must_be_empty = false;
    bool untyped = false;   // Inference found no value in it.
    bool declared = false;  // By --type.
    // A small integer from `least` to `most` can be stored with no more ado.
    bool small_integers = false;
    int64_t least = 0;
    int64_t most = 0;
    char decimal_mark = 0;
    ScalarRules rules;
  };

  // A field that a column fills, or that those of its children do.
  struct Branch {
    const Field* field = nullptr;
    std::optional<size_t> column;
    std::vector<Branch> children;
  };

  absl::Status Bind(std::span<const CsvColumn> columns);
  absl::StatusOr<const Field*> Place(std::string_view name, int32_t object, Branch& parent,
                                     size_t column);
  absl::Status CheckOmitted() const;
  void AllowSmallIntegers();

  bool IsNull(const Cell& cell, const Field& field) const;
  absl::StatusOr<std::string_view> PlainNumber(std::string_view text, Target& target);
  absl::Status AddCell(const Cell& cell, Target& target);

  absl::StatusOr<Bytes> EncodeNested(std::span<const Cell> cells);
  absl::StatusOr<bool> AddObject(const Branch& branch, std::span<const Cell> cells);
  absl::StatusOr<bool> AddValue(const Cell& cell, Target& target);
  void AddText(JsonKind kind, std::string_view text);

  Schema schema_;
  const SchemaModel& model_;
  bool inferred_;
  const CsvLayout& layout_;
  const InputContext& context_;
  std::vector<Target> targets_;  // By column.
  Branch root_;
  std::vector<std::optional<FieldNames>> names_;  // By object.
  Builder builder_;
  std::string scratch_;

  // Rows with anything but the root's scalars and strings are turned into JSON values first.
  std::unique_ptr<JsonEncoder> nested_;
  std::vector<JsonValue> values_;
  std::deque<JsonTree> cell_trees_;
  std::deque<std::string> numbers_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_ENCODER_H_
