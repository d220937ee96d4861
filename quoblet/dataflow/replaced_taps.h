#ifndef DQUOB_QUOBLET_DATAFLOW_REPLACED_TAPS_H_
#define DQUOB_QUOBLET_DATAFLOW_REPLACED_TAPS_H_

#include <memory>
#include <vector>

#include "quoblet/dataflow/rewiring.h"

namespace dquob {

// Sums what a rule's earlier taps have counted. A tap goes on counting after its replacement has
// been asked for, until the change reaches it: behind a worker's backlog, a copy's next segment, or
// the events that another rule has queued. It keeps no feed alive. For the loop's thread only.
class ReplacedTaps {
 public:
  // Call it while the reader's tap is still attached.
  void Add(const Reader& reader);
  // Of their queues, it gives only what was lost.
  TapStats Total() const;

 private:
  struct Leaving {
    TapStats Stats() const;

    std::weak_ptr<Feed> feed;
    std::weak_ptr<Channel> channel;
    std::shared_ptr<Tap> tap;
    TapStats when_replaced;
  };

  void FoldFinished() const;

  mutable std::vector<Leaving> leaving_;
  mutable TapStats finished_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_REPLACED_TAPS_H_
