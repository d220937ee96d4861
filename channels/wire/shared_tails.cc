#include "channels/wire/shared_tails.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace dquob {
namespace {

// Only a page of small events comes a stretch at a time.
constexpr size_t kMaxGrowingPageBytes = size_t{256} << 10;

// So that tiny pages cannot be countless.
size_t KeptCharge(size_t capacity) { return std::max(capacity, size_t{4} << 10); }

// `head` with other flags, and with `suffix` at its end.
Buffer Reflagged(Bytes head, uint8_t set, uint8_t clear, Bytes suffix = {}) {
  Chunk chunk(head.size() + suffix.size());
  chunk.Append(head.data(), head.size());
  chunk.Append(suffix.data(), suffix.size());
  uint8_t& flags = chunk.data()[offsetof(FramePrefix, flags)];
  flags = (flags & ~clear) | set;
  return std::move(chunk).Finish();
}

}  // namespace

void TailAbridger::Abridge(Frame& frame) {
  const Bytes tail = frame.tail.bytes();
  const Bytes whole = frame.whole();
  const std::shared_ptr<const void> owner = frame.tail.owner();
  const uint8_t* const whole_end = whole.data() + whole.size();
  const uint8_t* const tail_end = tail.data() + tail.size();
  auto found = known_.find(whole.data());
  if (found == known_.end() || found->second.owner.owner_before(owner) ||
      owner.owner_before(found->second.owner)) {
    const size_t capacity = whole_end - tail.data();
    MakeRoom(KeptCharge(capacity));
    sent_.push_back({whole.data(), ++last_page_, capacity});
    found =
        known_.insert_or_assign(whole.data(), Known{owner, last_page_, tail.data(), tail.data()})
            .first;
  }
  Known& known = found->second;
  if (tail.data() < known.begin) return;
  const KeptTail kept{.page = known.page,
                      .oldest = sent_.front().page,
                      .capacity = static_cast<uint32_t>(whole_end - known.begin),
                      .offset = static_cast<uint32_t>(tail.data() - known.begin),
                      .bytes = static_cast<uint32_t>(tail.size())};
  const Bytes lacking = tail_end > known.end ? Bytes(known.end, tail_end) : Bytes();
  known.end += lacking.size();
  frame = {.head = Reflagged(frame.head.bytes(), FramePrefix::kTailIsKept,
                             lacking.empty() ? FramePrefix::kHasTail : 0,
                             {reinterpret_cast<const uint8_t*>(&kept), sizeof(kept)}),
           .tail = lacking.empty() ? Buffer() : Buffer(owner, lacking)};
}

void TailAbridger::MakeRoom(size_t bytes) {
  for (; !sent_.empty() && sent_bytes_ + bytes > kMaxKeptTailBytes; sent_.pop_front()) {
    const Sent& oldest = sent_.front();
    sent_bytes_ -= KeptCharge(oldest.capacity);
    const auto known = known_.find(oldest.key);
    if (known != known_.end() && known->second.page == oldest.page) known_.erase(known);
  }
  sent_bytes_ += bytes;
}

bool TailAbridger::Clear() {
  known_.clear();
  sent_bytes_ = 0;
  return !std::exchange(sent_, {}).empty();
}

TailStore::Verdict TailStore::Restore(Frame& frame) {
  const Bytes head = frame.head.bytes();
  if (head.size() < sizeof(ItemsHeader) + sizeof(KeptTail)) return Verdict::kMalformed;
  const auto tail = Load<KeptTail>(head.last(sizeof(KeptTail)).data());
  if (tail.bytes == 0 || uint64_t{tail.offset} + tail.bytes > tail.capacity)
    return Verdict::kMalformed;
  while (!pages_.empty() && pages_.begin()->first < tail.oldest) DropOldest();
  if (const Verdict verdict = Add(tail, frame); verdict != Verdict::kWhole) return verdict;

  const Kept& page = pages_.at(tail.page);
  Frame whole{.head = Reflagged(head.first(head.size() - sizeof(KeptTail)), FramePrefix::kHasTail,
                                FramePrefix::kTailIsKept)};
  if (page.owner != nullptr) {
    whole.tail = {page.owner, {page.data + tail.offset, tail.bytes}};
  } else {
    whole.discarded_bytes = tail.bytes;
  }
  frame = std::move(whole);
  return Verdict::kWhole;
}

TailStore::Verdict TailStore::Add(const KeptTail& tail, const Frame& frame) {
  const Bytes brought = frame.tail.bytes();
  const size_t brought_bytes = brought.size() + frame.discarded_bytes;
  const size_t end = size_t{tail.offset} + tail.bytes;
  auto found = pages_.find(tail.page);
  const size_t filled = found != pages_.end() ? found->second.filled : 0;
  if (brought_bytes == 0 ? end > filled : filled + brought_bytes != end) return Verdict::kLost;
  if (found != pages_.end() && found->second.capacity != tail.capacity) return Verdict::kMalformed;
  if (brought_bytes == 0) return Verdict::kWhole;
  const bool comes_whole = brought_bytes == tail.capacity;
  if (!comes_whole && (tail.capacity > kMaxGrowingPageBytes || frame.discarded_bytes > 0)) {
    return Verdict::kMalformed;
  }
  if (found == pages_.end()) {
    while (!pages_.empty() && kept_bytes_ + KeptCharge(tail.capacity) > kMaxKeptTailBytes)
      DropOldest();
    Kept page{frame.tail.owner(), brought.data(), 0, tail.capacity};
    if (!comes_whole) {
      const Block block = BlockSource().Take(tail.capacity);
      page = {block.owner, block.data, 0, tail.capacity};
    }
    found = pages_.emplace(tail.page, std::move(page)).first;
    kept_bytes_ += KeptCharge(tail.capacity);
  }
  if (!comes_whole) {
    std::memcpy(const_cast<uint8_t*>(found->second.data) + filled, brought.data(), brought.size());
  }
  found->second.filled = end;
  return Verdict::kWhole;
}

void TailStore::DropOldest() {
  kept_bytes_ -= KeptCharge(pages_.begin()->second.capacity);
  pages_.erase(pages_.begin());
}

void TailStore::Clear() {
  pages_.clear();
  kept_bytes_ = 0;
}

}  // namespace dquob
