#ifndef DQUOB_QUOBLET_SERVER_SCREENED_CHANNEL_H_
#define DQUOB_QUOBLET_SERVER_SCREENED_CHANNEL_H_

#include <functional>
#include <memory>
#include <optional>

#include "quoblet/catalog/source_feed.h"
#include "quoblet/dataflow/engine.h"

namespace dquob {

// Stands in for a `sys.` channel in one peer's query, so that no condition of the query can test a
// row that the peer may not see. It has the original's run, and numbers its rows afresh. For the
// loop's thread only, on which the original must be published too.
class ScreenedChannel final : public SourceFeed {
 public:
  // Gives what is to take a row's place, if anything. It is called under the original's lock.
  using Screen = std::function<std::optional<Record>(const Record& row)>;

  ScreenedChannel(Engine& engine, std::shared_ptr<Feed> original, Screen screen);
  ~ScreenedChannel() override;

  std::shared_ptr<void> Demand(const Need& need, const Wait* wait, StreamBatch& batch) override {
    return original_->Demand(need, wait, batch);
  }

 private:
  const std::shared_ptr<Feed> original_;
  const std::shared_ptr<Tap> tap_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_SCREENED_CHANNEL_H_
