// What can be attached to a channel. Nothing here knows SQL, threads or clocks.
#ifndef DQUOB_CHANNELS_FILTER_H_
#define DQUOB_CHANNELS_FILTER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/clock.h"
#include "dquob/item.h"

namespace dquob {

class Tuner;
struct Outline;

// A test that runs inside Publish, on the publisher's own verified bytes and under the channel's
// lock. It keeps no state between events, does not allocate, calls no user code, and takes time
// independent of the event's size. One thread calls it at a time.
class Predicate {
 public:
  virtual ~Predicate() = default;

  virtual bool Accepts(const uint8_t* record, const Envelope& envelope) = 0;

  // Whether Accepts reads `time_ns`. If no predicate does, a rejected event costs no clock read.
  virtual bool ReadsTime() const = 0;

  // Set if Accepts reads a vector. It reads none, and accepts at least the same events.
  std::unique_ptr<Predicate> without_vectors;
  // If set, it is shown a few of the channel's events, and may put a quicker predicate in this
  // one's place.
  std::shared_ptr<Tuner> tuner;
  // If set, a channel with many taps calls Accepts only for the events that fit it, and for only
  // one of the predicates that are the same. A tap keeps the one that its first predicate had.
  std::shared_ptr<const Outline> outline;
};

// Where a filter puts its results. No call waits or fails.
class Emitter {
 public:
  virtual ~Emitter() = default;

  virtual void Emit(Item item) = 0;

  // Enables or disables a rule, from the next event on.
  virtual void Switch(std::string_view rule, bool enabled) = 0;

  // Asked by a filter that has more to do for the item in hand. After a true the filter returns,
  // and Filter::Resume is called before it is given another item.
  virtual bool Pause() { return false; }

  // Says that the work from here to EndAction belongs to an action and not to the query.
  virtual void BeginAction() {}
  virtual void EndAction() {}
};

// Turns one or more streams into one. It runs on a worker, on one thread at a time.
//
// It must take every item that it is given. It passes on every Gap, emits Progress that holds for
// its own output, and emits End once: when every input has ended, or at the first that failed.
class Filter {
 public:
  virtual ~Filter() = default;

  virtual void Consume(size_t input, Item item, Emitter& out) = 0;
  virtual void Resume(Emitter& /*out*/) {}

  // Called, between events and every few tens of milliseconds, on a filter that keeps state. It is
  // the filter's only knowledge of the clock.
  virtual void Tick(Instant /*now*/, Emitter& /*out*/) {}

  // Called just before a Tick. The input's producers had nothing more to send at `when`, by the
  // clock of Tick, and the filter has been given all that they had sent by then.
  virtual void HeardIdle(size_t /*input*/, Instant /*when*/) {}

  // Called, between events, on the filter that succeeds `previous` because only parameter values
  // changed. Both come from the same text. Takes over whatever state it holds.
  virtual void Inherit(Filter& /*previous*/) {}

  // Called, between events, when the filter's rule is replaced or dropped. Emits a Gap for any
  // result that it still owes.
  virtual void Abandon(Emitter& /*out*/) {}
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_FILTER_H_
