#include "cli/io/results.h"

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "channels/warning.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/options/values.h"
#include "dquob/item.h"
#include "dquob/subscription.h"
#include "quoblet/subscriptions/placement_name.h"
#include "schemas/formats/text/writer.h"

namespace dquob::cli {
namespace {

constexpr size_t kBufferBytes = size_t{64} << 10;
constexpr auto kFlushPeriod = std::chrono::milliseconds(50);
constexpr auto kCommitPeriod = std::chrono::milliseconds(250);
constexpr auto kWarningPeriod = std::chrono::seconds(1);
constexpr absl::Duration kIdleCheckPeriod = absl::Milliseconds(250);

constexpr Choice<OutputFormat> kFormats[] = {{"jsonl", OutputFormat::kJsonLines},
                                             {"csv", OutputFormat::kCsv},
                                             {"table", OutputFormat::kTable}};

// Finds out now, and not after hours of work, that the summary cannot be written or must not be.
absl::Status CheckSummaryPath(const std::string& path, const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.All("--schema");
  inputs.insert(inputs.end(), arguments.words.begin(), arguments.words.end());
  for (std::string& input : inputs) input.erase(0, input.find('=') + 1);
  inputs.push_back(arguments.One("-f").value_or(""));
  if (const auto out = arguments.One("--out")) {
    std::error_code ignored;
    const auto resolved = [&](const auto& name) {
      return std::filesystem::weakly_canonical(std::filesystem::absolute(name, ignored), ignored);
    };
    if (resolved(*out) == resolved(path)) return Invalid("--summary: it would overwrite ", *out);
  }
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(path, input, ignored)) {
      return Invalid("--summary: it would overwrite the input ", input);
    }
  }
  if (std::ofstream(path, std::ios::app)) return absl::OkStatus();
  return Invalid("--summary: cannot write ", path, ": ", std::strerror(errno));
}

}  // namespace

OptionGroup OutputGroup() {
  return {"Output",
          {{"--format", "jsonl|csv|table", "Default: a table on a terminal, else JSON Lines"},
           {"--raw-formulas", "", "In CSV, put no ' before text that a spreadsheet would run"},
           {"--count", "N", "Stop after N events"},
           {"--summary", "FILE", "At exit, write the events received, lost and late, as JSON"}}};
}

absl::StatusOr<Results> Results::Create(const Arguments& arguments) {
  Results results;
  results.write_options_ = {
      .format = OutputIsTerminal() ? OutputFormat::kTable : OutputFormat::kJsonLines,
      .guard_formulas = !arguments.Has("--raw-formulas"),
      .to_terminal = OutputIsTerminal()};
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--format", kFormats, results.write_options_.format));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--count", ParseCount, results.limit_));
  results.summary_path_ = arguments.One("--summary");
  if (results.summary_path_) {
    DQUOB_RETURN_IF_ERROR(CheckSummaryPath(*results.summary_path_, arguments));
  }
  return results;
}

absl::StatusOr<bool> Results::TakeOne(Subscription& subscription, absl::Duration timeout) {
  if (!writer_) {
    writer_ = RecordWriter::Create(subscription.schema(), write_options_);
    NotePlacement(subscription);
  }
  if (done()) return false;
  const absl::StatusOr<Item> item = subscription.Next(timeout);
  if (!item.ok() || item->event() == nullptr) NotePlacement(subscription);
  if (absl::IsDeadlineExceeded(item.status())) return false;
  if (!item.ok()) return item.status();

  DQUOB_RETURN_IF_ERROR(Count(*item));
  if (const Event* event = item->event()) {
    writer_->Write(event->record.bytes(), buffer_);
    if (buffer_.size() >= kBufferBytes) DQUOB_RETURN_IF_ERROR(WriteBuffer());
  }
  ended_ = item->end() != nullptr;
  if (done()) NotePlacement(subscription);
  return true;
}

void Results::NotePlacement(const Subscription& subscription) {
  const PlacementChoice& now = subscription.placement();
  if (placement_ && placement_->placement == now.placement && placement_->reason == now.reason)
    return;
  if (placement_) Inform(Cat("the query now runs ", Describe(now)));
  placement_ = now;
}

absl::Status Results::Count(const Item& item) {
  if (const Event* event = item.event()) {
    counts_->received.store(++received_, std::memory_order_relaxed);
    received_late_ += event->envelope.late_time || event->envelope.late_step;
  } else if (item.gap() != nullptr && IsWarning(*item.gap())) {
    Warn(item.gap()->ToString());
  } else if (const Gap* gap = item.gap()) {
    losses_.Add(*gap);
    counts_->lost = losses_.lost();
    counts_->late = losses_.late();
    counts_->gaps = losses_.gaps();
    if (Clock::now() >= warning_due_) return Flush();
  } else if (const End* end = item.end(); end != nullptr && !end->status.ok()) {
    return absl::AbortedError(Cat("the stream failed: ", end->status.message()));
  }
  return absl::OkStatus();
}

