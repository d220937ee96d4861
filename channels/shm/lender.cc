#include "channels/shm/lender.h"

#include <utility>

namespace dquob {

Lender::Lender(std::shared_ptr<EventHeap> heap, std::shared_ptr<QueueMemory> memory,
               const SideSocket& side)
    : heap_(std::move(heap)), side_(side) {
  if (heap_ == nullptr) return;
  heap_->CountLenders(1);
  account_.Open(std::move(memory), {});
}

Lender::~Lender() {
  if (heap_ == nullptr) return;
  for (const Pin& pin : pins_) {
    if (pin.loans > 0) heap_->Retire(pin.segment);
  }
  heap_->CountLenders(-1);
}

void Lender::Lend(const Frame& frame, RingEntry& entry) {
  const Bytes tail = frame.tail.bytes();
  if (heap_ == nullptr || tail.empty() || lent_ - collected_ == Ring::kMaxLoans) return;
  const Shown* const shown = Show(tail.data());
  if (shown == nullptr) return;
  if (heap_->IsTooMuchToLend(pinned_bytes_)) entry.flags |= RingEntry::kMustCopy;
  entry.loan = PinFor(frame, shown->id);
  entry.segment = shown->id;
  entry.offset = tail.data() - shown->bytes.data();
  ++pins_[entry.loan].loans;
  ++lent_;
}

const Lender::Shown* Lender::Show(const uint8_t* address) {
  for (const Shown& shown : shown_) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(shown.bytes.data());
    // The addresses of a segment that has gone may be anything's by now.
    if (offset < shown.bytes.size() && !shown.segment.expired()) return &shown;
  }
  const std::shared_ptr<const EventHeap::Segment> segment = heap_->Find(address);
  if (segment == nullptr ||
      !RingNote{RingNote::Kind::kSegment, segment->id}.SendOn(side_, segment->file.get())) {
    return nullptr;
  }
  shown_.push_back({segment, {segment->mapping.data(), segment->mapping.size()}, segment->id});
  return &shown_.back();
}

uint16_t Lender::PinFor(const Frame& frame, uint32_t segment) {
  const Bytes whole = frame.whole();
  if (free_pins_.empty()) {
    pins_.emplace_back();
    free_pins_.reserve(pins_.capacity());
    free_pins_.push_back(static_cast<uint16_t>(pins_.size() - 1));
  }
  const auto [found, is_new] = pin_at_.try_emplace(whole.data(), free_pins_.back());
  if (is_new) {
    free_pins_.pop_back();
    pins_[found->second] = {.whole = {frame.tail.owner(), whole}, .segment = segment};
    pinned_bytes_ += whole.size();
  }
  return found->second;
}

bool Lender::Collect(const Ring& peer) {
  if (collected_ == lent_) return true;
  const uint64_t returned = peer.returned.load(std::memory_order_acquire);
  if (returned < collected_ || returned > lent_) return false;
  for (; collected_ < returned; ++collected_) {
    const uint16_t word =
        peer.returns[collected_ % Ring::kMaxLoans].load(std::memory_order_relaxed);
    const uint16_t loan = word & ~Ring::kStillSeen;
    if (loan >= pins_.size() || pins_[loan].loans == 0) return false;
    Pin& pin = pins_[loan];
    if (loan != word) heap_->Retire(pin.segment);
    if (--pin.loans > 0) continue;
    pinned_bytes_ -= pin.whole.bytes().size();
    pin_at_.erase(pin.whole.bytes().data());
    pin.share = {};
    pin.whole = {};
    free_pins_.push_back(loan);
  }
  return true;
}

void Lender::CountLoans() {
  for (Pin& pin : pins_) {
    if (pin.loans > 0 && pin.share.bytes() == 0) pin.share = account_.Hold(pin.whole.bytes());
  }
}

std::vector<uint32_t> Lender::TakeGoneSegments() {
  std::vector<uint32_t> gone;
  std::erase_if(shown_, [&](const Shown& shown) {
    if (!shown.segment.expired()) return false;
    gone.push_back(shown.id);
    return true;
  });
  return gone;
}

}  // namespace dquob
