#include "cli/io/recorded_input.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/time/time.h"
#include "base/status.h"
#include "schemas/timestamp.h"
#include "store/mcap/source.h"

namespace dquob::cli {
namespace {

absl::Status Restamp(Stamp* stamp, std::string_view what, const Record& record, int64_t& value,
                     bool& late) {
  if (stamp == nullptr) return absl::OkStatus();
  const std::optional<int64_t> given = stamp->Of(record.bytes().data());
  if (!given) return Invalid("the event's ", what, " is NULL");
  value = *given;
  late = false;
  return absl::OkStatus();
}

}  // namespace

RecordedInput::RecordedInput(const InputOptions& options)
    : path_(options.path), repeatable_(mcap::StartsAsMcap(path_)), options_(*options.recording) {
  options_.on_read = options.read.on_read;
  // Each pass comes across the same things.
  options_.on_warning = [this, warn = options.read.on_warning](std::string_view message) {
    if (warn && warned_.emplace(message).second) warn(std::string(message));
  };
}

absl::StatusOr<std::unique_ptr<RecordedInput>> RecordedInput::Open(const InputOptions& options) {
  std::unique_ptr<RecordedInput> input(new RecordedInput(options));
  absl::Status status = input->Rewind();
  if (status.ok()) return input;
  if (!absl::IsNotFound(status) || input->options_.topics[0] != options.name) return status;
  return absl::NotFoundError(Cat(status.message(), "\nnote: an input's name picks the topic, ",
                                 "unless you give --topic ", options.name, "=TOPIC"));
}

absl::Status RecordedInput::Rewind() {
  DQUOB_ASSIGN_OR_RETURN(reader_, RecordingReader::Open(path_, options_));
  return absl::OkStatus();
}

std::string RecordedInput::Position() const {
  return Cat(path_ == "-" ? "stdin" : path_, ", at ", FormatTimestamp(time_ns()));
}

absl::Status RecordedInput::Advertise(Node& node, const std::string& name,
                                      const ChannelOptions& options, Stamp* time, Stamp* step) {
  time_ = time;
  step_ = step;
  stamping_ = {.from_clock = false,
               .lateness_ns = absl::ToInt64Nanoseconds(options.lateness),
               .step_lateness = options.step_lateness};
  Topic topic = reader_->topics()[0];
  if (time != nullptr) topic.time_field = options.time;
  if (step != nullptr) topic.step_field = options.step;
  DQUOB_ASSIGN_OR_RETURN(channel_, Republisher::Open(node, name, topic, options));
  return absl::OkStatus();
}

absl::StatusOr<Bytes> RecordedInput::Next() {
  while (true) {
    DQUOB_ASSIGN_OR_RETURN(std::optional<RecordedItem> next, reader_->Next());
    if (!next) return Bytes();
    if (next->item.event() != nullptr) {
      event_ = std::move(next->item);
      return event_.event()->record.bytes();
    }
    if (const Progress* progress = next->item.progress()) {
      next->item = Progress{time_ != nullptr ? Progress::kNone : progress->time_ns,
                            step_ != nullptr ? Progress::kNone : progress->step};
    }
    if (channel_) DQUOB_RETURN_IF_ERROR(channel_->Publish(next->item));
  }
}

absl::Status RecordedInput::Publish() {
  auto& [envelope, record] = *event_.event();
  DQUOB_RETURN_IF_ERROR(Restamp(time_, "time", record, envelope.time_ns, envelope.late_time));
  DQUOB_RETURN_IF_ERROR(Restamp(step_, "step", record, envelope.step, envelope.late_step));
  DQUOB_RETURN_IF_ERROR(channel_->Publish(event_));
  if (time_ == nullptr && step_ == nullptr) return absl::OkStatus();
  const Progress after = stamping_.After(envelope, /*own_step=*/true);
  return channel_->Publish(Progress{time_ != nullptr ? after.time_ns : Progress::kNone,
                                    step_ != nullptr ? after.step : Progress::kNone});
}

absl::Status RecordedInput::Close(const absl::Status& status) {
  return channel_ ? channel_->Close(status) : absl::OkStatus();
}

}  // namespace dquob::cli
