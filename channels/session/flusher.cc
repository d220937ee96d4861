#include "channels/session/flusher.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <utility>

#include "channels/session/outbound.h"

namespace dquob {
namespace {

constexpr Nanos kFirstLook = std::chrono::microseconds(200);
// Streams that fill their own batches are looked at less and less often, as each look costs a wake.
constexpr Nanos kLaziestLook = std::chrono::microseconds(1600);
// When many streams are behind, they take turns, and so each fills a larger batch.
constexpr size_t kStreamsPerLook = 32;

}  // namespace

void Flusher::Remember(std::weak_ptr<Outbound> stream) {
  MutexLock lock(mutex_);
  streams_.push_back(std::move(stream));
  any_.store(true, std::memory_order_relaxed);
  if (std::exchange(timer_is_set_, true)) return;
  env_.loop().At(env_.Now() + kFirstLook, [this] { OnTimer(kFirstLook); });
}

std::vector<std::weak_ptr<Outbound>> Flusher::TakeOldest(size_t most) {
  MutexLock lock(mutex_);
  const auto end = streams_.begin() + static_cast<ptrdiff_t>(std::min(most, streams_.size()));
  std::vector oldest(std::move_iterator(streams_.begin()), std::move_iterator(end));
  streams_.erase(streams_.begin(), end);
  any_.store(!streams_.empty(), std::memory_order_relaxed);
  return oldest;
}

void Flusher::FlushNow() {
  if (!any_.load(std::memory_order_relaxed)) return;
  for (const std::weak_ptr<Outbound>& entry : TakeOldest(SIZE_MAX)) {
    if (const std::shared_ptr<Outbound> stream = entry.lock()) stream->Flush();
  }
}

void Flusher::OnTimer(Nanos period) {
  std::vector<std::weak_ptr<Outbound>> busy = TakeOldest(kStreamsPerLook);
  std::set<std::shared_ptr<Socket>> corked;
  const size_t flushed = std::erase_if(busy, [&](const std::weak_ptr<Outbound>& entry) {
    const std::shared_ptr<Outbound> stream = entry.lock();
    if (stream == nullptr) return true;
    if (corked.insert(stream->socket()).second) stream->socket()->Cork();
    return stream->FlushUnlessBusy();
  });
  for (const std::shared_ptr<Socket>& socket : corked) socket->Uncork();
  MutexLock lock(mutex_);
  const bool all_busy = flushed == 0 && streams_.empty();
  streams_.insert(streams_.end(), busy.begin(), busy.end());
  timer_is_set_ = !streams_.empty();
  if (!timer_is_set_) return;
  any_.store(true, std::memory_order_relaxed);
  const Nanos next = all_busy ? std::min(2 * period, kLaziestLook) : kFirstLook;
  env_.loop().At(env_.Now() + next, [this, next] { OnTimer(next); });
}

}  // namespace dquob
