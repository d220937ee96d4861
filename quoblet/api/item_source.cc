#include "quoblet/api/item_source.h"

#include <atomic>
#include <optional>
#include <utility>

#include "quoblet/api/core.h"
#include "quoblet/client/remote_stream.h"

namespace dquob {
namespace {

absl::Status Closed() { return absl::CancelledError("the subscription is closed"); }

// It has no message, which spares a caller that polls an allocation.
absl::Status NothingYet() { return absl::DeadlineExceededError(""); }

class QueueSource final : public ItemSource {
 public:
  QueueSource(Core& core, std::shared_ptr<Queue> queue) : core_(core), queue_(std::move(queue)) {}

  absl::StatusOr<Item> Next(absl::Duration timeout) override {
    // Looking makes room, which a rule that has no worker may be waiting for.
    queue_->Front();
    core_.RunInlineWork();
    if (queue_->Front() == nullptr && timeout > absl::ZeroDuration()) {
      core_.network().flusher.FlushNow();
      queue_->Wait(DeadlineAfter(timeout));
    }
    if (queue_->Front() != nullptr) return queue_->Pop();
    return queue_->Exhausted() ? Closed() : NothingYet();
  }

  void Cancel() override { queue_->Seal(); }

 private:
  Core& core_;
  const std::shared_ptr<Queue> queue_;
};

class StreamSource final : public ItemSource {
 public:
  StreamSource(Core& core, const RemoteStream& stream)
      : network_(core.network()),
        dialer_(stream.dialer()),
        inbound_(stream.inbound()),
        decoder_(stream.schema(), network_.limits) {}

  absl::StatusOr<Item> Next(absl::Duration timeout) override {
    while (true) {
      const Decoder::Found found = decoder_.Next();
      if (found == Decoder::Found::kEvent) {
        if (const EventTiming* timing = decoder_.timing()) inbound_->OnTimedEvent(*timing);
        return decoder_.SharedEvent();
      }
      if (found == Decoder::Found::kMalformed) ++network_.malformed_frames;
      if (found != Decoder::Found::kNothing) return decoder_.TakeMark();
      if (!inbound_->has_frames()) {
        if (timeout > absl::ZeroDuration()) network_.flusher.FlushNow();
        if (!dialer_->Await(*inbound_, cancelled_, DeadlineAfter(timeout))) {
          return cancelled_ ? Closed() : NothingYet();
        }
      }
      if (std::optional<ReceivedFrame> frame = inbound_->Take()) decoder_.Start(*std::move(frame));
    }
  }

  void Cancel() override {
    cancelled_ = true;
    dialer_->Interrupt();
  }

 private:
  Network& network_;
  const std::shared_ptr<Dialer> dialer_;
  const std::shared_ptr<Inbound> inbound_;
  Decoder decoder_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

std::unique_ptr<ItemSource> ItemSource::FromQueue(Core& core, std::shared_ptr<Queue> queue) {
  return std::make_unique<QueueSource>(core, std::move(queue));
}

std::unique_ptr<ItemSource> ItemSource::FromStream(Core& core, const RemoteStream& stream) {
  return std::make_unique<StreamSource>(core, stream);
}

}  // namespace dquob
