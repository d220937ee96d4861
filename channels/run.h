// Several events that are handed over together.
#ifndef DQUOB_CHANNELS_RUN_H_
#define DQUOB_CHANNELS_RUN_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "base/clock.h"
#include "channels/offer.h"
#include "dquob/item.h"

namespace dquob {

struct RunEvent {
  RunEvent(Event&& event, Instant arrival) : event(std::move(event)), arrival(arrival) {}

  // Takes the record.
  Offer ToOffer() {
    Offer offer(std::move(event.record));
    offer.envelope = event.envelope;
    offer.set_arrival(arrival);
    return offer;
  }

  Event event;
  Instant arrival;  // As Offer's.
};

// Whoever is given a run may take its records.
using EventRun = std::span<RunEvent>;

// What a channel's readers can take after a run.
struct Room {
  bool is_full = false;     // The caller should pause until Channel::HasRoom.
  size_t bytes = SIZE_MAX;  // The least that is left in a queue which the run reached.
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_RUN_H_
