#include "cli/io/console.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "cli/io/format.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "schemas/formats/text/escape.h"

namespace dquob::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kFirstBarDelay = std::chrono::milliseconds(500);
constexpr auto kBarPeriod = std::chrono::milliseconds(100);
constexpr size_t kBarCells = 24;
constexpr std::string_view kEraseLine = "\r\x1b[K";

std::mutex bar_mutex;
bool bar_shown ABSL_GUARDED_BY(bar_mutex) = false;
std::optional<Clock::time_point> bar_due ABSL_GUARDED_BY(bar_mutex);

absl::Status ClosedOutput() { return absl::CancelledError("standard output was closed"); }

// Gives 0 or an errno.
int WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
      continue;
    }
    pollfd room = {.fd = descriptor, .events = POLLOUT};
    if (errno == EAGAIN && poll(&room, 1, /*timeout=*/-1) >= 0) continue;
    if (errno != EINTR || (Interrupted() && !Draining())) return errno;
  }
  return 0;
}

size_t TerminalWidth() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void EraseBar() ABSL_EXCLUSIVE_LOCKS_REQUIRED(bar_mutex) {
  if (bar_shown) WriteAll(STDERR_FILENO, kEraseLine);
  bar_shown = false;
}

// A message may repeat a mistyped argument, and so the password in a NATS endpoint.
std::string WithoutSecrets(std::string text) {
  for (const std::string_view scheme : {"nats://", "tls://"}) {
    for (size_t at = 0; (at = absl::AsciiStrToLower(text).find(scheme, at)) != std::string::npos;) {
      at += scheme.size();
      const size_t end = text.rfind('@', text.find('\n', at));
      if (end != std::string::npos && end > at) text.replace(at, end - at, "...");
    }
  }
  return text;
}

void Say(std::string_view message) {
  const std::string printable = WithoutSecrets(std::string(message));
  const std::lock_guard lock(bar_mutex);
  EraseBar();
  WriteAll(STDERR_FILENO, Cat("dquob: ", absl::StripTrailingAsciiWhitespace(printable), "\n"));
}

}  // namespace

void ReserveStandardStreams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way round, so that using it still fails.
    const int mode = descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", mode);
  }
}

bool OutputIsTerminal() {
  static const bool is_terminal = isatty(STDOUT_FILENO) == 1;
  return is_terminal;
}

bool ErrorIsTerminal() {
  static const bool is_terminal = isatty(STDERR_FILENO) == 1;
  return is_terminal;
}

absl::Status Print(std::string_view text) {
  if (OutputIsTerminal() && !text.empty()) ClearProgress();
  const int error = WriteAll(STDOUT_FILENO, text);
  if (error == 0) return absl::OkStatus();
  if (error == EPIPE) return ClosedOutput();
  return absl::UnavailableError(Cat("cannot write to standard output: ", std::strerror(error)));
}

absl::StatusOr<ExitCode> PrintResult(std::string_view text) {
  DQUOB_RETURN_IF_ERROR(Print(text));
  return ExitCode::kComplete;
}

absl::Status CheckOutputOpen() {
  pollfd output = {.fd = STDOUT_FILENO};
  const bool closed = poll(&output, 1, /*timeout=*/0) > 0 && (output.revents & (POLLERR | POLLHUP));
  return closed ? ClosedOutput() : absl::OkStatus();
}

bool IsClosedOutput(const absl::Status& status) { return status == ClosedOutput(); }

void Report(const absl::Status& error) { Say(PrintableLines(ToStd(error.message()))); }

void Warn(std::string_view message) { Say(Cat("warning: ", Printable(message))); }

void Announce(std::string_view message) { Say(Printable(message)); }

void Inform(std::string_view message) {
  if (ErrorIsTerminal()) Announce(message);
}

void ShowProgress(std::string_view label, uint64_t done_bytes, uint64_t total_bytes) {
  if (!ErrorIsTerminal() || total_bytes == 0) return;
  const std::lock_guard lock(bar_mutex);
  const Clock::time_point now = Clock::now();
  if (!bar_due) bar_due = now + kFirstBarDelay;
  if (now < *bar_due) return;
  bar_due = now + kBarPeriod;

  const double share = std::min(1.0, static_cast<double>(done_bytes) / total_bytes);
  std::string cells(static_cast<size_t>(share * kBarCells), '#');
  cells.resize(kBarCells, '-');
  std::string line = absl::StrFormat("[%s] %3d%% of %s  %s", cells, static_cast<int>(share * 100),
                                     FormatBytes(total_bytes), Printable(label));
  // A line that wrapped could not be erased.
  line.resize(std::min(line.size(), TerminalWidth() - 1));
  WriteAll(STDERR_FILENO, Cat(kEraseLine, line));
  bar_shown = true;
}

void ClearProgress() {
  const std::lock_guard lock(bar_mutex);
  EraseBar();
}

bool ShowReading(uint64_t done, std::optional<uint64_t> total) {
  if (total) ShowProgress("reading", done, *total);
  return !Interrupted();
}

}  // namespace dquob::cli
