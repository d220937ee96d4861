#include "cli/netcdf/reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "cli/netcdf/column.h"
#include "cli/netcdf/conventions.h"
#include "cli/netcdf/file.h"
#include "cli/netcdf/local_file.h"
#include "cli/netcdf/saturating.h"
#include "schemas/builder.h"
#include "schemas/model.h"

namespace dquob::cli::netcdf {
namespace {

// Each is for all of a file's variables together.
constexpr size_t kReadAheadBytes = size_t{1} << 20;
constexpr uint64_t kChunkCacheBytes = uint64_t{1} << 30;
// With their companions, so many fit the 64 KiB of one FlatBuffers table.
constexpr size_t kMostVariables = 4000;
constexpr uint64_t kBytesBetweenReports = uint64_t{64} << 10;

class StepReader final : public RecordReader {
 public:
  StepReader(std::string path, ReadOptions read, LocalFile local, std::unique_ptr<File> file)
      : path_(std::move(path)),
        read_(std::move(read)),
        local_(std::move(local)),
        file_(std::move(file)),
        conventions_(file_->contents()),
        source_{.file = *file_,
                .conventions = conventions_,
                .warn = [this](const std::string& message) { Warn(message); },
                .on_read = [this](size_t step, uint64_t bytes) { return Report(step, bytes); }} {}

  absl::Status Prepare(const NetcdfOptions& options, Opened& opened) {
    DQUOB_ASSIGN_OR_RETURN(source_.time, conventions_.FindTime(options.along, source_.warn));
    source_.steps = stepped().length;
    DQUOB_RETURN_IF_ERROR(MakeColumns(options.variables));
    DQUOB_RETURN_IF_ERROR(CheckSize());
    uint64_t cache_bytes = kChunkCacheBytes;
    for (Column& column : columns_) {
      column.slabs().ReadAhead(kReadAheadBytes / columns_.size());
      DQUOB_ASSIGN_OR_RETURN(const bool are_kept, column.slabs().KeepChunks(cache_bytes));
      if (!are_kept) {
        Warn(Cat("reading '", column.variable().name,
                 "' will be slow, as its chunks span too many ",
                 "steps to keep. Give --variables, or rechunk it with nccopy -c ", stepped().name,
                 "/1"));
      }
      DQUOB_RETURN_IF_ERROR(column.SurveyTimes());
    }
    const FieldNames names = NameFields();
    for (const Column& column : columns_) {
      if (&column.variable() != source_.time.variable || !column.is_timestamp()) continue;
      opened.time_field = names.at(&column.variable());
      opened.disorder = absl::Nanoseconds(column.disorder_ns());
    }
    return MakeType(names);
  }

  const Schema& schema() const override { return schema_; }
  bool repeatable() const override { return true; }
  std::span<const TextColumn> text_columns() const override { return {}; }
  std::string Position() const override {
    return next_ == 0 ? path_ : Cat(path_, ", at index ", next_ - 1, " of ", stepped().name);
  }

  absl::StatusOr<Bytes> Next() override {
    if (next_ == source_.steps) return Bytes();
    absl::StatusOr<Bytes> record = Build(next_++);
    if (!record.ok()) return Prefixed(Position(), record.status());
    return record;
  }

  absl::Status Rewind() override {
    next_ = 0;
    return absl::OkStatus();
  }

 private:
  using FieldNames = absl::flat_hash_map<const Variable*, std::string>;

  const Dimension& stepped() const { return file_->contents().dimensions[source_.time.dimension]; }

  void Warn(const std::string& message) const {
    if (read_.on_warning) read_.on_warning(Cat(path_, ": ", message));
  }

  absl::Status Report(size_t step, uint64_t bytes) {
    unreported_bytes_ += bytes + 1;
    if (unreported_bytes_ < kBytesBetweenReports || !read_.on_read) return absl::OkStatus();
    unreported_bytes_ = 0;
    const double part = static_cast<double>(step) / (static_cast<double>(source_.steps) + 1);
    const auto done = static_cast<uint64_t>(part * static_cast<double>(local_.size()));
    return read_.on_read(done, local_.size()) ? absl::OkStatus()
                                              : absl::CancelledError("reading was stopped");
  }

