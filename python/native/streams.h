#ifndef DQUOB_PYTHON_NATIVE_STREAMS_H_
#define DQUOB_PYTHON_NATIVE_STREAMS_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "dquob/item.h"
#include "dquob/recording.h"
#include "dquob/subscription.h"
#include "python/native/interpreter.h"

namespace dquob::python {

// Where a subscription's items are recorded.
struct Tape {
  std::shared_ptr<RecordingWriter> writer;
  std::string topic;
};

// A subscription that several threads may read.
struct Inbox {
  Subscription subscription;
  std::unique_ptr<std::timed_mutex> reading = std::make_unique<std::timed_mutex>();
  std::optional<Tape> tape;  // Until the End. `reading` guards it.
  // What was taken by calls that then raised. The GIL guards it.
  std::vector<Item> kept;
};

// An Event, Gap or Progress, or None for an End. An End with an error raises it.
py::object FromItem(Item item);

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_STREAMS_H_
