#include "channels/shm/event_heap.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace dquob {
namespace {

constexpr size_t kMaxSegments = 64;
constexpr size_t kLeastSegmentBytes = size_t{16} << 20;
constexpr size_t kBlocksPerSegment = 8;
// A segment that is made for such a block has room for only that one.
constexpr size_t kLoneBlockBytes = size_t{32} << 20;
constexpr int kTrimsBeforeRemoval = 5;

}  // namespace

struct EventHeap::Lease {
  ~Lease() {
    if (segment != nullptr && !mark.is_in_child()) heap->Free(*this);
  }

  std::shared_ptr<EventHeap> heap;
  Segment* segment = nullptr;
  size_t offset = 0;
  size_t bytes = 0;
  ForkMark mark;
};

EventHeap::Segment::Segment(uint32_t id, Mapping mapping, Descriptor file)
    : id(id),
      mapping(std::move(mapping)),
      file(std::move(file)),
      holes_{{0, this->mapping.size()}},
      // A child must not write what its parent publishes, nor keep pages that it has no use for.
      hook_([this] {
        const Descriptor shared = std::move(this->file);
        is_retired_ = true;
        if (used_ == 0) return this->mapping.Unshare({});
        if (shared) this->mapping.Unshare(shared);
      }) {}

Block EventHeap::Take(size_t bytes) {
  if (bytes < kLeastBytes || bytes > limit_) return BlockSource::Take(bytes);
  auto lease = std::make_shared<Lease>();
  lease->heap = shared_from_this();
  lease->bytes = bytes + (-bytes & (Block::kAlignment - 1));
  const bool is_shareable = is_shared();
  size_t untouched = 0;
  {
    Segments removed;
    MutexLock lock(mutex_);
    const auto fits = [&](const std::shared_ptr<Segment>& segment) ABSL_NO_THREAD_SAFETY_ANALYSIS {
      return !segment->is_retired_ && (segment->file || !is_shareable) &&
             Carve(*segment, *lease, untouched);
    };
    if (std::ranges::none_of(segments_, fits)) {
      if (touched_ + lease->bytes > limit_ || segments_.size() == kMaxSegments)
        removed = RemoveEmpty(0);
      if (Segment* added = AddSegment(lease->bytes, is_shareable)) Carve(*added, *lease, untouched);
    }
  }
  if (lease->segment == nullptr) return BlockSource::Take(bytes);
  const Mapping& mapping = lease->segment->mapping;
  const size_t end = lease->offset + lease->bytes;
  if (untouched < end) mapping.Populate(untouched, end);
  uint8_t* const data = mapping.data() + lease->offset;
  return {std::move(lease), data};
}

bool EventHeap::Carve(Segment& segment, Lease& lease, size_t& untouched) {
  // A small block that lives long must not keep a huge segment.
  if (segment.mapping.size() > std::max(2 * kLeastSegmentBytes, 64 * lease.bytes)) return false;
  const auto hole = std::ranges::find_if(
      segment.holes_, [&](const auto& each) { return each.second >= lease.bytes; });
  if (hole == segment.holes_.end()) return false;
  const auto [offset, size] = *hole;
  const size_t end = offset + lease.bytes;
  const size_t growth = end - std::min(end, segment.touched_);
  if (touched_ + growth > limit_) return false;
  const auto next = segment.holes_.erase(hole);
  if (size > lease.bytes) segment.holes_.insert(next, {end, size - lease.bytes});
  untouched = segment.touched_;
  segment.touched_ += growth;
  touched_ += growth;
  segment.used_ += lease.bytes;
  segment.idle_trims_ = 0;
  used_.store(used_.load(std::memory_order_relaxed) + lease.bytes, std::memory_order_relaxed);
  lease.segment = &segment;
  lease.offset = offset;
  return true;
}

