#ifndef DQUOB_CHANNELS_TUNER_H_
#define DQUOB_CHANNELS_TUNER_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/sync.h"
#include "channels/countdown.h"
#include "channels/filter.h"

namespace dquob {

// Stands beside a predicate, so that the predicate's own code pays nothing: it samples the events,
// and holds any quicker predicate that accepts the same ones.
//
// All but Propose are for the thread that runs the predicate, and keep the promises of Predicate.
class Tuner {
 public:
  virtual ~Tuner() = default;

  // Call it before each run of the predicate. If it gives true, call Tune.
  bool Due() { return countdown_.Due() || has_offer_.load(std::memory_order_relaxed); }

  // Takes up what has been offered, and samples the event if that is due.
  void Tune(const uint8_t* record, const Envelope& envelope) {
    if (has_offer_) {
      const MutexLock lock(mutex_);
      has_offer_ = false;
      // The old one is left for Propose to destroy.
      running_.swap(offered_);
    }
    if (countdown_.ran_out()) Sample(record, envelope);
  }

  // Samples the event if there is time, and restarts the countdown.
  virtual void Sample(const uint8_t* record, const Envelope& envelope) = 0;

  // What to run until the next Tune.
  Predicate* InPlaceOf(Predicate* original) const { return running_ ? running_.get() : original; }

 protected:
  Countdown& countdown() { return countdown_; }

  // From any thread. It is run from the next event on.
  void Propose(std::unique_ptr<Predicate> quicker) {
    const MutexLock lock(mutex_);
    offered_.swap(quicker);
    has_offer_ = true;
  }

 private:
  Countdown countdown_;
  std::atomic<bool> has_offer_ = false;
  std::unique_ptr<Predicate> running_;
  Mutex mutex_;
  std::unique_ptr<Predicate> offered_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_TUNER_H_