  absl::Status MakeColumns(const std::vector<std::string>& names) {
    DQUOB_ASSIGN_OR_RETURN(const auto variables, conventions_.Select(names, source_.time));
    for (const Variable* variable : variables) {
      if (variable->type == BaseType::kNone) {
        Warn(Cat("'", variable->name, "' is left out, as its type is compound, ragged or opaque"));
        continue;
      }
      DQUOB_ASSIGN_OR_RETURN(Column column, Column::Of(*variable, source_));
      columns_.insert(variable == source_.time.variable ? columns_.begin() : columns_.end(),
                      std::move(column));
    }
    return absl::OkStatus();
  }

  absl::Status CheckSize() const {
    if (columns_.empty()) return Invalid("it has no variables to read");
    if (columns_.size() > kMostVariables) {
      return absl::ResourceExhaustedError(Cat("it has ", columns_.size(),
                                              " variables, and the limit is ", kMostVariables,
                                              "; choose some with --variables"));
    }
    uint64_t bytes = 0;
    for (const Column& column : columns_) bytes = Sum(bytes, column.event_bytes());
    if (bytes <= read_.max_record_bytes) return absl::OkStatus();
    const Column& largest = *std::ranges::max_element(columns_, {}, &Column::event_bytes);
    return absl::ResourceExhaustedError(
        Cat("one step takes ", bytes, " bytes, and the limit is ", read_.max_record_bytes,
            "; choose fewer variables with --variables. The largest is '", largest.variable().name,
            "'"));
  }

  // A variable gives up its name if that would be taken for the shape, or the like, of another.
  FieldNames NameFields() const {
    absl::flat_hash_set<std::string> own;
    absl::flat_hash_set<std::string> companions;
    for (const Column& column : columns_) {
      own.insert(column.variable().name);
      for (const std::string& suffix : column.Suffixes()) {
        companions.insert(column.variable().name + suffix);
      }
    }
    FieldNames names;
    for (const Column& column : columns_) {
      const std::string& written = column.variable().name;
      std::string& name = names[&column.variable()] = written;
      if (!companions.contains(written)) continue;
      for (int number = 2; !own.insert(name).second; ++number) name = Cat(written, "_", number);
      Warn(Cat("'", written, "' is read as '", name,
               "', since its name describes another variable"));
    }
    return names;
  }

  absl::Status MakeType(const FieldNames& names) {
    Object table = {.name = read_.type_name};
    for (Column& column : columns_) {
      std::vector<std::string> auxiliaries;
      for (const Variable* auxiliary : conventions_.AuxiliariesOf(column.variable())) {
        if (names.contains(auxiliary)) auxiliaries.push_back(names.at(auxiliary));
      }
      column.AddFields(names.at(&column.variable()), std::move(auxiliaries), table);
    }
    DQUOB_ASSIGN_OR_RETURN(schema_, MakeSchema({.objects = {std::move(table)}}));
    return absl::OkStatus();
  }

  absl::StatusOr<Bytes> Build(size_t step) {
    builder_.Clear();
    const Builder::Table row = builder_.StartTable();
    const Object& table = ModelOf(schema_).root_table();
    for (Column& column : columns_) DQUOB_RETURN_IF_ERROR(column.Write(step, table, builder_));
    DQUOB_RETURN_IF_ERROR(local_.CheckStillWhole());
    DQUOB_RETURN_IF_ERROR(Report(step, builder_.size()));
    return builder_.Finish(builder_.EndTable(row));
  }

  const std::string path_;
  const ReadOptions read_;
  const LocalFile local_;
  const std::unique_ptr<File> file_;
  const Conventions conventions_;
  Source source_;
  std::vector<Column> columns_;
  Schema schema_;
  Builder builder_;
  size_t next_ = 0;
  uint64_t unreported_bytes_ = 0;
};

absl::StatusOr<Opened> OpenSteps(const std::string& path, const NetcdfOptions& options,
                                 const ReadOptions& read) {
  DQUOB_ASSIGN_OR_RETURN(LocalFile local, LocalFile::Open(path));
  DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<File> file, File::Open(local.descriptor()));
  auto reader = std::make_unique<StepReader>(path, read, std::move(local), std::move(file));
  Opened opened;
  DQUOB_RETURN_IF_ERROR(reader->Prepare(options, opened));
  opened.reader = std::move(reader);
  return opened;
}

}  // namespace

absl::StatusOr<Opened> Open(const std::string& path, const NetcdfOptions& options,
                            const ReadOptions& read) {
  absl::StatusOr<Opened> opened = OpenSteps(path, options, read);
  if (!opened.ok()) return Prefixed(path == "-" ? "stdin" : path, opened.status());
  return opened;
}

}  // namespace dquob::cli::netcdf
