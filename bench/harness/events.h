// The events that every side handles, and the checksum that proves it did.
#ifndef DQUOB_BENCH_HARNESS_EVENTS_H_
#define DQUOB_BENCH_HARNESS_EVENTS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "bench/event_generated.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"

namespace dquob::bench {

// Two of the papers' sizes. A medium event holds a grid of 38 x 40 x 50.
inline constexpr size_t kSmallBytes = 612;
inline constexpr size_t kMediumBytes = 304'084;

Schema BlockSchema();

inline const Block& BlockOf(const void* bytes) { return *flatbuffers::GetRoot<Block>(bytes); }
inline const Block& BlockOf(const Buffer& event) { return BlockOf(event.bytes().data()); }

inline std::span<const float> ValuesOf(const Block& block) {
  return {block.values()->data(), block.values()->size()};
}

// Events of one size with seeded contents, the same in every run. A side cycles through them.
struct Pool {
  // As many as fit in 32 MB, from 10 to 1,000; and at least 100 unless all are to pass, so that
  // the share that does is exact.
  static Pool ForStream(size_t bytes, size_t pass_percent = 100);

  Pool(size_t bytes, size_t count);

  size_t event_bytes() const { return last.bytes().size(); }

  std::vector<Buffer> events;
  Buffer last;  // Ends a phase. It passes every filter on the ticket.
};

inline bool IsLast(const Block& block) { return block.timestep() < 0; }

// The hand-written form of `ticket < pass_percent`.
inline bool Passes(const Block& block, int pass_percent) { return block.ticket() < pass_percent; }

inline uint64_t Bits(float value) { return std::bit_cast<uint32_t>(value); }

// Of an array's length and ends.
inline uint64_t Digest(std::span<const float> values) {
  return values.size() + 3 * Bits(values.front()) + 5 * Bits(values.back());
}

// Of a Block, or of another type with its accessors.
template <typename T>
uint64_t DigestOfScalars(const T& block) {
  const uint64_t integers = block.timestep() + 3 * block.ticket() + 5 * block.species() +
                            7 * block.level_min() + 9 * block.level_max();
  const uint64_t reals = Bits(block.lat_min()) + 3 * Bits(block.lat_max()) +
                         5 * Bits(block.lon_min()) + 7 * Bits(block.lon_max()) +
                         9 * Bits(block.quality());
  return (integers << 40) + (reals << 8);
}

inline uint64_t Digest(const Block& block) {
  return DigestOfScalars(block) + Digest(ValuesOf(block));
}

// Writes what Digest reads of a large event, its scalars and its array's ends, and leaves the rest.
inline void CopyEnds(Bytes event, void* to) {
  constexpr size_t kEndBytes = 128;
  const size_t last = event.size() - kEndBytes;
  std::memcpy(to, event.data(), kEndBytes);
  std::memcpy(static_cast<uint8_t*>(to) + last, event.data() + last, kEndBytes);
}

// A count, and a checksum that depends on the order.
struct Tally {
  void Add(uint64_t digest) {
    ++count;
    checksum = checksum * 0x9E3779B97F4A7C15 + digest;
  }
  // Adds all of `digests`, `times` over.
  void AddRepeated(std::span<const uint64_t> digests, uint64_t times);

  // Fails the run unless the two are equal.
  void MustEqual(const Tally& expected) const;

  uint64_t count = 0;
  uint64_t checksum = 0;
};

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_EVENTS_H_
