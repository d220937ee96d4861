#include "quoblet/catalog/held_run.h"

#include <utility>

#include "base/status.h"
#include "quoblet/catalog/stream_batch.h"

namespace dquob {

absl::StatusOr<std::shared_ptr<HeldRun>> HeldRun::Take(Env& env, const Offering& run,
                                                       const Wait& wait, size_t queue_bytes,
                                                       std::shared_ptr<QueueMemory> memory,
                                                       std::function<void()> on_change) {
  auto held = std::make_shared<HeldRun>(env, run.spec);
  held->source_ = run.local;
  if (run.local == nullptr) {
    const QueueLimits limits = QueueFor(*run.spec, queue_bytes);
    DQUOB_ASSIGN_OR_RETURN(held->source_, run.supplier->Copy(run.spec, {.limits = limits}));
  }
  held->channel()->Keep(
      {.what = Keeping::What::kEverything, .bytes = queue_bytes, .memory = std::move(memory)});
  held->channel()->OnEnd(
      [&loop = env.loop(), on_change = std::move(on_change)] { loop.Post(on_change); });
  held->tap_ = std::make_shared<Tap>(nullptr, held->confluence_->NewBranch(run.spec->origin),
                                     TapMode(), TapStart{.since = wait.since});
  StreamBatch batch;
  held->demand_ = held->source_->Demand(Need(), &wait, batch);
  held->source_->Rewire({}, {&held->tap_, 1});
  // A refusal ends the copy, and so this channel.
  std::move(batch).Send(kNever, [](const absl::Status& /*status*/) {});
  return held;
}

HeldRun::HeldRun(Env& env, std::shared_ptr<const FeedSpec> spec)
    : Feed(std::move(spec), std::make_shared<Channel>(env.clock())),
      confluence_(std::make_shared<Confluence>(env, channel(), /*blocks=*/false)) {}

HeldRun::~HeldRun() {
  if (tap_ != nullptr) source_->Detach(tap_);
}

bool HeldRun::IsWorthless() const {
  return end() && !confluence_->has_items() && (confluence_->joined_late() || Lost());
}

void HeldRun::Rewire(Channel::Taps remove, Channel::Taps add) {
  for (const std::shared_ptr<Tap>& tap : add) {
    std::optional<Instant>& since = tap->start().since;
    if (since && *since != kNever) since = Instant::min();
  }
  channel()->Rewire(remove, add);
}

}  // namespace dquob
