#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "schemas/formats/csv/csv_columns.h"
#include "schemas/formats/csv/csv_encoder.h"
#include "schemas/formats/csv/csv_layout.h"
#include "schemas/formats/csv/csv_rows.h"
#include "schemas/formats/text/format.h"
#include "schemas/formats/text/scalars.h"

namespace dquob::reading {
namespace {

constexpr size_t kFileSampleBytes = size_t{256} << 10;

class Csv final : public Format {
 public:
  explicit Csv(const InputContext& context) : context_(context) {}

  absl::StatusOr<Inference> Infer(InputBuffer& input) override {
    inferred_ = true;
    input.Gather(context_.regular ? kFileSampleBytes : kPipeSampleBytes);
    DQUOB_RETURN_IF_ERROR(FindLayout(input, nullptr));
    if (layout_->names.size() > kMaxInferredFields) {
      return absl::ResourceExhaustedError(Cat(context_.name, ": it has more than the limit of ",
                                              kMaxInferredFields, " columns; give --schema"));
    }
    DQUOB_RETURN_IF_ERROR(Study(input, context_.regular));
    if (columns_.empty()) {
      return Invalid(context_.name,
                     ": it has no rows, so there is no schema to infer; give --schema");
    }

    Inference inference;
    Object& table = inference.model.objects.emplace_back();
    table.name = context_.options.type_name;
    for (const CsvColumn& column : columns_) {
      if (column.unused) continue;
      const bool optional = IsScalar(column.type.base) && (column.has_null || !context_.regular);
      AppendField(table, {.name = column.name,
                          .type = column.type,
                          .optional = optional,
                          .no_default = !optional});
      if (column.why_text.empty()) continue;
      inference.text_columns.push_back({column.name, column.why_text});
      context_.Warn(column.why_text);
    }
    return inference;
  }

  absl::Status Start(InputBuffer& input, const Schema& schema) override {
    if (!layout_) {
      if (context_.regular) input.Gather(kFileSampleBytes);
      const FieldNames fields(ModelOf(schema).root_table(), true);
      DQUOB_RETURN_IF_ERROR(FindLayout(input, &fields));
      DQUOB_RETURN_IF_ERROR(Study(input, false));
    }
    DQUOB_RETURN_IF_ERROR(Prefixed(context_.name, input.FillTo(layout_->data_offset)));
    if (input.data().size() < layout_->data_offset) {
      return Invalid(context_.name, ": the file changed while it was read");
    }
    rows_ = std::make_unique<CsvRows>(input, *layout_, context_);
    if (columns_.empty()) return absl::OkStatus();
    DQUOB_ASSIGN_OR_RETURN(encoder_,
                           CsvEncoder::Create(schema, inferred_, columns_, *layout_, context_));
    return absl::OkStatus();
  }

  absl::StatusOr<Bytes> Next() override {
    DQUOB_ASSIGN_OR_RETURN(const bool more, rows_->Next());
    if (!more) return Bytes();
    absl::StatusOr<Bytes> record = encoder_->Encode(rows_->cells());
    if (record.ok()) return record;
    return absl::Status(record.status().code(),
                        Cat(Position(), ": ", record.status().message(),
                            inferred_ && !context_.regular ? kInferredEarly : ""));
  }

  std::string Position() const override { return context_.Place(rows_->line()); }

 private:
  absl::Status FindLayout(InputBuffer& input, const FieldNames* fields) {
    CsvLayout layout;
    while (layout = DetectLayout(input.data(), input.ended(), context_, fields),
           !layout.complete && !input.ended()) {
      DQUOB_RETURN_IF_ERROR(FillText(input, context_, 1));
    }
    if (layout.header_line == 0 && context_.options.header_line.value_or(0) > 0) {
      return Invalid(context_.Place(*context_.options.header_line),
                     ": there is no header on the line that --header gives");
    }
    for (const std::string& warning : layout.warnings) context_.Warn(warning);
    layout_ = std::move(layout);
    return absl::OkStatus();
  }

  // Of the whole input, or else of the rows that have arrived, which it puts back.
  absl::Status Study(InputBuffer& input, bool whole) {
    if (!whole) input.Mark();
    CsvRows rows(input, *layout_, context_);
    if (!whole) rows.StopAtPause();
    absl::StatusOr<std::vector<CsvColumn>> columns = StudyColumns(rows, *layout_, context_, whole);
    if (!whole) input.Replay();
    DQUOB_ASSIGN_OR_RETURN(columns_, std::move(columns));
    for (const CsvColumn& column : columns_) {
      if (!column.warning.empty()) context_.Warn(column.warning);
    }
    return absl::OkStatus();
  }

  const InputContext& context_;
  bool inferred_ = false;
  std::optional<CsvLayout> layout_;
  std::vector<CsvColumn> columns_;
  std::unique_ptr<CsvRows> rows_;
  std::unique_ptr<CsvEncoder> encoder_;
};

}  // namespace

std::unique_ptr<Format> CsvFormat(const InputContext& context) {
  return std::make_unique<Csv>(context);
}

}  // namespace dquob::reading
