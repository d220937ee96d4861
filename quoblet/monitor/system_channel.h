#ifndef DQUOB_QUOBLET_MONITOR_SYSTEM_CHANNEL_H_
#define DQUOB_QUOBLET_MONITOR_SYSTEM_CHANNEL_H_

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "quoblet/catalog/source_feed.h"
#include "quoblet/dataflow/engine.h"

namespace dquob {

// A row that could not be built is counted among its channel's errors.
using SystemRows = std::vector<absl::StatusOr<Record>>;

struct SystemChannelSpec {
  std::string_view name;  // Begins with "sys.".
  absl::StatusOr<Schema> schema;
  Nanos period = std::chrono::seconds(1);
  // Appends the rows of one period. It runs on the loop, and only while a subscription or an
  // enabled rule reads the channel. If it is null, rows come only through Publish.
  std::function<void(Instant now, SystemRows& rows)> sample;
};

// A channel on which a node describes itself. No reader can block it, and it sets no timer while
// nobody reads it. For the loop's thread only.
class SystemChannel final : public SourceFeed {
 public:
  // `spec.schema` must be OK.
  SystemChannel(Engine& engine, SystemChannelSpec spec);

  std::shared_ptr<void> Demand(const Need& need, const Wait* wait, StreamBatch& batch) override;
  bool is_read() const { return !demand_.expired(); }

  void SampleIfDue(Instant now);
  // Samples early, if it would have sampled later.
  void SampleNow();
  void Publish(SystemRows rows);

 private:
  void SampleAt(Instant due);

  Engine& engine_;
  const Nanos period_;
  const std::function<void(Instant, SystemRows&)> sample_;
  std::weak_ptr<void> demand_;
  Instant due_ = kNever;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_SYSTEM_CHANNEL_H_
