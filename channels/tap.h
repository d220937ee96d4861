#ifndef DQUOB_CHANNELS_TAP_H_
#define DQUOB_CHANNELS_TAP_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "channels/filter.h"
#include "channels/sink.h"

namespace dquob {

struct Traffic {
  uint64_t events = 0;
  uint64_t bytes = 0;

  void Count(size_t event_bytes) {
    ++events;
    bytes += event_bytes;
  }
  Traffic& operator+=(const Traffic& more) {
    events += more.events;
    bytes += more.bytes;
    return *this;
  }
  Traffic operator-(const Traffic& less) const {
    return {events - less.events, bytes - less.bytes};
  }
};

struct TapStats {
  Traffic offered;
  Traffic passed;
  uint64_t predicate_ns = 0;  // Estimated from a sample.
  QueueLevel queue;
};

struct TapMode {
  bool wants_progress = false;
  bool muted = false;  // Gets Progress, Gap and End, but no events.

  bool operator==(const TapMode&) const = default;
};

// One reader's attachment to a channel. Once attached, it is guarded by that channel's lock.
class Tap {
 public:
  // A null predicate accepts every event.
  Tap(std::unique_ptr<Predicate> predicate, std::shared_ptr<Sink> sink, TapMode mode = {})
      : predicate_(std::move(predicate)), sink_(std::move(sink)), mode_(mode) {}

 private:
  friend class Channel;

  bool Accepts(const Offer& event) {
    return predicate_ == nullptr || predicate_->Accepts(event.bytes().data(), event.envelope);
  }

  std::unique_ptr<Predicate> predicate_;
  std::shared_ptr<Sink> sink_;
  TapMode mode_;

  // What it was offered follows from the channel's totals, so a rejection updates nothing here.
  bool listening_ = false;
  Traffic listening_since_;
  Traffic offered_before_;
  Traffic passed_;
  double mean_predicate_ns_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_TAP_H_
