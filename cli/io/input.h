#ifndef DQUOB_CLI_IO_INPUT_H_
#define DQUOB_CLI_IO_INPUT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/options/input_options.h"
#include "dquob/buffer.h"
#include "dquob/node.h"
#include "dquob/publisher.h"
#include "query/stamp.h"
#include "schemas/formats/text/reader.h"

namespace dquob::cli {

class RecordedInput;

// One file and the channel that it feeds. Call its methods in the order given, from one thread at a
// time.
class Input {
 public:
  explicit Input(InputOptions options);

  const std::string& name() const { return options_.name; }
  // Whether it is a pipe or the like, whose records may be a long time coming.
  bool live() const { return live_; }
  bool timed() const { return !options_.time.empty() || options_.recording; }
  // Whether it is a recording that has proved to be cut short or damaged.
  bool damaged() const;

  // Settles the schema. A live input whose schema is given is not touched until Advance.
  absl::Status Open();

  // Reads a regular file through for the lateness that it needs, unless that was given.
  absl::Status MeasureDisorder();

  // Adds this input's own options to `options`. With `own_clock`, and no time expression, a
  // record's time is its row number, from 0. A recording has times of its own.
  absl::Status Advertise(Node& node, ChannelOptions options);

  // Moves to the next record. False at the end.
  absl::StatusOr<bool> Advance();
  // The record's time, or else its row number.
  int64_t Time();
  size_t record_bytes() const { return record_.size(); }
  // Whether it is a regular file whose records may be `postponed`, as FeedsOneQueue says.
  bool may_postpone() const;
  absl::Status Publish(bool postponed = false);

  absl::Status Close(const absl::Status& status);

  // A line for each column named in `text` that looks like times or numbers but was read as text.
  std::string NotesOn(std::string_view text) const;

 private:
  absl::Status OpenReader();
  absl::Status OpenNetcdf();
  // Checks the unit of the first record that has a time.
  absl::Status CheckTimeUnit(Bytes record);
  absl::StatusOr<std::unique_ptr<Stamp>> CompileStamp(std::string_view option,
                                                      const std::string& expression) const;

  InputOptions options_;
  bool live_;
  std::unique_ptr<RecordReader> reader_;
  RecordedInput* recorded_ = nullptr;  // The reader, if it is that. It then has the channel too.
  std::unique_ptr<Stamp> time_;
  std::unique_ptr<Stamp> step_;
  std::optional<Publisher> publisher_;
  bool time_is_row_ = false;
  bool time_unit_is_unchecked_ = false;
  Bytes record_;
  int64_t row_ = -1;
  int64_t last_time_ = INT64_MIN;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_INPUT_H_
