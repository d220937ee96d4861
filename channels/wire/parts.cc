#include "channels/wire/parts.h"

#include <algorithm>
#include <new>
#include <utility>

namespace dquob {
namespace {

// A peer must send this much of a head or tail before all that it announced is allocated.
constexpr size_t kOnTrustBytes = size_t{1} << 20;

// Adds `piece` to what will be `whole_bytes`, or drops all of it if there is no memory.
void AppendOrDrop(std::optional<Chunk>& chunk, Bytes piece, size_t whole_bytes) {
  if (!chunk) return;
  try {
    if (chunk->spare() < piece.size()) {
      const bool is_begun = chunk->size() + piece.size() > kOnTrustBytes;
      Chunk larger(is_begun ? whole_bytes : std::min(whole_bytes, kOnTrustBytes));
      larger.Append(chunk->data(), chunk->size());
      chunk = std::move(larger);
    }
    chunk->Append(piece.data(), piece.size());
  } catch (const std::bad_alloc&) {
    chunk.reset();
  }
}

bool IsSamePart(const PartHeader& a, const PartHeader& b) {
  return a.prefix.stream == b.prefix.stream && a.number == b.number && a.offset == b.offset &&
         a.head_bytes == b.head_bytes && a.tail_bytes == b.tail_bytes;
}

}  // namespace

void Splitter::Add(Frame frame, std::vector<Frame>& out) {
  waiting_.push_back(std::move(frame));
  Transmit(sizes_.window, out);
}

bool Splitter::OnReceipt(const Ack& receipt, std::vector<Frame>& out) {
  if (receipt.received > last_sent_) return false;
  last_received_ = std::max(last_received_, receipt.received);
  Transmit(sizes_.window, out);
  return true;
}

void Splitter::Clear() {
  waiting_.clear();
  offset_ = 0;
  last_received_ = last_sent_;
}

void Splitter::Transmit(size_t window, std::vector<Frame>& out) {
  for (; !waiting_.empty(); waiting_.pop_front(), offset_ = 0) {
    Frame& frame = waiting_.front();
    if (frame.size() <= sizes_.whole_bytes) {
      out.push_back(std::move(frame));
      continue;
    }
    while (offset_ < frame.size()) {
      if (last_sent_ - last_received_ >= window) return;
      out.push_back(NextPart(frame));
    }
  }
}

Frame Splitter::NextPart(const Frame& frame) {
  const Bytes head = frame.head.bytes();
  PartHeader header{.number = ++last_sent_,
                    .offset = offset_,
                    .head_bytes = static_cast<uint32_t>(head.size()),
                    .tail_bytes = static_cast<uint32_t>(frame.tail.bytes().size())};
  header.prefix.flags = FramePrefix::kHasTail;
  header.prefix.stream = ReadHeader<FramePrefix>(head).value_or(FramePrefix()).stream;

  const bool in_head = offset_ < head.size();
  const Buffer& source = in_head ? frame.head : frame.tail;
  const Bytes rest = source.bytes().subspan(in_head ? offset_ : offset_ - head.size());
  const Bytes piece = rest.first(std::min(rest.size(), sizes_.part_bytes));
  offset_ += piece.size();
  return {.head = Chunk::CopyOfHeader(header), .tail = {source.owner(), piece}};
}

Assembler::Verdict Assembler::Add(const PartHeader& header, Bytes piece, Room room) {
  if (header.offset == 0) {
    partial_ = Partial{header};
    if (header.head_bytes <= room.head_bytes) partial_->head.emplace();
    if (header.tail_bytes <= room.tail_bytes) partial_->tail.emplace();
  }
  if (!partial_ || !IsSamePart(header, partial_->next)) {
    partial_.reset();
    return Verdict::kTaken;
  }
  const uint64_t size = uint64_t{header.head_bytes} + header.tail_bytes;
  const bool in_head = header.offset < header.head_bytes;
  if (piece.empty() || piece.size() > (in_head ? header.head_bytes : size) - header.offset) {
    partial_.reset();
    return Verdict::kMalformed;
  }
  AppendOrDrop(in_head ? partial_->head : partial_->tail, piece,
               in_head ? header.head_bytes : header.tail_bytes);
  if (!partial_->head) {
    partial_.reset();
    return Verdict::kNoRoom;
  }
  ++partial_->next.number;
  partial_->next.offset += piece.size();
  return partial_->next.offset == size ? Verdict::kComplete : Verdict::kTaken;
}

Frame Assembler::TakeFrame() {
  Partial whole = std::exchange(partial_, std::nullopt).value();
  Frame frame{.head = std::move(whole.head.value()).Finish()};
  if (whole.tail) {
    frame.tail = std::move(*whole.tail).Finish();
  } else {
    frame.discarded_bytes = whole.next.tail_bytes;
  }
  return frame;
}

Frame Assembler::ReceiptFor(const PartHeader& header) {
  return {.head = Chunk::CopyOfHeader(Ack{.received = header.number})};
}

}  // namespace dquob
