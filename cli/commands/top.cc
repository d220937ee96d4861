#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_node.h"
#include "cli/io/console.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "cli/options/values.h"
#include "cli/watch/screen.h"
#include "cli/watch/top_view.h"
#include "cli/watch/watcher.h"

namespace dquob::cli {
namespace {

constexpr absl::Duration kTopPeriod = absl::Milliseconds(100);
constexpr int64_t kSilentAfterSeconds = 3;

absl::Status PrintReports(Watcher& watcher, const ViewOptions& options,
                          std::optional<uint64_t> count) {
  for (uint64_t printed = 0; printed != count && !watcher.ended();) {
    DQUOB_ASSIGN_OR_RETURN(const std::optional<Snapshot> snapshot, watcher.Poll(kTopPeriod));
    DQUOB_RETURN_IF_ERROR(CheckInterrupt());
    DQUOB_RETURN_IF_ERROR(CheckOutputOpen());
    if (!snapshot) continue;
    std::string report = printed++ > 0 ? "\n" : "";
    for (const ViewLine& line : ViewOf(*snapshot, options)) report += Cat(line.text, "\n");
    DQUOB_RETURN_IF_ERROR(Print(report));
  }
  return absl::OkStatus();
}

// The view, scrolled between a first line that stays and a last line of hints.
class LiveView {
 public:
  explicit LiveView(const ViewOptions& options) : options_(options) {}

  absl::Status Run(Watcher& watcher) {
    auto heard = std::chrono::steady_clock::now();
    for (std::string keys; !watcher.ended(); keys = screen_.ReadKeys(kTopPeriod)) {
      if (keys.find('q') != std::string::npos) break;
      DQUOB_RETURN_IF_ERROR(CheckInterrupt());
      DQUOB_ASSIGN_OR_RETURN(std::optional<Snapshot> news, watcher.Poll(absl::ZeroDuration()));
      const auto now = std::chrono::steady_clock::now();
      bool changed = news || !keys.empty();
      if (news) {
        snapshot_ = std::move(news);
        heard = now;
      }
      const int64_t silence = (now - heard) / std::chrono::seconds(1);
      changed |= std::exchange(silent_seconds_, silence) != silence;
      changed |= std::exchange(size_, Screen::size()) != size_;
      for (const char key : keys) Press(key);
      if (changed) DQUOB_RETURN_IF_ERROR(screen_.Draw(Frame()));
    }
    return absl::OkStatus();
  }

 private:
  size_t page() const { return std::max<size_t>(size_.height, 3) - 2; }

  void Press(char key) {
    if (key == 'a') options_.with_housekeeping = !options_.with_housekeeping;
    if (key == 'j' || key == ' ') scroll_ += key == 'j' ? 1 : page();
    if (key == 'k' || key == 'b') scroll_ -= std::min(scroll_, key == 'k' ? 1 : page());
    if (key == 'g' || key == 'G') scroll_ = key == 'g' ? 0 : INT32_MAX;
  }

  std::vector<ViewLine> Frame() {
    options_.width = size_.width;
    std::vector<ViewLine> lines = {{Clipped("waiting for the first figures", size_.width)}};
    if (snapshot_) lines = ViewOf(*snapshot_, options_);
    const size_t hidden = lines.size() - 1 - std::min(lines.size() - 1, page());
    scroll_ = std::min(scroll_, hidden);
    lines.erase(lines.begin() + 1, lines.begin() + 1 + scroll_);
    lines.resize(page() + 1);

    std::string hints;
    if (silent_seconds_ >= kSilentAfterSeconds) hints = Cat("silent for ", silent_seconds_, "s  ");
    if (hidden > 0) hints += Cat(scroll_, " above, ", hidden - scroll_, " below (arrows)  ");
    hints += Cat("q quit  a ", options_.with_housekeeping ? "hide" : "show", " sys.*");
    lines.push_back({Clipped(hints, size_.width)});
    lines.resize(size_.height);
    return lines;
  }

  Screen screen_;
  Screen::Size size_;
  ViewOptions options_;
  std::optional<Snapshot> snapshot_;
  size_t scroll_ = 0;
  int64_t silent_seconds_ = 0;
};

absl::StatusOr<ExitCode> Top(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(const Target target, ReadTarget(arguments));
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  std::optional<uint64_t> count;
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--count", ParseCount, count));
  const ViewOptions options = {.with_housekeeping = arguments.Has("--all")};

  DQUOB_ASSIGN_OR_RETURN(const auto client, RunningNode::StartClient(arguments));
  // A refusal would otherwise point into a query that the user never wrote.
  DQUOB_RETURN_IF_ERROR(client->node().Channels(target).status());
  DQUOB_ASSIGN_OR_RETURN(Watcher watcher, Watcher::Start(client->node(), target));
  const bool is_live = Screen::IsPossible() && !count;
  DQUOB_RETURN_IF_ERROR(is_live ? LiveView(options).Run(watcher)
                                : PrintReports(watcher, options, count));
  DQUOB_RETURN_IF_ERROR(CheckInterrupt());
  if (watcher.ended()) Inform("the node has shut down");
  return ExitCode::kComplete;
}

}  // namespace

Command TopCommand() {
  return {
      .name = "top",
      .summary = "Watch a node's channels, rules, subscribers and joins, live",
      .usage = {"EP [OPTION...]"},
      .details =
          "It reads the node's sys. channels, and shows new figures each second. PASS is results "
          "for each event in, SAVED is bytes in less bytes out, and LATENCY runs from publication "
          "to delivery. A narrow terminal gets fewer columns. The arrows scroll, a shows the "
          "node's own channels and rules, and q quits. When the output is not a terminal, it "
          "prints one plain report after another.",
      .examples = "dquob top tcp://127.0.0.1:7400\ndquob top tcp://127.0.0.1:7400 --count 1",
      .takes_words = true,
      .groups = {{"Options",
                  {{"--all", "", "Show the sys. channels and rules too, and who reads them"},
                   {"--count", "N", "Print N plain reports, and exit"},
                   {"--lease", "DURATION", "How long a silent node is waited for (default 30s)"},
                   TimeoutOption()}},
                 KeyGroup(Links::kConnects)},
      .run = Top,
  };
}

}  // namespace dquob::cli
