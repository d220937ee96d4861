#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "schemas/formats/json/json_declared.h"
#include "schemas/formats/json/json_encoder.h"
#include "schemas/formats/json/json_records.h"
#include "schemas/formats/json/json_shape.h"
#include "schemas/formats/text/format.h"
#include "schemas/formats/text/pipe_sample.h"
#include "schemas/formats/text/scalars.h"

namespace dquob::reading {
namespace {

class Json final : public Format {
 public:
  explicit Json(const InputContext& context)
      : context_(context), rules_{.date_order = context.options.date_order} {}

  absl::StatusOr<Inference> Infer(InputBuffer& input) override {
    std::unique_ptr<JsonShape> shape;
    const auto study = [&]() -> absl::StatusOr<bool> {
      JsonRecords records(input, context_);
      if (!context_.regular) records.StopAtPause();
      DQUOB_ASSIGN_OR_RETURN(shape, ShapeOf(records, context_));
      if (shape->values == 0) {
        return Invalid(context_.name,
                       ": it is empty, so there is no schema to infer; give --schema");
      }
      DQUOB_ASSIGN_OR_RETURN(declared_, DeclareTypes(*shape, context_));
      return !HasUnseen(*shape);
    };
    if (!context_.regular) input.Gather(kPipeSampleBytes);
    DQUOB_RETURN_IF_ERROR(context_.regular ? study().status() : StudyPipe(input, context_, study));
    rules_.inferred = true;
    return TypeOfShape(*shape, context_, context_.regular || input.ended(), rules_.date_order);
  }

  absl::Status Start(InputBuffer& input, const Schema& schema) override {
    records_ = std::make_unique<JsonRecords>(input, context_);
    encoder_ = std::make_unique<JsonEncoder>(schema, rules_, context_.options.ignore_extra_fields);
    for (const KeyPath& path : declared_) encoder_->Declare(FieldAtPath(ModelOf(schema), path));
    return absl::OkStatus();
  }

  absl::StatusOr<Bytes> Next() override {
    DQUOB_ASSIGN_OR_RETURN(const JsonValue* object, records_->Next());
    if (object == nullptr) return Bytes();
    absl::StatusOr<Bytes> record = encoder_->Encode(*object);
    if (record.ok()) return record;
    return absl::Status(record.status().code(), Cat(records_->Place(encoder_->fault_offset()), ": ",
                                                    record.status().message(), Advice()));
  }

  std::string Position() const override { return context_.Place(records_->line()); }

 private:
  // For a record that does not fit.
  std::string Advice() const {
    const std::string column = encoder_->fault_column();
    const bool declared = std::ranges::any_of(
        declared_, [&](const KeyPath& path) { return absl::StrJoin(path, ".") == column; });
    const bool guessed = rules_.inferred && !context_.regular && !declared && !column.empty();
    return guessed ? InferredEarly(column) : "";
  }

  const InputContext& context_;
  ScalarRules rules_;
  std::vector<KeyPath> declared_;
  std::unique_ptr<JsonRecords> records_;
  std::unique_ptr<JsonEncoder> encoder_;
};

}  // namespace

std::unique_ptr<Format> JsonFormat(const InputContext& context) {
  return std::make_unique<Json>(context);
}

}  // namespace dquob::reading
