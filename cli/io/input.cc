#include "cli/io/input.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/io/recorded_input.h"
#include "cli/io/time_advice.h"
#include "cli/netcdf/reader.h"
#include "cli/options/input_options.h"
#include "dquob/buffer.h"
#include "dquob/node.h"
#include "dquob/publisher.h"
#include "query/script.h"
#include "query/stamp.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/postponed_publishing.h"
#include "schemas/formats/text/reader.h"

namespace dquob::cli {
namespace {

bool IsLive(const std::string& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::is_other(path, ignored);
}

// Whether `name` stands in `text` as a whole word, in any case.
bool Mentions(std::string_view text, std::string_view name) {
  const std::string padded = Cat(" ", absl::AsciiStrToLower(ToAbsl(text)), " ");
  const std::string word = absl::AsciiStrToLower(ToAbsl(name));
  const auto continues = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  for (size_t at = padded.find(word, 1); at < padded.size(); at = padded.find(word, at + 1)) {
    if (!continues(padded[at - 1]) && !continues(padded[at + word.size()])) return true;
  }
  return false;
}

// How far values fall behind the greatest before them.
class Disorder {
 public:
  // With no `stamp` it stays 0.
  explicit Disorder(Stamp* stamp) : stamp_(stamp) {}

  void Observe(Bytes record) {
    const std::optional<int64_t> value = stamp_ ? stamp_->Of(record.data()) : std::nullopt;
    if (!value) return;
    greatest_ = std::max(greatest_, *value);
    worst_ = std::max(worst_, static_cast<uint64_t>(greatest_) - static_cast<uint64_t>(*value));
  }

  int64_t worst() const { return static_cast<int64_t>(std::min<uint64_t>(worst_, INT64_MAX)); }

