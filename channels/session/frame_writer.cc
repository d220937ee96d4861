#include "channels/session/frame_writer.h"

#include <algorithm>

namespace dquob {
namespace {

bool CrossesWhole(const Frame& frame) { return frame.size() <= kMaxWholeFrameBytes; }

}  // namespace

bool FrameWriter::Send(std::span<const Frame> frames) {
  if (is_idle_.load(std::memory_order_acquire) && std::ranges::all_of(frames, CrossesWhole)) {
    return socket_->Send(peer_, frames);
  }
  MutexLock lock(mutex_);
  std::vector<Frame> out;
  for (const Frame& frame : frames) splitter_.Add(frame, out);
  return Transmit(out);
}

bool FrameWriter::SendAhead(const Frame& frame) {
  return CrossesWhole(frame) ? socket_->Send(peer_, {&frame, 1}) : Send({&frame, 1});
}

bool FrameWriter::OnReceipt(const Ack& receipt) {
  MutexLock lock(mutex_);
  std::vector<Frame> out;
  if (!splitter_.OnReceipt(receipt, out)) return false;
  Transmit(out);
  return true;
}

void FrameWriter::Flush() {
  MutexLock lock(mutex_);
  std::vector<Frame> out;
  splitter_.Flush(out);
  Transmit(out);
}

void FrameWriter::Clear() {
  MutexLock lock(mutex_);
  splitter_.Clear();
  Transmit({});
}

bool FrameWriter::Transmit(std::span<const Frame> frames) {
  const bool sent = frames.empty() || socket_->Send(peer_, frames);
  if (!sent) splitter_.Clear();
  is_idle_.store(splitter_.idle(), std::memory_order_release);
  return sent;
}

}  // namespace dquob
