#ifndef DQUOB_CHANNELS_SINK_H_
#define DQUOB_CHANNELS_SINK_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <string>

#include "channels/offer.h"
#include "channels/overflow.h"
#include "channels/queue_memory.h"
#include "channels/run.h"
#include "channels/tap_group.h"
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

  // Counts what `sink` holds against `memory`. Call it before the sink is attached. `reader` is for
  // people, such as "the rule 'peaks'".
  static void Enlist(const std::shared_ptr<Sink>& sink, std::shared_ptr<QueueMemory> memory,
                     std::string reader);
  const std::string& reader() const { return account_.reader(); }
  // Leaves half of its limit to the queues before it, and says how much that is. Call it before the
  // sink is attached.
  virtual size_t GiveUpHalf();

  // These never wait and never refuse. Only the caller's use of HasRoom bounds a blocking sink.
  virtual void PutEvent(Offer& event) = 0;
  virtual void PutGroupEvent(Offer& event, TapGroup& /*group*/) { PutEvent(event); }
  // As PutEvent for each. An event for which there is no memory becomes a Gap.
  virtual void PutRun(EventRun run);
  virtual void PutMark(const Item& mark) = 0;  // Progress, Gap or End.

  // PutMark, for a mark that has come through the channel. While the sink hides texts, a Gap loses
  // its detail and an End its message, since those can tell what the channel is made from.
  void PassMark(const Item& mark);
  void HideTexts(bool hides) { hides_texts_.store(hides); }
  // Whether it is to be given a seam with this key, which is then counted as given.
  bool TakesSeam(uint64_t key);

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

  // How much more it can hold within its limit.
  size_t spare_bytes() const {
    const size_t limit = std::min(limits_.bytes, account_.allowance(blocks()));
    return limit - std::min(limit, filled_.load(std::memory_order_relaxed));
  }

  // Lets a blocking sink hold twice its limit.
  void Stretch() { stretched_.store(true, std::memory_order_relaxed); }

  // As it was made, even if it has yielded since.
  bool blocks() const { return limits_.overflow == Overflow::kBlock; }
  Overflow overflow() const {
    return has_yielded_.load(std::memory_order_relaxed) ? Overflow::kDrop : limits_.overflow;
  }

  // Whether its channel has been refused room, and has not been told of any since.
  bool is_full() const { return room_wanted_.load() != 0; }
  // Whether its reader has taken all that it has been given.
  virtual bool IsDrained() const { return level().bytes == 0; }
  // Makes a blocking sink drop from now on. Call it with no lock held.
  virtual void Yield();

 protected:
  const QueueLimits& limits() const { return limits_; }
  QueueMemory::Account& account() { return account_; }
  // As QueueMemory::Account::Holder::give_way.
  virtual bool GiveWay(size_t /*keep_bytes*/) { return false; }

  // Called under the subclass's lock.
  void Filled(size_t bytes) { filled_.store(bytes, std::memory_order_relaxed); }
  void Emptied(size_t bytes) { filled_.store(bytes); }
  // Called after Emptied, with no lock held.
  void AnnounceRoom();

 private:
  friend class Channel;

  bool Fits(size_t bytes) const {
    const size_t filled = filled_.load();
    if (filled == 0) return true;
    const size_t wanted = filled + bytes;
    const bool is_within_limit =
        wanted <= limits_.bytes ||
        (stretched_.load(std::memory_order_relaxed) && wanted / 2 <= limits_.bytes);
    return (is_within_limit && wanted <= account_.allowance(/*blocks=*/true)) || has_yielded_;
  }

  QueueLimits limits_;
  std::atomic<size_t> filled_ = 0;
  std::atomic<size_t> room_wanted_ = 0;
  std::atomic<bool> stretched_ = false;
  std::atomic<bool> has_yielded_ = false;
  std::atomic<bool> hides_texts_ = false;
  uint32_t seams_while_full_ = 0;
  QueueMemory::Account account_;
  std::weak_ptr<Channel> channel_;  // Set once, before room can be wanted.
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SINK_H_
