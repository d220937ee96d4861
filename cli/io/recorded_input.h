#ifndef DQUOB_CLI_IO_RECORDED_INPUT_H_
#define DQUOB_CLI_IO_RECORDED_INPUT_H_

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "channels/stamping.h"
#include "cli/options/input_options.h"
#include "dquob/node.h"
#include "dquob/recording.h"
#include "query/stamp.h"
#include "quoblet/api/republisher.h"
#include "schemas/formats/text/reader.h"

namespace dquob::cli {

// One topic of a recording, as an input. Once it has a channel, Next passes on the progress, gaps
// and end that it meets on its way to an event.
class RecordedInput final : public RecordReader {
 public:
  static absl::StatusOr<std::unique_ptr<RecordedInput>> Open(const InputOptions& options);

  const Schema& schema() const override { return reader_->topics()[0].schema; }
  absl::StatusOr<Bytes> Next() override;
  std::string Position() const override;
  bool repeatable() const override { return repeatable_; }
  std::span<const TextColumn> text_columns() const override { return {}; }
  absl::Status Rewind() override;

  // `time` and `step` are the compiled expressions of `options`, or null. They replace what was
  // recorded, and must outlive this.
  absl::Status Advertise(Node& node, const std::string& name, const ChannelOptions& options,
                         Stamp* time, Stamp* step);

  // These two are for the event that Next last gave.
  int64_t time_ns() const { return event_.event()->envelope.time_ns; }
  absl::Status Publish();

  absl::Status Close(const absl::Status& status);
  bool damaged() const { return reader_->damaged(); }

 private:
  explicit RecordedInput(const InputOptions& options);

  const std::string path_;
  const bool repeatable_;
  RecordingReaderOptions options_;
  std::set<std::string> warned_;
  std::optional<RecordingReader> reader_;
  Item event_;

  std::optional<Republisher> channel_;
  Stamp* time_ = nullptr;
  Stamp* step_ = nullptr;
  Stamping stamping_;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_RECORDED_INPUT_H_
