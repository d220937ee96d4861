#include <algorithm>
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
#include "schemas/formats/text/pipe_sample.h"
#include "schemas/untyped.h"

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
    DQUOB_RETURN_IF_ERROR(context_.regular ? Study(input, true) : StudyFirstRows(input));
    if (columns_.empty()) {
      return Invalid(context_.name,
                     ": it has no rows, so there is no schema to infer; give --schema");
    }

    Inference inference;
    Object table = {.name = context_.options.type_name};
    for (const CsvColumn& column : columns_) {
      if (column.unused) continue;
      DQUOB_RETURN_IF_ERROR(ReportDoubts(column, column.type, context_));
      const bool optional = IsScalar(column.type.base) && (column.has_null || !context_.regular);
      AppendField(table, {.name = column.name,
                          .type = LacksType(column) ? UntypedIn(inference.model) : column.type,
                          .optional = optional,
                          .no_default = !optional});
      if (column.why_text.empty()) continue;
      inference.text_columns.push_back({column.name, column.why_text});
      if (!column.text_by_design) context_.Warn(column.why_text);
    }
    inference.model.root = static_cast<int32_t>(inference.model.objects.size());
    inference.model.objects.push_back(std::move(table));
    return inference;
  }

  absl::Status Start(InputBuffer& input, const Schema& schema) override {
    if (!layout_) {
      if (context_.regular) input.Gather(kFileSampleBytes);
      const FieldNames fields(ModelOf(schema).root_table(), true);
      DQUOB_RETURN_IF_ERROR(FindLayout(input, &fields));
      input.Mark();
      const absl::Status studied = Study(input, false);
      input.Replay();
      DQUOB_RETURN_IF_ERROR(studied);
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
    return Prefixed(Position(), record.status());
  }

  std::string Position() const override { return context_.Place(rows_->line()); }

 private:
  absl::Status FindLayout(InputBuffer& input, const FieldNames* fields) {
    const std::optional<LineRange>& lines = context_.options.data_lines;
    if (lines && context_.options.header_line.value_or(0) >= lines->first) {
      return Invalid(context_.name,
                     ": the line that --header gives must be above those of --lines");
    }
    CsvLayout layout;
    while (layout = DetectLayout(input.data(), input.ended(), context_, fields),
           !layout.complete && !input.ended()) {
      DQUOB_RETURN_IF_ERROR(FillText(input, context_, 1));
    }
    if (layout.header_line == 0 && context_.options.header_line.value_or(0) > 0) {
      return Invalid(context_.Place(*context_.options.header_line),
                     ": there is no header on the line that --header gives");
    }
    if (lines && layout.data_line < lines->first) {
      return Invalid(context_.name, ": it ends before line ", lines->first,
                     ", which --lines gives");
    }
    for (const std::string& warning : layout.warnings) context_.Warn(warning);
    layout_ = std::move(layout);
    return absl::OkStatus();
  }

  // Of the whole input, or else of the rows that have arrived.
  absl::Status Study(InputBuffer& input, bool whole) {
    CsvRows rows(input, *layout_, context_);
    if (!whole) rows.StopAtPause();
    DQUOB_ASSIGN_OR_RETURN(columns_, StudyColumns(rows, *layout_, context_, whole));
    return absl::OkStatus();
  }

  static bool LacksType(const CsvColumn& column) {
    return column.type.base == BaseType::kNone && !column.unused;
  }

  absl::Status StudyFirstRows(InputBuffer& input) {
    DQUOB_RETURN_IF_ERROR(StudyPipe(input, context_, [&]() -> absl::StatusOr<bool> {
      DQUOB_RETURN_IF_ERROR(Study(input, false));
      return std::ranges::none_of(columns_, LacksType);
    }));
    for (CsvColumn& column : columns_) {
      if (input.ended() || !LacksType(column)) continue;
      column.type = {.base = BaseType::kDouble};
      WarnOfUnseenType(context_, column.name);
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
