#include "tests/faults/simulator/link.h"

#include <algorithm>
#include <utility>

namespace dquob::simulator {
namespace {

// On half of the links, large events and even batches and marks cross in parts.
PartSizes RandomPartSizes(Weather& weather) {
  if (weather.Below(2) == 0) return {};
  const size_t whole_bytes = size_t{64} << weather.Below(9);
  return {.whole_bytes = whole_bytes,
          .part_bytes = std::max<size_t>(whole_bytes / 2, 500) + weather.Below(4000),
          .window = 1 + weather.Below(4)};
}

}  // namespace

class Link::AckSocket final : public Socket {
 public:
  explicit AckSocket(Link& link) : link_(link) {}

  bool Send(const std::string& /*peer*/, std::span<const Frame> frames) override {
    if (link_.connected()) link_.acks_.insert(link_.acks_.end(), frames.begin(), frames.end());
    return link_.connected();
  }

  // An Inbound only sends.
  int fd() const override { return -1; }
  void OnUnsignalledInput(std::function<void()> /*notify*/) override {}
  std::optional<Arrival> Receive() override { return std::nullopt; }
  void Cork() override {}
  void Uncork() override {}
  void Close() override {}

 private:
  Link& link_;
};

Link::Link(Weather& weather, QueueLimits limits)
    : Sink({limits.overflow, BacklogFor(limits)}),
      weather_(weather),
      sender_(1, limits),
      splitter_(RandomPartSizes(weather)),
      inbound_(std::make_shared<Inbound>(
          std::make_shared<FrameWriter>(std::make_shared<AckSocket>(*this), ""), 1,
          WindowFor(limits))) {}

void Link::PutEvent(Offer& event) {
  sender_.AddEvent(event, /*hold=*/sender_.has_backlog() || weather_.Below(3) == 0, outbox_);
  Send();
}

void Link::PutMark(const Item& mark) {
  sender_.AddMark(mark, outbox_);
  Send();
}

void Link::Send() {
  for (Frame& frame : std::exchange(outbox_, {})) splitter_.Add(std::move(frame), split_);
  Transmit();
  Filled(sender_.level().bytes);
}

void Link::Transmit() {
  if (connected()) frames_.insert(frames_.end(), split_.begin(), split_.end());
  if (!connected() && !split_.empty()) splitter_.Clear();
  split_.clear();
}

std::optional<Frame> Link::Assemble(const Frame& part) {
  ++weather_.parts;
  const auto header = Load<PartHeader>(part.head.bytes().data());
  if (connected()) acks_.push_back(Assembler::ReceiptFor(header));
  const Assembler::Verdict verdict =
      assembler_.Add(header, part.tail.bytes(), {UINT32_MAX, UINT32_MAX});
  if (verdict == Assembler::Verdict::kComplete) return assembler_.TakeFrame();
  weather_.protocol_broken |= verdict != Assembler::Verdict::kTaken;
  return std::nullopt;
}

bool Link::Flush() {
  if (!sender_.holding()) return false;
  sender_.Flush(outbox_);
  Send();
  AnnounceRoom();
  return true;
}

std::optional<Frame> Link::Take(std::deque<Frame>& flight) {
  if (weather_.frames++ == weather_.cut_at) {
    Cut(/*stragglers=*/false);
    return std::nullopt;
  }
  Frame frame = std::move(flight.front());
  flight.pop_front();
  return frame;
}

bool Link::DeliverFrame() {
  if (frames_.empty()) return false;
  std::optional<Frame> frame = Take(frames_);
  if (frame && Load<FramePrefix>(frame->head.bytes().data()).kind == FrameKind::kPart) {
    frame = Assemble(*frame);
  }
  if (frame) {
    weather_.protocol_broken |=
        !inbound_->OnFrame(Load<ItemsHeader>(frame->head.bytes().data()), *frame);
  }
  return true;
}

bool Link::DeliverAck() {
  if (acks_.empty()) return false;
  if (const std::optional<Frame> frame = Take(acks_)) {
    const auto ack = Load<Ack>(frame->head.bytes().data());
    weather_.protocol_broken |=
        ack.prefix.stream == 0 ? !splitter_.OnReceipt(ack, split_) : !sender_.OnAck(ack, outbox_);
    Send();
    AnnounceRoom();
  }
  return true;
}

bool Link::Mend() {
  if (state_ == State::kUp || state_ == State::kExpired) return false;
  state_ = state_ == State::kDown ? State::kUnresumed : State::kUp;
  if (state_ != State::kUp) return true;
  splitter_.Clear();
  inbound_->Resume();
  return true;
}

void Link::Cut(bool stragglers) {
  if (state_ != State::kExpired) state_ = State::kDown;
  for (std::deque<Frame>* flight : {&frames_, &acks_}) {
    flight->resize(stragglers ? weather_.Below(flight->size() + 1) : 0);
  }
}

void Link::Expire() {
  state_ = State::kExpired;
  Cut(/*stragglers=*/true);
  inbound_->Fail(absl::UnavailableError("the lease has run out"));
}

}  // namespace dquob::simulator
