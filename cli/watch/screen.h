#ifndef DQUOB_CLI_WATCH_SCREEN_H_
#define DQUOB_CLI_WATCH_SCREEN_H_

#include <csignal>
#include <cstddef>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "cli/io/interrupt.h"
#include "cli/watch/top_view.h"

namespace dquob::cli {

// The whole of the terminal at standard output, and its keys if it is standard input too. The
// terminal is put back as it was by the destructor, during Ctrl-Z, and by any signal that ends the
// process and can be caught. There may be one at a time, on the main thread.
class Screen {
 public:
  struct Size {
    size_t width = 0;
    size_t height = 0;

    bool operator==(const Size&) const = default;
  };

  static bool IsPossible();

  Screen();
  ~Screen();

  static Size size();

  // Replaces all that is shown. `lines` must fit.
  absl::Status Draw(const std::vector<ViewLine>& lines);

  // What is typed within `timeout`, with each arrow or paging key as the letter that does the same
  // in `less`. On resuming after Ctrl-Z it gives Ctrl-L, as the screen must be drawn again.
  std::string ReadKeys(absl::Duration timeout);

 private:
  void Handle(int number, void (*handler)(int));
  void Enter();
  void Leave();

  std::mutex mutex_;  // Keeps a frame from following Leave.
  bool has_keys_;
  std::vector<std::pair<int, struct sigaction>> replaced_;
  OnInterrupt leave_;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_WATCH_SCREEN_H_
