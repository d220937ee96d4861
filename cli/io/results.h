#ifndef DQUOB_CLI_IO_RESULTS_H_
#define DQUOB_CLI_IO_RESULTS_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/io/loss_report.h"
#include "cli/io/result_counts.h"
#include "cli/options/command.h"
#include "dquob/subscription.h"
#include "schemas/formats/text/writer.h"

namespace dquob::cli {

OptionGroup OutputGroup();

// Prints a subscription's events on standard output and its gaps on standard error, and keeps the
// count for --summary.
class Results {
 public:
  static absl::StatusOr<Results> Create(const Arguments& arguments);

  // Takes the items that are ready, and may keep their text in a buffer. A stream that ended badly
  // is a failure while running, whatever its own code.
  absl::Status TakeReady(Subscription& subscription);

  // Takes every item until done(), and holds nothing back while it waits.
  absl::Status TakeAll(Subscription& subscription);

  // Counts an item that is not printed, and reports it if it is a Gap. It gives the error of a
  // stream that ended badly.
  absl::Status Count(const Item& item);

  // Likewise, and now and then commits the subscription's place, behind what has been written.
  absl::Status TakeAllAndCommit(Subscription& subscription);

  // Writes out what has been held back for a while, and notices a reader that has left.
  absl::Status Tick();

  // Whether the stream has ended, or --count is met.
  bool done() const { return ended_ || received_ == limit_; }

  // They keep up, and any thread may read them.
  std::shared_ptr<const ResultCounts> counts() const { return counts_; }

  // Writes out the rest and the summary, however the command fared. Gives the command's outcome.
  absl::StatusOr<ExitCode> Finish(absl::Status status);

 private:
  using Clock = std::chrono::steady_clock;

  Results() = default;

  // Gives whether there was an item in time.
  absl::StatusOr<bool> TakeOne(Subscription& subscription, absl::Duration timeout);
  void NotePlacement(const Subscription& subscription);
  absl::Status Flush();
  absl::Status WriteBuffer();
  void WarnOfLosses();
  absl::Status WriteSummary(const absl::Status& status) const;

  WriteOptions write_options_;
  std::optional<uint64_t> limit_;
  std::optional<std::string> summary_path_;

  std::unique_ptr<RecordWriter> writer_;
  std::optional<PlacementChoice> placement_;
  std::string buffer_;
  Clock::time_point flush_due_;
  Clock::time_point warning_due_;

  uint64_t received_ = 0;
  uint64_t received_late_ = 0;
  LossReport losses_;
  std::shared_ptr<ResultCounts> counts_ = std::make_shared<ResultCounts>();
  bool ended_ = false;
  bool has_output_failed_ = false;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_RESULTS_H_