absl::Status Results::TakeReady(Subscription& subscription) {
  while (true) {
    DQUOB_ASSIGN_OR_RETURN(const bool took, TakeOne(subscription, absl::ZeroDuration()));
    if (!took) return absl::OkStatus();
    if (!Draining()) DQUOB_RETURN_IF_ERROR(CheckInterrupt());
  }
}

absl::Status Results::TakeAll(Subscription& subscription) {
  while (true) {
    DQUOB_RETURN_IF_ERROR(TakeReady(subscription));
    if (done()) return absl::OkStatus();
    DQUOB_RETURN_IF_ERROR(Flush());
    DQUOB_ASSIGN_OR_RETURN(const bool took, TakeOne(subscription, kIdleCheckPeriod));
    if (!took) DQUOB_RETURN_IF_ERROR(CheckOutputOpen());
  }
}

absl::Status Results::TakeAllAndCommit(Subscription& subscription) {
  Clock::time_point commit_due = Clock::now() + kCommitPeriod;
  for (bool is_idle = false;;) {
    const absl::StatusOr<bool> took =
        TakeOne(subscription, is_idle ? kIdleCheckPeriod : absl::ZeroDuration());
    absl::Status status = took.status();
    if (!Draining()) status.Update(CheckInterrupt());
    const bool is_over = !status.ok() || done();
    const bool commits = is_over || Clock::now() >= commit_due;
    is_idle = !is_over && !*took;
    // If the output has failed, what was taken has not been dealt with.
    if (has_output_failed_) return status;
    if (is_idle || commits) DQUOB_RETURN_IF_ERROR(Flush());
    if (commits) {
      status.Update(subscription.Commit());
      commit_due = Clock::now() + kCommitPeriod;
    }
    if (!status.ok() || done()) return status;
    if (is_idle) DQUOB_RETURN_IF_ERROR(CheckOutputOpen());
  }
}

absl::Status Results::Tick() {
  const Clock::time_point now = Clock::now();
  if (now < flush_due_) return absl::OkStatus();
  flush_due_ = now + kFlushPeriod;
  DQUOB_RETURN_IF_ERROR(Flush());
  return CheckOutputOpen();
}

absl::Status Results::Flush() {
  if (writer_) writer_->Flush(buffer_);
  DQUOB_RETURN_IF_ERROR(WriteBuffer());
  if (losses_.has_warnings() && Clock::now() >= warning_due_) WarnOfLosses();
  return absl::OkStatus();
}

absl::Status Results::WriteBuffer() {
  absl::Status status = Print(buffer_);
  buffer_.clear();
  has_output_failed_ |= !status.ok();
  return status;
}

void Results::WarnOfLosses() {
  for (const std::string& warning : losses_.TakeWarnings()) Warn(warning);
  warning_due_ = Clock::now() + kWarningPeriod;
}

absl::StatusOr<ExitCode> Results::Finish(absl::Status status) {
  if (writer_) writer_->Finish(buffer_);
  status.Update(WriteBuffer());
  WarnOfLosses();
  status.Update(WriteSummary(status));
  if (!status.ok()) return status;
  if (losses_.gaps() == 0) return ExitCode::kComplete;
  Warn(Cat("the answer is incomplete: ", FormatCount(received_), " received, ",
           FormatCount(losses_.lost()), " known lost, ", FormatCount(losses_.late()), " late"));
  return ExitCode::kIncomplete;
}

absl::Status Results::WriteSummary(const absl::Status& status) const {
  if (!summary_path_) return absl::OkStatus();
  JsonObject summary;
  summary.Count("received", received_)
      .Count("lost", losses_.lost())
      .Count("late", losses_.late())
      .Count("received_late", received_late_)
      .Count("gaps", losses_.gaps())
      .Flag("complete", status.ok() && losses_.gaps() == 0);
  if (placement_) {
    summary.Text("placement", NameOf(placement_->placement))
        .Text("placement_reason", placement_->reason);
  }
  if (!status.ok()) summary.Text("error", Interrupted() ? "interrupted" : ToStd(status.message()));
  std::ofstream file(*summary_path_);
  file << summary.ToString() << '\n';
  file.close();
  if (file) return absl::OkStatus();
  return absl::UnavailableError(Cat("cannot write ", *summary_path_, ": ", std::strerror(errno)));
}

}  // namespace dquob::cli
