// A node's figures under their Prometheus names, which docs/monitoring.md lists.
#ifndef DQUOB_CLI_WATCH_SERIES_H_
#define DQUOB_CLI_WATCH_SERIES_H_

#include <string>
#include <utility>
#include <vector>

namespace dquob::cli {

struct Snapshot;

struct Series {
  std::vector<std::pair<std::string, std::string>> labels;
  double value = 0;
};

struct SeriesFamily {
  bool is_counter() const { return name.ends_with("_total"); }

  std::string name;
  std::string help;
  std::vector<Series> series;
};

// Leaves out housekeeping, and figures that are NULL.
std::vector<SeriesFamily> SeriesOf(const Snapshot& snapshot);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_WATCH_SERIES_H_
