#include "channels/wire/receiver.h"

#include <utility>

#include "channels/stamping.h"

namespace dquob {
namespace {

// A sender that gives up sends at most one Gap for each reason.
constexpr int kMostFreeGaps = 16;
constexpr size_t kMostFreeGapBytes = size_t{4} << 10;

}  // namespace

bool Receiver::OnFrame(const ItemsHeader& header, Frame frame) {
  if (closed_ || header.first != received_) return true;
  const bool is_end = header.prefix.kind == FrameKind::kEnd;
  if (header.prefix.kind != FrameKind::kEvents && header.count != 1) {
    Fail(absl::DataLossError("the peer sent a malformed frame"));
    return false;
  }
  if (header.count == 0) {
    if (frames_.empty()) frames_.push_back({.header = header});
    Raise(frames_.back().header.progress, header.progress);
    return true;
  }
  if (received_charge_ >= announced_limit_ && !is_end &&
      (header.prefix.kind != FrameKind::kGap || frame.size() > kMostFreeGapBytes ||
       ++free_gaps_ > kMostFreeGaps)) {
    Fail(absl::DataLossError("the peer sent more than its credit allows"));
    return false;
  }
  received_ += header.count;
  received_charge_ += ChargeFor(frame.size());
  closed_ = is_end;
  ack_is_wanted_ |= (header.prefix.flags & FramePrefix::kWantsAck) != 0;
  frames_.push_back({header, std::move(frame)});
  return true;
}

void Receiver::Fail(absl::Status status) {
  if (std::exchange(closed_, true)) return;
  frames_.push_back({.failure = std::move(status)});
}

std::optional<ReceivedFrame> Receiver::Take() {
  if (frames_.empty()) return std::nullopt;
  ReceivedFrame oldest = std::move(frames_.front());
  frames_.pop_front();
  if (oldest.header.count > 0) taken_charge_ += ChargeFor(oldest.frame.size());
  return oldest;
}

std::optional<Ack> Receiver::UrgentAck() {
  // A sender stops only with a whole window out, so reading on always gets past this quarter.
  const bool urgent =
      closed_ ? announced_received_ != received_ : limit() - announced_limit_ > window_bytes_ / 4;
  if (!urgent && !ack_is_wanted_) return std::nullopt;
  // A sender that has missed a quiet one, and runs out of credit, asks for another.
  const bool is_quiet = !ack_is_wanted_ && !closed_ && received_charge_ < announced_limit_;
  Ack ack = Announce();
  if (is_quiet) ack.prefix.flags = Ack::kQuiet;
  return ack;
}

std::optional<Ack> Receiver::IdleAck() {
  const bool news = announced_received_ != received_ || (!closed_ && announced_limit_ != limit());
  return news ? std::optional(Announce()) : std::nullopt;
}

Ack Receiver::ResumeAck() {
  Ack ack = Announce();
  ack.prefix.flags = Ack::kResume;
  return ack;
}

Ack Receiver::Announce() {
  ack_is_wanted_ = false;
  announced_received_ = received_;
  announced_limit_ = limit();
  return {.prefix = {.kind = FrameKind::kAck, .stream = stream_},
          .received = received_,
          .limit = limit()};
}

}  // namespace dquob
