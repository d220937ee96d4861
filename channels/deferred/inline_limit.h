#ifndef DQUOB_CHANNELS_DEFERRED_INLINE_LIMIT_H_
#define DQUOB_CHANNELS_DEFERRED_INLINE_LIMIT_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "channels/deferred/deferred_taps.h"
#include "channels/tap_set.h"

namespace dquob {

// Decides which of a channel's taps are served inside Publish, and which by its DeferredTaps. It
// belongs to the channel, and is guarded by that one's lock.
//
// It times a sample of the events. If their mean is over the limit, it times each tap for a few
// more, and defers the dearest. Taps return, the longest away first, when they would fit with room
// to spare.
class InlineLimit {
 public:
  // `taps` are those inside Publish.
  InlineLimit(Nanos limit, std::shared_ptr<DeferredTaps> deferred_taps, TapSet& taps)
      : limit_(limit), deferred_taps_(std::move(deferred_taps)), taps_(taps) {}
  InlineLimit(const InlineLimit&) = delete;
  InlineLimit& operator=(const InlineLimit&) = delete;
  ~InlineLimit() { deferred_taps_->Close(); }

  // Call it for each event. If it gives true, Admit takes the place of the TapSet's own steps.
  bool Intervenes() { return --until_sample_ <= 0 || !deferred_.empty() || !to_defer_.empty(); }
  // Hands the event to every tap that wants it. False, and to none, if one has no room.
  bool Admit(Offer& event);

  // For a tap inside Publish that is new, or has a new mode.
  void Consider(Tap& tap);
  void Defer(Tap& tap);
  // These three are for deferred taps. If `progress` is set, the tap is then told of it.
  void SetMode(Tap& tap, const TapMode& before, std::optional<Progress> progress);
  void Remove(Tap& tap, bool seal);
  void PutMark(const Item& mark);

  Nanos limit() const { return limit_; }
  double mean_ns() const { return mean_ns_; }
  Nanos room() const;
  size_t deferred_count() const { return deferred_.size(); }
  size_t follower_count() const { return followers_; }
  // These two are as in TapSet, for the deferred taps.
  const Sink* FindFull() const;
  void SomeSinks(uint64_t& after, std::vector<std::shared_ptr<Sink>>& sinks) const;
  const std::shared_ptr<DeferredTaps>& deferred_taps() const { return deferred_taps_; }

 private:
  // The times of some events.
  struct Window {
    // The longest is left out, as the thread may have lost its core.
    double total_ns() const { return sum_ns - longest_ns; }
    double mean_ns() const { return total_ns() / (events - 1); }

    int events = 0;
    double sum_ns = 0;
    double longest_ns = 0;
  };

  // Moving taps, in inline_limit.cc.
  void MoveSome();
  void Recall(Tap& tap);
  void Forget(const Tap& tap);

  // Choosing them, in inline_limit_review.cc.
  void Observe(double ns);
  void ChooseDearest(const Window& window);
  void CountReturnable();

  struct Absence {
    std::shared_ptr<Tap> tap;
    uint64_t turn = 0;
  };

  const Nanos limit_;
  const std::shared_ptr<DeferredTaps> deferred_taps_;
  TapSet& taps_;

  std::map<uint64_t, Absence> deferred_;  // By serial.
  std::map<uint64_t, Tap*> by_turn_;      // The same, in the order in which they left.
  uint64_t last_turn_ = 0;
  size_t followers_ = 0;
  std::deque<uint64_t> to_defer_;  // Serials.
  size_t to_recall_ = 0;

  int64_t until_sample_ = 0;
  int eager_samples_ = 0;  // While there are any, every event is timed.
  uint32_t random_ = 1;
  Window window_;
  std::optional<TapSet::Costs> costs_;  // Set while each tap is timed.
  double mean_ns_ = 0;
  DeferredTaps::Cost deferred_cost_;  // As it was when its taps last changed, or were last judged.
  // Windows to let pass before taps return. It grows each time that they have to leave again.
  int patience_ = 0;
  int waited_ = 0;
  bool has_recalled_ = false;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_DEFERRED_INLINE_LIMIT_H_
