#include "cli/watch/screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string_view>
#include <tuple>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "cli/io/console.h"

namespace dquob::cli {
namespace {

// The alternate screen, no cursor, and no wrapping, in case a character is wider than expected.
constexpr std::string_view kEnterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kLeaveScreen = "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l";

// SignalWatcher has SIGINT and SIGTERM.
constexpr std::array kFatalSignals = {SIGHUP,  SIGQUIT, SIGILL,  SIGTRAP,   SIGABRT, SIGBUS,
                                      SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2,   SIGALRM, SIGXCPU,
                                      SIGXFSZ, SIGSYS,  SIGPROF, SIGVTALRM, SIGIO,   SIGPWR};

// Signal handlers use these.
termios modes_before;
std::atomic<bool> modes_changed = false;
std::atomic<bool> screen_taken = false;
std::atomic<bool> wants_suspending = false;
std::atomic<bool> was_continued = false;

void RestoreModes() {
  if (modes_changed.exchange(false)) tcsetattr(STDIN_FILENO, TCSANOW, &modes_before);
}

void RestoreScreen() {
  if (!screen_taken.exchange(false)) return;
  // A terminal that has stopped reading must not keep the process from ending.
  pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
  int ready = 0;
  do {
    ready = poll(&output, 1, /*timeout=*/200);
  } while (ready < 0 && errno == EINTR);
  if (ready > 0) std::ignore = write(STDOUT_FILENO, kLeaveScreen.data(), kLeaveScreen.size());
}

void RestoreAndDie(int number) {
  RestoreModes();
  RestoreScreen();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void NoteSuspend(int /*number*/) { wants_suspending = true; }
void NoteContinue(int /*number*/) { was_continued = true; }

// A job in the background would be stopped for touching the terminal's input.
bool OwnsInput() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

}  // namespace

bool Screen::IsPossible() {
  const char* const kind = std::getenv("TERM");
  return OutputIsTerminal() && (kind == nullptr || std::string_view(kind) != "dumb");
}

Screen::Screen() : has_keys_(isatty(STDIN_FILENO) == 1), leave_([this] { Leave(); }) {
  for (const int number : kFatalSignals) Handle(number, RestoreAndDie);
  Handle(SIGTSTP, NoteSuspend);
  Handle(SIGCONT, NoteContinue);
  Enter();
}

Screen::~Screen() {
  Leave();
  for (const auto& [number, action] : replaced_) sigaction(number, &action, nullptr);
}

void Screen::Handle(int number, void (*handler)(int)) {
  struct sigaction action = {};
  sigaction(number, nullptr, &action);
  // It is ignored, as under nohup, or it is a sanitizer's.
  if (action.sa_handler != SIG_DFL) return;
  replaced_.emplace_back(number, action);
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

void Screen::Enter() {
  const std::lock_guard lock(mutex_);
  if (Interrupted()) return;
  if (has_keys_ && OwnsInput() && (modes_changed || tcgetattr(STDIN_FILENO, &modes_before) == 0)) {
    termios modes = modes_before;
    modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    modes_changed = true;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  // A failure shows in the first Draw.
  if (!screen_taken.exchange(true)) Print(kEnterScreen).IgnoreError();
}

void Screen::Leave() {
  RestoreModes();  // At once, since a Draw may be waiting for the terminal.
  const std::lock_guard lock(mutex_);
  RestoreModes();
  RestoreScreen();
}

Screen::Size Screen::size() {
  winsize size = {};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return {size.ws_col > 0 ? size.ws_col : size_t{80}, size.ws_row > 0 ? size.ws_row : size_t{24}};
}

absl::Status Screen::Draw(const std::vector<ViewLine>& lines) {
  std::string frame = "\x1b[H";
  for (const ViewLine& line : lines) {
    if (&line != &lines.front()) frame += "\r\n";
    // Erasing after the text would take the last character of a full line.
    frame += line.is_heading ? Cat("\x1b[K\x1b[7m", line.text, "\x1b[m") : Cat("\x1b[K", line.text);
  }
  const std::lock_guard lock(mutex_);
  return screen_taken ? Print(frame) : absl::OkStatus();
}

std::string Screen::ReadKeys(absl::Duration timeout) {
  if (wants_suspending.exchange(false)) {
    Leave();
    std::signal(SIGTSTP, SIG_DFL);
    std::raise(SIGTSTP);
    std::signal(SIGTSTP, NoteSuspend);
    was_continued = true;
  }
  if (was_continued.exchange(false)) {
    Enter();
    return "\f";
  }
  pollfd input = {.fd = has_keys_ && modes_changed ? STDIN_FILENO : -1, .events = POLLIN};
  if (poll(&input, 1, static_cast<int>(absl::ToInt64Milliseconds(timeout))) <= 0) return "";
  std::array<char, 256> typed;
  const ssize_t count = read(STDIN_FILENO, typed.data(), typed.size());
  if (count <= 0) {
    has_keys_ = count < 0 && (errno == EINTR || errno == EAGAIN);
    return "";
  }
  return absl::StrReplaceAll(absl::string_view(typed.data(), count), {{"\x1b[A", "k"},
                                                                      {"\x1bOA", "k"},
                                                                      {"\x1b[B", "j"},
                                                                      {"\x1bOB", "j"},
                                                                      {"\x1b[5~", "b"},
                                                                      {"\x1b[6~", " "},
                                                                      {"\x1b[H", "g"},
                                                                      {"\x1b[F", "G"}});
}

}  // namespace dquob::cli
