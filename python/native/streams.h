#ifndef DQUOB_PYTHON_NATIVE_STREAMS_H_
#define DQUOB_PYTHON_NATIVE_STREAMS_H_

#include <memory>
#include <mutex>
#include <vector>

#include "dquob/item.h"
#include "dquob/subscription.h"

namespace dquob::python {

// A subscription that several threads may read.
struct Inbox {
  Subscription subscription;
  std::unique_ptr<std::timed_mutex> reading = std::make_unique<std::timed_mutex>();
  // What was taken by calls that were then interrupted. The GIL guards it.
  std::vector<Item> kept;
};

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_STREAMS_H_
