#include "channels/shm/ring_writer.h"

#include <algorithm>
#include <cstring>

namespace dquob {

bool RingWriter::Send(std::span<const Frame> frames) {
  is_sound_ = is_sound_ && lender_.Collect(peer_);
  if (!is_sound_) return false;
  for (const Frame& frame : frames) {
    RingEntry entry{.head_bytes = static_cast<uint32_t>(frame.head.bytes().size()),
                    .tail_bytes = static_cast<uint32_t>(frame.tail.bytes().size())};
    lender_.Lend(frame, entry);
    Add(entry, frame);
  }
  const std::optional<Ack> ack =
      frames.size() == 1 ? ReadHeader<Ack>(frames[0].head.bytes()) : std::nullopt;
  if (!ack || !ack->IsQuiet() || !waiting_.empty()) return Resume();
  own_.written.store(announced_ = written_);
  return is_sound_;
}

bool RingWriter::Tidy() {
  is_sound_ = is_sound_ && lender_.Collect(peer_);
  lender_.CountLoans();
  for (const uint32_t segment : lender_.TakeGoneSegments()) {
    Add({.segment = segment, .flags = RingEntry::kForget}, {});
  }
  return Resume();
}

void RingWriter::Add(const RingEntry& entry, const Frame& frame) {
  size_t done = 0;
  if (!waiting_.empty() || !Write(entry, frame, done)) waiting_.push_back({entry, frame, done});
}

bool RingWriter::Resume() {
  while (true) {
    while (!waiting_.empty() &&
           Write(waiting_.front().entry, waiting_.front().frame, waiting_.front().done)) {
      waiting_.pop_front();
    }
    if (announced_ != written_ || !waiting_.empty()) {
      own_.written.store(announced_ = written_);
      waker_.WakeIfAsked(peer_.sleeps, side_);
    }
    if (waiting_.empty() || !is_sound_) return is_sound_;
    // The other end sees this, or else the look that follows sees the room that it has made.
    ++own_.stalls;
    if (Room(sizeof(RingEntry)) < sizeof(RingEntry)) return is_sound_;
  }
}

bool RingWriter::Write(const RingEntry& entry, const Frame& frame, size_t& done) {
  if (done == 0) {
    if (Room(sizeof(entry)) < sizeof(entry)) return false;
    Copy({reinterpret_cast<const uint8_t*>(&entry), sizeof(entry)});
    done = sizeof(entry);
  }
  size_t begin = sizeof(entry);
  for (const Bytes piece :
       {frame.head.bytes(), entry.segment == 0 ? frame.tail.bytes() : Bytes()}) {
    const size_t end = begin + piece.size();
    if (done < end) {
      const size_t count = std::min(end - done, Room(end - done));
      Copy(piece.subspan(done - begin, count));
      done += count;
      if (done < end) return false;
    }
    begin = end;
  }
  return true;
}

void RingWriter::Copy(Bytes bytes) {
  const size_t at = written_ % Ring::kBytes;
  const size_t first = std::min(bytes.size(), Ring::kBytes - at);
  std::memcpy(own_.bytes.data() + at, bytes.data(), first);
  if (first < bytes.size())
    std::memcpy(own_.bytes.data(), bytes.data() + first, bytes.size() - first);
  written_ += bytes.size();
}

size_t RingWriter::Room(size_t wanted) {
  if (Ring::kBytes - (written_ - read_) < wanted) {
    const uint64_t read = peer_.read.load();
    is_sound_ = is_sound_ && read >= read_ && read <= announced_;
    if (is_sound_) read_ = read;
  }
  return Ring::kBytes - (written_ - read_);
}

}  // namespace dquob
