#include "channels/session/frame_writer.h"

#include <algorithm>
#include <array>

namespace dquob {
namespace {

bool CrossesWhole(const Frame& frame) { return frame.size() <= kMaxWholeFrameBytes; }

}  // namespace

bool FrameWriter::Send(std::span<const Frame> frames) {
  MutexLock lock(mutex_);
  return SendInOrder(frames);
}

bool FrameWriter::SendInOrder(std::span<const Frame> frames) {
  if (!shares_tails_ || lends() || std::ranges::none_of(frames, &Frame::is_shared))
    return Carry(frames);
  std::vector<Frame> abridged(frames.begin(), frames.end());
  for (Frame& frame : abridged) {
    if (frame.is_shared) tails_.Abridge(frame);
  }
  return Carry(abridged);
}

bool FrameWriter::Carry(std::span<const Frame> frames) {
  if (link_ != nullptr) return link_->Send(frames);
  if (splitter_.idle() && std::ranges::all_of(frames, CrossesWhole))
    return socket_->Send(peer_, frames);
  std::vector<Frame> out;
  for (const Frame& frame : frames) splitter_.Add(frame, out);
  return Transmit(out);
}

bool FrameWriter::SendAhead(const Frame& frame) {
  MutexLock lock(mutex_);
  return link_ == nullptr && CrossesWhole(frame) ? socket_->Send(peer_, {&frame, 1})
                                                 : SendInOrder({&frame, 1});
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
  tails_.Clear();
}

void FrameWriter::SwitchTo(std::shared_ptr<LocalLink> link, const Frame& last) {
  MutexLock lock(mutex_);
  std::vector<Frame> out;
  splitter_.Flush(out);
  out.push_back(last);
  Transmit(out);
  lends_ = link->lends();
  link_ = std::move(link);
}

void FrameWriter::DropLink() {
  std::shared_ptr<LocalLink> link;
  MutexLock lock(mutex_);
  link.swap(link_);
  lends_ = false;
}

std::shared_ptr<LocalLink> FrameWriter::link() const {
  MutexLock lock(mutex_);
  return link_;
}

std::optional<Ack> FrameWriter::TakeQuietAck(uint32_t stream) {
  MutexLock lock(mutex_);
  return link_ != nullptr ? link_->TakeQuietAck(stream) : std::nullopt;
}

void FrameWriter::ShareTails(bool shares) {
  MutexLock lock(mutex_);
  shares_tails_ = shares;
}

void FrameWriter::ForgetTails(const std::function<Frame()>& word) {
  MutexLock lock(mutex_);
  if (tails_.Clear()) SendInOrder(std::array{word()});
}

bool FrameWriter::Transmit(std::span<const Frame> frames) {
  const bool sent = frames.empty() || socket_->Send(peer_, frames);
  if (!sent) splitter_.Clear();
  return sent;
}

}  // namespace dquob
