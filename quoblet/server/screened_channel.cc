#include "quoblet/server/screened_channel.h"

#include <utility>

namespace dquob {
namespace {

// Publishes what the screen lets through, and holds nothing.
class ScreeningSink final : public Sink {
 public:
  ScreeningSink(std::shared_ptr<Channel> to, ScreenedChannel::Screen screen)
      : Sink({Overflow::kDrop, 0}), to_(std::move(to)), screen_(std::move(screen)) {}

  void PutEvent(Offer& event) override {
    const std::optional<Record> row = screen_(event.record());
    if (!row) return;
    Offer shown(*row);
    // It fails only once the channel is closed.
    to_->Publish(shown, {}, absl::ZeroDuration()).IgnoreError();
  }
  // The original's progress counts the rows that are hidden.
  void PutMark(const Item& mark) override {
    if (mark.end() != nullptr) to_->Forward(mark);
  }
  QueueLevel level() const override { return {}; }

 private:
  const std::shared_ptr<Channel> to_;
  const ScreenedChannel::Screen screen_;
};

std::shared_ptr<Channel> NewStampingChannel(Engine& engine) {
  const Producer node(engine.settings.options.name, engine.env.RandomId());
  return std::make_shared<Channel>(Stamping{.producer = node}, std::nullopt, engine.env.clock());
}

}  // namespace

ScreenedChannel::ScreenedChannel(Engine& engine, std::shared_ptr<Feed> original, Screen screen)
    : SourceFeed(engine.env, engine.settings, engine.scheduler, original->spec(),
                 NewStampingChannel(engine), /*from_clock=*/true),
      original_(std::move(original)),
      tap_(std::make_shared<Tap>(nullptr,
                                 std::make_shared<ScreeningSink>(channel(), std::move(screen)))) {
  original_->channel()->Attach(tap_);
}

ScreenedChannel::~ScreenedChannel() { original_->Detach(tap_); }

}  // namespace dquob
