#include "channels/wire/page_writer.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace dquob {
namespace {

uint8_t* WritePadded(uint8_t* at, const void* bytes, size_t count) {
  if (count % 8 != 0) std::memset(at + Padded(count) - 8, 0, 8);
  if (count > 0) std::memcpy(at, bytes, count);
  return at + Padded(count);
}

// Under a deep backlog a page is out of the cache, and the next lock would wait for its stores.
void PrefetchForNext(const uint8_t* next, size_t bytes) {
  constexpr size_t kLineBytes = 64;
  for (size_t at = kLineBytes; at < std::min(bytes, size_t{1024}); at += kLineBytes) {
    __builtin_prefetch(next + at, /*rw=*/1);
  }
}

}  // namespace

uint8_t* WriteEventHeader(uint8_t* at, const Offer& event, uint8_t flags, uint16_t advance) {
  const Envelope& envelope = event.envelope;
  const bool names_producer = (flags & EventHeader::kNewProducer) != 0;
  const std::string_view name = names_producer ? envelope.producer.name() : "";
  if (envelope.late_time) flags |= EventHeader::kLateTime;
  if (envelope.late_step) flags |= EventHeader::kLateStep;
  const EventHeader header{.size = static_cast<uint32_t>(event.bytes().size()),
                           .flags = flags,
                           .name_size = static_cast<uint8_t>(name.size()),
                           .advance = advance,
                           .time_ns = envelope.time_ns,
                           .step = envelope.step,
                           .sequence = envelope.sequence};
  at = (flags & EventHeader::kBrief) != 0 ? WritePadded(at, &header, EventHeader::kBriefBytes)
                                          : WritePadded(at, &header, sizeof(header));
  if (!names_producer) return at;
  const uint64_t epoch = envelope.producer.epoch();
  return WritePadded(WritePadded(at, &epoch, sizeof(epoch)), name.data(), name.size());
}

PageWriter& PageWriter::Of(TapGroup& group) {
  if (group.work == nullptr) group.work = std::make_unique<PageWriter>();
  return static_cast<PageWriter&>(*group.work);
}

std::shared_ptr<const Page> PageWriter::Begin(const Offer& event, uint64_t turn, size_t least_bytes,
                                              size_t most_bytes, BlockSource* blocks) {
  std::shared_ptr<const Page> page = weak_page_.lock();
  if (page != nullptr && Continue(*page, event, turn)) return page;
  const size_t capacity =
      std::min(std::max(least_bytes, page != nullptr ? 2 * page->capacity : 0), most_bytes);
  const bool is_shared = blocks != nullptr && blocks->is_shared();
  page = std::make_shared<Page>(
      Page{is_shared ? blocks->Take(capacity) : BlockSource().Take(capacity), capacity});
  weak_page_ = page;
  page_ = page.get();
  place_ = {};
  Write(event, turn);
  return page;
}

bool PageWriter::Write(const Offer& event, uint64_t turn) {
  const Bytes bytes = event.bytes();
  const size_t needed = kMaxEventHeaderBytes + Padded(bytes.size());
  if (page_->capacity - place_.end < needed) return false;
  const Envelope& envelope = event.envelope;
  const uint64_t advance = envelope.sequence - sequence_;
  const bool is_brief =
      advance <= UINT16_MAX &&
      static_cast<uint64_t>(envelope.step) - static_cast<uint64_t>(step_) == advance;
  uint8_t flags = is_brief ? EventHeader::kBrief : 0;
  if (envelope.producer.epoch() != epoch_) flags |= EventHeader::kNewProducer;
  turn_ = turn;
  epoch_ = envelope.producer.epoch();
  sequence_ = envelope.sequence;
  step_ = envelope.step;

  uint8_t* const start = page_->block.data;
  uint8_t* const payload = WriteEventHeader(start + place_.end, event, flags,
                                            static_cast<uint16_t>(is_brief ? advance : 0));
  uint8_t* const end = WritePadded(payload, bytes.data(), bytes.size());
  place_ = {place_.end, static_cast<uint32_t>(payload - start), static_cast<uint32_t>(end - start)};
  PrefetchForNext(end, std::min(needed, page_->capacity - place_.end));
  return true;
}

}  // namespace dquob
