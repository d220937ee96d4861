// --metrics: a node's figures, served to Prometheus.
#ifndef DQUOB_CLI_WATCH_METRICS_H_
#define DQUOB_CLI_WATCH_METRICS_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "cli/io/result_counts.h"
#include "cli/options/command.h"
#include "cli/watch/exposer.h"
#include "cli/watch/watcher.h"

namespace dquob::cli {

OptionGroup MetricsGroup();

class Metrics {
 public:
  // Listens where MetricsGroup says, or gives null if it says nowhere. Call it before the node is
  // made: the page is then there as soon as the node is.
  static absl::StatusOr<std::unique_ptr<Metrics>> Listen(
      const Arguments& arguments, std::shared_ptr<const ResultCounts> results = nullptr);
  ~Metrics();

  // Follows `node` on a thread of its own.
  absl::Status Follow(Node& node);
  // In place of Follow, for a node that only its caller's thread may use. Call it often.
  absl::Status Tick(Node& node);

 private:
  explicit Metrics(std::shared_ptr<const ResultCounts> results) : results_(std::move(results)) {}

  absl::Status Update(absl::Duration timeout);
  void Stop();
  std::vector<SeriesFamily> Collect();

  const std::shared_ptr<const ResultCounts> results_;
  std::optional<Watcher> watcher_;
  std::chrono::steady_clock::time_point tick_due_;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const Snapshot> snapshot_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> stopped_ = false;

  std::unique_ptr<Exposer> exposer_;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_WATCH_METRICS_H_
