// Standard output, which carries results, and standard error, which carries everything else.
// Safe to use from several threads.
#ifndef DQUOB_CLI_IO_CONSOLE_H_
#define DQUOB_CLI_IO_CONSOLE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/options/command.h"

namespace dquob::cli {

// Keeps a file or socket from taking the number of a standard stream that the caller closed.
void ReserveStandardStreams();

bool OutputIsTerminal();
bool ErrorIsTerminal();

// Writes to standard output, unbuffered. After an interrupt it gives up on a reader that stalls.
absl::Status Print(std::string_view text);

// Prints all that a command has to say.
absl::StatusOr<ExitCode> PrintResult(std::string_view text);

// The error that Print would give if the reader of standard output has left; otherwise OK.
absl::Status CheckOutputOpen();

// Whether `status` says that the reader of standard output has left, as `head` does. That is no
// failure: it has all that it wanted.
bool IsClosedOutput(const absl::Status& status);

// These write to standard error, with control characters escaped.
void Report(const absl::Status& error);
void Warn(std::string_view message);
void Announce(std::string_view message);
// Only on a terminal.
void Inform(std::string_view message);

// Draws a bar on standard error if that is a terminal, once the work has taken a while. Call it as
// often as is convenient. Any other output removes the bar first.
void ShowProgress(std::string_view label, uint64_t done_bytes, uint64_t total_bytes);
void ClearProgress();
// An `on_read` that draws the bar, and stops the reading at Ctrl-C.
bool ShowReading(uint64_t done, std::optional<uint64_t> total);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_CONSOLE_H_