EventHeap::Segment* EventHeap::AddSegment(size_t block_bytes, bool is_shareable) {
  if (segments_.size() == kMaxSegments || touched_ + block_bytes > limit_) return nullptr;
  const size_t bytes = block_bytes >= kLoneBlockBytes
                           ? block_bytes
                           : std::max(kLeastSegmentBytes, kBlocksPerSegment * block_bytes);
  Descriptor file;
  std::optional<Mapping> mapping =
      is_shareable ? Mapping::Shareable(bytes, file) : Mapping::Private(bytes);
  if (!mapping) return nullptr;
  segments_.push_back(std::make_shared<Segment>(++last_id_, *std::move(mapping), std::move(file)));
  return segments_.back().get();
}

void EventHeap::Free(const Lease& lease) {
  Segments removed;
  MutexLock lock(mutex_);
  Segment& segment = *lease.segment;
  segment.used_ -= lease.bytes;
  used_.store(used_.load(std::memory_order_relaxed) - lease.bytes, std::memory_order_relaxed);
  segment.is_retired_ |= segment.file && lease.mark.has_forked();
  if (segment.is_retired_) {
    if (segment.used_ == 0) removed = RemoveEmpty(kTrimsBeforeRemoval);
    return;
  }
  size_t bytes = lease.bytes;
  auto next = segment.holes_.lower_bound(lease.offset);
  if (next != segment.holes_.end() && next->first == lease.offset + bytes) {
    bytes += next->second;
    next = segment.holes_.erase(next);
  }
  const auto before = next == segment.holes_.begin() ? segment.holes_.end() : std::prev(next);
  if (before != segment.holes_.end() && before->first + before->second == lease.offset) {
    before->second += bytes;
  } else {
    segment.holes_.insert(next, {lease.offset, bytes});
  }
}

EventHeap::Segments EventHeap::RemoveEmpty(int least_idle_trims) {
  Segments removed;
  std::erase_if(segments_, [&](const std::shared_ptr<Segment>& segment) {
    if (segment->used_ > 0 || (!segment->is_retired_ && segment->idle_trims_ < least_idle_trims)) {
      return false;
    }
    removed.push_back(segment);
    return true;
  });
  for (const std::shared_ptr<Segment>& segment : removed) touched_ -= segment->touched_;
  return removed;
}

std::shared_ptr<const EventHeap::Segment> EventHeap::Find(const void* address) const {
  MutexLock lock(mutex_);
  for (const std::shared_ptr<Segment>& segment : segments_) {
    if (segment->file && segment->mapping.Contains(address)) return segment;
  }
  return nullptr;
}

void EventHeap::Retire(uint32_t id) {
  Segments removed;
  MutexLock lock(mutex_);
  for (const std::shared_ptr<Segment>& segment : segments_)
    segment->is_retired_ |= segment->id == id;
  removed = RemoveEmpty(kTrimsBeforeRemoval);
}

void EventHeap::RetireAll() {
  Segments removed;
  MutexLock lock(mutex_);
  for (const std::shared_ptr<Segment>& segment : segments_) segment->is_retired_ = true;
  removed = RemoveEmpty(0);
}

void EventHeap::Trim() {
  Segments removed;
  MutexLock lock(mutex_);
  for (const std::shared_ptr<Segment>& segment : segments_) {
    if (segment->used_ == 0) ++segment->idle_trims_;
  }
  removed = RemoveEmpty(kTrimsBeforeRemoval);
}

// Readers that hoard thus keep at most half of the limit between them.
bool EventHeap::IsTooMuchToLend(size_t bytes) const {
  const size_t quarter = limit_ / 4;
  const size_t used = used_.load(std::memory_order_relaxed);
  if (used <= quarter) return false;
  return used > 2 * quarter || bytes > quarter / static_cast<size_t>(std::max(lenders_.load(), 1));
}

size_t EventHeap::touched_bytes() const {
  MutexLock lock(mutex_);
  return touched_;
}

}  // namespace dquob
