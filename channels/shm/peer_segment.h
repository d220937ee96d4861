#ifndef DQUOB_CHANNELS_SHM_PEER_SEGMENT_H_
#define DQUOB_CHANNELS_SHM_PEER_SEGMENT_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "base/sync.h"
#include "channels/shm/fork_mark.h"
#include "channels/shm/mapping.h"
#include "dquob/buffer.h"

namespace dquob {

// Writes the loans that a reader has finished with into its own ring. Thread-safe.
class LoanReturns {
 public:
  explicit LoanReturns(std::shared_ptr<const Mapping> own_ring) : own_ring_(std::move(own_ring)) {}

  void Add(uint16_t word);

 private:
  const std::shared_ptr<const Mapping> own_ring_;
  Mutex mutex_;
  uint64_t count_ ABSL_GUARDED_BY(mutex_) = 0;
};

// A segment of another process's heap, and what this one has on loan from it. Thread-safe.
class PeerSegment {
 public:
  PeerSegment(Mapping mapping, std::shared_ptr<LoanReturns> returns);

  const Mapping& mapping() const { return mapping_; }
  // `bytes` lie in the segment. The loan is returned with the last copy of the result.
  static Buffer Borrow(std::shared_ptr<PeerSegment> segment, uint16_t loan, Bytes bytes);
  // For when the link has ended. Copies what is still on loan to private pages at the same
  // addresses, so that a few events do not keep a whole segment allocated.
  void KeepOnlyLoans();

 private:
  struct Lease;

  const Mapping mapping_;
  const std::shared_ptr<LoanReturns> returns_;
  Mutex mutex_;
  Lease* newest_ ABSL_GUARDED_BY(mutex_) = nullptr;
  const ForkHook hook_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_PEER_SEGMENT_H_