 private:
  Stamp* stamp_;
  int64_t greatest_ = INT64_MIN;
  uint64_t worst_ = 0;
};

}  // namespace

Input::Input(InputOptions options) : options_(std::move(options)), live_(IsLive(options_.path)) {}

absl::Status Input::Open() {
  if (!live_ || !options_.read.schema) {
    DQUOB_RETURN_IF_ERROR(OpenReader());
    options_.read.schema = reader_->schema();
  }
  DQUOB_ASSIGN_OR_RETURN(time_, CompileStamp("--time", options_.time));
  DQUOB_ASSIGN_OR_RETURN(step_, CompileStamp("--step", options_.step));
  time_unit_is_unchecked_ = time_ != nullptr && time_->is_integer();
  return absl::OkStatus();
}

absl::Status Input::CheckTimeUnit(Bytes record) {
  const std::optional<int64_t> time = time_->Of(record.data());
  if (!time) return absl::OkStatus();
  time_unit_is_unchecked_ = false;
  return CheckCountsNanoseconds(name(), options_.time, *time);
}

bool Input::damaged() const { return recorded_ != nullptr && recorded_->damaged(); }

absl::Status Input::OpenNetcdf() {
  DQUOB_ASSIGN_OR_RETURN(netcdf::Opened opened,
                         netcdf::Open(options_.path, *options_.netcdf, options_.read));
  reader_ = std::move(opened.reader);
  if (timed()) return absl::OkStatus();
  if (!opened.time_field.empty()) {
    options_.time = QuoteName(opened.time_field);
    options_.lateness = options_.lateness.value_or(opened.disorder);
  } else if (options_.lateness) {
    return Invalid("--lateness for ", name(), " needs --time for it too, as it has no timestamps");
  } else if (options_.netcdf->along.empty() && options_.read.on_warning) {
    options_.read.on_warning(Cat(options_.path, ": its time dimension has no timestamps, so _time ",
                                 "is not the file's; to make it so, give --time ", name(),
                                 "=EXPR"));
  }
  return absl::OkStatus();
}

absl::Status Input::OpenReader() {
  if (options_.netcdf) return OpenNetcdf();
  if (options_.recording) {
    DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<RecordedInput> recorded, RecordedInput::Open(options_));
    recorded_ = recorded.get();
    reader_ = std::move(recorded);
    return absl::OkStatus();
  }
  DQUOB_ASSIGN_OR_RETURN(reader_, RecordReader::Open(options_.path, options_.read));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Stamp>> Input::CompileStamp(std::string_view option,
                                                           const std::string& expression) const {
  if (expression.empty()) return std::unique_ptr<Stamp>();
  auto stamp = Stamp::Compile(expression, Cat(option, " ", name()), options_.read.schema);
  if (stamp.ok()) return stamp;
  return absl::Status(stamp.status().code(), Cat(stamp.status().message(), NotesOn(expression)));
}

absl::Status Input::MeasureDisorder() {
  Stamp* time = options_.lateness ? nullptr : time_.get();
  Stamp* step = options_.step_lateness ? nullptr : step_.get();
  if ((!time && !step) || !reader_ || !reader_->repeatable()) return absl::OkStatus();
  Disorder in_time(time);
  Disorder in_step(step);
  while (true) {
    DQUOB_ASSIGN_OR_RETURN(const Bytes record, reader_->Next());
    if (record.empty()) break;
    if (time_unit_is_unchecked_) DQUOB_RETURN_IF_ERROR(CheckTimeUnit(record));
    in_time.Observe(record);
    in_step.Observe(record);
  }
  if (time) options_.lateness = absl::Nanoseconds(in_time.worst());
  if (step) options_.step_lateness = in_step.worst();
  return reader_->Rewind();
}

absl::Status Input::Advertise(Node& node, ChannelOptions options) {
  time_is_row_ = options.own_clock && !timed();
  options.own_clock = time_is_row_;
  options.time = options_.time;
  options.step = options_.step;
  options.lateness = options_.lateness.value_or(absl::ZeroDuration());
  options.step_lateness = options_.step_lateness.value_or(0);
  options.retain = options_.retain;
  options.retain_key = options_.retain_key;
  if (recorded_) return recorded_->Advertise(node, name(), options, time_.get(), step_.get());
  const Schema& schema = options_.read.schema;
  DQUOB_ASSIGN_OR_RETURN(publisher_, time_is_row_
                                         ? AdvertiseWithNoTime(node, name(), schema, options,
                                                               AdviseOnMissingTime(name(), schema))
                                         : node.Advertise(name(), schema, options));
  return absl::OkStatus();
}

absl::StatusOr<bool> Input::Advance() {
  if (!reader_) DQUOB_RETURN_IF_ERROR(OpenReader());
  DQUOB_ASSIGN_OR_RETURN(record_, reader_->Next());
  ++row_;
  if (time_unit_is_unchecked_ && !record_.empty()) DQUOB_RETURN_IF_ERROR(CheckTimeUnit(record_));
  return !record_.empty();
}

int64_t Input::Time() {
  if (recorded_ && !time_) return recorded_->time_ns();
  // A record whose time is NULL keeps its place, and meets its error when it is published.
  last_time_ = time_ ? time_->Of(record_.data()).value_or(last_time_) : row_;
  return last_time_;
}

bool Input::may_postpone() const {
  return !live_ && recorded_ == nullptr && FeedsOneQueue(*publisher_);
}

absl::Status Input::Publish(bool postponed) {
  PublishOptions options;
  if (time_is_row_) options.time_ns = row_;
  absl::Status status = recorded_   ? recorded_->Publish()
                        : postponed ? PublishPostponed(*publisher_, record_, options)
                                    : publisher_->Publish(record_, options);
  if (!absl::IsInvalidArgument(status) && !absl::IsResourceExhausted(status)) return status;
  return {status.code(), Cat(reader_->Position(), ": ", status.message(),
                             NotesOn(Cat(options_.time, " ", options_.step)))};
}

absl::Status Input::Close(const absl::Status& status) {
  if (recorded_) return recorded_->Close(status);
  return publisher_ ? publisher_->Close(status) : absl::OkStatus();
}

std::string Input::NotesOn(std::string_view text) const {
  std::string notes;
  if (!reader_) return notes;
  for (const TextColumn& column : reader_->text_columns()) {
    if (Mentions(text, column.name)) notes += Cat("\nnote: ", column.reason);
  }
  return notes;
}

}  // namespace dquob::cli
