#ifndef DQUOB_CHANNELS_SINK_H_
#define DQUOB_CHANNELS_SINK_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>

#include "channels/offer.h"
#include "channels/overflow.h"
#include "dquob/item.h"

namespace dquob {

class Channel;

// An End's status, with a message that says nothing of the cause.
absl::Status WithoutCause(const absl::Status& end);

// The bounded queue behind a tap. It belongs to one channel, which calls it under its own lock.
class Sink {
 public:
  explicit Sink(QueueLimits limits) : limits_(limits) {}
  virtual ~Sink() = default;

  // These never wait and never refuse. Only the caller's use of HasRoom bounds a blocking sink.
  virtual void PutEvent(Offer& event) = 0;
  virtual void PutMark(const Item& mark) = 0;  // Progress, Gap or End.

  // PutMark, for a mark that has come through the channel. While the sink hides texts, a Gap loses
  // its detail and an End its message, since those can tell what the channel is made from.
  void PassMark(const Item& mark);
  void HideTexts(bool hides) { hides_texts_.store(hides); }

  // Says that nothing more will be put, although the stream has not ended.
  virtual void Seal() {}
  // Has the Seal that is to come end the stream with `status`.
  virtual void EndAtSeal(const absl::Status& /*status*/) {}

  virtual QueueLevel level() const = 0;

  // After a false, the channel is told when there is room.
  bool HasRoom(size_t bytes) {
    if (!blocks() || Fits(bytes)) return true;
    room_wanted_.store(std::max<size_t>(bytes, 1));
    return Fits(bytes);
  }

  // Lets a blocking sink hold twice its limit.
  void Stretch() { stretched_.store(true, std::memory_order_relaxed); }

  bool blocks() const { return limits_.overflow == Overflow::kBlock; }

 protected:
  const QueueLimits& limits() const { return limits_; }

  // Called under the subclass's lock.
  void Filled(size_t bytes) { filled_.store(bytes, std::memory_order_relaxed); }
  void Emptied(size_t bytes) { filled_.store(bytes); }
  // Called after Emptied, with no lock held.
  void AnnounceRoom();

 private:
  friend class Channel;

  bool Fits(size_t bytes) const {
    const size_t filled = filled_.load();
    if (filled == 0 || filled + bytes <= limits_.bytes) return true;
    return stretched_.load(std::memory_order_relaxed) && (filled + bytes) / 2 <= limits_.bytes;
  }

  const QueueLimits limits_;
  std::atomic<size_t> filled_ = 0;
  std::atomic<size_t> room_wanted_ = 0;
  std::atomic<bool> stretched_ = false;
  std::atomic<bool> hides_texts_ = false;
  std::weak_ptr<Channel> channel_;  // Set once, before room can be wanted.
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SINK_H_
