// The two ends of a link in shared memory, taking turns on one thread.
#include "channels/shm/ring_link.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "channels/shm/ring.h"
#include "tests/channels/side_sockets.h"

namespace dquob {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr Assembler::Room kRoom{.head_bytes = kMiB, .tail_bytes = 4 * kMiB};

Buffer Filled(BlockSource& blocks, size_t bytes, uint8_t fill) {
  const Block block = blocks.Take(bytes);
  std::memset(block.data, fill, bytes);
  return {block.owner, {block.data, bytes}};
}

bool IsFilled(const Buffer& buffer, size_t bytes, uint8_t fill) {
  return buffer.bytes().size() == bytes &&
         (bytes == 0 ||
          std::memcmp(buffer.bytes().data(), std::vector(bytes, fill).data(), bytes) == 0);
}

bool IsSignalled(const LocalLink& link) {
  pollfd fd{.fd = link.fd(), .events = POLLIN};
  return poll(&fd, 1, 0) == 1;
}

struct LinkEnds {
  explicit LinkEnds(size_t limit = 256 * kMiB)
      : heap(std::make_shared<EventHeap>(limit)), memory(std::make_shared<QueueMemory>(limit)) {
    std::array<SideSocket, 2> sockets = SideSocketPair();
    writer = NewRingLink(std::move(sockets[0]), heap, memory);
    reader = NewRingLink(std::move(sockets[1]), nullptr, nullptr);
    EXPECT_TRUE(writer->Open(kRoom) && reader->Open(kRoom));
  }

  // The tail, as the reader has it.
  Buffer Lend(size_t bytes, uint8_t fill) const {
    EXPECT_TRUE(writer->Send(std::array{Frame{Filled(*heap, 8, 0), Filled(*heap, bytes, fill)}}));
    while (true) {
      if (const std::optional<Frame> frame = reader->Receive()) return frame->tail;
      writer->Arm();
    }
  }

