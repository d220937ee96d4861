// What `dquob top` shows of a snapshot.
#ifndef DQUOB_CLI_WATCH_TOP_VIEW_H_
#define DQUOB_CLI_WATCH_TOP_VIEW_H_

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "cli/watch/watcher.h"

namespace dquob::cli {

struct ViewLine {
  std::string text;  // It has no control characters.
  bool is_heading = false;
};

struct ViewOptions {
  // No line is wider. Tables give up their least important columns first.
  size_t width = std::numeric_limits<size_t>::max();
  bool with_housekeeping = false;
};

// A line about the node, and then a table for each subject that has rows.
std::vector<ViewLine> ViewOf(const Snapshot& snapshot, const ViewOptions& options);

// The printable `text`, cut short with a `~` if it is wider than `width`.
std::string Clipped(std::string_view text, size_t width);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_WATCH_TOP_VIEW_H_
