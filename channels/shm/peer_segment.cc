#include "channels/shm/peer_segment.h"

#include <cstring>
#include <optional>

#include "channels/shm/ring.h"

namespace dquob {

void LoanReturns::Add(uint16_t word) {
  Ring& ring = *reinterpret_cast<Ring*>(own_ring_->data());
  MutexLock lock(mutex_);
  ring.returns[count_ % Ring::kMaxLoans].store(word, std::memory_order_relaxed);
  ring.returned.store(++count_, std::memory_order_release);
}

struct PeerSegment::Lease {
  Lease(std::shared_ptr<PeerSegment> from, uint16_t loan, Bytes bytes)
      : segment(std::move(from)), loan(loan), bytes(bytes) {
    MutexLock lock(segment->mutex_);
    older = std::exchange(segment->newest_, this);
    if (older != nullptr) older->newer = this;
  }

  ~Lease() {
    if (mark.is_in_child()) return;
    {
      MutexLock lock(segment->mutex_);
      (newer != nullptr ? newer->older : segment->newest_) = older;
      if (older != nullptr) older->newer = newer;
    }
    segment->returns_->Add(mark.has_forked() ? loan | Ring::kStillSeen : loan);
  }

  const std::shared_ptr<PeerSegment> segment;
  const uint16_t loan;
  const Bytes bytes;
  const ForkMark mark;
  // Guarded by the segment's lock.
  Lease* older = nullptr;
  Lease* newer = nullptr;
};

PeerSegment::PeerSegment(Mapping mapping, std::shared_ptr<LoanReturns> returns)
    : mapping_(std::move(mapping)),
      returns_(std::move(returns)),
      hook_([this]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
        if (newest_ == nullptr) mapping_.Unshare({});
      }) {}

Buffer PeerSegment::Borrow(std::shared_ptr<PeerSegment> segment, uint16_t loan, Bytes bytes) {
  return {std::make_shared<Lease>(std::move(segment), loan, bytes), bytes};
}

void PeerSegment::KeepOnlyLoans() {
  MutexLock lock(mutex_);
  // Many streams may have the same bytes.
  size_t held = 0;
  const Lease* last = nullptr;
  const auto is_new = [&last](const Lease* lease) {
    const Lease* const before = std::exchange(last, lease);
    return before == nullptr || before->bytes.data() != lease->bytes.data() ||
           before->bytes.size() != lease->bytes.size();
  };
  for (const Lease* lease = newest_; lease != nullptr; lease = lease->older) {
    held += is_new(lease) ? lease->bytes.size() : 0;
  }
  if (held == 0 || held > mapping_.size() / 2) return;
  std::optional<Mapping> copy = Mapping::Private(mapping_.size());
  if (!copy) return;
  last = nullptr;
  for (const Lease* lease = newest_; lease != nullptr; lease = lease->older) {
    if (!is_new(lease)) continue;
    std::memcpy(copy->data() + (lease->bytes.data() - mapping_.data()), lease->bytes.data(),
                lease->bytes.size());
  }
  mapping_.ReplaceWith(*std::move(copy));
}

}  // namespace dquob