  std::shared_ptr<EventHeap> heap;
  std::shared_ptr<QueueMemory> memory;
  std::shared_ptr<LocalLink> writer;
  std::shared_ptr<LocalLink> reader;
};

TEST(RingLink, FramesOfAnySizeCrossInOrderAndNoWakeIsLost) {
  struct Sent {
    size_t head_bytes;
    size_t tail_bytes;
    uint8_t fill;
  };
  struct Side {
    LocalLink* link;
    std::deque<Sent> due;
    bool sleeps = false;
  };
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const LinkEnds ends;
    BlockSource plain;
    std::array<Side, 2> sides = {{{ends.writer.get()}, {ends.reader.get()}}};
    std::deque<std::pair<Buffer, Sent>> kept;
    // As a loop does: it reads nothing while it is asleep.
    const auto turn = [&](Side& side) {
      if (side.sleeps && !IsSignalled(*side.link)) return false;
      const std::optional<Frame> frame = side.link->Receive();
      side.sleeps = !frame && side.link->Arm();
      if (!frame) return true;
      const Sent sent = side.due.front();
      side.due.pop_front();
      EXPECT_TRUE(IsFilled(frame->head, sent.head_bytes, sent.fill));
      kept.emplace_back(frame->tail, sent);
      return true;
    };
    const auto size = [&] { return random() % (random() % 6 == 0 ? 400'000 : 3000); };
    for (int step = 0; step < 300 || !kept.empty(); ++step) {
      const size_t who = random() % 2;
      if (step < 300 && random() % 3 == 0) {
        const Sent sent{8 + size(), random() % 2 * size(), static_cast<uint8_t>(step)};
        BlockSource& blocks = random() % 4 == 0 ? plain : *ends.heap;
        ASSERT_TRUE(
            sides[who].link->Send(std::array{Frame{Filled(plain, sent.head_bytes, sent.fill),
                                                   Filled(blocks, sent.tail_bytes, sent.fill)}}));
        sides[1 - who].due.push_back(sent);
      }
      turn(sides[random() % 2]);
      while (step >= 299 && (turn(sides[0]) || turn(sides[1]))) {
      }
      if (kept.size() <= (step < 299 ? random() % 10 : 0)) continue;
      ASSERT_TRUE(
          IsFilled(kept.front().first, kept.front().second.tail_bytes, kept.front().second.fill));
      kept.pop_front();
    }
    EXPECT_TRUE(sides[0].due.empty() && sides[1].due.empty()) << seed;
    ends.writer->Tidy();
    EXPECT_EQ(ends.heap->used_bytes(), 0);
  }
}

TEST(RingLink, ALoanIsCountedAndKeptUntilItIsReturned) {
  const LinkEnds ends;
  Buffer first = ends.Lend(kMiB, 1);
  for (uint8_t fill = 2; fill < 9; ++fill) EXPECT_TRUE(IsFilled(ends.Lend(kMiB, fill), kMiB, fill));
  ends.writer->Tidy();
  EXPECT_TRUE(IsFilled(first, kMiB, 1));
  EXPECT_EQ(ends.memory->used(), kMiB);
  first = {};
  ends.writer->Tidy();
  EXPECT_EQ(ends.memory->used() + ends.heap->used_bytes(), 0);
}

TEST(RingLink, WhatAVanishedReaderHeldIsNeverReusedAndYetGoesBack) {
  LinkEnds ends;
  const Buffer held = ends.Lend(kMiB, 1);
  ends.writer.reset();
  EXPECT_EQ(ends.heap->touched_bytes(), 0);
  Filled(*ends.heap, kMiB, 2);
  EXPECT_TRUE(ends.reader->Arm() && ends.reader->is_over());
  ends.reader.reset();
  EXPECT_TRUE(IsFilled(held, kMiB, 1));
}

TEST(RingLink, WhatAReadersChildMaySeeIsNeverReused) {
  const LinkEnds ends;
  Buffer held = ends.Lend(kMiB, 1);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  held = {};
  ends.writer->Tidy();
  EXPECT_EQ(ends.heap->touched_bytes(), 0);
  EXPECT_TRUE(IsFilled(ends.Lend(kMiB, 2), kMiB, 2));
}

TEST(RingLink, AReaderThatHoardsIsMadeToCopy) {
  const LinkEnds ends(16 * kMiB);
  std::vector<Buffer> hoard;
  for (uint8_t fill = 0; fill < 40; ++fill) hoard.push_back(ends.Lend(kMiB, fill));
  ends.writer->Tidy();
  EXPECT_LE(ends.heap->used_bytes(), 5 * kMiB);
  for (uint8_t fill = 0; fill < 40; ++fill) EXPECT_TRUE(IsFilled(hoard[fill], kMiB, fill));
}

TEST(RingLink, PastTheLastLoanItCopies) {
  const LinkEnds ends;
  const Frame frame{Filled(*ends.heap, 8, 0), Filled(*ends.heap, BlockSource::kLeastBytes, 7)};
  std::vector<Buffer> hoard;
  while (hoard.size() < Ring::kMaxLoans + 2) {
    ASSERT_TRUE(ends.writer->Send({&frame, 1}));
    hoard.push_back(ends.reader->Receive().value_or(Frame()).tail);
  }
  EXPECT_NE(hoard.back().bytes().data(), hoard.front().bytes().data());
  EXPECT_TRUE(IsFilled(hoard.back(), BlockSource::kLeastBytes, 7));
  hoard.clear();
  EXPECT_TRUE(ends.writer->Send({&frame, 1}));
}

// A real end, facing a ring that the test writes by hand.
struct Forgery {
  Forgery() {
    EXPECT_TRUE(RingNote{RingNote::Kind::kRing}.SendOn(sockets[0], file.get()));
    EXPECT_TRUE(link->Open(kRoom));
  }

  void Put(const RingEntry& entry) {
    std::memcpy(ring.bytes.data(), &entry, sizeof(entry));
    ring.written = sizeof(entry) + 8;
  }
  void Show(int segment) const {
    RingNote{RingNote::Kind::kSegment, 1}.SendOn(sockets[0], segment);
  }

  std::array<SideSocket, 2> sockets = SideSocketPair();
  Descriptor file;
  Mapping mapping = Mapping::Shareable(sizeof(Ring), file).value();
  Ring& ring = *reinterpret_cast<Ring*>(mapping.data());
  std::shared_ptr<EventHeap> heap = std::make_shared<EventHeap>(256 * kMiB);
  std::shared_ptr<LocalLink> link = NewRingLink(std::move(sockets[1]), heap, nullptr);
};

TEST(RingLink, DamageEndsTheLink) {
  const auto lent = [](uint64_t offset, uint32_t bytes, uint16_t loan = 0) {
    return [=](Forgery& peer) {
      peer.Show(peer.file.get());
      peer.Put(
          {.head_bytes = 8, .tail_bytes = bytes, .segment = 1, .loan = loan, .offset = offset});
    };
  };
  const auto lend_one = [](Forgery& peer) {
    peer.link->Send(std::array{Frame{Filled(*peer.heap, 8, 0), Filled(*peer.heap, kMiB, 0)}});
  };
  const std::vector<std::function<void(Forgery&)>> damage = {
      [](Forgery& peer) { peer.ring.written = Ring::kBytes + 1; },
      [](Forgery& peer) { peer.ring.written = sizeof(RingEntry) - 1; },
      [](Forgery& peer) { peer.Put({.head_bytes = 0}); },
      [](Forgery& peer) { peer.Put({.head_bytes = kRoom.head_bytes + 1}); },
      [](Forgery& peer) { peer.Put({.head_bytes = 8, .tail_bytes = 8, .segment = 1}); },
      lent(sizeof(Ring) - 7, 8),
      lent(UINT64_MAX, 8),
      lent(0, 8, Ring::kMaxLoans),
      [](Forgery& peer) { peer.Show(-1); },
      [](Forgery& peer) { peer.Show(peer.sockets[0].fd()); },
      [](Forgery& peer) {
        const Descriptor unsealed(memfd_create("unsealed", MFD_CLOEXEC));
        ASSERT_EQ(ftruncate(unsealed.get(), kMiB), 0);
        peer.Show(unsealed.get());
      },
      [&](Forgery& peer) {
        lend_one(peer);
        peer.ring.returned = 2;
        lend_one(peer);
      },
      [&](Forgery& peer) {
        lend_one(peer);
        peer.ring.returns[0] = 1;
        peer.ring.returned = 1;
        lend_one(peer);
      },
      [](Forgery& peer) {
        peer.ring.read = UINT64_MAX;
        peer.link->Send(std::array{Frame{Filled(*peer.heap, kMiB, 0)}});
      }};
  for (size_t i = 0; i < damage.size(); ++i) {
    Forgery peer;
    damage[i](peer);
    EXPECT_FALSE(peer.link->Receive()) << i;
    EXPECT_TRUE(peer.link->Arm() && peer.link->is_over()) << i;
  }
  Forgery honest;
  lent(sizeof(Ring) - 8, 8)(honest);
  EXPECT_TRUE(honest.link->Receive());
}

}  // namespace
}  // namespace dquob
