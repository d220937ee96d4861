#include "quoblet/dataflow/item_source.h"

#include <utility>

namespace dquob {
namespace {

class QueueSource final : public ItemSource {
 public:
  QueueSource(Network& network, Scheduler& scheduler, std::shared_ptr<Queue> queue)
      : network_(network), scheduler_(scheduler), queue_(std::move(queue)) {}

  absl::StatusOr<Item> Next(absl::Duration timeout) override {
    // Looking makes room, which a rule that has no worker may be waiting for.
    queue_->Front();
    scheduler_.RunIfWorkerless();
    if (queue_->Front() == nullptr && timeout > absl::ZeroDuration()) {
      network_.flusher.FlushNow();
      queue_->Wait(network_.clock.After(timeout));
    }
    if (queue_->Front() != nullptr) return queue_->Pop();
    return queue_->Exhausted() ? Closed() : NothingYet();
  }

  void Cancel() override { queue_->Seal(); }

 private:
  Network& network_;
  Scheduler& scheduler_;
  const std::shared_ptr<Queue> queue_;
};

}  // namespace

std::unique_ptr<ItemSource> ItemSource::FromQueue(Network& network, Scheduler& scheduler,
                                                  std::shared_ptr<Queue> queue) {
  return std::make_unique<QueueSource>(network, scheduler, std::move(queue));
}

}  // namespace dquob
