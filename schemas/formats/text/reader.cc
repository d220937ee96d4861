#include "schemas/formats/text/reader.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "schemas/formats/text/byte_source.h"
#include "schemas/formats/text/format.h"
#include "schemas/formats/text/input.h"
#include "schemas/model.h"

namespace dquob {
namespace {

using reading::Format;
using reading::Input;
using reading::InputBuffer;
using reading::InputContext;
using reading::InputFile;

std::unique_ptr<Format> MakeFormat(InputFormat format, const InputContext& context) {
  if (format == InputFormat::kCsv) return CsvFormat(context);
  return format == InputFormat::kBinary ? BinaryFormat(context) : JsonFormat(context);
}

class FileReader final : public RecordReader {
 public:
  FileReader(std::unique_ptr<InputFile> file, std::string name, const ReadOptions& options)
      : file_(std::move(file)),
        context_{.name = std::move(name), .options = options, .regular = file_->regular()},
        schema_(options.schema) {
    // Each pass comes across the same things.
    context_.options.on_warning = [this, warn = options.on_warning](const std::string& message) {
      if (warn && warned_.insert(message).second) warn(message);
    };
  }

  absl::Status Prepare() {
    if (!schema_) return Infer();
    if (!context_.options.types.empty()) {
      return Invalid(context_.name, ": give --schema or --type, not both");
    }
    return repeatable() ? StartPass() : absl::OkStatus();
  }

  const Schema& schema() const override { return schema_; }
  bool repeatable() const override { return context_.regular; }
  std::span<const TextColumn> text_columns() const override { return text_columns_; }
  std::string Position() const override { return started_ ? format_->Position() : context_.name; }

  absl::StatusOr<Bytes> Next() override {
    if (!started_ && fault_.ok()) fault_ = StartPass();
    if (!fault_.ok()) return fault_;
    absl::StatusOr<Bytes> record = format_->Next();
    if (!record.ok()) fault_ = record.status();
    return record;
  }

  absl::Status Rewind() override {
    if (!repeatable()) {
      return absl::FailedPreconditionError(Cat(context_.name, " can be read only once"));
    }
    started_ = false;
    input_.reset();
    fault_ = absl::OkStatus();
    return absl::OkStatus();
  }

 private:
  absl::Status OpenPass() {
    DQUOB_ASSIGN_OR_RETURN(Input input, OpenInput(*file_, context_));
    input_ = std::make_unique<InputBuffer>(std::move(input.buffer));
    if (format_ == nullptr) format_ = MakeFormat(input.format, context_);
    return absl::OkStatus();
  }

  absl::Status Infer() {
    DQUOB_RETURN_IF_ERROR(OpenPass());
    DQUOB_ASSIGN_OR_RETURN(reading::Inference inference, format_->Infer(*input_));
    if (repeatable()) input_.reset();
    text_columns_ = std::move(inference.text_columns);
    absl::StatusOr<Schema> schema = MakeSchema(std::move(inference.model));
    if (schema.ok()) schema_ = *schema;
    return Prefixed(context_.name, schema.status());
  }

  absl::Status StartPass() {
    if (input_ == nullptr) DQUOB_RETURN_IF_ERROR(OpenPass());
    DQUOB_RETURN_IF_ERROR(format_->Start(*input_, schema_));
    started_ = true;
    return absl::OkStatus();
  }

  std::unique_ptr<InputFile> file_;
  InputContext context_;
  Schema schema_;
  std::vector<TextColumn> text_columns_;
  absl::flat_hash_set<std::string> warned_;
  std::unique_ptr<InputBuffer> input_;
  std::unique_ptr<Format> format_;
  bool started_ = false;
  absl::Status fault_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> RecordReader::Open(const std::string& path,
                                                                 const ReadOptions& options) {
  const std::string name = path == "-" ? "stdin" : path;
  absl::StatusOr<std::unique_ptr<InputFile>> file = InputFile::Open(path);
  if (!file.ok()) return Prefixed(name, file.status());
  auto reader = std::make_unique<FileReader>(*std::move(file), name, options);
  DQUOB_RETURN_IF_ERROR(reader->Prepare());
  return reader;
}

}  // namespace dquob
