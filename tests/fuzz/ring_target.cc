// The target `ring`: one end of a link in shared memory, facing a peer that writes anything.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/shm/ring.h"
#include "channels/shm/ring_link.h"
#include "tests/channels/side_sockets.h"
#include "tests/fuzz/steps.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

enum RingStep : char {
  kRingBytes = 'b',
  kRingCounter = 'c',  // Which one, and its value.
  kRingNote = 'n',
  kRingNoteWithFile = 'f',
  kRingReturns = 'r',
  kRingSends = 's',  // The real end lends a tail, or copies it, for each byte.
  kRingLetsGo = 'l',
};

constexpr Assembler::Room kRingRoom{.head_bytes = 4096, .tail_bytes = 20'000};
constexpr size_t kForgedSegmentBytes = 4096;

class ForgedRing {
 public:
  ForgedRing() {
    RingNote{RingNote::Kind::kRing}.SendOn(sockets_[0], ring_file_.get());
    Require(link_->Open(kRingRoom), "a sound ring opens");
  }

  void Take(char step, Bytes bytes) {
    if (step == kRingBytes) {
      for (const uint8_t byte : bytes) ring_.bytes[ring_.written++ % Ring::kBytes] = byte;
    } else if (step == kRingCounter && bytes.size() > sizeof(uint64_t)) {
      const std::array counters = {&ring_.written, &ring_.read, &ring_.returned, &ring_.sleeps,
                                   &ring_.stalls};
      *counters[bytes[0] % counters.size()] = Load<uint64_t>(&bytes[1]);
    } else if (step == kRingNote || step == kRingNoteWithFile) {
      sockets_[0].Send(bytes, step == kRingNote ? -1 : segment_file_.get());
    } else if (step == kRingReturns) {
      for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
        ring_.returns[ring_.returned++ % Ring::kMaxLoans] = Load<uint16_t>(&bytes[at]);
      }
    } else if (step == kRingSends) {
      for (const uint8_t byte : bytes.first(std::min<size_t>(bytes.size(), 8))) Send(byte);
    } else if (step == kRingLetsGo) {
      held_.clear();
    }
    link_->TakeQuietAck(/*stream=*/0);
    do {
      while (std::optional<Frame> frame = link_->Receive()) Keep(*std::move(frame));
    } while (!link_->Arm());
    link_->Tidy();
  }

  void Finish() {
    link_.reset();
    Require(heap_->used_bytes() == 0, "a link that has gone holds nothing");
    for (const Frame& frame : held_) Read(frame);
  }

 private:
  void Send(uint8_t kind) {
    const size_t size = size_t{256} * kind;
    const Block block = heap_->Take(size);
    link_->Send(std::array{Frame{Chunk::CopyOfHeader(Ack()), {block.owner, {block.data, size}}}});
  }

  static void Read(const Frame& frame) {
    Require(frame.head.bytes().size() <= kRingRoom.head_bytes &&
                frame.tail.bytes().size() <= kRingRoom.tail_bytes,
            "no more of a frame is kept than there is room for");
    ExactCopy(frame.head.bytes());
    ExactCopy(frame.tail.bytes());
  }

  void Keep(Frame frame) {
    Read(frame);
    if (held_.size() < 64) held_.push_back(std::move(frame));
  }

  std::array<SideSocket, 2> sockets_ = SideSocketPair();
  Descriptor ring_file_;
  Descriptor segment_file_;
  const Mapping mapping_ = Mapping::Shareable(sizeof(Ring), ring_file_).value();
  const Mapping segment_ = Mapping::Shareable(kForgedSegmentBytes, segment_file_).value();
  Ring& ring_ = *reinterpret_cast<Ring*>(mapping_.data());
  const std::shared_ptr<EventHeap> heap_ = std::make_shared<EventHeap>(size_t{1} << 20);
  std::shared_ptr<LocalLink> link_ = NewRingLink(std::move(sockets_[1]), heap_, nullptr);
  std::vector<Frame> held_;
};

void RunRing(std::string_view input) {
  ForgedRing ring;
  ForEachStep(input, [&](char step, std::string_view bytes) { ring.Take(step, BytesOf(bytes)); });
  ring.Finish();
}

template <typename T>
std::string RingText(const T& value) {
  return StringOf({reinterpret_cast<const uint8_t*>(&value), sizeof(value)});
}

std::vector<std::string> RingSeeds() {
  const auto entry = [](const RingEntry& fields, size_t bytes) {
    return SpellStep(kRingBytes, RingText(fields) + std::string(bytes, 'x'));
  };
  const std::string shown =
      SpellStep(kRingNoteWithFile, RingText(RingNote{RingNote::Kind::kSegment, 1}));
  const std::string lent =
      entry({.head_bytes = 8, .tail_bytes = 96, .segment = 1, .offset = 4000}, 8);
  const Ack quiet{.prefix = {.kind = FrameKind::kAck, .flags = Ack::kQuiet}};
  return {
      SpellStep(kRingBytes, RingText(RingEntry{.head_bytes = sizeof(Ack)}) + RingText(quiet)),
      Cat(entry({.head_bytes = 24, .tail_bytes = 10}, 20),
          SpellStep(kRingBytes, std::string(14, 'y'))),
      Cat(shown, lent, entry({.segment = 1, .flags = RingEntry::kForget}, 0),
          SpellStep(kRingLetsGo)),
      Cat(shown,
          entry({.head_bytes = 8, .tail_bytes = 9, .segment = 1, .flags = RingEntry::kMustCopy}, 8),
          SpellStep(kRingNote, RingText(RingNote()))),
      Cat(SpellStep(kRingSends,
                    "\x80\x90"
                    "000000"),
          SpellStep(kRingReturns, std::string("\1\0\0\x80", 4)), SpellStep(kRingSends, "00000000"),
          SpellStep(kRingCounter, "\1" + RingText(uint64_t{90'000})))};
}

const Registration kRing("ring", {RunRing, RingSeeds});

}  // namespace
}  // namespace dquob::fuzz
