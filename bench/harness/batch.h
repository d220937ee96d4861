// The baselines' framing: each event follows its length, as four bytes. A Block's size is a
// multiple of four, so every event in a batch stays aligned.
#ifndef DQUOB_BENCH_HARNESS_BATCH_H_
#define DQUOB_BENCH_HARNESS_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bench/harness/events.h"
#include "bench/harness/stream.h"
#include "dquob/buffer.h"

namespace dquob::bench {

inline constexpr size_t kBatchBytes = size_t{64} << 10;

using FrameLength = uint32_t;

inline size_t FrameBytes(Bytes event) { return sizeof(FrameLength) + event.size(); }

// Of the frame that starts at `frame`, its length included.
inline size_t FrameBytesAt(const uint8_t* frame) {
  FrameLength length = 0;
  std::memcpy(&length, frame, sizeof(length));
  return sizeof(length) + length;
}

// Gives the bytes written.
inline size_t WriteFrame(Bytes event, uint8_t* out) {
  const auto length = static_cast<FrameLength>(event.size());
  std::memcpy(out, &length, sizeof(length));
  std::memcpy(out + sizeof(length), event.data(), event.size());
  return FrameBytes(event);
}

// Hands over each whole frame, and gives what is left.
inline Bytes ReadFrames(Bytes bytes, Consumer& consumer) {
  while (bytes.size() >= sizeof(FrameLength)) {
    const size_t frame = FrameBytesAt(bytes.data());
    if (frame > bytes.size()) break;
    consumer.Take(BlockOf(bytes.data() + sizeof(FrameLength)));
    bytes = bytes.subspan(frame);
  }
  return bytes;
}

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_BATCH_H_
