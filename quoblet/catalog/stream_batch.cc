#include "quoblet/catalog/stream_batch.h"

#include <algorithm>

namespace dquob {

void WantedStream::WhenSettled(Done<> done) {
  if (verdict_) return done(*verdict_);
  waiting_.push_back(std::move(done));
}

void WantedStream::Settle(const absl::Status& verdict) {
  verdict_ = verdict;
  for (const Done<>& done : std::exchange(waiting_, {})) done(verdict);
}

void StreamBatch::Need(const std::shared_ptr<WantedStream>& stream) {
  if (!stream->verdict_ && std::ranges::count(streams_, stream) == 0) streams_.push_back(stream);
}

void StreamBatch::Send(Instant deadline, const Done<>& done) && {
  struct Tally {
    size_t awaited = 1;
    absl::Status status;
    std::vector<std::function<void()>> then;
  };
  const auto tally = std::make_shared<Tally>();
  const Done<> count = [tally, done](const absl::Status& status) {
    tally->status.Update(status);
    if (--tally->awaited > 0) return;
    for (const std::function<void()>& work : tally->then) work();
    done(tally->status);
  };
  tally->awaited += steps_.size();
  for (const Step& step : std::exchange(steps_, {})) step(*this, deadline, count);
  tally->awaited += streams_.size();
  tally->then = std::move(then_);

  std::vector<std::shared_ptr<WantedStream>> unasked = std::move(streams_);
  for (const std::shared_ptr<WantedStream>& stream : unasked) stream->WhenSettled(count);
  std::erase_if(unasked, [](const auto& stream) { return stream->is_asked_; });
  while (!unasked.empty()) {
    const void* node = unasked.front()->node();
    const auto others = std::ranges::stable_partition(
        unasked, [&](const auto& stream) { return stream->node() == node; });
    const WantedStream::Group group(unasked.begin(), others.begin());
    for (const auto& stream : group) stream->is_asked_ = true;
    group.front()->AskFor(group, deadline);
    unasked.erase(unasked.begin(), others.begin());
  }
  count(absl::OkStatus());
}

}  // namespace dquob
