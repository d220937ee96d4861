#include "channels/shm/ring_reader.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

namespace dquob {
namespace {

// A writer has 64, and tells of those that have gone twice a second.
constexpr size_t kMaxPeerSegments = 1024;
constexpr int kNotesAtATime = 2048;
// A writer stalls only at a full ring, so it need not hear of less room than this.
constexpr size_t kRoomWorthTelling = Ring::kBytes / 4;

std::optional<Chunk> ChunkIfPossible(size_t bytes) {
  try {
    return Chunk(bytes);
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

}  // namespace

RingReader::RingReader(std::shared_ptr<const Mapping> own, const Ring& peer, const SideSocket& side,
                       Assembler::Room room)
    : own_(*reinterpret_cast<Ring*>(own->data())),
      peer_(peer),
      side_(side),
      room_(room),
      returns_(std::make_shared<LoanReturns>(std::move(own))) {}

RingReader::~RingReader() {
  for (const auto& [id, segment] : segments_) segment->KeepOnlyLoans();
}

std::optional<Frame> RingReader::Receive() {
  while (!is_damaged_) {
    if (read_ == written_) {
      written_ = peer_.written.load();
      if (read_ == written_) break;
    }
    if (written_ - read_ > Ring::kBytes || (AwaitsNoBytes() && !Begin())) {
      is_damaged_ = true;
      break;
    }
    Fill(head_);
    Fill(tail_);
    AnnounceRoom();
    if (!head_.chunk || !AwaitsNoBytes()) continue;
    frame_.head = std::move(*head_.chunk).Finish();
    if (tail_.chunk) frame_.tail = std::move(*tail_.chunk).Finish();
    head_.chunk.reset();
    tail_.chunk.reset();
    return std::exchange(frame_, {});
  }
  return std::nullopt;
}

std::optional<Ack> RingReader::TakeQuietAck(uint32_t stream) {
  struct {
    RingEntry entry;
    Ack ack;
  } next;
  const uint64_t waiting = peer_.written.load() - read_;
  if (is_damaged_ || !AwaitsNoBytes() || waiting < sizeof(next) || waiting > Ring::kBytes)
    return std::nullopt;
  written_ = read_ + waiting;
  CopyOut(&next, sizeof(next));
  if (next.entry.head_bytes != sizeof(Ack) || next.entry.tail_bytes != 0 ||
      next.entry.segment != 0 || !next.ack.IsQuiet() || next.ack.prefix.stream != stream) {
    read_ -= sizeof(next);
    return std::nullopt;
  }
  AnnounceRoom();
  return next.ack;
}

bool RingReader::Begin() {
  RingEntry entry;
  if (written_ - read_ < sizeof(entry)) return false;
  CopyOut(&entry, sizeof(entry));
  if (entry.flags == RingEntry::kForget) return segments_.erase(entry.segment) == 1;
  if (entry.head_bytes < sizeof(FramePrefix) || entry.head_bytes > room_.head_bytes) return false;
  head_ = {ChunkIfPossible(entry.head_bytes), entry.head_bytes};
  if (!head_.chunk) return false;
  if (entry.segment != 0) return Borrow(entry);
  tail_.left = entry.tail_bytes;
  if (tail_.left > 0 && tail_.left <= room_.tail_bytes) tail_.chunk = ChunkIfPossible(tail_.left);
  if (!tail_.chunk) frame_.discarded_bytes = tail_.left;
  return true;
}

bool RingReader::Borrow(const RingEntry& entry) {
  auto found = segments_.find(entry.segment);
  if (found == segments_.end()) {
    Arm();
    found = segments_.find(entry.segment);
  }
  if (found == segments_.end() || entry.loan >= Ring::kMaxLoans) return false;
  const Mapping& mapping = found->second->mapping();
  if (entry.offset > mapping.size() || entry.tail_bytes > mapping.size() - entry.offset)
    return false;
  const Bytes tail(mapping.data() + entry.offset, entry.tail_bytes);
  frame_.tail = PeerSegment::Borrow(found->second, entry.loan, tail);
  if ((entry.flags & RingEntry::kMustCopy) == 0) return true;
  if (tail.size() <= room_.tail_bytes) tail_.chunk = ChunkIfPossible(tail.size());
  if (tail_.chunk) {
    tail_.chunk->Append(tail.data(), tail.size());
  } else {
    frame_.discarded_bytes = tail.size();
  }
  frame_.tail = {};
  return true;
}

void RingReader::Fill(Piece& piece) {
  const size_t count = std::min<uint64_t>(piece.left, written_ - read_);
  piece.left -= count;
  if (piece.chunk) return CopyOut(piece.chunk->Extend(count), count);
  read_ += count;
}

void RingReader::CopyOut(void* to, size_t count) {
  const size_t at = read_ % Ring::kBytes;
  const size_t first = std::min(count, Ring::kBytes - at);
  std::memcpy(to, peer_.bytes.data() + at, first);
  if (first < count)
    std::memcpy(static_cast<uint8_t*>(to) + first, peer_.bytes.data(), count - first);
  read_ += count;
}

void RingReader::AnnounceRoom() {
  if (read_ - announced_ < kRoomWorthTelling) return;
  own_.read.store(announced_ = read_);
  waker_.WakeIfAsked(peer_.stalls, side_);
}

void RingReader::Arm() {
  using Kind = SideSocket::Message::Kind;
  for (int notes = 0; notes < kNotesAtATime && !has_heard_hang_up_ && !is_damaged_; ++notes) {
    RingNote note;
    const SideSocket::Message message =
        side_.Receive({reinterpret_cast<uint8_t*>(&note), sizeof(note)});
    if (message.kind == Kind::kNone) break;
    has_heard_hang_up_ = message.kind == Kind::kHangUp;
    if (has_heard_hang_up_) break;
    is_damaged_ = message.kind == Kind::kDamaged || message.size != sizeof(note) ||
                  (note.kind != RingNote::Kind::kWake &&
                   (note.kind != RingNote::Kind::kSegment || !Map(note.segment, message.file)));
  }
  // Last, so that a wake which has just been taken from another thread is asked for again.
  ++own_.sleeps;
}

bool RingReader::Map(uint32_t id, const Descriptor& file) {
  if (segments_.size() == kMaxPeerSegments) return false;
  std::optional<Mapping> mapping = Mapping::OfPeer(file);
  return mapping &&
         segments_.emplace(id, std::make_shared<PeerSegment>(*std::move(mapping), returns_)).second;
}

}  // namespace dquob
